package probes

import (
	"fmt"
	"sync"
)

// budget holds a window to its spending cap. Each request reserves its likely
// cost first, so that requests in flight cannot overshoot together.
type budget struct {
	limit   int
	changed *sync.Cond

	// reserved sums the estimates of the requests in flight.
	spent, reserved, inFlight int
	// surplus is the most that a bill has exceeded its estimate, as under a hidden prompt.
	surplus int
}

func newBudget(limit int) *budget { return &budget{limit: limit, changed: sync.NewCond(&sync.Mutex{})} }

// Charge counts tokens that were spent elsewhere against the cap. Call it before collecting.
func (c *Client) Charge(tokens int) { c.budget.spent += tokens }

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

// reserve waits until the request fits, and returns the function that books its bill.
func (b *budget) reserve(sent Sent) (settle func(billed int), refused *setback) {
	b.changed.L.Lock()
	defer b.changed.L.Unlock()
	// A surplus counts for every request in flight, also those that left before it was known.
	for b.spent+b.reserved+estimate(sent)+(b.inFlight+1)*b.surplus > b.limit {
		if b.inFlight == 0 {
			message := fmt.Sprintf("the next probe would pass the cap of %d tokens, with %d spent", b.limit, b.spent)
			return nil, &setback{Failure: Failure{Cause: CauseBudget, Message: message}, final: true}
		}
		b.changed.Wait()
	}
	b.reserved += estimate(sent)
	b.inFlight++
	return func(billed int) {
		b.changed.L.Lock()
		defer b.changed.L.Unlock()
		b.reserved -= estimate(sent)
		b.inFlight--
		b.spent += billed
		// A dear image says nothing of what the next text will cost.
		if !sent.Extras {
			b.surplus = max(b.surplus, billed-estimate(sent))
		}
		b.changed.Broadcast()
	}, nil
}

// Tokens is what the probe cost: its bill, or an estimate where the reply had none.
func (o Observation) Tokens() int {
	switch {
	case !o.OK():
		return 0
	case o.Usage == nil:
		return estimate(o.Sent)
	default:
		return o.Usage.billed()
	}
}
