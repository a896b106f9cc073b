package checks

import "fmt"

var (
	sameBackend = Rule{
		ID: "same-backend", Default: Reject,
		Summary: "Two targets that must differ are one backend",
		Reason:  "A fallback that is the primary under another name fails with it, and a panel of one model is no panel.",
		Remedy:  "Point one of the targets at another model, or take them out of the same `independent` group.",
	}
	sharedVocabulary = Rule{
		ID: "shared-vocabulary", Default: Warn,
		Summary: "Two targets that must differ share a vocabulary",
		Reason:  "They behave differently, but are probably relatives and may share weaknesses.",
		Remedy:  "None is needed if models of one family are independent enough for you.",
	}
	independenceUnmeasured = Rule{
		ID: "independence-unmeasured", Verdict: Insufficient, Default: NotScored,
		Summary: "Two targets that must differ could not be compared",
		Reason:  "They count tokens alike, and their behaviour could not be set side by side.",
		Remedy:  "Approve both targets with --no-logprobs, so that they are measured in the same way.",
	}
)

func independenceCheck() Check {
	rules := []Rule{sameBackend, independenceUnmeasured, sharedVocabulary}
	return Check{
		Name: "independence", Question: "Is it another backend than the targets that it must differ from?", Rules: rules,
		Applies: func(e *Evidence) bool { return len(e.Peers) > 0 },
		Run: func(e *Evidence) Result {
			result := Result{Wants: e.need(1, comparableCounts()...)}
			if len(result.Wants) == 0 {
				for _, peer := range e.Peers {
					e.compareWithPeer(&result, peer)
				}
			}
			result.conclude(rules, "", "differs from "+listed(each(e.Peers, func(peer Known) string { return peer.Name })))
			return result
		},
	}
}

func (e *Evidence) compareWithPeer(result *Result, peer Known) {
	add := func(rule Rule, format string, args ...any) {
		result.Findings = append(result.Findings, Finding{Rule: rule.ID, Subject: peer.Name, Message: fmt.Sprintf(format, args...)})
	}
	if peer.Baseline == nil {
		add(independenceUnmeasured, "%s could not be measured", peer.Name)
		return
	}
	// Counts can be padded or made up, so they never stand in for behaviour.
	c := e.compare(peer.Baseline)
	related := sameVocabulary(deltasOf(e.inputCounts()), deltasOf(peer.Baseline.Counts))
	switch {
	case c.fits():
		add(sameBackend, "it behaves like %s on %s", peer.Name, plural(len(c.Replies), "reply"))
	case c.Outcome == Undecided && len(c.wants) > 0:
		result.Wants = append(result.Wants, c.wants...)
	case !related:
	case c.Outcome == Undecided && (!c.lacksChannel() || e.Script.Mode == c.Mode):
		add(independenceUnmeasured, "it counts like %s, and %s", peer.Name, c.describe())
	case c.Outcome == Undecided:
		add(sharedVocabulary, "it counts like %s, whose own check compares their behaviour", peer.Name)
	default:
		add(sharedVocabulary, "it counts like %s, but behaves differently", peer.Name)
	}
}
