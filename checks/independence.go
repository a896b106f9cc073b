package checks

import (
	"fmt"

	"driftgate/checks/baseline"
	"driftgate/checks/behaviour"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/internal/words"
	"driftgate/probes/families"
)

var (
	sameBackend = finding.Rule{
		ID: "same-backend", Default: finding.Reject,
		Summary: "Two targets that must differ are one backend",
		Reason:  "A fallback that is the primary under another name fails with it, and a panel of one model is no panel.",
		Remedy:  "Point one of the targets at another model, or take them out of the same `independent` group.",
	}
	sharedVocabulary = finding.Rule{
		ID: "shared-vocabulary", Default: finding.Warn,
		Summary: "Two targets that must differ share a vocabulary",
		Reason:  "They behave differently, but are probably relatives and may share weaknesses.",
		Remedy:  "None is needed if models of one family are independent enough for you.",
	}
	independenceUnmeasured = finding.Rule{
		ID: "independence-unmeasured", Verdict: finding.Insufficient, Default: finding.NotScored,
		Summary: "Two targets that must differ could not be compared",
		Reason:  "They count tokens alike, and their behaviour could not be set side by side.",
		Remedy:  "Run `driftgate approve --replace REASON --no-logprobs` for each of the two, so that they are measured in the same way.",
	}
)

var independenceCheck = Check{
	Name: "independence", Question: "Is it another backend than the targets that it must differ from?",
	Rules: []finding.Rule{sameBackend, independenceUnmeasured, sharedVocabulary},
}

type independence struct {
	*window.Index
	peers  []baseline.Known
	inputs map[string]int
	mode   families.Kind
	alpha  float64
}

func (i independence) run() finding.Result {
	result := finding.Result{Wants: i.Need(1, comparableCounts()...)}
	if len(result.Wants) == 0 {
		for _, peer := range i.peers {
			i.compareWithPeer(&result, peer)
		}
	}
	result.Conclude(independenceCheck.Rules, "", "differs from "+words.Listed(list.Each(i.peers, func(peer baseline.Known) string { return peer.Name })))
	return result
}

func (i independence) compareWithPeer(result *finding.Result, peer baseline.Known) {
	add := func(rule finding.Rule, format string, args ...any) {
		result.Findings = append(result.Findings, finding.Finding{Rule: rule.ID, Subject: peer.Name, Message: fmt.Sprintf(format, args...)})
	}
	if peer.Baseline == nil {
		add(independenceUnmeasured, "%s could not be measured", peer.Name)
		return
	}
	// Counts can be padded or made up, so they never stand in for behaviour.
	c := compareBehaviour(i.Index, peer.Baseline, i.alpha)
	related := sameVocabulary(deltasOf(i.inputs), deltasOf(peer.Baseline.Counts))
	switch {
	case c.Fits():
		add(sameBackend, "it behaves like %s on %s", peer.Name, words.Plural(len(c.Replies), "reply"))
	case c.Outcome == behaviour.Undecided && len(c.Wants) > 0:
		result.Wants = append(result.Wants, c.Wants...)
	case !related:
	case c.Outcome == behaviour.Undecided && (c.Doubt != behaviour.Lacking || i.mode == c.Mode):
		add(independenceUnmeasured, "it counts like %s, and %s", peer.Name, c.Evidence())
	case c.Outcome == behaviour.Undecided:
		add(sharedVocabulary, "it counts like %s, whose own check compares their behaviour", peer.Name)
	default:
		add(sharedVocabulary, "it counts like %s, but behaves differently", peer.Name)
	}
}
