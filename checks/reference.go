package checks

import (
	"fmt"
	"slices"

	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/internal/words"
	"driftgate/probes"
	"driftgate/probes/families"
	"driftgate/probes/reference"
)

var (
	referenceMismatch = finding.Rule{
		ID: "reference-mismatch", Verdict: finding.Mismatch, Default: finding.Reject,
		Summary: "Input counts differ from the model's official tokenizer",
		Reason:  "A constant offset is a hidden prompt or padding, a slope is padding, and another pattern is another vocabulary and so another model.",
		Remedy:  "Check that --model names what the endpoint serves, and dispute any tokens that you did not send. If you host it with your own chat template, name a reference made by `driftgate reference build`.",
	}
	referenceUnmeasured = finding.Rule{
		ID: "reference-unmeasured", Verdict: finding.Insufficient, Default: finding.NotScored,
		Summary: "Too few input counts to compare with the tokenizer",
		Reason:  "Most count probes failed or came without usage.",
		Remedy:  "Check that the endpoint accepts text in any script and reports usage.",
	}
)

var referenceCheck = Check{
	Name: "reference", Question: "Do the input counts equal those of the model's official tokenizer?",
	Rules: []finding.Rule{referenceMismatch, referenceUnmeasured},
}

func checkReference(w *window.Index, c counts) finding.Result {
	if c.official == nil {
		return finding.Skip("no public tokenizer is known for this model")
	}
	// Approval held every count against the reference, so a sample of them will do until one differs.
	sampled := c.asApproved && len(c.toReference.differing) == 0
	var result finding.Result
	if !sampled {
		result.Wants = w.Need(1, comparableCounts()...)
	}
	pairs, found := c.toReference.pairs, c.toReference.fault(referenceMismatch, c.vocabulary, c.official.Family)
	generated := func(o probes.Observation) bool { return o.Usage.Output > 0 || o.Text.Bytes > 0 }
	switch {
	case len(pairs) == 0 && len(result.Wants) == 0 && !slices.ContainsFunc(w.Replies, window.Billed):
		return finding.Skip("the endpoint reports no usage")
	case len(pairs) == 0 && sampled:
		return finding.Skip("the window has no input count to compare")
	case c.vocabulary != "" && c.vocabulary != c.official.Family && len(found.Offenders) > 0 && !slices.ContainsFunc(w.BilledTo(comparableCounts()...), generated):
		// LiteLLM answers for a model that refuses a tiny cap, and counts with a tokenizer of its own.
		return finding.Skip("no count probe reached the model, so the counts are a gateway's estimate")
	case c.label != "":
		found.Message += "; replies name " + c.label
	}
	w.Reproduce(&result, found)
	if len(result.Wants) > 0 {
		result.Conclude(referenceCheck.Rules, finding.Insufficient, words.Plural(len(pairs), "count")+" so far")
		return result
	}
	if c.label != "" {
		// A label counts against an endpoint and never for it, so fitting it is no match.
		result.Conclude(referenceCheck.Rules, "", "no public tokenizer is known for the declared name; counts do not contradict the label "+c.label)
		result.Skipped = len(result.Findings) == 0
		return result
	}
	if !sampled && len(pairs) < len(comparableCounts())/2 {
		result.Findings = append(result.Findings, finding.Finding{Rule: referenceUnmeasured.ID, Message: "only " + words.Plural(len(pairs), "count")})
	}
	overhead := "exact chat overhead"
	if hello := c.official.Hello; hello.Min != hello.Max {
		overhead = fmt.Sprintf("a plausible chat overhead (%d to %d)", hello.Min-1, hello.Max-1)
	}
	if hello := c.inputs[families.Hello]; shorterTemplate(c.official, hello) {
		overhead = fmt.Sprintf("a shorter chat template than the official one (%s)", words.Plural(hello-1, "token"))
	}
	result.Conclude(referenceCheck.Rules, finding.Match, fmt.Sprintf("counts like %s, with %s", c.official.Family, overhead))
	return result
}

