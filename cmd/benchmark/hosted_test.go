package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"driftgate/gate"
	"driftgate/gate/config"
	"driftgate/gate/report"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/sim"
	"driftgate/probes/sim/noise"
)

// This benchmark is a test because only tests can run in fake time:
//
//	go test ./cmd/benchmark -run Hosted -v -hosted-seeds 10
var (
	hostedSeeds = flag.Int("hosted-seeds", 0, "runs of each hosted scenario")
	hostedOnly  = flag.String("hosted-only", "", "run only the hosted scenarios that match this pattern")
)

// hostedScenario is an endpoint that is approved and then checked, with default settings.
type hostedScenario struct {
	name, model string
	api         apis.API
	config      sim.Config
	// quick, swapped and killed add a quick check, a check with a fifth of the traffic swapped, and an approval that is cut at 90%.
	quick, swapped, killed bool
}

func hostedScenarios() []hostedScenario {
	const fast, ms = 300 * time.Millisecond, time.Millisecond
	noisy, thinking := noise.Profiles()[0], sim.Config{Reasoning: true, Latency: 4 * time.Second, Jitter: 16 * time.Second}
	// A profile puts the simulator's models as far apart as real ones.
	hostedThinking := thinking
	hostedThinking.Host = noisy
	scenarios := []hostedScenario{
		{name: "300 ms a reply", config: sim.Config{Host: noisy, Latency: fast}, quick: true, killed: true},
		{name: "2 s a reply, no logprobs", config: sim.Config{Logprobs: sim.LogprobsAbsent, Latency: 2 * time.Second}, killed: true},
		{name: "Reasoning, 4 to 20 s a reply", config: thinking, swapped: true},
		{name: "Reasoning, on a hosted profile", config: hostedThinking, swapped: true},
		{name: "One slot", config: sim.Config{Host: noisy, Latency: fast, Slots: 1}},
		{name: "20 s cold start", config: sim.Config{Host: noisy, Latency: fast, Outages: []sim.Outage{{For: 20 * time.Second}}}},
		{name: "2 s of 529s", config: sim.Config{Host: noisy, Latency: fast, Outages: []sim.Outage{{AfterRequests: 20, For: 2 * time.Second, Status: 529}}}},
	}
	for _, limit := range []int{15, 30, 50, 100} {
		scenarios = append(scenarios, hostedScenario{
			name: fmt.Sprint(limit, " requests a minute"), config: sim.Config{Host: noisy, Latency: fast, RateLimit: sim.RateLimit{PerMinute: limit}},
		})
	}
	return append(scenarios, []hostedScenario{
		{name: "Claude reseller", api: apis.Anthropic, model: "claude-sonnet-4-6", config: sim.Config{
			Latency: time.Second, Jitter: time.Second, RateLimit: sim.RateLimit{PerMinute: 50}, Outages: []sim.Outage{{AfterRequests: 30, For: 2 * time.Second, Status: 529}},
		}},
		{name: "Router", model: "openai/gpt-4.1", config: sim.Config{
			Host: noise.Profiles()[2], Latency: 600 * ms, Jitter: 1500 * ms, ThrottleShare: 0.05, KeepAlive: true, Backend: sim.Backend{Provider: "OpenAI", IDPrefix: "gen-"},
		}},
		{name: "Azure", config: sim.Config{
			Host: noise.Profiles()[1], Latency: 500 * ms, Jitter: 500 * ms, RateLimit: sim.RateLimit{PerMinute: 50, Kind: sim.FixedWindow, Headers: sim.NoLimitHeaders},
		}},
		{name: "Reasoning model on Responses", api: apis.Responses, model: "gpt-5-mini", config: thinking},
		{name: "Gemini", api: apis.Gemini, model: "gemini-3.7-flash", config: sim.Config{
			Logprobs: sim.LogprobsAbsent, AdaptiveThinking: 0.3, IgnoreTemperature: true, Latency: time.Second, Jitter: time.Second,
			RateLimit: sim.RateLimit{PerMinute: 15, Kind: sim.SlidingWindow, Headers: sim.NoLimitHeaders},
		}},
	}...)
}

// hostedRow gathers one command's runs.
type hostedRow struct {
	name                     string
	decisions                map[report.Decision]int
	requests, tokens, tenths []int
	// throttled and ofLimit are the worst run's share of 429s, and its time over what the limit dictates for its answered requests.
	throttled, ofLimit float64
}

type hostedTable struct{ rows []*hostedRow }

