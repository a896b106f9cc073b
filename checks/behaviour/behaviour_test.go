package behaviour

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"driftgate/checks/internal/list"
	"driftgate/checks/stats"
	"driftgate/probes"
)

func candidates() *rapid.Generator[[]probes.Candidate] {
	return rapid.Custom(func(t *rapid.T) []probes.Candidate {
		tokens := rapid.Permutation([]probes.Hash{"a", "b", "c", "d", "e", "f", "g"}).Draw(t, "tokens")[:5]
		return list.Each(tokens, func(token probes.Hash) probes.Candidate {
			return probes.Candidate{Token: token, Logprob: stats.Rounded(rapid.Float64Range(-20, 0).Draw(t, "logprob"))}
		})
	})
}

func TestTheGapIgnoresOrderAndTheNormaliser(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := candidates().Draw(t, "a"), candidates().Draw(t, "b")
		shift := rapid.Float64Range(-5, 5).Draw(t, "shift")
		moved := list.Each(a, func(c probes.Candidate) probes.Candidate {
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
