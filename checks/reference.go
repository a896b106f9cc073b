package checks

import (
	"fmt"
	"slices"

	"driftgate/probes"
)

var (
	referenceMismatch = Rule{
		ID: "reference-mismatch", Verdict: Mismatch, Default: Reject,
		Summary: "Input counts differ from the model's official tokenizer",
		Reason:  "A constant offset is a hidden prompt or padding, a slope is padding, and another pattern is another vocabulary and so another model.",
		Remedy:  "Check that --model names what the endpoint serves. If you host it with your own chat template, name a reference made by `driftgate reference build`.",
	}
	referenceUnmeasured = Rule{
		ID: "reference-unmeasured", Verdict: Insufficient, Default: NotScored,
		Summary: "Too few input counts to compare with the tokenizer",
		Reason:  "Most count probes failed or came without usage.",
		Remedy:  "Check that the endpoint accepts text in any script and reports usage.",
	}
)

func referenceCheck() Check {
	rules := []Rule{referenceMismatch, referenceUnmeasured}
	return Check{
		Name: "reference", Question: "Do the input counts equal those of the model's official tokenizer?", Rules: rules,
		Run: func(e *Evidence) Result {
			if e.Reference == nil {
				return skipped("no public tokenizer is known for this model")
			}
			result := Result{Wants: e.need(1, comparableCounts()...)}
			pairs, offenders := e.countsAgainstReference()
			if len(pairs) == 0 && len(result.Wants) == 0 && !slices.ContainsFunc(e.replies, billed) {
				return skipped("the endpoint reports no usage")
			}
			finding := e.countFinding(referenceMismatch, pairs, e.Reference.Family)
			e.reproduce(&result, fault{Finding: finding, offenders: offenders, needed: 2})
			if len(result.Wants) > 0 {
				result.conclude(rules, Insufficient, plural(len(pairs), "count")+" so far")
				return result
			}
			if len(pairs) < len(comparableCounts())/2 {
				result.Findings = append(result.Findings, Finding{Rule: referenceUnmeasured.ID, Message: "only " + plural(len(pairs), "count")})
			}
			overhead := "exact chat overhead"
			if hello := e.Reference.Hello; hello.Min != hello.Max {
				overhead = fmt.Sprintf("a plausible chat overhead (%d to %d)", hello.Min-1, hello.Max-1)
			}
			result.conclude(rules, Match, fmt.Sprintf("counts like %s, with %s", e.Reference.Family, overhead))
			return result
		},
	}
}

// countsAgainstReference pairs the count probes' replies with the nearest counts that an honest host could give.
func (e *Evidence) countsAgainstReference() (pairs []CountPair, offenders []probes.Observation) {
	replies := e.billedTo(comparableCounts()...)
	for _, o := range replies {
		expected, known := e.expectedCount(o, replies)
		if !known {
			continue
		}
		pair := CountPair{Probe: o.Probe.Name(), Expected: expected, Reported: o.Usage.Input, system: o.Sent.System}
		if pairs = append(pairs, pair); pair.differs() {
			offenders = append(offenders, o)
		}
	}
	return pairs, offenders
}

func (e *Evidence) expectedCount(o probes.Observation, replies []probes.Observation) (int, bool) {
	ref, name := e.Reference, o.Probe.Name()
	hasSystem := name == probes.ShortSystem || name == probes.LongSystem
	switch exact, known := ref.Exact[name]; {
	case hasSystem && !o.Sent.System:
		return 0, false
	case known:
		return exact, true
	case name == probes.ShortSystem:
		return min(max(o.Usage.Input, ref.ShortSystem.Min), ref.ShortSystem.Max), ref.ShortSystem.Max > 0
	case hasSystem:
		return 0, false
	}
	// Each route may have its own chat template, but must use it for every probe.
	var overheads []int
	for _, other := range replies {
		delta, separates := ref.Deltas[other.Probe.Name()]
		if (separates || other.Probe.Name() == probes.Hello) && routeOf(other) == routeOf(o) {
			overheads = append(overheads, other.Usage.Input-delta)
		}
	}
	if len(overheads) == 0 {
		return 0, false
	}
	hello, count := commonest(overheads)
	if 2*count <= len(overheads) {
		hello = overheads[0]
	}
	return min(max(hello, ref.Hello.Min), ref.Hello.Max) + ref.Deltas[name], true
}
