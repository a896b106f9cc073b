package checks

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"driftgate/checks/behaviour"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/probes"
	"driftgate/probes/families"
)

// Exhibit is an observation behind a finding, with what was expected of it where that is known.
type Exhibit struct {
	probes.Observation
	// ExpectedInput is zero where the count is not in question.
	ExpectedInput int
	Departure     *behaviour.Departure
}

func exhibitsOf(observations []probes.Observation) []Exhibit {
	return list.Each(observations, func(o probes.Observation) Exhibit { return Exhibit{Observation: o} })
}

func (c countComparison) exhibits() []Exhibit {
	exhibits := exhibitsOf(c.differing)
	for i, pair := range list.Where(c.pairs, CountPair.differs) {
		exhibits[i].ExpectedInput = pair.Expected
	}
	// The largest excess is the plainest.
	slices.SortStableFunc(exhibits, func(a, b Exhibit) int { return abs(b.Usage.Input-b.ExpectedInput) - abs(a.Usage.Input-a.ExpectedInput) })
	return exhibits
}

// Behind returns the observations behind one check's finding, the plainest first. Where the finding rests on
// a whole kind of request and on no reply in particular, they are those of that kind, and exact is false.
func (r *Reading) Behind(check string, found finding.Finding) (exhibits []Exhibit, exact bool) {
	if found.Rule == finding.Unreproduced.ID {
		found.Rule, found.Subject = found.Subject, ""
	}
	if exhibits = r.showing(check, found); len(exhibits) > 0 {
		return exhibits, true
	}
	related := list.Where(r.index.Observations, func(o probes.Observation) bool { return bearsOn(check, found, o) })
	// Failures and wrong answers come first.
	rank := func(o probes.Observation) float64 {
		if !o.OK() {
			return -1
		}
		return *cmp.Or(o.Score, new(1.0))
	}
	slices.SortStableFunc(related, func(a, b probes.Observation) int { return cmp.Compare(rank(a), rank(b)) })
	return exhibitsOf(related), false
}

func (r *Reading) showing(check string, found finding.Finding) []Exhibit {
	faults := slices.Concat(
		[]finding.Fault{r.billFaults.missing, r.billFaults.arithmetic, r.billFaults.output, r.billFaults.streams, r.naming.mislabelled(r.index)},
		r.billFaults.input, list.Each(r.wireFaults, func(f wireFault) finding.Fault { return f.Fault }))
	for _, f := range faults {
		if f.Rule == found.Rule && len(f.Offenders) > 0 {
			// A fault that compares two replies needs the other beside the first offender.
			controls := r.index.RepliesTo(f.Control...)
			if f.Rule == inputVaries.ID {
				controls = list.Where(r.index.BilledTo(f.Offenders[0].Probe), func(o probes.Observation) bool { return o.Usage.Input != f.Offenders[0].Usage.Input })
			}
			return exhibitsOf(slices.Concat(f.Offenders[:1], controls[:min(1, len(controls))], f.Offenders[1:]))
		}
	}
	switch {
	case found.Rule == finding.Incomplete.ID, found.Rule == errorsSingleOut.ID:
		return exhibitsOf(list.Where(r.index.Observations, func(o probes.Observation) bool { return !o.OK() && !o.Sent.MayFail }))
	case found.Rule == inputCountChanged.ID:
		return r.counts.toBaseline.exhibits()
	case check == referenceCheck.Name:
		return r.counts.toReference.exhibits()
	case found.Rule == inputRecounted.ID:
		return list.Each(r.features.recounted, func(c recount) Exhibit { return Exhibit{Observation: c.reply, ExpectedInput: c.Expected} })
	case found.Rule == MixedEndpoint.ID:
		return exhibitsOf(disagreeing(r.index))
	case found.Rule == routeChange.ID:
		return exhibitsOf(list.Where(r.index.Replies, func(o probes.Observation) bool {
			return slices.ContainsFunc(r.routes, func(t RouteTally) bool { return t.New && t.Route == window.RouteOf(o) })
		}))
	case found.Rule == labelChanged.ID:
		return exhibitsOf(list.Where(r.index.Replies, func(o probes.Observation) bool { return o.Label != "" && !slices.Contains(r.naming.approved, o.Label) }))
	case found.Rule == behaviourUnmeasured.ID, r.conduct.main == nil:
		return nil
	case check == judgeCheck.Name, check == templateCheck.Name && r.conduct.changed != nil && verdictOf(found) == finding.CheckpointChange:
		compared := cmp.Or(r.conduct.changed, r.conduct.main)
		if i := slices.IndexFunc(r.conduct.further, func(c *behaviour.Result) bool { return c.Subject() == found.Subject }); i >= 0 {
			compared = r.conduct.further[i]
		}
		return list.Each(compared.Departures(r.index), func(d behaviour.Departure) Exhibit { return Exhibit{Observation: d.Reply, Departure: &d} })
	default:
		return nil
	}
}

