package checks

import (
	"cmp"
	"slices"

	"driftgate/checks/baseline"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/internal/words"
	"driftgate/probes"
	"driftgate/probes/families"
	"driftgate/probes/reference"
)

var (
	inputCountChanged = finding.Rule{
		ID: "input-count-changed", Verdict: finding.ConfigChange, Default: finding.Reject,
		Summary: "Input counts differ from those at approval",
		Reason:  "Input counts are exact. They move only with the tokenizer, the chat template, an injected prompt or padding.",
		Remedy:  "Ask the provider what it changed, and dispute any tokens that you did not send.",
	}
	countsUnmeasured = finding.Rule{
		ID: "counts-unmeasured", Verdict: finding.Insufficient, Default: finding.NotScored,
		Summary: "Input counts that the baseline has could not be measured",
		Reason:  "Count probes that were answered at approval now fail or come without usage.",
		Remedy:  "Check that the endpoint accepts the same requests as at approval and reports usage.",
	}
)

// compareCounts is the part of the template check that holds input counts against the baseline's.
func compareCounts(w *window.Index, b *baseline.Baseline, c counts) (result finding.Result) {
	if len(b.Counts) == 0 {
		result.Signals = append(result.Signals, finding.Signal{Channel: finding.Tokens, Movement: finding.Skipped, Detail: "the endpoint reported no usage at approval"})
		return result
	}
	enrolled := list.Where(families.CountIDs(), func(id probes.ID) bool { return b.Counts[id.Name()] != 0 })
	if c.asApproved {
		// Every prompt's count is compared, so the other count probes are needed only to explain a difference.
		enrolled = list.Where(enrolled, func(id probes.ID) bool { return id.Name() == families.Hello || len(w.Asked(id)) > 0 })
	}
	result.Wants = w.Need(1, enrolled...)
	result.Urgent = !c.asApproved && len(result.Wants) > 0
	pairs, found := c.toBaseline.pairs, c.toBaseline.fault(inputCountChanged, c.vocabulary, b.Vocabulary)
	if offset, constant := constantOffset(pairs); constant && abs(offset) <= longestDateStep && c.official == nil {
		found.Message += ", unless the chat template holds today's date"
	}
	w.Reproduce(&result, found)

	signal := finding.Signal{Channel: finding.Tokens, Movement: finding.Same, Detail: words.Plural(len(pairs)-len(found.Offenders), "input count") + " as known"}
	missing := list.Where(enrolled, func(id probes.ID) bool { return id.Name() != families.SpecialTokens && len(w.BilledTo(id)) == 0 })
	switch {
	case result.Has(inputCountChanged):
		signal = finding.Signal{Channel: finding.Tokens, Movement: finding.Moved, Observed: found.Observed, Expected: found.Expected, Detail: found.Message}
	case len(result.Wants) > 0:
		signal.Movement = finding.Unmeasured
	case len(missing) > 0:
		signal.Movement = finding.Unmeasured
		result.Findings = append(result.Findings, finding.Finding{Rule: countsUnmeasured.ID, Message: "no input count for " + words.Listed(list.Each(missing, probes.ID.Name))})
	}
	result.Signals = append(result.Signals, signal)
	return result
}

// enrolledCount is a probe's input count at approval, on whichever route it took.
type enrolledCount struct {
	Probe probes.ID
	Name  string
	Input int
}

func enrolledCounts(b *baseline.Baseline) []enrolledCount {
	all := list.Each(comparableCounts(), func(id probes.ID) enrolledCount { return enrolledCount{id, id.Name(), b.Counts[id.Name()]} })
	for _, first := range b.FirstReplies() {
		all = append(all, enrolledCount{first.Probe, first.Name, first.Input})
	}
	return list.Where(all, func(count enrolledCount) bool { return count.Input > 0 })
}

// countsAgainst pairs every reply's input count with the baseline's. dated is set for a template that is known to hold the date.
func countsAgainst(w *window.Index, b *baseline.Baseline, dated bool) (compared countComparison) {
	var replies []probes.Observation
	var pairs []CountPair
	var onOwnRoute []bool
	for _, enrolled := range enrolledCounts(b) {
		for _, o := range w.BilledTo(enrolled.Probe) {
			own := b.RouteCounts[window.RouteOf(o)][string(o.Probe)]
			replies, onOwnRoute = append(replies, o), append(onOwnRoute, own > 0)
			pairs = append(pairs, pairOf(o, enrolled.Name, cmp.Or(own, enrolled.Input)))
		}
	}
	dateSteps := list.Where(b.CountOffsets, func(offset int) bool { return offset <= longestDateStep })
	if shift, constant := constantOffset(pairs); dated && constant && abs(shift) <= longestDateStep {
		dateSteps = append(dateSteps, abs(shift))
	}
	betweenRoutes := routeOffsets(b, pairs)
	for i, pair := range pairs {
		if offset := abs(pair.excess()); slices.Contains(dateSteps, offset) || !onOwnRoute[i] && slices.Contains(betweenRoutes, offset) {
			pair.Expected = pair.Reported
		}
		compared.add(replies[i], pair)
	}
	if rate, proportional := fitRate(pairs, reference.Range{}); proportional {
		compared.rate = &rate
	}
	return compared
}

// routeOffsets returns the baseline's offsets that another route's chat template can explain.
// A baseline without counts by route, as in a template or a version 1 lock, may hold padding among them.
func routeOffsets(b *baseline.Baseline, pairs []CountPair) []int {
	// The date header of Llama 3 is 25 tokens, and the default system prompt of Qwen 2.5 is 21.
	const commonTemplateGap = 32
	if len(b.Routes()) < 2 {
		return nil
	}
	return list.Where(b.CountOffsets, func(offset int) bool {
		raised := list.Where(pairs, func(pair CountPair) bool { return pair.excess() == offset })
		return b.RouteCounts != nil || offset <= commonTemplateGap || 2*len(raised) <= len(pairs)
	})
}
