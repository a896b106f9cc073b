package checks

import (
	"slices"

	"driftgate/probes"
	"driftgate/probes/reference"
)

// Input is what checks may know: the operator's declarations, the references and the window so far.
type Input struct {
	Model string     `json:"model"`
	API   probes.API `json:"api"`
	// AcceptedLabels are patterns for other names that replies may carry.
	AcceptedLabels []string `json:"accepted_labels,omitempty"`
	// Deployment is set when Model names an Azure deployment, which may be called anything.
	Deployment bool `json:"deployment,omitempty"`
	// Baseline is nil when only the baseline-free checks run. Script then supplies the prompts.
	Baseline *Baseline     `json:"-"`
	Script   probes.Script `json:"script"`
	// Reference is nil when the model's tokenizer is not public.
	Reference *reference.Expectation `json:"reference,omitempty"`
	Paths     PathFilter             `json:"paths,omitzero"`
	// Peers are the backends that this one must differ from.
	Peers []Known `json:"peers,omitempty"`
	// Templates are ranked against the endpoint when Identify is set.
	Templates []Known `json:"-"`
	Identify  bool    `json:"-"`
	// Enrolling is set when the window is to become a baseline.
	Enrolling bool `json:"-"`
	FullSuite bool `json:"full_suite,omitempty"`
	// MinScore is the least scorecard score that is admitted, or zero for any.
	MinScore float64 `json:"min_score,omitempty"`
	Alpha    float64 `json:"alpha"`

	Observations []probes.Observation `json:"-"`
}

// Known is a baseline with a name.
type Known struct {
	Name     string    `json:"name"`
	Baseline *Baseline `json:"baseline,omitempty"`
}

// Evidence is an [Input] with the measurements that several checks share, made once.
type Evidence struct {
	Input
	// replies holds the observations that got a reply.
	replies []probes.Observation
	byProbe map[probes.ID][]probes.Observation
	// behaviour is nil without a baseline.
	behaviour *comparison
	// replay describes the sign of a response cache, if there is one.
	replay string
}

// NewEvidence indexes the input.
func NewEvidence(input Input) *Evidence {
	e := &Evidence{Input: input, byProbe: map[probes.ID][]probes.Observation{}}
	// Some servers answer a request with no messages, and bill nothing. No model made that reply.
	e.replies = where(input.Observations, func(o probes.Observation) bool { return o.OK() && o.Probe != probes.MalformedID })
	for _, o := range input.Observations {
		e.byProbe[o.Probe] = append(e.byProbe[o.Probe], o)
	}
	if e.Baseline != nil {
		e.Script = e.Baseline.Signature.Script
		e.behaviour = e.compare(e.Baseline)
	}
	e.replay = e.findReplay()
	return e
}

// repliesTo returns the replies to the given probes.
func (e *Evidence) repliesTo(ids ...probes.ID) []probes.Observation {
	var replies []probes.Observation
	for _, id := range ids {
		replies = append(replies, where(e.byProbe[id], probes.Observation.OK)...)
	}
	return replies
}

// billedTo returns the replies to the given probes that report usage.
func (e *Evidence) billedTo(ids ...probes.ID) []probes.Observation {
	return where(e.repliesTo(ids...), billed)
}

func billed(o probes.Observation) bool { return o.Usage != nil }

// mostFailures is how often a probe may fail, each time after its retries, before it is given up.
const mostFailures = 3

func (e *Evidence) givenUp(id probes.ID) bool {
	failures := where(e.byProbe[id], func(o probes.Observation) bool { return !o.OK() })
	return len(failures) >= mostFailures || slices.ContainsFunc(failures, refused)
}

func refused(o probes.Observation) bool { return !o.OK() && o.Failure.Cause == probes.CauseRefused }

// need returns the requests that would bring each probe to n replies.
func (e *Evidence) need(n int, ids ...probes.ID) []probes.ID {
	var wants []probes.ID
	for _, id := range ids {
		if missing := n - len(e.repliesTo(id)); missing > 0 && !e.givenUp(id) {
			wants = append(wants, slices.Repeat([]probes.ID{id}, missing)...)
		}
	}
	return wants
}

// opened reports whether the first round is in. Checks hold back the probes that a
// plain swap makes needless until then.
func (e *Evidence) opened() bool { return len(e.byProbe[probes.CountID(probes.Hello)]) > 0 }

// wireBaseline is the baseline, if it was recorded through the same API. Quirks and shapes belong to one.
func (e *Evidence) wireBaseline() *Baseline {
	if e.Baseline == nil || e.Baseline.API != e.API {
		return nil
	}
	return e.Baseline
}
