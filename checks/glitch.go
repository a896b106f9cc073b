package checks

import (
	"fmt"

	"driftgate/checks/baseline"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/stats"
	"driftgate/probes"
	"driftgate/probes/families"
)

var glitchesChanged = finding.Rule{
	ID: "glitches-changed", Verdict: finding.DriftConfirmed, Default: finding.Reject,
	Summary: "The model fails on other glitch strings",
	Reason:  "Which rare strings a model cannot repeat follows from its weights. Many of them changed, on every try.",
	Remedy:  reapprove,
}

// enrolGlitches keeps the strings that the model always repeats, or never does.
func enrolGlitches(w *window.Index, earlier map[probes.ID]bool) map[probes.ID]bool {
	steady := map[probes.ID]bool{}
	for _, id := range families.GlitchIDs() {
		replies := w.RepliesTo(id)
		outcome, count := list.Commonest(list.Each(replies, window.FullMarks))
		before, known := earlier[id]
		if count == len(replies) && count > 1 && (earlier == nil || known && before == outcome) {
			steady[id] = outcome
		}
	}
	return steady
}

// judgeGlitches compares which strings fail, since two models can fail equally many.
func judgeGlitches(w *window.Index, b *baseline.Baseline, fullSuite bool) (result finding.Result) {
	enrolled := b.Repeats
	if !fullSuite || len(enrolled) < baseline.FewestGlitches {
		return finding.Result{Signals: []finding.Signal{notInSuite(finding.Glitch, b, fullSuite)}}
	}
	var wants, flipped []probes.ID
	measured := 0
	for _, id := range families.GlitchIDs() {
		if expected, steady := enrolled[id]; steady {
			wants = append(wants, w.Need(1, id)...)
			replies := w.RepliesTo(id)
			measured += min(len(replies), 1)
			if len(replies) > 0 && len(list.Where(replies, func(o probes.Observation) bool { return window.FullMarks(o) == expected })) == 0 {
				flipped = append(flipped, id)
			}
		}
	}
	// Noise moves the few strings that a model only just manages.
	moved := stats.Share(len(flipped), len(enrolled)) > 0.2
	if moved {
		wants = append(wants, w.Need(enrolmentRepeats, flipped...)...)
	}
	signal := finding.Signal{
		Channel: finding.Glitch, Movement: finding.Same, Expected: "the same strings fail",
		Observed: fmt.Sprintf("%d of %d strings changed", len(flipped), len(enrolled)),
	}
	switch {
	case len(wants) > 0:
		signal.Movement = finding.Unmeasured
	case moved:
		signal.Movement = finding.Moved
		result.Findings = append(result.Findings, finding.Finding{
			Rule: glitchesChanged.ID, Expected: signal.Expected, Observed: "other strings fail",
			Message: fmt.Sprintf("%d of %d glitch strings went from repeated to failed or back", len(flipped), len(enrolled)),
		})
	case measured < baseline.FewestGlitches:
		signal.Movement = finding.Unmeasured
		result.Findings = append(result.Findings, finding.Finding{Rule: behaviourUnmeasured.ID, Subject: string(finding.Glitch), Message: "most glitch probes got no reply"})
	}
	result.Wants, result.Signals = wants, []finding.Signal{signal}
	return result
}

// notInSuite says why a channel of the full suite was skipped.
func notInSuite(channel finding.Channel, b *baseline.Baseline, fullSuite bool) finding.Signal {
	reason := "not usable at approval"
	if !fullSuite {
		reason = "needs --suite full"
	} else if b.CachesPrompts == nil {
		reason = "approved without --suite full"
	}
	return finding.Signal{Channel: channel, Movement: finding.Skipped, Detail: reason}
}
