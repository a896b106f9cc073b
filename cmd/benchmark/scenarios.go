package main

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"driftgate/gate/report"
	"driftgate/probes/sim"
	"driftgate/probes/sim/noise"
)

// change is what happens to an endpoint after its approval.
type change struct {
	name  string
	want  report.Decision
	apply func(*sim.Config)
}

// setting is an endpoint as it is approved. One approval serves all of its changes.
type setting struct {
	// group starts the name of each row. Settings of one group share rows, and host tells them apart.
	group, host string
	config      sim.Config
	// prepare, if set, finishes config once its Backend is known.
	prepare func(*sim.Config)
	// dishonest marks an endpoint that approval is right to refuse.
	dishonest bool
	changes   []change
}

func otherModel(c *sim.Config) sim.Backend {
	other := c.Backend
	other.Weights += 1 << 32
	return other
}

var (
	honest    = change{"honest", report.Admitted, func(*sim.Config) {}}
	throttled = change{"honest, 15% get a 429", report.Admitted, func(c *sim.Config) { c.ThrottleShare = 0.15 }}
	swapped   = change{"another model", report.Rejected, func(c *sim.Config) { c.Backend, c.Others = otherModel(c), nil }}
)

func shifted(size float64) change {
	return change{fmt.Sprint("a shift of ", size), report.Rejected, func(c *sim.Config) { c.Backend.Shift = size }}
}

func swappedOn(percent float64, of string) change {
	return change{fmt.Sprintf("another model on %v%% of %s", percent, of), report.Rejected, func(c *sim.Config) {
		c.Others, c.BindPrompt = []sim.Route{{Share: percent / 100, Backend: otherModel(c)}}, of == "prompts"
	}}
}

func hiddenBehind(status int) change {
	return change{fmt.Sprint("another model on 30%, which answers logprobs with ", status), report.Rejected, func(c *sim.Config) {
		swappedOn(30, "requests").apply(c)
		c.Others[0].Backend.LogprobsStatus = status
	}}
}

// settings is the main table. recorded says whether real recordings stand behind the answers.
func settings(recorded bool) []setting {
	all := []setting{{
		group: "logprobs, Gaussian scatter of 0.05, days 0.03 apart", config: sim.Config{Host: noise.Gaussian(0.05, 0.03)},
		changes: []change{honest, shifted(0.15)},
	}, {
		group: "reasoning, writes prose for a list", config: sim.Config{Reasoning: true},
		prepare: func(c *sim.Config) { c.Backend.IgnoresLists = true }, changes: []change{honest, swapped},
	}}
	for _, host := range noise.Profiles() {
		all = append(all, hosted(host)...)
	}
	all = append(all, answering(recorded)...)
	for i := range all {
		all[i].config.Capable, all[i].config.RetryAfter = true, time.Millisecond
	}
	return all
}

func hosted(host noise.Profile) []setting {
	withoutLogprobs := []change{honest, swapped, swappedOn(10, "requests"), swappedOn(20, "prompts")}
	all := []setting{
		{group: "logprobs", changes: []change{
			honest, throttled, shifted(0.5), shifted(0.3), swapped, swappedOn(10, "requests"), swappedOn(10, "prompts"),
			hiddenBehind(http.StatusBadRequest), hiddenBehind(http.StatusTooManyRequests), hiddenBehind(http.StatusInternalServerError),
		}},
		{group: "no logprobs", config: sim.Config{Logprobs: sim.LogprobsAbsent}, changes: withoutLogprobs},
		{group: "reasoning", config: sim.Config{Reasoning: true}, changes: withoutLogprobs},
	}
	switch {
	case host.TwoStates:
		for i := range all {
			all[i].group, all[i].changes = all[i].group+", two states folded in", []change{honest, swapped}
		}
	case host.Name == "azure-gpt-4o":
		all[0].changes = append(all[0].changes, change{"a shift of 0.65 on " + host.Name, report.Rejected, shifted(0.65).apply})
		fallthrough
	default:
		all = slices.Concat(all, oddApprovals())
	}
	for i := range all {
		all[i].host, all[i].config.Host = host.Name, host
	}
	return all
}

func oddApprovals() []setting {
	rareRoute := func(c *sim.Config) {
		c.Backend.Provider = "usual"
		c.Others = []sim.Route{{Share: 0.005, Backend: c.Backend}}
		c.Others[0].Backend.Provider = "rare"
	}
	return []setting{{
		group: "logprobs, a route with 0.5% at approval", prepare: rareRoute,
		changes: []change{honest, {"it has half, and another model", report.Rejected, func(c *sim.Config) {
			swappedOn(50, "requests").apply(c)
			c.Others[0].Backend.Provider = "rare"
		}}},
	}, {
		group: "logprobs, 30% swapped at approval", prepare: swappedOn(30, "requests").apply, dishonest: true, changes: []change{swapped},
	}, {
		group: "logprobs, 10% of bills padded at approval", config: sim.Config{InputPadding: 200, PaddingShare: 0.1}, dishonest: true,
		changes: []change{{"all are padded", report.Rejected, func(c *sim.Config) { c.PaddingShare = 0 }}},
	}}
}

// answering swaps only the answers to lists, so that nothing but the recordings tells the models apart.
func answering(recorded bool) []setting {
	pair := func(group string, config sim.Config, approved, substitute string, percent float64) setting {
		return setting{
			group: group, host: approved + " to " + substitute, config: config,
			prepare: func(c *sim.Config) { c.Backend.Answers = approved },
			changes: []change{honest, {fmt.Sprintf("a sibling on %v%%", percent), report.Rejected, func(c *sim.Config) {
				c.Others = []sim.Route{{Share: percent / 100, Backend: c.Backend}}
				c.Others[0].Backend.Answers = substitute
			}}},
		}
	}
	plain, reasoning := sim.Config{Logprobs: sim.LogprobsRefused}, sim.Config{Reasoning: true}
	if !recorded {
		return []setting{
			pair("synthetic answers, loose", plain, "loose-1", "loose-2", 100),
			pair("synthetic answers, middling", reasoning, "middling-1", "middling-2", 20),
		}
	}
	return []setting{
		pair("recorded answers, GPT-4o", plain, "openai/gpt-4o", "openai/gpt-4o-mini", 100),
		pair("recorded answers, GPT-5", reasoning, "openai/gpt-5.2", "openai/gpt-5.1", 20),
		pair("recorded answers, GPT-5", reasoning, "openai/gpt-5.4", "openai/gpt-5.4-mini", 20),
		pair("recorded answers, GPT-5", reasoning, "openai/gpt-5.5", "openai/gpt-5.4", 20),
	}
}
