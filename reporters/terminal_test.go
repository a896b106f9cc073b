package reporters

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/gate/report"
)

func TestTerminalHeadlines(t *testing.T) {
	for command, want := range map[string]string{
		"check": "ADMITTED", "approve": "APPROVED", "collect": "COLLECTED", "identify": "MEASURED", "template": "RECORDED",
	} {
		out := render(t, "terminal", sampleReport(command, report.Admitted, admittedTarget("chat")))
		assert.True(t, strings.HasPrefix(out, want+" chat (52 requests, 1,034 tokens, 2.0 s)\n"), out)
	}
}

func TestTerminalGivesAnOutageOnce(t *testing.T) {
	assert.Equal(t, 1, strings.Count(render(t, "terminal", samples()["outage"]), "HTTP 401"))
}

func TestTerminalCondensesALargeFleet(t *testing.T) {
	assert.Equal(t, listedTargets, strings.Count(render(t, "terminal", fleetOf(listedTargets, admittedTarget)), "target-"))

	r := fleetOf(500, admittedTarget)
	r.Targets[7].Checks = rejectedTarget("").Checks[2:]
	out := render(t, "terminal", r)
	assert.Equal(t, 1, strings.Count(out, "target-"))
	assert.Contains(t, out, "label-mismatch")
	assert.Contains(t, out, "499 more targets")
}

func TestTerminalEndsWithTheRunsDecisionWhenAGapOverridesTheTarget(t *testing.T) {
	r := sampleReport("check", report.NotScored, admittedTarget("chat"))
	r.Gaps = []string{"shard 2 of 2 is missing"}
	assert.Regexp(t, `\nNOT SCORED .*\n$`, render(t, "terminal", r))
}

func TestColorChangesNoText(t *testing.T) {
	r := samples()["fleet"]
	var colored strings.Builder
	require.NoError(t, Terminal(&colored, r, true))
	assert.Contains(t, colored.String(), "\x1b[1;31mREJECTED\x1b[0m")
	assert.Equal(t, render(t, "terminal", r), regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(colored.String(), ""))
}
