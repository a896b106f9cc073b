package checks

import (
	"fmt"
	"slices"

	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/probes"
	"driftgate/probes/families"
)

var (
	toolCallsLost = wireRule("tool-calls-lost", finding.Reject, "Tool calls no longer come back whole",
		"The model called a tool steadily at approval. Now every try is refused, or its call comes as text, without its arguments or not at all.")
	schemaIgnored = wireRule("schema-ignored", finding.Reject, "Replies ignore the JSON schema",
		"Replies obeyed a schema steadily at approval. Now every try is refused or breaks it.")
)

// Each trial has its own wording, so that greedy replies are separate draws. Whatever a model's chance
// of passing one, it passes 3 of 3 (or 6 of 8) and later fails 24 of 24 with a chance of about 1 in 10,000.
const (
	trialsToEnrol, trialsAfterSlip, passesAfterSlip = 3, 8, 6
	trialsToLose                                    = 24
)

// ability is an exercise that only some models can do.
type ability struct {
	exercise families.Exercise
	rule     finding.Rule
	// kind names its requests, and lost says that it is gone.
	kind, lost string
}

func (f features) abilities() []ability {
	return []ability{
		{families.BufferedCall, toolCallsLost, "tool calls", "Tool calls are lost"},
		{families.StreamedCall, toolCallsLost, "streamed tool calls", "Streamed tool calls are broken"},
		{families.SchemaReply, schemaIgnored, "JSON schemas", "The JSON schema is ignored"},
		{f.loop(), partDropped, "answers from tool results", "Tool results do not reach the model"},
	}
}

// trials holds the first answer or refusal of each trial of one exercise.
type trials []probes.Observation

func (f features) trialsOf(exercise families.Exercise) (t trials) {
	for number := range trialsToLose {
		asked := f.Asked(exercise.ID(number))
		if i := slices.IndexFunc(asked, func(o probes.Observation) bool { return o.OK() || window.Refused(o) }); i >= 0 {
			t = append(t, asked[i])
		}
	}
	return t
}

func (t trials) passed() int { return len(list.Where(t, window.FullMarks)) }

func (t trials) steady() bool {
	return t.passed() >= passesAfterSlip || t.passed() == len(t) && len(t) >= trialsToEnrol
}

func (f features) needTrials(exercise families.Exercise, count int) []probes.ID {
	return f.Need(1, list.Each(list.Indexes(count), exercise.ID)...)
}

func (f features) enrolmentTrials(exercise families.Exercise) []probes.ID {
	switch t := f.trialsOf(exercise); {
	case len(t) == 0:
		// Some servers answer a feature that they lack with errors that are retried.
		return f.needTrials(exercise, 1)
	case len(t) >= trialsToEnrol && t.passed() > 0 && !t.steady() && len(t)-t.passed() <= trialsAfterSlip-passesAfterSlip:
		return f.needTrials(exercise, trialsAfterSlip)
	default:
		return f.needTrials(exercise, trialsToEnrol)
	}
}

// lostAbilities reports each rule once, so that calls which are lost both ways are one fault.
func (f features) lostAbilities() (result finding.Result) {
	for _, a := range f.abilities() {
		t := f.trialsOf(a.exercise)
		if f.approved == nil || !slices.Contains(f.approved.Working, a.exercise) || len(t) == 0 || t.passed() > 0 || result.Has(a.rule) {
			continue
		}
		if a.rule.ID == partDropped.ID && (result.Has(toolCallsLost) || len(result.Wants) > 0) {
			// An endpoint that has lost tools has lost their results too.
			continue
		}
		// Tripling stops early after a slip, and reaches a loss in few rounds.
		wants := f.needTrials(a.exercise, min(3*len(t), trialsToLose))
		found := finding.Finding{Rule: a.rule.ID, Subject: string(a.exercise), Expected: a.kind + " as at approval", Observed: t.failure()}
		switch {
		case len(t) == trialsToLose:
			found.Message = fmt.Sprintf("%s: none of %d tries worked, though such requests did at approval; %s", a.lost, len(t), t.failure())
		case len(wants) == 0:
			found.Rule, found.Message = featuresUnmeasured.ID, fmt.Sprintf("%s worked at approval; %d tries did not, and the others got errors", a.kind, len(t))
		default:
			result.Wants = append(result.Wants, wants...)
			continue
		}
		result.Findings = append(result.Findings, found)
	}
	return result
}

// failure says how most of the trials failed.
func (t trials) failure() string {
	how, _ := list.Commonest(list.Each(t, func(o probes.Observation) string {
		switch {
		case !o.OK():
			return "the request is refused"
		case o.Score != nil && *o.Score == families.CallAsText:
			return "the call comes back as text"
		case o.Score != nil && *o.Score == families.CallWithoutInput:
			return "the call's arguments are empty or broken"
		default:
			return "the reply lacks what was asked for"
		}
	}))
	return how
}
