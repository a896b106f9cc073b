package sim

import (
	"cmp"
	"strings"
)

// Typical thinking, in tokens. These are assumed: each level of effort thinks about three times as long as the last.
const (
	lowThinking     = 64
	mediumThinking  = 192
	highThinking    = 512
	highestThinking = 1536
)

// think returns the reasoning tokens that the model would like to spend.
func (x *exchange) think() int {
	typical := x.typicalThinking()
	if x.AdaptiveThinking > 0 {
		if typical = cmp.Or(typical, lowThinking); !x.chance(x.AdaptiveThinking) {
			return 0
		}
	}
	if typical == 0 || x.hit(DropThinking) {
		return 0
	}
	tokens := typical/2 + x.random.IntN(typical)
	if x.thinkingBudget > 0 && !x.hit(IgnoreEffort) {
		tokens = min(tokens, x.thinkingBudget)
	}
	if fault, ok := x.faults[LowerEffort]; ok {
		tokens = inflate(tokens, cmp.Or(fault.Percent, -200.0/3))
	}
	return tokens
}

func (x *exchange) typicalThinking() int {
	effort := strings.ToLower(x.effort)
	asked := x.asksToThink || x.thinkingBudget != 0 || effort != "" && effort != "none"
	if !x.Reasoning && x.Thinking == "" && (!x.ThinksOnRequest || !asked) || x.switchedOff() {
		return 0
	}
	// A model whose thinking has a switch knows no efforts.
	if x.hit(IgnoreEffort) || !x.Reasoning && !x.ThinksOnRequest {
		return mediumThinking
	}
	switch effort {
	case "none", "minimal":
		return 0
	case "low":
		return lowThinking
	case "high":
		return highThinking
	case "xhigh", "max":
		return highestThinking
	default:
		return mediumThinking
	}
}

// switchedOff reports whether the request carries the switch that stops thinking.
func (x *exchange) switchedOff() bool {
	path, value, ok := strings.Cut(string(x.Thinking), "=")
	return ok && x.json.Get(path).String() == value
}
