package transport

import (
	"fmt"
	"sync"
)

// Budget holds a window to its spending cap. Each request reserves its likely
// cost first, so that requests in flight cannot overshoot together.
type Budget struct {
	limit   int
	changed *sync.Cond

	// reserved sums the estimates of the requests in flight.
	spent, reserved, inFlight int
	// surplus is the most that a bill has exceeded its estimate, as under a hidden prompt.
	surplus int
}

// NewBudget returns a budget of limit tokens.
func NewBudget(limit int) *Budget { return &Budget{limit: limit, changed: sync.NewCond(&sync.Mutex{})} }

// Reserve waits until the request fits, and returns the function that books its bill.
// typical says that a bill above the estimate predicts the same of other requests.
func (b *Budget) Reserve(estimate int, typical bool) (settle func(billed int), refused *Setback) {
	b.changed.L.Lock()
	defer b.changed.L.Unlock()
	// A surplus counts for every request in flight, also those that left before it was known.
	for b.spent+b.reserved+estimate+(b.inFlight+1)*b.surplus > b.limit {
		if b.inFlight == 0 {
			message := fmt.Sprintf("the next probe would pass the cap of %d tokens, with %d spent", b.limit, b.spent)
			return nil, &Setback{Failure: Failure{Cause: CauseBudget, Message: message}, Final: true}
		}
		b.changed.Wait()
	}
	b.reserved += estimate
	b.inFlight++
	return func(billed int) {
		b.changed.L.Lock()
		defer b.changed.L.Unlock()
		b.reserved -= estimate
		b.inFlight--
		b.spent += billed
		// A dear image says nothing of what the next text will cost.
		if typical {
			b.surplus = max(b.surplus, billed-estimate)
		}
		b.changed.Broadcast()
	}, nil
}

// Charge counts tokens that were spent elsewhere. Call it before any request.
func (b *Budget) Charge(tokens int) { b.spent += tokens }
