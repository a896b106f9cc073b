package checks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"driftgate/checks/baseline"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/thinking"
	"driftgate/probes"
	"driftgate/probes/apis"
)

// trait is one thing about a reply that an application depends on.
type trait struct {
	name string
	// of is empty for a reply that cannot show the trait.
	of func(probes.Observation) string
	// change says what became of a steady value. It is empty for a change that harms no application.
	change func(was, now string) string
}

const (
	wholeReply, noCall, obeysSchema = "gets a whole reply", "none", "valid"
	// openingTrait is kept apart: an honest near-tie can reword a reply for a whole day.
	openingTrait = "opening"
)

var traits = []trait{
	{"outcome", outcomeOf, func(was, now string) string { return onlyIf(was == wholeReply || now == refusedReply, now) }},
	{"tools", whenWhole(func(o probes.Observation) string {
		return cmp.Or(strings.Join(list.Set(list.Each(o.Calls, func(c probes.Call) string { return string(c.Tool) })), " "), noCall)
	}), func(was, now string) string {
		return cmp.Or(onlyIf(now == noCall, "no longer calls a tool"), onlyIf(was == noCall, "now calls a tool"), "calls another tool")
	}},
	{"schema", whenWhole(func(o probes.Observation) string { return cmp.Or(onlyIf(window.FullMarks(o), obeysSchema), "invalid") }),
		func(was, _ string) string { return onlyIf(was == obeysSchema, "gets JSON that breaks its schema") }},
	{openingTrait, func(o probes.Observation) string {
		if len(o.Answer) == 0 || len(o.Calls) > 0 {
			return ""
		}
		return string(o.Answer[0])
	}, func(_, _ string) string { return "gets a differently worded reply" }},
}

func onlyIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

const refusedReply = "is refused"

func outcomeOf(o probes.Observation) string {
	switch {
	case !o.OK():
		return refusedReply
	case o.Finish == apis.FinishFiltered:
		return "is stopped by a filter"
	// An honest fork in the wording can carry a reply up to its cap.
	case o.Finish == apis.FinishLength && window.Billed(o) && o.Usage.Billed()-o.Usage.Input < o.Sent.Cap/2:
		return "is cut off far below its cap"
	case o.Text.Bytes == 0:
		return "gets an empty reply"
	default:
		return wholeReply
	}
}

func whenWhole(of func(probes.Observation) string) func(probes.Observation) string {
	return func(o probes.Observation) string {
		return onlyIf(outcomeOf(o) == wholeReply && o.Finish != apis.FinishLength, of(o))
	}
}

func inputsOf(answers []probes.Observation) []int {
	return list.Each(list.Where(answers, window.Billed), inputOf)
}

// countsAlike allows for a date in the chat template. The count probes see smaller changes.
func countsAlike(a, b int) bool { return abs(a-b) <= longestDateStep }

// enrolRequest keeps what all the replies have in common.
func enrolRequest(replies []probes.Observation) baseline.OwnRequest {
	first := baseline.OwnRequest{Steady: map[string]string{}}
	for _, t := range traits {
		if values := list.Each(replies, t.of); !slices.Contains(values, "") {
			first.Steady[t.name] = values[0]
		}
	}
	if inputs := inputsOf(replies); len(inputs) == len(replies) {
		first.Input = inputs[0]
	}
	if lengths := thinking.Of(replies); len(lengths.Thought()) > 0 {
		first.Thinking = lengths
	}
	return foldRequest(first, replies)
}

// foldRequest drops what the replies show to vary.
func foldRequest(r baseline.OwnRequest, replies []probes.Observation) baseline.OwnRequest {
	r.Replies, r.Steady = r.Replies+len(replies), maps.Clone(r.Steady)
	for _, t := range traits {
		if slices.ContainsFunc(replies, func(o probes.Observation) bool { return t.of(o) != "" && t.of(o) != r.Steady[t.name] }) {
			delete(r.Steady, t.name)
		}
	}
	if slices.ContainsFunc(inputsOf(replies), func(input int) bool { return !countsAlike(input, r.Input) }) {
		r.Input = 0
	}
	return r
}

// requestChange is how every answer to a request so far differs from approval.
type requestChange struct {
	OwnRequest
	answers int
	// what lists the changes that an application would notice, and rewording the one that it may not.
	what      []string
	rewording string
	// doubtful is set when the only change is one of thinking that chance could explain.
	doubtful bool
}

// requestTell is stricter than the puzzle's, as each of many requests can raise a doubt, and they are dear.
func requestTell(answers int) float64 {
	if answers >= firstVerdict {
		return muchShorter
	}
	return shortTell
}

func compareRequest(request OwnRequest, was baseline.OwnRequest, answers []probes.Observation, alpha float64) requestChange {
	c := requestChange{OwnRequest: request, answers: len(answers)}
	inputs := inputsOf(answers)
	if was.Input > 0 && len(inputs) == len(answers) && !slices.ContainsFunc(inputs, func(input int) bool { return countsAlike(input, was.Input) }) {
		c.what = append(c.what, fmt.Sprintf("counts %d input tokens, against %d", inputs[0], was.Input))
	}
	for _, t := range traits {
		steady, values := was.Steady[t.name], list.Each(answers, t.of)
		if steady == "" || slices.Contains(values, steady) || slices.Contains(values, "") {
			continue
		}
		usual, _ := list.Commonest(values)
		if change := t.change(steady, usual); t.name == openingTrait {
			c.rewording = change
		} else if change != "" {
			c.what = append(c.what, change)
		}
	}
	before, now := was.Thinking.Thought(), thinking.Of(list.Where(answers, probes.Observation.OK))
	switch rule, chance, _ := suspectThinking(was.Thinking, now, requestTell(len(now)), alpha); {
	case len(now) < len(answers):
	case len(before) == 0 && len(list.Where(answers, showsThinking)) == len(answers):
		c.what = append(c.what, fmt.Sprintf("is billed about %d tokens of thinking, against none", now.Typical()))
	case len(before) > 0 && len(before) == len(was.Thinking) && len(now.Thought()) == 0:
		c.what = append(c.what, fmt.Sprintf("gets no thinking, against about %d tokens", before.Typical()))
	case rule.ID == effortLowered.ID && (chance <= alpha || len(c.what) == 0):
		c.doubtful = len(c.what) == 0 && (chance > alpha || before.Fixed() && now.Fixed())
		c.what = append(c.what, fmt.Sprintf("thinks for about %d tokens, against %d", now.Thought().Typical(), before.Typical()))
	}
	return c
}
