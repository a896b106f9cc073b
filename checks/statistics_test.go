package checks

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"driftgate/probes"
)

// One step of a fair bet must not gain on average. That is all that makes stopping at any time valid.
func TestABetCannotGainOnAnHonestRate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.Float64Range(0.01, highestCap).Draw(t, "cap")
		rate := rapid.Float64Range(0, limit).Draw(t, "rate")
		var before bet
		for _, tell := range rapid.SliceOfN(rapid.Bool(), 0, 30).Draw(t, "history") {
			before.settle(tell, limit)
		}
		told, passed := before, before
		told.settle(true, limit)
		passed.settle(false, limit)
		assert.LessOrEqual(t, rate*told.evidence()+(1-rate)*passed.evidence(), before.evidence()*(1+1e-9))
	})
}

func TestASwapAtTheExcludedShareIsRarelyCleared(t *testing.T) {
	const runs, share, miss = 4000, 0.1, 0.02
	random := rand.New(rand.NewPCG(1, 2))
	cleared := 0
	for range runs {
		var replies tally
		for range mostReplies {
			if replies.add(random.Float64() < share); replies.below(share) >= 1/miss {
				cleared++
				break
			}
		}
	}
	assert.InDelta(t, miss, float64(cleared)/runs, 0.006)
}

func candidates() *rapid.Generator[[]probes.Candidate] {
	return rapid.Custom(func(t *rapid.T) []probes.Candidate {
		tokens := rapid.Permutation([]probes.Hash{"a", "b", "c", "d", "e", "f", "g"}).Draw(t, "tokens")[:5]
		return each(tokens, func(token probes.Hash) probes.Candidate {
			return probes.Candidate{Token: token, Logprob: rounded(rapid.Float64Range(-20, 0).Draw(t, "logprob"))}
		})
	})
}

func TestTheGapIgnoresOrderAndTheNormaliser(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := candidates().Draw(t, "a"), candidates().Draw(t, "b")
		shift := rapid.Float64Range(-5, 5).Draw(t, "shift")
		moved := each(a, func(c probes.Candidate) probes.Candidate {
			return probes.Candidate{Token: c.Token, Logprob: c.Logprob + shift}
		})
		slices.Reverse(moved)
		assert.InDelta(t, 0, listGap(a, moved), 1e-9)
		assert.InDelta(t, listGap(a, b), listGap(b, moved), 1e-9)
	})
}

func TestASampleSurvivesItsTextForm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sample := Sample{
			Window: rapid.IntRange(1, 99).Draw(t, "window"), Route: rapid.IntRange(0, 9).Draw(t, "route"),
			Serial: rapid.Bool().Draw(t, "serial"), Count: rapid.IntRange(1, 99).Draw(t, "count"), Top: candidates().Draw(t, "top"),
		}
		text, err := sample.MarshalText()
		require.NoError(t, err)
		var read Sample
		require.NoError(t, read.UnmarshalText(text))
		assert.Equal(t, sample, read)
	})
}

func FuzzSample(f *testing.F) {
	f.Add("w1 r0 c x2 a1b2c3:-0.5 d4e5f6:-1")
	f.Add("w2 r1 s x1 a1b2c3 -")
	f.Fuzz(func(t *testing.T, text string) {
		var first, second Sample
		if first.UnmarshalText([]byte(text)) == nil {
			written, _ := first.MarshalText()
			require.NoError(t, second.UnmarshalText(written))
			assert.Equal(t, first, second)
		}
	})
}

func TestEveryRuleHasOneWholeRecord(t *testing.T) {
	ids := each(Rules(), func(rule Rule) string { return rule.ID })
	assert.Len(t, set(ids), len(ids))
	for _, rule := range Rules() {
		assert.NotContains(t, []string{rule.Summary, rule.Reason, rule.Remedy, string(rule.Default)}, "", rule.ID)
	}
}
