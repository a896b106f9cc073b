package checks

import (
	"fmt"

	"driftgate/probes"
)

var glitchesChanged = Rule{
	ID: "glitches-changed", Verdict: DriftConfirmed, Default: Reject,
	Summary: "The model fails on other glitch strings",
	Reason:  "Which rare strings a model cannot repeat follows from its weights. Many of them changed, on every try.",
	Remedy:  reapprove,
}

// fewestGlitches is the smallest set of steady strings that is worth comparing.
const fewestGlitches = 12

func repeated(o probes.Observation) bool { return o.Score != nil && *o.Score == 1 }

// enrolGlitches keeps the strings that the model always repeats, or never does.
func (e *Evidence) enrolGlitches(earlier map[probes.ID]bool) map[probes.ID]bool {
	steady := map[probes.ID]bool{}
	for _, id := range probes.GlitchIDs() {
		replies := e.repliesTo(id)
		outcome, count := commonest(each(replies, repeated))
		before, known := earlier[id]
		if count == len(replies) && count > 1 && (earlier == nil || known && before == outcome) {
			steady[id] = outcome
		}
	}
	return steady
}

// judgeGlitches compares which strings fail, since two models can fail equally many.
func (e *Evidence) judgeGlitches(result *Result) {
	enrolled := e.Baseline.Repeats
	if !e.FullSuite || len(enrolled) < fewestGlitches {
		result.Signals = append(result.Signals, e.notInSuite(Glitch))
		return
	}
	var wants, flipped []probes.ID
	measured := 0
	for _, id := range probes.GlitchIDs() {
		if expected, steady := enrolled[id]; steady {
			wants = append(wants, e.need(1, id)...)
			replies := e.repliesTo(id)
			measured += min(len(replies), 1)
			if len(replies) > 0 && len(where(replies, func(o probes.Observation) bool { return repeated(o) == expected })) == 0 {
				flipped = append(flipped, id)
			}
		}
	}
	// Noise moves the few strings that a model only just manages.
	moved := share(len(flipped), len(enrolled)) > 0.2
	if moved {
		wants = append(wants, e.need(enrolmentRepeats, flipped...)...)
	}
	signal := Signal{
		Channel: Glitch, Movement: Same, Expected: "the same strings fail",
		Observed: fmt.Sprintf("%d of %d strings changed", len(flipped), len(enrolled)),
	}
	switch {
	case len(wants) > 0:
		signal.Movement = Unmeasured
	case moved:
		signal.Movement = Moved
		result.Findings = append(result.Findings, Finding{
			Rule: glitchesChanged.ID, Expected: signal.Expected, Observed: "other strings fail",
			Message: fmt.Sprintf("%d of %d glitch strings went from repeated to failed or back", len(flipped), len(enrolled)),
		})
	case measured < fewestGlitches:
		signal.Movement = Unmeasured
		result.Findings = append(result.Findings, Finding{Rule: behaviourUnmeasured.ID, Subject: string(Glitch), Message: "most glitch probes got no reply"})
	}
	result.Wants, result.Signals = append(result.Wants, wants...), append(result.Signals, signal)
}

// notInSuite says why a channel of the full suite was skipped.
func (e *Evidence) notInSuite(channel Channel) Signal {
	reason := "not usable at approval"
	if !e.FullSuite {
		reason = "needs --suite full"
	} else if e.Baseline.CachesPrompts == nil {
		reason = "approved without --suite full"
	}
	return Signal{Channel: channel, Movement: Skipped, Detail: reason}
}
