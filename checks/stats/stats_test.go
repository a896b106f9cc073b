package stats_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"driftgate/checks/stats"
)

// One step of a fair bet must not gain on average. That is all that makes stopping at any time valid.
func TestABetCannotGainOnAnHonestRate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.Float64Range(0.01, 0.5).Draw(t, "cap")
		rate := rapid.Float64Range(0, limit).Draw(t, "rate")
		var before stats.Bet
		for _, hit := range rapid.SliceOfN(rapid.Bool(), 0, 30).Draw(t, "history") {
			before.Settle(hit, limit)
		}
		hit, missed := before, before
		hit.Settle(true, limit)
		missed.Settle(false, limit)
		assert.LessOrEqual(t, rate*hit.Evidence()+(1-rate)*missed.Evidence(), before.Evidence()*(1+1e-9))
	})
}

func TestARateAtTheLimitIsRarelyRuledOut(t *testing.T) {
	const runs, limit, miss = 3000, 0.1, 0.05
	random := rand.New(rand.NewPCG(1, 2))
	var ruledOut stats.Tally
	for range runs {
		var trials stats.Tally
		cleared := false
		for trials.Trials < 300 && !cleared {
			trials.Add(random.Float64() < limit)
			cleared = (trials.None(limit)+trials.Below(limit))/2 >= 1/miss
		}
		ruledOut.Add(cleared)
	}
	assert.InDelta(t, 0.035, ruledOut.Rate(), 0.015)
}

func TestBoundsAndTailsAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		trials := rapid.IntRange(1, 500).Draw(t, "trials")
		tally := stats.Tally{Trials: trials, Hits: rapid.IntRange(1, trials).Draw(t, "hits")}
		assert.InDelta(t, 0.05, tally.Tail(tally.Lower(0.95)), 1e-6)
		assert.GreaterOrEqual(t, tally.Upper(0.95), tally.Rate())
	})
}

func TestASquaresBoundsCover(t *testing.T) {
	const runs, prompts, size, scatter = 2000, 40, 0.3, 0.2
	random := rand.New(rand.NewPCG(3, 4))
	var over, under stats.Tally
	for range runs {
		terms := make([]float64, prompts)
		for i := range terms {
			for range 4 {
				shift := size * random.NormFloat64()
				terms[i] += (shift + scatter*random.NormFloat64()) * (shift + scatter*random.NormFloat64()) / 4
			}
		}
		square := stats.NewSquare(terms, scatter*scatter/2, 0.7)
		over.Add(square.Lower(0.95) > size*size)
		under.Add(square.Upper(0.95) < size*size)
	}
	assert.InDelta(t, 0.04, over.Rate(), 0.02)
	assert.InDelta(t, 0.04, under.Rate(), 0.02)
}
