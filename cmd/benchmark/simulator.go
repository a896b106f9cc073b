package main

import (
	"context"
	"fmt"
	"slices"

	"driftgate/gate"
	"driftgate/gate/config"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/sim"
	"driftgate/probes/sim/noise"
)

// faultEvery spaces out the days on which faults are tried. False alarms are rarer, and need more runs.
const faultEvery = 5

// secondState is the waiver under which an operator folds in a host's other state.
var secondState = config.Waiver{Rule: "small-shift", Reason: "the host has two states", Expires: "9999-12-31"}

// simulate approves each setting in one window, and checks it on later days, honest and changed.
func simulate(ctx context.Context, o options, seed int, results *table) error {
	for _, s := range settings(o.recordings != nil) {
		s.changes = slices.DeleteFunc(slices.Clone(s.changes), func(c change) bool { return !o.selects(s, c.name) })
		if len(s.changes) == 0 && !o.selects(s, "approve") {
			continue
		}
		if err := (simulatedTrial{o, s, seed, results}).run(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (o options) selects(s setting, scenario string) bool {
	return o.only.MatchString(s.group+": "+scenario) || o.only.MatchString(s.group+": "+scenario+", "+s.host)
}

// simulatedTrial is one seed's approval of a setting, and the checks that follow.
type simulatedTrial struct {
	options
	setting
	seed    int
	results *table
}

func (t simulatedTrial) run(ctx context.Context) error {
	provider := sim.New(t.onDay(0))
	url, stop, err := sim.Serve(provider)
	if err != nil {
		return err
	}
	defer stop()
	target := gate.Target{Name: "simulated", Endpoint: probes.Endpoint{BaseURL: url, API: apis.OpenAI, Model: "gpt-4o-mini"}}
	approved, firstDay := false, 1
	if t.dishonest {
		target, approved = t.approveDishonest(ctx, target)
	} else {
		target, approved = t.results.approve(ctx, t.row("approve"), target, t.seed)
	}
	if approved && t.config.Host.TwoStates {
		provider.Set(t.onDay(firstDay))
		target, approved = t.results.approve(ctx, t.row("approve the second state"), target, t.seed, secondState)
		firstDay++
	}
	for i := 0; approved && i < t.checks; i++ {
		for _, c := range t.changes {
			if c.name == honest.name || i%faultEvery == 0 {
				config := t.onDay(firstDay + i)
				c.apply(&config)
				provider.Set(config)
				t.results.check(ctx, t.row(c.name), c.want, target)
			}
		}
	}
	return ctx.Err()
}

// approveDishonest counts a refusal in place of the checks, since either one stops the endpoint.
func (t simulatedTrial) approveDishonest(ctx context.Context, target gate.Target) (gate.Target, bool) {
	target, report := t.results.enrol(ctx, target, t.seed)
	if target.Approved == nil {
		for _, c := range t.changes {
			t.results.add(ctx, t.row(c.name), c.want, report)
		}
	}
	return target, target.Approved != nil
}

func (t simulatedTrial) onDay(day int) sim.Config {
	// Settings that shared a model would share its near-ties and rough days, and their runs would not be independent.
	model := noise.MixText(uint64(t.seed), t.group+t.host)
	config := t.config
	config.Seed, config.Day, config.Recordings, config.Backend.Weights = noise.Mix(model, uint64(day)), day, t.recordings, model
	// Hosts retire a fingerprint now and then, with no change of model.
	config.Backend.Fingerprints = []string{"fp_a", "fp_b", fmt.Sprint("fp_", day)}
	if t.prepare != nil {
		t.prepare(&config)
	}
	return config
}

func (t simulatedTrial) row(scenario string) string {
	if t.byHost && t.host != "" {
		scenario += ", " + t.host
	}
	return t.group + ": " + scenario
}
