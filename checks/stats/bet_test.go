package stats

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

// One step of a fair bet must not gain on average. That is all that makes stopping at any time valid.
func TestABetCannotGainOnAnHonestRate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.Float64Range(0.01, 0.5).Draw(t, "cap")
		rate := rapid.Float64Range(0, limit).Draw(t, "rate")
		var before Bet
		for _, tell := range rapid.SliceOfN(rapid.Bool(), 0, 30).Draw(t, "history") {
			before.Settle(tell, limit)
		}
		told, passed := before, before
		told.Settle(true, limit)
		passed.Settle(false, limit)
		assert.LessOrEqual(t, rate*told.Evidence()+(1-rate)*passed.Evidence(), before.Evidence()*(1+1e-9))
	})
}

func TestASwapAtTheExcludedShareIsRarelyCleared(t *testing.T) {
	const runs, mostReplies, share, miss = 4000, 512, 0.1, 0.02
	random := rand.New(rand.NewPCG(1, 2))
	cleared := 0
	for range runs {
		var replies Tally
		for range mostReplies {
			if replies.Add(random.Float64() < share); replies.Below(share) >= 1/miss {
				cleared++
				break
			}
		}
	}
	assert.InDelta(t, miss, float64(cleared)/runs, 0.006)
}