func (h *hostedTable) measure(t *testing.T, name string, provider *sim.Provider, limit int, run func() *report.Report) report.Target {
	before, began := provider.Stats(), time.Now()
	target := run().Targets[0]
	took, after := time.Since(began), provider.Stats()
	index := slices.IndexFunc(h.rows, func(r *hostedRow) bool { return r.name == name })
	if index < 0 {
		index, h.rows = len(h.rows), append(h.rows, &hostedRow{name: name, decisions: map[report.Decision]int{}})
	}
	if target.Decision != report.Admitted && !strings.Contains(name, "swapped") {
		t.Log(name, target.Findings())
	}
	r, requests, throttled := h.rows[index], after.Requests-before.Requests, after.Throttled-before.Throttled
	r.decisions[target.Decision]++
	r.requests, r.tokens, r.tenths = append(r.requests, requests), append(r.tokens, after.Tokens-before.Tokens), append(r.tenths, int(10*took.Seconds()+0.5))
	r.throttled = max(r.throttled, float64(throttled)/float64(requests))
	r.ofLimit = max(r.ofLimit, took.Minutes()*float64(limit)/float64(requests-throttled))
	return target
}

func (s hostedScenario) run(t *testing.T, seed int, table *hostedTable) {
	c := s.config
	c.Seed, c.Backend.Weights, c.Capable = uint64(seed), noise.MixText(uint64(seed), s.name), true
	provider := sim.New(c)
	inMemory, stop := sim.ServeInMemory(provider)
	defer stop()
	targets := []gate.Target{{Name: "hosted", Endpoint: probes.Endpoint{
		BaseURL: "http://hosted.invalid", API: cmp.Or(s.api, apis.OpenAI), Model: cmp.Or(s.model, "gpt-4o-mini"), Transport: inMemory,
	}}}
	measure := func(command string, run func() *report.Report) report.Target {
		return table.measure(t, s.name+": "+command, provider, c.RateLimit.PerMinute, run)
	}
	approve := func(ctx context.Context, g *gate.Gate) *report.Report {
		targets[0].Approved = nil
		r, entries := g.Approve(ctx, targets, gate.Approval{Seed: fmt.Sprint(seed)})
		targets[0].Approved = entries[targets[0].Name]
		return r
	}
	check := func(command string, suite config.Suite) {
		time.Sleep(24 * time.Hour)
		c.Day, c.Seed = c.Day+1, noise.Mix(c.Seed, 1)
		provider.Set(c)
		measure(command, func() *report.Report {
			return (&gate.Gate{Settings: config.Settings{Suite: suite}}).Check(t.Context(), targets)
		})
	}
	whole := measure("approve", func() *report.Report { return approve(t.Context(), &gate.Gate{}) })
	if whole.Decision != report.Admitted {
		return
	}
	check("check", "")
	if s.quick {
		check("quick check", config.QuickSuite)
	}
	if s.swapped {
		c.Others = []sim.Route{{Share: 0.2, Backend: sim.Backend{Weights: c.Backend.Weights + 1}}}
		check("check, 20% swapped", "")
	}
	if s.killed {
		ctx, kill := context.WithCancel(t.Context())
		defer kill()
		var replies atomic.Int64
		g := &gate.Gate{Journals: t.TempDir(), OnProgress: func(step gate.Progress) {
			if step.Stage == "" && int(replies.Add(1)) == whole.Window.Requests*9/10 {
				kill()
			}
		}}
		require.Equal(t, report.NotScored, approve(ctx, g).Decision)
		measure("approve, after a kill at 90%", func() *report.Report { return approve(t.Context(), g) })
	}
}

func TestHostedBenchmark(t *testing.T) {
	if *hostedSeeds == 0 {
		t.Skip("give -hosted-seeds")
	}
	const firstSeed = 1000
	only, table := regexp.MustCompile(*hostedOnly), &hostedTable{}
	for _, s := range hostedScenarios() {
		for seed := 0; seed < *hostedSeeds && only.MatchString(s.name); seed++ {
			synctest.Test(t, func(t *testing.T) { s.run(t, firstSeed+seed, table) })
		}
	}
	fmt.Println("| Scenario | Admitted | Rejected | Not scored | Seconds | Requests | Tokens | Most throttled | Most time over the limit's |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
	for _, r := range table.rows {
		slices.Sort(r.tenths)
		ofLimit := ""
		if r.ofLimit > 0 {
			ofLimit = fmt.Sprintf("%.2f", r.ofLimit)
		}
		fmt.Printf("| %s | %d | %d | %d | %.1f (%.1f) | %s | %s | %.1f%% | %s |\n", r.name,
			r.decisions[report.Admitted], r.decisions[report.Rejected], r.decisions[report.NotScored],
			float64(r.tenths[len(r.tenths)/2])/10, float64(slices.Max(r.tenths))/10, spread(r.requests), spread(r.tokens), 100*r.throttled, ofLimit)
	}
}
