package checks

import (
	"cmp"

	"driftgate/checks/baseline"
	"driftgate/checks/behaviour"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/reference"
)

// Input is what checks may know: the operator's declarations, the references and the window so far.
type Input struct {
	Model string
	API   apis.API
	// AcceptedLabels are patterns for other names that replies may carry.
	AcceptedLabels []string
	// Deployment is set when Model names an Azure deployment, which may be called anything.
	Deployment bool
	// Baseline is nil when only the baseline-free checks run. Script then supplies the prompts.
	Baseline *baseline.Baseline
	Script   families.Script
	// Reference is nil when the model's tokenizer is not public.
	Reference *reference.Expectation
	Paths     PathFilter
	// Peers are the backends that this one must differ from.
	Peers []baseline.Known
	// Templates are ranked against the endpoint when Identify is set.
	Templates []baseline.Known
	Identify  bool
	// Bank lets a window without a baseline consult the built-in bank, to identify or in the full suite.
	Bank bool
	// Enrolling is set when the window is to become a baseline.
	Enrolling bool
	// Quick keeps to short prompts, and FullSuite adds the families of an audit.
	Quick     bool
	FullSuite bool
	// Brief is set for a window of a version 1 log, which stopped sooner than a window now would.
	Brief bool
	// Context is how many tokens of input the user's own requests reach, if more than the default probe has.
	Context int
	// Requests lists the user's own requests.
	Requests []OwnRequest
	// MinScore is the least scorecard score that is admitted, or zero for any.
	MinScore float64
	Alpha    float64

	Observations []probes.Observation
}

// wireBaseline is the baseline, if it was recorded through the same API. Quirks and shapes belong to one.
func (in Input) wireBaseline() *baseline.Baseline {
	if in.Baseline == nil || in.Baseline.API != in.API {
		return nil
	}
	return in.Baseline
}

// length is that of the long probe, in tokens.
func (in Input) length() int { return cmp.Or(in.Context, families.DefaultLength) }

// further lists the signatures of other kinds of request that the window is held against. They
// belong to one API, since bridges between APIs write tools and turns in their own way.
func (in Input) further() []behaviour.Signature {
	if b := in.wireBaseline(); b != nil && !in.Quick {
		return b.Further
	}
	return nil
}
