package sim

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"driftgate/probes/sim/answers"
)

const (
	glitchShare   = 0.25
	minListItems  = 4
	greetingWords = 8
)

// token is a generated token and, if logprobs are served, its rivals.
type token struct {
	choice
	top []choice
}

// script is the plan of a reply: its length, and the logits at each position
// given a hash of the tokens before it.
type script struct {
	length int
	logits func(position int, context uint64) []choice
}

// generate fills in the reply's tokens, finish reason and reasoning count.
func (x *exchange) generate() {
	limit := math.MaxInt
	if given(x.limit) && !x.DropCap {
		limit = max(0, int(x.limit.Int()))
	}
	x.usage.reasoning = min(x.think(), limit)
	limit -= x.usage.reasoning
	temperature := x.effectiveTemperature()
	x.scored = x.logprobs && x.Logprobs != LogprobsAbsent

	var context uint64
	for _, turn := range x.turns {
		context = mixText(context, turn)
	}
	system := strings.Join(x.system, "\n")
	steering := system
	if hidden := x.hiddenTokens(); hidden != 0 {
		steering += "\x00" + strconv.Itoa(hidden)
	}
	if x.DatedTemplate {
		steering += x.now.UTC().AddDate(0, 0, x.Day).Format(time.DateOnly)
	}
	m := x.newModel(steering)
	plan := x.plan(m, system, context)
	for position := range min(plan.length, limit) {
		choices := plan.logits(position, context)
		m.settle(choices, context)
		next := x.sample(choices, temperature)
		x.tokens = append(x.tokens, next)
		context = mixText(context, next.text)
		if x.hitStop() {
			return
		}
	}
	switch {
	case plan.length+x.call.tokens() > limit:
		x.finish, x.call = finishLength, Reply{}
	case x.call.Tool != "":
		x.finish = finishTool
	}
	if x.CutStream && x.stream {
		x.tokens, x.finish, x.call = x.tokens[:(len(x.tokens)+1)/2], finishStop, Reply{}
	}
}

func (x *exchange) effectiveTemperature() float64 {
	switch {
	case x.TopTokenOnly:
		return 0
	case !given(x.temperature) || x.DropTemperature || x.IgnoreTemperature || x.usage.reasoning > 0 || x.backend.Answers != "":
		return 1
	default:
		return x.temperature.Num
	}
}

// think returns the reasoning tokens that the model would like to spend.
func (x *exchange) think() int {
	if x.AdaptiveThinking > 0 {
		if !x.sometimes(x.AdaptiveThinking) {
			return 0
		}
		return 32 + x.random.IntN(64)
	}
	if !x.Reasoning && x.Thinking == "" || x.switchedOff() {
		return 0
	}
	typical := 192
	if x.Reasoning {
		switch x.effort {
		case "none", "minimal":
			return 0
		case "low":
			typical = 64
		case "high":
			typical = 512
		}
	}
	return typical/2 + x.random.IntN(typical)
}

func (x *exchange) plan(m *model, system string, prompt uint64) script {
	user := x.turns[len(x.turns)-1]
	if x.Answer != nil {
		if reply, ok := x.Answer(system, user, x.raw); ok {
			x.call = Reply{Tool: reply.Tool, Arguments: cmp.Or(reply.Arguments, "{}")}
			return m.recite(reply.Text)
		}
	}
	if text, ok := strings.CutPrefix(user, "Repeat: "); ok && uniform(mixText(m.weights, text)) >= glitchShare {
		return m.recite(text)
	}
	if _, list, _ := strings.Cut(user, ":"); strings.Count(list, ";") >= minListItems-1 && !x.backend.IgnoresLists {
		return m.answerEach(strings.Split(list, ";"), x.Recordings[x.backend.Answers])
	}
	length := 24 + int(mix(prompt, m.weights)%40)
	if !strings.Contains(user, " ") {
		length = greetingWords
	}
	return script{length + 1, func(position int, context uint64) []choice {
		if position == length {
			return m.certain(context, ".")
		}
		return m.prose(context, position == 0)
	}}
}

func (m *model) recite(text string) script {
	parts := slices.Collect(pieces(text))
	return script{len(parts), func(position int, context uint64) []choice { return m.certain(context, parts[position]) }}
}

func (m *model) answerEach(items []string, recorded *answers.Model) script {
	return script{2*len(items) - 1, func(position int, context uint64) []choice {
		if position%2 == 1 {
			return m.certain(context, ",")
		}
		item := strings.Trim(items[position/2], " \n.")
		if recorded == nil {
			return m.answer(mixText(0, item), position == 0)
		}
		return m.certain(context, strings.Repeat(" ", min(position, 1))+recorded.Draw(item, m.draw))
	}}
}

// sample draws the next token from logits.
func (x *exchange) sample(choices []choice, temperature float64) token {
	// Gumbel-max sampling needs no softmax, and is greedy at temperature 0.
	picked, best := 0, math.Inf(-1)
	for i, c := range choices {
		score := c.logprob
		if temperature > 0 {
			score -= temperature * math.Log(x.random.ExpFloat64())
		}
		if score > best {
			picked, best = i, score
		}
	}
	if !x.scored {
		return token{choice: choices[picked]}
	}
	return x.score(choices, picked)
}

// score turns logits into the logprobs that the endpoint shows.
func (x *exchange) score(choices []choice, picked int) token {
	var sum float64
	for _, c := range choices {
		sum += math.Exp(c.logprob)
	}
	norm := math.Log(sum)
	for i := range choices {
		choices[i].logprob = min(0, choices[i].logprob-norm)
	}
	sampled := choices[picked]
	slices.SortStableFunc(choices, func(a, b choice) int { return cmp.Compare(b.logprob, a.logprob) })
	if x.Logprobs == LogprobsSampledFirst || x.Logprobs == LogprobsDegenerate {
		copy(choices[1:], choices[:slices.Index(choices, sampled)])
		choices[0] = sampled
	}
	if x.Logprobs == LogprobsDegenerate {
		for i := range choices {
			choices[i].logprob = -9999
		}
		sampled.logprob, choices[0].logprob = 0, 0
	}
	return token{sampled, slices.Clone(choices[:x.top])}
}

// hitStop ends the text before a stop sequence, if it now holds one.
func (x *exchange) hitStop() bool {
	if x.DropStop {
		return false
	}
	for _, stop := range x.stops {
		keep := strings.Index(x.text(), stop.Str)
		if keep < 0 || stop.Str == "" {
			continue
		}
		kept := 0
		for ; keep > 0; kept++ {
			t := &x.tokens[kept]
			t.text = t.text[:min(keep, len(t.text))]
			keep -= len(t.text)
		}
		x.tokens, x.finish, x.stoppedAt, x.call = x.tokens[:kept], finishSequence, stop.Str, Reply{}
		return true
	}
	return false
}
