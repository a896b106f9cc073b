package probes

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

// Tokens is what the probe cost: its bill, or an estimate where the reply had none.
func (o Observation) Tokens() int {
	switch {
	case !o.OK():
		return 0
	case o.Usage == nil:
		return estimate(o.Sent)
	default:
		return o.Usage.Billed()
	}
}
