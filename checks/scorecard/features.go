package scorecard

import (
	"fmt"
	"slices"

	"driftgate/checks/finding"
	"driftgate/probes"
	"driftgate/probes/families"
)

// A model that passes a task with any fixed chance passes 6 of 6 and then fails
// 8 of 8 with a chance of at most (6/14)^6 (8/14)^8, which is under 1e-4.
const (
	trialsToEnrol = 6
	trialsToLose  = 8
	// unsteady follows the name of a feature that was never refused at approval, but worked only at times.
	unsteady = "?"
)

// feature is a channel that approval records.
type feature struct {
	name string
	task families.Task
}

func features() []feature {
	return []feature{
		{"tool calls", families.ToolCall}, {"structured output", families.StructuredOutput}, {"vision", families.Vision},
		{"documents", families.Document}, {"long output", families.LongOutput},
	}
}

// looksLost reports whether the trials so far go against what approval recorded. A weak
// model's wrong answers count only where approval saw none.
func (g *grader) looksLost(t trials) bool {
	b := g.in.Approved
	return b != nil && (slices.Contains(b.Features, string(t.task)) && t.passed() == 0 ||
		slices.Contains(b.Features, string(t.task)+unsteady) && len(t.answered) == 0)
}

func (g *grader) feature(f feature) mark {
	t, n := g.trialsOf(f.task), 1
	switch {
	case g.looksLost(t):
		// Tripling stops early on a slip, and reaches a loss in few rounds.
		n = min(max(1, 3*t.settled()), trialsToLose)
	case t.passed() > 0 && g.in.Enrolling:
		n = trialsToEnrol
	}
	if t = g.ask(f.task, n); g.looksLost(t) {
		g.reportLoss(f, t, n)
	}
	if len(t.answered) == 0 && len(t.declined) > 0 {
		return scored(f.name, 0, fmt.Sprintf("not supported: %s", t.declined[0].Failure))
	}
	return t.mark(f.name, 0)
}

func (g *grader) reportLoss(f feature, t trials, asked int) {
	found := finding.Finding{Subject: string(f.task), Expected: "support for " + f.name}
	switch {
	case t.settled() >= trialsToLose:
		found.Rule, found.Observed = featureLost.ID, "wrong answers"
		if len(t.answered) == 0 {
			found.Observed = "refusals"
		}
		found.Message = fmt.Sprintf("%s worked at approval; of %d fresh tries, %d were refused and %d wrong",
			f.name, t.settled(), len(t.declined), len(t.answered))
	case len(t.need(asked)) == 0:
		found.Rule, found.Observed = scoreUnmeasured.ID, "no usable reply"
		found.Message = fmt.Sprintf("%s worked at approval and could not be measured (%s)", f.name, t.whyLost())
	default:
		return
	}
	g.Findings = append(g.Findings, found)
}

// EnrolFeatures folds the window's trials into the features of earlier windows.
func EnrolFeatures(observations []probes.Observation, earlier []string) []string {
	g := newGrader(Input{Observations: observations})
	var enrolled []string
	for _, f := range features() {
		t, name := g.trialsOf(f.task), string(f.task)
		wasSteady, wasUnsteady := slices.Contains(earlier, name), slices.Contains(earlier, name+unsteady)
		flawless := t.passed() == t.settled()
		switch {
		case len(t.declined) > 0:
			// Some hosts refuse a request whenever the model bungles it, so there a refusal can be luck too.
		case flawless && (wasSteady || !wasUnsteady && t.passed() >= trialsToEnrol):
			enrolled = append(enrolled, name)
		case wasUnsteady || wasSteady || t.passed() > 0:
			enrolled = append(enrolled, name+unsteady)
		}
	}
	return enrolled
}
