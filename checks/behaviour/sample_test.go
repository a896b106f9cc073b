package behaviour

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"driftgate/checks/internal/list"
	"driftgate/checks/stats"
	"driftgate/probes"
)

func candidates(position int) *rapid.Generator[[]probes.Candidate] {
	return rapid.Custom(func(t *rapid.T) []probes.Candidate {
		tokens := rapid.Permutation([]probes.Hash{"a", "b", "c", "d", "e", "f", "g"}).Draw(t, "tokens")[:5]
		top := list.Each(tokens, func(token probes.Hash) probes.Candidate {
			return probes.Candidate{Token: token, Logprob: stats.Rounded(rapid.Float64Range(-20, 0).Draw(t, "logprob")), Position: position}
		})
		slices.SortFunc(top, func(a, b probes.Candidate) int { return cmp.Compare(b.Logprob, a.Logprob) })
		return top
	})
}

func TestDivergenceIsSymmetricAndIgnoresTheNormaliser(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := candidates(0).Draw(t, "a"), candidates(0).Draw(t, "b")
		offset := rapid.Float64Range(-5, 5).Draw(t, "offset")
		moved := list.Each(a, func(c probes.Candidate) probes.Candidate {
			return probes.Candidate{Token: c.Token, Logprob: c.Logprob + offset}
		})
		assert.InDelta(t, 0, listDivergence(a, moved), 1e-9)
		assert.InDelta(t, listDivergence(a, b), listDivergence(b, moved), 1e-6)
	})
}

func TestASampleSurvivesItsTextForm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sample := Sample{
			Window: rapid.IntRange(1, 99).Draw(t, "window"), Route: rapid.IntRange(0, 9).Draw(t, "route"),
			Serial: rapid.Bool().Draw(t, "serial"), Count: rapid.IntRange(1, 99).Draw(t, "count"),
			Top: append(candidates(0).Draw(t, "first"), candidates(1).Draw(t, "second")...),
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
