package noise_test

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"driftgate/probes/sim/noise"
)

type list = [noise.Listed]noise.Entry

func find(top list, token int) int {
	return slices.IndexFunc(top[:], func(e noise.Entry) bool { return e.Token == token })
}

// product multiplies the centred changes a-b and c-d, on the tokens that all four lists hold,
// and scales the result to a whole list. With c = a and d = b it is a squared distance.
func product(a, b, c, d list) (value float64, ok bool) {
	var first, second []float64
	for _, entry := range a {
		if i, j, k := find(b, entry.Token), find(c, entry.Token), find(d, entry.Token); min(i, j, k) >= 0 {
			first, second = append(first, entry.Logprob-b[i].Logprob), append(second, c[j].Logprob-d[k].Logprob)
		}
	}
	if len(first) < 2 {
		return 0, false
	}
	return stat.Covariance(first, second, nil) * (noise.Listed - 1) / noise.Listed, true
}

func root(prompts int, square func(prompt uint64) (float64, bool)) float64 {
	var squares []float64
	for prompt := range uint64(prompts) {
		if value, ok := square(prompt); ok {
			squares = append(squares, value)
		}
	}
	return math.Sqrt(max(0, stat.Mean(squares, nil)))
}

// shift is not biased by scatter, as its two differences share no reply.
func shift(a, b noise.Host, prompts int) float64 {
	return root(prompts, func(p uint64) (float64, bool) {
		return product(a.Top(p, 4*p), b.Top(p, 4*p+1), a.Top(p, 4*p+2), b.Top(p, 4*p+3))
	})
}

func TestScatterIsTheProfiles(t *testing.T) {
	for _, profile := range append(noise.Profiles(), noise.Gaussian(0.05, 0.03)) {
		profile.FarShare = 0
		host := noise.Host{Profile: profile, Model: 1}
		between := root(2000, func(p uint64) (float64, bool) {
			a, b := host.Top(p, 2*p), host.Top(p, 2*p+1)
			return product(a, b, a, b)
		})
		assert.InEpsilon(t, profile.Scatter, between/math.Sqrt2, 0.1, profile.Name)
	}
}

func TestShiftsBetweenDaysAreTheProfiles(t *testing.T) {
	for _, profile := range noise.Profiles() {
		// Without scatter, a few replies show a day exactly.
		days := noise.Profile{MedianShift: profile.MedianShift, LargestShift: profile.LargestShift, TwoStates: profile.TwoStates}
		var shifts []float64
		for model := range uint64(101) {
			shifts = append(shifts, shift(noise.Host{Profile: days, Model: model}, noise.Host{Profile: days, Model: model, Day: 2 + int(model%3/2)}, 100))
		}
		slices.Sort(shifts)
		assert.InDelta(t, profile.MedianShift, shifts[50], 0.02, profile.Name)
		assert.InEpsilon(t, profile.LargestShift, shifts[100], 0.15, profile.Name)
	}
}

func TestTwoStatesTakeTurns(t *testing.T) {
	profile, err := noise.Named("qwen3-30b")
	require.NoError(t, err)
	for day, want := range []float64{0, 0.65, 0.24, 0.65} {
		assert.InDelta(t, want, shift(noise.Host{Profile: profile}, noise.Host{Profile: profile, Day: day}, 4000), 0.07, "day %d", day)
	}
}

func TestALastingShiftHasItsSize(t *testing.T) {
	for _, profile := range noise.Profiles() {
		host := noise.Host{Profile: profile, Model: 2}
		shifted := host
		shifted.Shift = 0.5
		assert.InEpsilon(t, 0.5, shift(host, shifted, 2000), 0.12, profile.Name)
	}
}

func TestRepliesHopAmongStatesAndAFewLieFarOut(t *testing.T) {
	profile, err := noise.Named("gpt-4o-mini")
	require.NoError(t, err)
	const replies = 500
	var shares, squares []float64
	for day := range 200 {
		host, prompt := noise.Host{Profile: profile, Day: day}, uint64(day)
		calm, steady := host, host
		calm.FarShare, steady.FarShare, steady.Scatter = 0, 0, 0
		states, far := map[list]bool{}, 0.0
		for draw := range uint64(replies) {
			top := host.Top(prompt, draw)
			states[top] = true
			if top != calm.Top(prompt, draw) {
				far++
				centre := steady.Top(prompt, draw)
				square, _ := product(top, centre, top, centre)
				squares = append(squares, square)
			}
		}
		assert.InDelta(t, 33, len(states), 4)
		shares = append(shares, far/replies)
	}
	assert.InDelta(t, 0.07, stat.Mean(shares, nil), 0.01)
	assert.Less(t, slices.Min(shares), 0.01)
	assert.Greater(t, slices.Max(shares), 0.12)
	assert.InEpsilon(t, 0.8, math.Sqrt(stat.Mean(squares, nil)), 0.12)
}

func TestLogprobsLieOnTheGrid(t *testing.T) {
	top := noise.Host{Profile: noise.Profile{Grid: 0.25, Scatter: 0.2}}.Top(1, 1)
	for _, entry := range top {
		assert.InDelta(t, 0, math.Remainder(top[0].Logprob-entry.Logprob, 0.25), 1e-9)
	}
}

func TestModelsLieFarApart(t *testing.T) {
	for model := range uint64(50) {
		a, b := noise.Host{Model: model}, noise.Host{Model: model + 100}
		apart := root(200, func(p uint64) (float64, bool) {
			return product(a.Top(p, 0), b.Top(p, 0), a.Top(p, 0), b.Top(p, 0))
		})
		assert.True(t, 2 < apart && apart < 5.7, "%.2f apart on the tokens that both list", apart)
	}
}

func TestProfilesDecodeByNameOrFields(t *testing.T) {
	var profiles []noise.Profile
	require.NoError(t, json.Unmarshal([]byte(`["gpt-4o-mini", {"Scatter": 0.1}]`), &profiles))
	assert.Equal(t, []noise.Profile{noise.Profiles()[0], {Scatter: 0.1}}, profiles)
	assert.ErrorContains(t, json.Unmarshal([]byte(`["nonesuch"]`), &profiles), "grok-3")
	assert.ErrorContains(t, json.Unmarshal([]byte(`[{"Scater": 1}]`), &profiles), "Scater")
}

func BenchmarkTop(b *testing.B) {
	host := noise.Host{Profile: noise.Profiles()[0]}
	for draw := uint64(0); b.Loop(); draw++ {
		host.Top(draw%32, draw)
	}
}