// labelsReference finds the commonest label that names a model with a public tokenizer, if any does.
func labelsReference(replies []probes.Observation) (string, *reference.Expectation) {
	byLabel := list.Groups(replies, func(o probes.Observation) string { return o.Label })
	slices.SortStableFunc(byLabel, func(a, b []probes.Observation) int { return len(b) - len(a) })
	for _, alike := range byLabel {
		if expected, known := reference.ForModel(alike[0].Label); known {
			return alike[0].Label, &expected
		}
	}
	return "", nil
}

// countsAgainstReference pairs count probes' replies with the nearest counts that an honest host could give.
func countsAgainstReference(replies []probes.Observation, ref *reference.Expectation, dateStep int) (compared countComparison) {
	var plain []probes.Observation
	var pairs []CountPair
	for _, o := range replies {
		expected, known := expectedCount(ref, o, replies)
		if !known {
			continue
		}
		pair := pairOf(o, o.Probe.Name(), expected)
		if ref.EmbedsDate && abs(pair.excess()) == dateStep {
			pair.Expected = pair.Reported
		}
		exact := ref.Exact != nil && expected == ref.Exact[pair.Probe]
		if !exact && !pair.system {
			pair.assumedHello = expected - ref.Deltas[pair.Probe]
		}
		// A system message's cost is only known to lie in a range, so it says nothing of a rate.
		if compared.add(o, pair); exact || !pair.system {
			plain, pairs = append(plain, o), append(pairs, pair)
		}
	}
	if _, constant := constantOffset(pairs); constant || len(pairs) == 0 {
		return compared
	}
	rate, proportional := fitRate(pairs, ref.Hello)
	if !proportional {
		return compared
	}
	// The overhead was read off padded replies, so the rate's own honest counts take its place.
	compared = countComparison{rate: &rate}
	for i, pair := range rate.pairs {
		compared.add(plain[i], pair)
	}
	return compared
}

// shorterTemplate reports whether a greeting's count is that of a host's own, shorter chat template.
func shorterTemplate(ref *reference.Expectation, hello int) bool {
	return ref.AnyTemplate && 0 < hello && hello < ref.Hello.Min
}

func expectedCount(ref *reference.Expectation, o probes.Observation, replies []probes.Observation) (int, bool) {
	name := o.Probe.Name()
	hasSystem := name == families.ShortSystem || name == families.LongSystem
	hello, measured := greetingOn(window.RouteOf(o), ref, replies)
	shorter := shorterTemplate(ref, hello)
	switch exact, known := ref.Exact[name]; {
	case hasSystem && !o.Sent.System:
		return 0, false
	case known && !shorter:
		return exact, true
	case name == families.ShortSystem:
		least := ref.ShortSystem.Min
		if ref.AnyTemplate {
			// However short the template, a system message that was not dropped costs a token.
			least = min(least, hello+1)
		}
		return min(max(o.Usage.Input, least), ref.ShortSystem.Max), ref.ShortSystem.Max > 0
	case hasSystem || !measured:
		return 0, false
	case shorter:
		return hello + ref.Deltas[name], true
	default:
		return min(max(hello, ref.Hello.Min), ref.Hello.Max) + ref.Deltas[name], true
	}
}

// greetingOn infers the greeting's count from all of a route's replies. Each
// route may have its own chat template, but must use it for every probe.
func greetingOn(route string, ref *reference.Expectation, replies []probes.Observation) (hello int, measured bool) {
	var implied []int
	for _, o := range replies {
		delta, separates := ref.Deltas[o.Probe.Name()]
		if (separates || o.Probe.Name() == families.Hello) && window.RouteOf(o) == route {
			implied = append(implied, o.Usage.Input-delta)
		}
	}
	if len(implied) == 0 {
		return 0, false
	}
	hello, count := list.Commonest(implied)
	if 2*count <= len(implied) {
		hello = implied[0]
	}
	return hello, true
}
