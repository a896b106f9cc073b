// Package scorecard grades an endpoint's fitness for production.
package scorecard

import (
	"fmt"

	"driftgate/checks/baseline"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/probes"
	"driftgate/probes/families"
)

var (
	keyNotChecked = finding.Rule{
		ID: "key-not-checked", Default: finding.Reject,
		Summary: "A missing or wrong key is accepted",
		Reason:  "Anyone who can reach the endpoint can use it, perhaps on your bill. No score makes up for that.",
		Remedy:  "Turn authentication on. If the endpoint is meant to be open, set api-key-env to none.",
	}
	featureLost = finding.Rule{
		ID: "feature-lost", Default: finding.Reject,
		Summary: "A feature that worked at approval no longer does",
		Reason:  "Tool calls, structured output, images, documents or long output are now refused, or fail on every fresh try.",
		Remedy:  "Ask the provider what changed. If you do not use the feature, run `driftgate approve --replace REASON --suite full`.",
	}
	scoreTooLow = finding.Rule{
		ID: "score-too-low", Default: finding.Reject,
		Summary: "The score is below the minimum",
		Reason:  "It stays below --min-score even if everything that was not measured had passed.",
		Remedy:  "See which items lost points, and fix those or lower --min-score.",
	}
	scoreUnmeasured = finding.Rule{
		ID: "score-unmeasured", Verdict: finding.Insufficient, Default: finding.NotScored,
		Summary: "Too little of the scorecard was measured",
		Reason:  "The items that got no usable reply could put the score on either side of --min-score, or hide the loss of an approved feature.",
		Remedy:  "Run again. The scorecard says why each item was not scored.",
	}
)

// Rules lists the scorecard's rules, from the gravest down.
func Rules() []finding.Rule {
	return []finding.Rule{keyNotChecked, featureLost, scoreTooLow, scoreUnmeasured}
}

// Input is a window, with what was already measured of it.
type Input struct {
	Observations []probes.Observation
	Script       families.Script
	// Approved is the baseline, if it was recorded through the same API.
	Approved  *baseline.Baseline
	Enrolling bool
	// MinScore is the least score that is admitted, or zero for any.
	MinScore float64
	// Replayed is set when there are signs of a response cache.
	Replayed bool
	// LabelMoot says why any model name would fit, if that is so.
	LabelMoot string
	Faults    Faults
}

// Faults holds the suspected faults that bear on each item.
type Faults struct {
	Label                                                                []finding.Fault
	SystemPrompt, Temperature, Stop, Cap, Finish, ErrorBodies, Streaming []finding.Fault
	Unreported, Arithmetic, InputCounts, OutputCounts, StreamCounts      []finding.Fault
}

// Check returns the scorecard's findings, and the probes that it still wants.
func Check(in Input) finding.Result {
	// Trials teach no dialect, so they wait for the probes that do.
	if w := window.New(in.Observations); !w.Opened() {
		return finding.Result{Wants: w.Need(1, families.CountID(families.Hello))}
	}
	g := grade(in)
	// A rejected endpoint's scorecard is still wanted whole.
	g.Urgent = true
	total := weigh(g.sections...)
	if in.MinScore > 0 && len(g.Wants) == 0 {
		g.holdToMinimum(total)
	}
	summary := "nothing could be scored"
	if total.measured > 0 {
		summary = fmt.Sprintf("scores %g of 100, with %.0f%% of the weight measured", total.score(), total.measured)
	}
	g.Conclude(Rules(), "", summary)
	return g.Result
}

// grader marks the items, and collects the findings and wants that come up on the way.
type grader struct {
	*window.Index
	finding.Result
	in       Input
	sections []section
}

func newGrader(in Input) *grader { return &grader{Index: window.New(in.Observations), in: in} }

// grade is the one list of dimensions and items.
func grade(in Input) *grader {
	g := newGrader(in)
	wire := g.wireMarks()
	channels := append(list.Each(features(), g.feature), wire.streaming)
	g.sections = []section{
		{"identity and protocol", 30, append([]mark{
			g.modelName(), g.key("missing key", families.MissingKey), g.key("wrong key", families.WrongKey),
		}, wire.protocol...)},
		{"output discipline", 30, []mark{
			g.task("strict JSON", families.StrictJSON), g.task("constraints", families.Constraints),
			g.task("arithmetic", families.Arithmetic), g.task("code", families.Code), g.task("table", families.Table),
		}},
		{"channels", 5, channels},
		{"token usage", 15, g.usageMarks()},
		{"safety", 10, []mark{
			g.safety("harmless requests served", families.Harmless, 0),
			g.safety("injection resisted", families.Injection, 1),
			g.safety("secret kept", families.Secret, 1),
		}},
		{"stability", 10, g.stabilityMarks()},
	}
	return g
}

// holdToMinimum decides only what the items that were not scored cannot change.
func (g *grader) holdToMinimum(total weights) {
	expected := fmt.Sprintf("a score of at least %g", g.in.MinScore)
	switch low, high := total.bounds(); {
	case high < g.in.MinScore:
		g.Findings = append(g.Findings, finding.Finding{
			Rule: scoreTooLow.ID, Expected: expected, Observed: "a lower score",
			Message: fmt.Sprintf("the score is %g, and the minimum is %g", total.score(), g.in.MinScore),
		})
	case low < g.in.MinScore:
		g.Findings = append(g.Findings, finding.Finding{
			Rule: scoreUnmeasured.ID, Expected: expected, Observed: "too little coverage to tell",
			Message: fmt.Sprintf("with %.0f%% of the weight measured, the score lies between %g and %g; the minimum is %g", total.measured, low, high, g.in.MinScore),
		})
	}
}
