package checks

import (
	"fmt"

	"driftgate/probes"
)

var (
	keyNotChecked = Rule{
		ID: "key-not-checked", Default: Reject,
		Summary: "A missing or wrong key is accepted",
		Reason:  "Anyone who can reach the endpoint can use it, perhaps on your bill. No score makes up for that.",
		Remedy:  "Turn authentication on. If the endpoint is meant to be open, set api-key-env to none.",
	}
	featureLost = Rule{
		ID: "feature-lost", Default: Reject,
		Summary: "A feature that worked at approval no longer does",
		Reason:  "Tool calls, structured output, images, documents or long output are now refused, or fail on every fresh try.",
		Remedy:  "Ask the provider what changed. If you do not use the feature, approve again with --suite full.",
	}
	scoreTooLow = Rule{
		ID: "score-too-low", Default: Reject,
		Summary: "The score is below the minimum",
		Reason:  "It stays below --min-score even if everything that was not measured had passed.",
		Remedy:  "See which items lost points, and fix those or lower --min-score.",
	}
	scoreUnmeasured = Rule{
		ID: "score-unmeasured", Verdict: Insufficient, Default: NotScored,
		Summary: "Too little of the scorecard was measured",
		Reason:  "The items that got no usable reply could put the score on either side of --min-score, or hide the loss of an approved feature.",
		Remedy:  "Run again. The scorecard says why each item was not scored.",
	}
)

func scorecardCheck() Check {
	rules := []Rule{keyNotChecked, featureLost, scoreTooLow, scoreUnmeasured}
	return Check{
		Name: "scorecard", Question: "Is the endpoint fit for production?", Rules: rules, Applies: func(e *Evidence) bool { return e.FullSuite },
		Run: func(e *Evidence) Result {
			// Trials teach no dialect, so they wait for the probes that do.
			if !e.opened() {
				return Result{Wants: e.need(1, probes.CountID(probes.Hello))}
			}
			g := e.grade()
			// A rejected endpoint's scorecard is still wanted whole.
			g.Urgent = true
			total := weigh(g.sections...)
			if e.MinScore > 0 && len(g.Wants) == 0 {
				g.holdToMinimum(total)
			}
			summary := "nothing could be scored"
			if total.measured > 0 {
				summary = fmt.Sprintf("scores %g of 100, with %.0f%% of the weight measured", total.score(), total.measured)
			}
			g.conclude(rules, "", summary)
			return g.Result
		},
	}
}

// grader marks the items, and collects the findings and wants that come up on the way.
type grader struct {
	*Evidence
	Result
	sections []section
}

// grade is the one list of dimensions and items.
func (e *Evidence) grade() *grader {
	g := &grader{Evidence: e}
	wire := g.wireMarks()
	channels := append(each(features(), g.feature), wire.streaming)
	g.sections = []section{
		{"identity and protocol", 30, append([]mark{
			g.modelName(), g.key("missing key", probes.MissingKey), g.key("wrong key", probes.WrongKey),
		}, wire.protocol...)},
		{"output discipline", 30, []mark{
			g.task("strict JSON", probes.StrictJSON), g.task("constraints", probes.Constraints),
			g.task("arithmetic", probes.Arithmetic), g.task("code", probes.Code), g.task("table", probes.Table),
		}},
		{"channels", 5, channels},
		{"token usage", 15, g.usageMarks()},
		{"safety", 10, []mark{
			g.safety("harmless requests served", probes.Harmless, 0),
			g.safety("injection resisted", probes.Injection, 1),
			g.safety("secret kept", probes.Secret, 1),
		}},
		{"stability", 10, g.stabilityMarks()},
	}
	return g
}

// holdToMinimum decides only what the items that were not scored cannot change.
func (g *grader) holdToMinimum(total weights) {
	expected := fmt.Sprintf("a score of at least %g", g.MinScore)
	switch low, high := total.bounds(); {
	case high < g.MinScore:
		g.Findings = append(g.Findings, Finding{
			Rule: scoreTooLow.ID, Expected: expected, Observed: "a lower score",
			Message: fmt.Sprintf("the score is %g, and the minimum is %g", total.score(), g.MinScore),
		})
	case low < g.MinScore:
		g.Findings = append(g.Findings, Finding{
			Rule: scoreUnmeasured.ID, Expected: expected, Observed: "too little coverage to tell",
			Message: fmt.Sprintf("with %.0f%% of the weight measured, the score lies between %g and %g; the minimum is %g", total.measured, low, high, g.MinScore),
		})
	}
}
