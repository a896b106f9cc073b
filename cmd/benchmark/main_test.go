package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/checks/finding"
	"driftgate/gate/report"
)

func TestRunsTheSelectedRows(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), []string{"-seeds", "1", "-checks", "1", "-only", "^logprobs: another model, gpt-4.1-nano"}, &out))
	assert.Contains(t, out.String(), "| logprobs: approve | 1 | 1 | 0 | 0 | 0 |")
	assert.Contains(t, out.String(), "| logprobs: another model | 1 | 0 | 0 | 1 | 0 |")
	assert.Equal(t, 4, strings.Count(out.String(), "\n"))
}

func TestOnlyWarningsAboutBehaviourCount(t *testing.T) {
	admittedWith := func(check, rule string) report.Decision {
		found := report.Finding{Finding: finding.Finding{Rule: rule}, Action: finding.Warn}
		return outcome(report.Target{Decision: report.Admitted, Checks: []report.Check{{Name: check, Findings: []report.Finding{found}}}})
	}
	assert.Equal(t, warned, admittedWith("judge", "small-shift"))
	assert.Equal(t, report.Admitted, admittedWith("judge", "route-change"))
	assert.Equal(t, report.Admitted, admittedWith("usage", "small-shift"))
}
