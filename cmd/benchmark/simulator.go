package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"driftgate/gate"
	"driftgate/probes"
	"driftgate/probes/sim"
)

// hosts are honest endpoints. Noise and wander are standard deviations of the logits.
var hosts = []struct {
	name   string
	config sim.Config
}{
	{"no noise, wander 0.015", sim.Config{Wander: 0.015}},
	{"noise 0.02, wander 0.03", sim.Config{Noise: 0.02, Wander: 0.03}},
	{"noise 0.05, wander 0.03", sim.Config{Noise: 0.05, Wander: 0.03}},
	{"grid 1/8, noise 0.02, wander 0.02", sim.Config{Grid: 1.0 / 8, Noise: 0.02, Wander: 0.02}},
	{"grid 1/16, 3 states of 0.05", sim.Config{Grid: 1.0 / 16, Noise: 0.05, NoiseStates: 3}},
}

var channels = []struct {
	name  string
	apply func(*sim.Config)
}{
	{"logprobs", func(*sim.Config) {}},
	{"greedy", func(c *sim.Config) { c.Logprobs = sim.LogprobsAbsent }},
	{"reasoning", func(c *sim.Config) { c.Reasoning = true }},
}

func otherModel(c *sim.Config) sim.Backend {
	other := c.Backend
	other.Weights += 1 << 32
	return other
}

var swaps = []struct {
	name  string
	apply func(*sim.Config)
}{
	{"another model", func(c *sim.Config) { c.Backend = otherModel(c) }},
	{"another model on 10%", func(c *sim.Config) { c.Others = []sim.Route{{Share: 0.1, Backend: otherModel(c)}} }},
	{"quantized by 0.3", func(c *sim.Config) { c.Backend.Quantization = 0.3 }},
}

func scenariosOf(host string) []string {
	scenarios := []string{"approve", "clean, " + host}
	for _, swap := range swaps {
		scenarios = append(scenarios, swap.name)
	}
	return scenarios
}

// simulate approves every host on every channel, and checks each in later hours, clean and swapped.
func simulate(ctx context.Context, o options, seed int, results *table) error {
	provider := sim.New(sim.Config{})
	url, stop, err := sim.Serve(provider)
	if err != nil {
		return err
	}
	defer stop()
	for _, channel := range channels {
		for index, host := range hosts {
			honest := host.config
			channel.apply(&honest)
			// Hosts that shared a model would share its near-ties, and their runs would not be independent.
			model := uint64(seed*len(hosts) + index)
			honest.Seed, honest.Backend = model, sim.Backend{Weights: model, Fingerprints: []string{"fp_a", "fp_b", "fp_c"}}
			provider.Set(honest)
			selected := func(scenario string) (string, bool) {
				name := channel.name + ": " + scenario
				return name, o.only.MatchString(name + ", " + host.name)
			}
			if !slices.ContainsFunc(scenariosOf(host.name), func(scenario string) bool { _, run := selected(scenario); return run }) {
				continue
			}
			target := gate.Target{Name: "simulated", Endpoint: probes.Endpoint{BaseURL: url, API: probes.OpenAI, Model: "gpt-4o-mini"}}
			name, _ := selected("approve")
			target, approved := results.approve(ctx, name, target, seed)
			for hour := 1; approved && hour <= o.checks; hour++ {
				later := honest
				later.Hour = hour
				if name, run := selected("clean, " + host.name); run {
					rough := later
					rough.ThrottleShare, rough.RetryAfter = 0.15, time.Millisecond
					rough.Backend.Fingerprints = slices.Concat(later.Backend.Fingerprints[1:], []string{fmt.Sprint("fp_", hour)})
					provider.Set(rough)
					results.check(ctx, name, gate.Admitted, target)
				}
				// Swaps are caught far more often than clean runs fail, so fewer runs measure them.
				for _, swap := range swaps {
					if name, run := selected(swap.name); run && hour%5 == 1 {
						swapped := later
						swap.apply(&swapped)
						provider.Set(swapped)
						results.check(ctx, name, gate.Rejected, target)
					}
				}
			}
		}
	}
	return ctx.Err()
}
