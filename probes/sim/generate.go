package sim

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// token is a generated token and, if logprobs are served, its rivals.
type token struct {
	choice
	top []choice
}

// generate fills in the reply's tokens, finish reason and reasoning count.
func (x *exchange) generate() {
	limit := math.MaxInt
	if given(x.limit) && !x.DropCap {
		limit = max(0, int(x.limit.Int()))
	}
	if fault, ok := x.faults[ClampOutput]; ok {
		limit = min(limit, cmp.Or(fault.Tokens, clampedOutput))
	}
	if fault, ok := x.faults[DefaultCap]; ok && !given(x.limit) {
		limit = fault.Tokens
	}
	if x.hit(EmptyReply) {
		return
	}
	x.usage.reasoning = min(x.think(), limit)
	x.thought = x.usage.reasoning > 0
	limit -= x.usage.reasoning
	temperature := x.effectiveTemperature()
	x.scored = x.logprobs && x.Logprobs != LogprobsAbsent

	context, system := x.context(), strings.Join(x.system, "\n")
	m := x.newModel(system+x.unseenSteering(), x.backend.countChat(x.texts()))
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
	if (x.CutStream || x.hit(CutStream)) && x.stream {
		x.tokens, x.finish, x.call = x.tokens[:(len(x.tokens)+1)/2], finishStop, Reply{}
	}
}

// unseenSteering stands for what the serving stack adds to the system prompt.
func (x *exchange) unseenSteering() (text string) {
	if hidden := x.hiddenTokens(); hidden != 0 {
		text += "\x00" + strconv.Itoa(hidden)
	}
	if x.DatedTemplate {
		text += x.now.UTC().AddDate(0, 0, x.Day).Format(time.DateOnly)
	}
	if x.hit(ChangeTemplate) {
		text += string(ChangeTemplate)
	}
	return text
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
