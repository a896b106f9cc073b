package gate_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/checks/finding"
	"driftgate/gate"
	"driftgate/gate/config"
	"driftgate/gate/report"
	"driftgate/probes/apis"
	"driftgate/probes/sim"
)

func writeTemp(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func TestPolicyAndWaivers(t *testing.T) {
	e := serve(t, apis.OpenAI).approve().set(func(c *sim.Config) { c.Label = "gpt-4o" })
	day := func(offset int) string { return time.Now().UTC().AddDate(0, 0, offset).Format(time.DateOnly) }
	waiver := func(target, expires string) gate.Policy {
		return gate.Policy{Waivers: []config.Waiver{{Rule: "label-mismatch", Target: target, Reason: "known", Expires: expires}}}
	}
	for name, tc := range map[string]struct {
		policy gate.Policy
		want   report.Decision
	}{
		"default":                 {gate.Policy{}, report.Rejected},
		"by rule":                 {gate.Policy{Actions: map[string]finding.Action{"label-mismatch": finding.NotScored}}, report.NotScored},
		"waived":                  {waiver("chat", day(1)), report.Admitted},
		"expired":                 {waiver("chat", day(-1)), report.Rejected},
		"another target's waiver": {waiver("other", day(1)), report.Rejected},
	} {
		e.gate.Policy = tc.policy
		assert.Equal(t, tc.want, e.check().Decision, name)
	}

	e.set(func(c *sim.Config) { c.Label, c.Backend.Fingerprints = "", []string{"fp_new"} })
	e.gate.Policy = gate.Policy{Actions: map[string]finding.Action{"checkpoint-change": finding.Reject}}
	assert.Equal(t, report.Rejected, e.check().Decision, "by verdict")
	e.gate.Policy.Actions["fingerprint-changed"] = finding.Warn
	assert.Equal(t, report.Admitted, e.check().Decision, "a rule's entry wins over its verdict's")
}

func TestCheckingNothingIsNoPass(t *testing.T) {
	for _, run := range []func(*gate.Gate, context.Context, []gate.Target) *report.Report{(*gate.Gate).Check, (*gate.Gate).Identify} {
		assert.Equal(t, report.NotScored, run(new(gate.Gate), t.Context(), nil).Decision)
	}
}
