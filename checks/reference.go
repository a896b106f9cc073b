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
	if c.official == nil && c.maker == nil {
		return unverified(finding.Result{}, "no counts are known for this model")
	}
	// Approval held every count against the reference, so a sample of them will do until one differs.
	sampled := c.asApproved && len(c.toReference.differing) == 0
	var result finding.Result
	if !sampled {
		result.Wants = w.Need(1, comparableCounts()...)
	}
	replies, pairs := w.BilledTo(comparableCounts()...), c.toReference.pairs
	generated := func(o probes.Observation) bool { return o.Usage.Output > 0 || o.Text.Bytes > 0 }
	switch {
	case len(replies) == 0 && len(result.Wants) == 0 && !slices.ContainsFunc(w.Replies, window.Billed):
		return unverified(result, "the endpoint reports no usage")
	case c.wrongVocabulary() && !slices.ContainsFunc(replies, generated):
		// LiteLLM answers for a model that refuses a tiny cap, and counts with a tokenizer of its own.
		return unverified(finding.Result{}, "no count probe reached the model, so the counts are a gateway's estimate")
	}
	w.Reproduce(&result, c.referenceFault(replies))
	w.Reproduce(&result, c.paddedLongInput(w))
	switch {
	case len(result.Wants) > 0:
		result.Conclude(referenceCheck.Rules, finding.Insufficient, words.Plural(len(replies), "count")+" so far")
		return result
	case c.official == nil:
		return unverified(result, "no counts are known for this model")
	case c.label != "":
		// A label counts against an endpoint and never for it, so fitting it is no match.
		return unverified(result, "no counts are known for the declared name, and these do not contradict the label "+c.label)
	case sampled && len(pairs) == 0:
		return unverified(result, "the window has no input count to compare")
	case !sampled && len(pairs) < len(comparableCounts())/2:
		result.Findings = append(result.Findings, finding.Finding{Rule: referenceUnmeasured.ID, Message: "only " + words.Plural(len(pairs), "count")})
	}
	result.Conclude(referenceCheck.Rules, finding.Match, c.describeMatch())
	return result
}

// unverified concludes a check that could have found a fault, but cannot vouch for the bill.
func unverified(result finding.Result, reason string) finding.Result {
	summary := "billing not verified: " + reason
	if result.Conclude(referenceCheck.Rules, "", summary); len(result.Findings) == 0 {
		result.Skipped, result.Coverage = true, []finding.Coverage{{Kind: "official input counts", Gap: summary}}
	}
	return result
}

func (c counts) referenceFault(replies []probes.Observation) finding.Fault {
	switch {
	case c.anotherMakers():
		// Some relays estimate a closed model's bill with a public tokenizer, and counts cannot tell that from a swap.
		instead := "which no " + c.maker.Models + " model is known to use"
		if c.official != nil && c.label == "" {
			instead = "not " + c.official.Family
		}
		return finding.Fault{Offenders: replies, Needed: 2, Finding: finding.Finding{
			Rule: referenceMismatch.ID, Expected: "a vocabulary of " + c.maker.Models, Observed: c.vocabulary,
			Message: fmt.Sprintf("Another model or a made-up bill: it counts like %s, %s", c.vocabulary, instead),
		}}
	case c.official == nil:
		return finding.Fault{}
	}
	found := c.toReference.fault(referenceMismatch, c.vocabulary, c.official.Family)
	if c.label != "" {
		found.Message += "; replies name " + c.label
	}
	return found
}

func (c counts) describeMatch() string {
	family, overhead := c.official.Family, "exact chat overhead"
	if c.official.Slack > 0 {
		family += " to within " + words.Plural(c.official.Slack, "token")
	}
	switch hello, usual := c.inputs[families.Hello], c.official.Hello; {
	case shorterTemplate(c.official, hello):
		overhead = fmt.Sprintf("a shorter chat template than the official one (%s)", words.Plural(hello-1, "token"))
	case usual.Min != usual.Max:
		overhead = fmt.Sprintf("a plausible chat overhead (%d to %d)", usual.Min-1, usual.Max-1)
	}
	return fmt.Sprintf("counts like %s, with %s", family, overhead)
}

// labelsReference finds the commonest label that names a model whose counts are known, if any does.
func labelsReference(replies []probes.Observation) (string, *reference.Expectation) {
	byLabel := list.Groups(replies, func(o probes.Observation) string { return o.Label })
	slices.SortStableFunc(byLabel, func(a, b []probes.Observation) int { return len(b) - len(a) })
	for _, alike := range byLabel {
		if expected, known := reference.ForRequest(alike[0].Label, nil); known {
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
	if withinSlack(pairs, ref.Slack) {
		return compared.excusing(ref.Slack)
	}
	if _, constant := constantOffset(pairs); constant || len(pairs) == 0 {
		return compared
	}
	rate, proportional := fitRate(pairs, ref.Hello)
	if !proportional {
		return compared.excusing(ref.Slack)
	}
	// The overhead was read off padded replies, so the rate's own honest counts take its place.
	compared = countComparison{rate: &rate}
	for i, pair := range rate.pairs {
		compared.add(plain[i], pair)
	}
	return compared
}

// withinSlack reports whether no count is further off than the reference itself may be.
func withinSlack(pairs []CountPair, slack int) bool {
	return slack > 0 && !slices.ContainsFunc(pairs, func(pair CountPair) bool { return abs(pair.excess()) > slack })
}

// excusing takes counts within the slack for the expected ones.
func (c countComparison) excusing(slack int) (excused countComparison) {
	differing := c.differing
	for _, pair := range c.pairs {
		var o probes.Observation
		if pair.differs() {
			o, differing = differing[0], differing[1:]
		}
		if abs(pair.excess()) <= slack {
			pair.Expected = pair.Reported
		}
		excused.add(o, pair)
	}
	return excused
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
	// Deltas that may be off cannot outvote the greeting itself, which comes first.
	if 2*count <= len(implied) || ref.Slack > 0 {
		hello = implied[0]
	}
	return hello, true
}
