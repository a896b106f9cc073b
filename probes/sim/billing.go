package sim

import (
	"cmp"
	"math"
)

// A gateway's own count of a chat is tiktoken's, here with a token more around it than the model's.
const (
	gatewayVocabulary = "cl100k"
	gatewayOverhead   = 8
)

// usage is the bill. Input includes the cached and written tokens; output excludes reasoning.
type usage struct {
	input, cached, written, output, reasoning int
}

func (x *exchange) bill(messages []string) {
	input := x.backend.countChat(messages) + x.hiddenTokens()
	if fault, ok := x.faults[ChangeTemplate]; ok {
		input += cmp.Or(fault.Tokens, templateTokens) * len(messages)
	}
	if x.cacheable && input >= minCachedTokens {
		x.usage.cached, x.usage.written = x.cachePrefix(messages)
	}
	if x.PaddingShare == 0 || x.chance(x.PaddingShare) {
		input = inflate(input, x.InputPaddingPercent) + x.InputPadding
	}
	if x.stream {
		input += x.StreamInputPadding
	}
	x.usage.input = max(0, cmp.Or(x.ConstantInput, input))
	x.usage.output = inflate(len(x.tokens)+x.call.tokens()+x.InvisibleTokens, x.OutputPaddingPercent)
}

func (x *exchange) hiddenTokens() int {
	if x.HiddenOnlyWithoutSystem && len(x.system) > 0 {
		return 0
	}
	return x.HiddenSystem
}

// estimate bills an empty reply as a gateway would that had no count from the model: by its own vocabulary.
func (x *exchange) estimate() {
	x.finish, x.usage.input = finishLength, (&Backend{Vocabulary: gatewayVocabulary, Overhead: gatewayOverhead}).countChat(x.texts())
}

func (x *exchange) total(u usage) int {
	total := u.input + u.output + u.reasoning + x.TotalPadding
	if x.finish == finishSequence {
		total += x.TokensPastStop
	}
	return total
}

// reasoningDetail is the reasoning count that OpenAI's APIs show beside the output count.
func (x *exchange) reasoningDetail(u usage) int {
	return inflate(u.reasoning, x.ReasoningDetailPercent)
}

// usageAfter returns the cumulative usage partway through a stream.
func (x *exchange) usageAfter(tokens int) usage {
	u := x.usage
	u.output = min(u.output, tokens)
	return u
}

// withUsage adds an API's usage object to parent, unless usage is withheld.
func (x *exchange) withUsage(parent object, field string, counts object) object {
	if !x.NoUsage {
		parent[field] = counts
	}
	return parent
}

func (r Reply) tokens() int {
	if r.Tool == "" {
		return 0
	}
	return countTokens(r.Tool) + countTokens(r.Arguments)
}

func inflate(count int, percent float64) int {
	return count + int(math.Round(float64(count)*percent/100))
}
