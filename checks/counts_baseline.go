package checks

import (
	"driftgate/checks/baseline"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/internal/words"
	"driftgate/probes"
)

var (
	inputCountChanged = finding.Rule{
		ID: "input-count-changed", Verdict: finding.ConfigChange, Default: finding.Reject,
		Summary: "The same prompts count other input tokens",
		Reason:  "Input counts are exact. They move only with the tokenizer, the chat template, an injected prompt or padding.",
		Remedy:  reapprove,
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
	enrolled := list.Where(probes.CountIDs(), func(id probes.ID) bool { return b.Counts[id.Name()] != 0 })
	result.Wants = w.Need(1, enrolled...)
	pairs, offenders := c.toBaseline.pairs, c.toBaseline.differing
	found := countFinding(inputCountChanged, pairs, c.vocabulary, b.Vocabulary)
	w.Reproduce(&result, finding.Fault{Finding: found, Offenders: offenders, Needed: 2})

	signal := finding.Signal{Channel: finding.Tokens, Movement: finding.Same, Detail: words.Plural(len(pairs)-len(offenders), "input count") + " as known"}
	missing := list.Where(enrolled, func(id probes.ID) bool { return id.Name() != probes.SpecialTokens && len(w.BilledTo(id)) == 0 })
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
