package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/checks"
	"driftgate/gate"
)

func TestRunsTheSelectedRows(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), []string{"-seeds", "1", "-checks", "1", "-only", "^logprobs: another model, gpt-4.1-nano"}, &out))
	assert.Contains(t, out.String(), "| logprobs: approve | 1 | 1 | 0 | 0 | 0 |")
	assert.Contains(t, out.String(), "| logprobs: another model | 1 | 0 | 0 | 1 | 0 |")
	assert.Equal(t, 4, strings.Count(out.String(), "\n"))
}

func TestOnlyWarningsAboutBehaviourCount(t *testing.T) {
	admittedWith := func(check, rule string) gate.Decision {
		finding := gate.Finding{Finding: checks.Finding{Rule: rule}, Action: checks.Warn}
		return outcome(gate.TargetReport{Decision: gate.Admitted, Checks: []gate.CheckReport{{Name: check, Findings: []gate.Finding{finding}}}})
	}
	assert.Equal(t, warned, admittedWith("judge", "small-shift"))
	assert.Equal(t, gate.Admitted, admittedWith("judge", "route-change"))
	assert.Equal(t, gate.Admitted, admittedWith("usage", "small-shift"))
}
