package sim_test

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes/families"
	"driftgate/probes/reference"
	"driftgate/probes/sim"
)

func TestCountsFollowTheVocabulary(t *testing.T) {
	for _, family := range reference.Families() {
		e := serve(t, sim.Config{Backend: sim.Backend{Vocabulary: family.Family}})
		count := func(user string) int { return int(e.chat(user, "").get("usage.prompt_tokens").Int()) }
		assert.Equal(t, family.Hello.Min, count("Hello"), family.Family)
		for _, probe := range families.CountProbes() {
			if probe.Separates {
				assert.Equal(t, family.Deltas[probe.Name], count(probe.User)-count("Hello"), "%s %s", family.Family, probe.Name)
			}
		}
	}
	assert.Panics(t, func() { sim.New(sim.Config{Backend: sim.Backend{Vocabulary: "unheard of"}}) })
}

func TestWhatMovesTheLogits(t *testing.T) {
	logprobs := func(config sim.Config) string { return serve(t, config).chat(story, scored).get(topLogprobs).Raw }
	seen := map[string]string{logprobs(sim.Config{}): "plain"}
	assert.Contains(t, seen, logprobs(sim.Config{Seed: 9, Hour: 3}))
	for name, config := range map[string]sim.Config{
		"weights":      {Backend: sim.Backend{Weights: 1}},
		"quantization": {Backend: sim.Backend{Quantization: 0.05}},
		"hidden":       {HiddenSystem: 5},
		"noise":        {Noise: 0.05},
		"wander":       {Wander: 0.05},
		"next hour":    {Wander: 0.05, Hour: 1},
		"grid":         {Grid: 0.125},
	} {
		got := logprobs(config)
		assert.Empty(t, seen[got], name)
		assert.Equal(t, got, logprobs(config), "%s repeats under one seed", name)
		seen[got] = name
	}
}

func TestNoiseStates(t *testing.T) {
	for states, config := range map[int]sim.Config{
		1:  {Wander: 0.1, Backend: sim.Backend{Quantization: 0.1}},
		3:  {Noise: 0.1, NoiseStates: 3},
		40: {Noise: 0.1},
	} {
		e := serve(t, config)
		assert.Len(t, tally(40, func(int) string { return e.chat(story, scored).get(topLogprobs).Raw }), states)
	}
}

func TestTopTokensAreDistinct(t *testing.T) {
	e := serve(t, sim.Config{})
	for i := range 100 {
		top := e.chat(fmt.Sprint(story, i), scored).get(topLogprobs + ".#.token").Array()
		assert.Len(t, tally(len(top), func(rank int) string { return top[rank].Str }), 20)
	}
}

func TestGridSpacesLogprobs(t *testing.T) {
	values := serve(t, sim.Config{Grid: 0.125}).chat(story, scored).get(topLogprobs + ".#.logprob").Array()
	require.Len(t, values, 20)
	for _, value := range values {
		assert.InDelta(t, 0, math.Remainder(values[0].Num-value.Num, 0.125), 1e-4)
	}
}

func TestSamplingFollowsLogprobs(t *testing.T) {
	e := serve(t, sim.Config{})
	counts := tally(1000, func(int) string { return e.chat(story, `,"max_tokens":1`).get(content).Str })
	for _, entry := range e.chat(story, scored).get(topLogprobs).Array() {
		assert.InDelta(t, math.Exp(entry.Get("logprob").Num), float64(counts[entry.Get("token").Str])/1000, 0.05)
	}
}

func TestSampledTokenMayLeadOutOfRank(t *testing.T) {
	ranked := func(style sim.LogprobStyle) map[string]int {
		e := serve(t, sim.Config{Logprobs: style})
		return tally(30, func(int) string {
			top := e.chat(story, `,"temperature":2,"max_tokens":1,"logprobs":true,"top_logprobs":2`).get(topLogprobs)
			return strconv.FormatBool(top.Get("0.logprob").Num >= top.Get("1.logprob").Num)
		})
	}
	assert.Zero(t, ranked(sim.LogprobsServed)["false"])
	assert.Positive(t, ranked(sim.LogprobsSampledFirst)["false"])
}

func TestListAnswersDependOnWeightsAndItem(t *testing.T) {
	answers := func(weights uint64, user string) []string {
		return strings.Split(strings.ToLower(serve(t, sim.Config{Backend: sim.Backend{Weights: weights}}).chat(user, greedy).get(content).Str), ", ")
	}
	const list = "Name one each: color; fruit; bird; fish; tree; city"
	first := answers(0, list)
	require.Len(t, first, 6)
	assert.Equal(t, first[2:], answers(0, "Pick: bird; fish; tree; city"))
	assert.NotEqual(t, first, answers(1, list))
}

func TestAQuarterOfStringsGlitch(t *testing.T) {
	e := serve(t, sim.Config{})
	repeated := tally(200, func(i int) string {
		text := fmt.Sprint("oddlyLongString", i)
		return strconv.FormatBool(e.chat("Repeat: "+text, "").get(content).Str == text)
	})
	assert.InDelta(t, 50, repeated["false"], 20)
}

func TestRouting(t *testing.T) {
	config := sim.Config{Others: []sim.Route{{Share: 0.3, Backend: sim.Backend{Provider: "other"}}}}
	e := serve(t, config)
	route := func(headers ...string) string { return e.chat("Hello", "", headers...).get("provider").Str }
	assert.InDelta(t, 90, tally(300, func(int) string { return route() })["other"], 25)

	config.BindHeader = "X-Session"
	e.Set(config)
	assert.Len(t, tally(30, func(int) string { return route("X-Session", "a") }), 1)
	assert.Len(t, tally(30, func(i int) string { return route("X-Session", strconv.Itoa(i)) }), 2)

	config.BindConnection = true
	e.Set(config)
	assert.Len(t, tally(30, func(int) string { return route() }), 1)
	assert.Len(t, tally(30, func(int) string { e.client.CloseIdleConnections(); return route() }), 2)
}

func BenchmarkReply(b *testing.B) {
	for name, extra := range map[string]string{"top 20 logprobs": scored, "16 greedy tokens": greedy + `,"max_tokens":16`} {
		b.Run(name, func(b *testing.B) {
			provider, body := sim.New(sim.Config{Noise: 0.02}), chatBody(story, extra)
			for b.Loop() {
				request, _ := http.NewRequestWithContext(b.Context(), http.MethodPost, chatPath, strings.NewReader(body))
				provider.ServeHTTP(httptest.NewRecorder(), request)
			}
		})
	}
}
