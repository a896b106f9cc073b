package probes

import (
	"slices"

	"driftgate/probes/apis"
	"driftgate/probes/transport"
)

// SetCap replaces the spending cap, and what has been spent against it. Call it between batches.
func (c *Client) SetCap(tokens, spent int) {
	c.budget = transport.NewBudget(tokens)
	c.budget.Charge(spent)
}

// Allowance is what the probes may honestly cost beyond short prompts and replies: long input, and thinking.
func (c *Client) Allowance(ids []ID) int {
	tokens := 0
	if c.Dialect().Reasoning {
		tokens = len(ids) * moreThinkingRoom
	}
	for _, id := range ids {
		tokens += c.longInput(id)
	}
	return tokens
}

// Spread moves the long probes of a batch evenly apart, from its start. An engine on a CPU then
// does not read them all at once, and a run that is killed does not lose them all.
func (c *Client) Spread(ids []ID) []ID {
	var long, spread []ID
	for _, id := range ids {
		if c.longInput(id) > 0 {
			long = append(long, id)
		} else {
			spread = append(spread, id)
		}
	}
	for i, id := range long {
		spread = slices.Insert(spread, i*len(ids)/len(long), id)
	}
	return spread
}

// longInput estimates a long probe's input, and is zero for any other.
func (c *Client) longInput(id ID) int {
	// Conversations and passages stay under this.
	const longestShort = 2000
	// A probe that cannot be built fails when it is sent.
	probe, _ := c.Families.Build(id, c.window)
	var sent Sent
	for _, text := range probe.Texts() {
		sent.Bytes += len(text)
	}
	if input := estimate(sent); input > longestShort {
		return input
	}
	return 0
}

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
