package probes

import (
	"driftgate/probes/apis"
)

// Charge counts tokens that were spent elsewhere against the cap. Call it before collecting.
func (c *Client) Charge(tokens int) { c.budget.Charge(tokens) }

// extrasAllowance stands for a file or a schema, which each provider prices in its own way.
const extrasAllowance = 1000

// estimate is a generous guess at a request's cost.
func estimate(sent Sent) int {
	const chatOverhead, bytesPerToken = 12, 3
	guess := chatOverhead + sent.Bytes/bytesPerToken + sent.Cap
	if sent.Extras {
		guess += extrasAllowance
	}
	return guess
}

// cost is a reply's bill, or an estimate where it had none.
func cost(sent Sent, usage *apis.Usage) int {
	if usage == nil {
		return estimate(sent)
	}
	return usage.Billed()
}

func usageOf(reply apis.Reply) *apis.Usage {
	// Bridges between APIs write zeros where they have no counts.
	if reply.Usage == nil || *reply.Usage == (apis.Usage{}) {
		return nil
	}
	return reply.Usage
}

// Tokens is what the probe cost, with any replies that were discarded.
func (o Observation) Tokens() int {
	tokens := 0
	for _, discard := range o.Discarded {
		tokens += discard.Tokens
	}
	if o.OK() {
		tokens += cost(o.Sent, o.Usage)
	}
	return tokens
}
