package checks

import (
	"fmt"
	"slices"

	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

var (
	toolCallsLost = wireRule("tool-calls-lost", finding.Reject, "Tool calls no longer come back whole",
		"The model called a tool steadily at approval. Now every try is refused, or its call is one that a client cannot use: it comes as text, twice, under another name, without its arguments, id or finish reason, or not at all.")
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

// callFlaw is something amiss with a call that has the right name and arguments. It counts only if approval never saw it.
type callFlaw struct {
	name, how string
	shows     func(probes.Observation) bool
}

var callFlaws = []callFlaw{
	{"no-id", "the call has no id", func(o probes.Observation) bool {
		return slices.ContainsFunc(o.Calls, func(call probes.Call) bool { return call.LacksID })
	}},
	{"repeated", "the call comes twice", func(o probes.Observation) bool {
		return slices.ContainsFunc(o.Calls, func(call probes.Call) bool { return call.Repeats })
	}},
	{"finish", "the finish reason does not say that a tool was called", func(o probes.Observation) bool {
		return len(o.Calls) > 0 && o.Finish != apis.FinishTool && o.Finish != apis.FinishLength
	}},
}

func (f features) callFlaws() map[families.Exercise][]string {
	seen := map[families.Exercise][]string{}
	for _, a := range f.abilities() {
		for _, flaw := range callFlaws {
			if slices.ContainsFunc(f.trialsOf(a.exercise), flaw.shows) {
				seen[a.exercise] = append(seen[a.exercise], flaw.name)
			}
		}
	}
	return seen
}

// newFlaw says what is amiss with a trial's call and never was at approval, or nothing.
func (f features) newFlaw(o probes.Observation) string {
	exercise, _ := families.ExerciseOf(o.Probe)
	for _, flaw := range callFlaws {
		if exercise != f.loop() && flaw.shows(o) && !slices.Contains(f.approved.CallFlaws[exercise], flaw.name) {
			return flaw.how
		}
	}
	return ""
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
		t, works := f.trialsOf(a.exercise), func(o probes.Observation) bool { return window.FullMarks(o) && f.newFlaw(o) == "" }
		if f.approved == nil || !slices.Contains(f.approved.Working, a.exercise) || len(t) == 0 || slices.ContainsFunc(t, works) || result.Has(a.rule) {
			continue
		}
		if a.rule.ID == partDropped.ID && (result.Has(toolCallsLost) || len(result.Wants) > 0) {
			// An endpoint that has lost tools has lost their results too.
			continue
		}
		// Tripling stops early after a slip, and reaches a loss in few rounds.
		wants := f.needTrials(a.exercise, min(3*len(t), trialsToLose))
		found := finding.Finding{Rule: a.rule.ID, Subject: string(a.exercise), Expected: a.kind + " as at approval", Observed: f.failure(t)}
		switch {
		case len(t) == trialsToLose:
			found.Message = fmt.Sprintf("%s: none of %d tries worked, though such requests did at approval; %s", a.lost, len(t), f.failure(t))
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
func (f features) failure(t trials) string {
	how, _ := list.Commonest(list.Each(t, func(o probes.Observation) string {
		switch {
		case !o.OK():
			return "the request is refused"
		case window.FullMarks(o):
			return f.newFlaw(o)
		case marked(o, families.CallMisnamed):
			return "the call names a tool that was not offered"
		case marked(o, families.CallAsText):
			return "the call comes back as text"
		case marked(o, families.CallWithoutInput):
			return "the call's arguments are empty or broken"
		default:
			return "the reply lacks what was asked for"
		}
	}))
	return how
}

func marked(o probes.Observation, mark float64) bool { return o.Score != nil && *o.Score == mark }