func verdictOf(found finding.Finding) finding.Verdict {
	rule, _ := RuleByID(found.Rule)
	return rule.Verdict
}

// bearsOn reports whether an observation is of a kind that a finding without offenders of its own is about.
func bearsOn(check string, found finding.Finding, o probes.Observation) bool {
	switch kind := o.Probe.Kind(); check {
	case featuresCheck.Name:
		exercise, _ := families.ExerciseOf(o.Probe)
		aboutOne := found.Rule == toolCallsLost.ID || found.Rule == schemaIgnored.ID || found.Rule == featuresUnmeasured.ID
		switch {
		case aboutOne && found.Subject != "":
			return kind == families.Feature && string(exercise) == found.Subject
		case found.Rule == inputCut.ID, found.Rule == inputLimited.ID:
			return kind == families.Feature && lengthOf(o.Probe) > 0
		case strings.HasPrefix(found.Rule, "stream-"):
			return kind == families.Unstreamed || kind == families.Feature && o.Sent.Stream
		default:
			return kind == families.Feature
		}
	case reasoningCheck.Name:
		return kind == families.Puzzle
	case requestsCheck.Name:
		return kind == families.OwnRequest
	case bankCheck.Name:
		return kind == families.NumberList
	case scorecardCheck.Name:
		return kind == families.Trial
	case ShapeName:
		return o.Shape != nil
	case templateCheck.Name:
		return kind == families.Glitch || o.Probe == families.CacheID || kind == families.Count
	case freshnessCheck.Name:
		return o.CacheHit || kind.IsVariant()
	default:
		return found.Rule != finding.Incomplete.ID && o.Probe != families.LearnID
	}
}

// disagreeing lists, prompt by prompt, the two replies that differ most. The prompt with the widest gap comes first.
func disagreeing(w *window.Index) (replies []probes.Observation) {
	type pair struct {
		replies []probes.Observation
		gap     float64
	}
	var pairs []pair
	for _, id := range w.Probes() {
		var widest pair
		asked := w.RepliesTo(id)
		for i, a := range asked {
			for _, b := range asked[:i] {
				if gap := unshared(a, b); gap > widest.gap {
					widest = pair{[]probes.Observation{b, a}, gap}
				}
			}
		}
		pairs = append(pairs, widest)
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.gap, a.gap) })
	for _, p := range pairs {
		replies = append(replies, p.replies...)
	}
	return replies
}

// unshared is the part of a reply's probability, or else of its answers, that another reply lacks.
func unshared(a, b probes.Observation) (share float64) {
	if a.Top == nil || b.Top == nil {
		lacking := list.Where(a.Answer, func(answer probes.Hash) bool { return !slices.Contains(b.Answer, answer) })
		return float64(len(lacking)) / float64(max(1, len(a.Answer)))
	}
	for _, mine := range list.Where(a.Top, func(c probes.Candidate) bool { return c.Position == 0 }) {
		theirs := math.Inf(-1)
		if i := slices.IndexFunc(b.Top, func(c probes.Candidate) bool { return c.Token == mine.Token }); i >= 0 {
			theirs = b.Top[i].Logprob
		}
		share += max(0, math.Exp(mine.Logprob)-math.Exp(theirs))
	}
	return share
}
