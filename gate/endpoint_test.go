package gate_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"driftgate/checks/finding"
	"driftgate/gate"
	"driftgate/gate/report"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/sim"
)

const secretKey = "sk-test-4f9a1c77d2e05b38a6c1"

// endpoint is a simulated provider with a target that points at it.
type endpoint struct {
	t        testing.TB
	provider *sim.Provider
	config   sim.Config
	gate     gate.Gate
	target   gate.Target
}

// change edits a simulated provider's behaviour.
type change = func(*sim.Config)

func unchanged(*sim.Config) {}

func serve(t testing.TB, api apis.API, changes ...change) *endpoint {
	t.Helper()
	e := &endpoint{t: t, config: sim.Config{Key: secretKey, Noise: 0.004}, gate: gate.Gate{Source: report.Simulated}}
	e.provider = sim.New(e.config)
	url, stop, err := sim.Serve(e.provider)
	require.NoError(t, err)
	t.Cleanup(stop)
	e.target = gate.Target{Name: "chat", Endpoint: probes.Endpoint{BaseURL: url, API: api, Model: "gpt-4o-mini", Key: secretKey}}
	return e.set(changes...)
}

func (e *endpoint) set(changes ...change) *endpoint {
	for _, apply := range changes {
		apply(&e.config)
	}
	e.provider.Set(e.config)
	return e
}

func (e *endpoint) tryApprove() report.Target {
	report, entries := e.gate.Approve(e.t.Context(), []gate.Target{e.target}, gate.Approval{Seed: "test"})
	if entry := entries[e.target.Name]; entry != nil {
		e.target.Approved = entry
	}
	return report.Targets[0]
}

func (e *endpoint) approve() *endpoint {
	e.t.Helper()
	r := e.tryApprove()
	require.Equal(e.t, report.Admitted, r.Decision, "%v", messages(r))
	return e
}

func (e *endpoint) check() report.Target {
	return e.gate.Check(e.t.Context(), []gate.Target{e.target}).Targets[0]
}

// messages maps each rule that has a finding to its message.
func messages(r report.Target) map[string]string {
	byRule := map[string]string{}
	for _, check := range r.Checks {
		for _, found := range check.Findings {
			byRule[found.Rule] += found.Message
		}
	}
	return byRule
}

func rulesWith(r report.Target, action finding.Action) []string {
	var rules []string
	for _, check := range r.Checks {
		for _, found := range check.Findings {
			if found.Action == action {
				rules = append(rules, found.Rule)
			}
		}
	}
	return rules
}

func verdictOf(r report.Target, name string) finding.Verdict {
	for _, check := range r.Checks {
		if check.Name == name {
			return check.Verdict
		}
	}
	return ""
}

func noLogprobs(c *sim.Config) { c.Logprobs = sim.LogprobsAbsent }
func noLists(c *sim.Config)    { c.Logprobs, c.Backend.IgnoresLists = sim.LogprobsAbsent, true }
func reasoning(c *sim.Config)  { c.Reasoning = true }
func otherModel(c *sim.Config) { c.Backend.Weights++ }
