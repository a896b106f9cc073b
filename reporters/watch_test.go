package reporters

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"driftgate/checks"
	"driftgate/gate"
)

func withTemplate(name string, status gate.Status, verdict checks.Verdict) gate.TargetReport {
	t := admittedTarget(name)
	t.Identity.Declared.Model = name
	t.Checks = []gate.CheckReport{{Name: "template", Status: status, Verdict: verdict}}
	return t
}

func TestWatchLevels(t *testing.T) {
	for _, c := range []struct {
		status        gate.Status
		verdict, want checks.Verdict
		level         string
	}{
		{gate.Passed, checks.Stable, checks.Stable, "ok"},
		{gate.Warned, checks.InfraChange, checks.InfraChange, "info"},
		{gate.Failed, checks.GrayCandidate, checks.GrayCandidate, "warn"},
		{gate.Failed, checks.ConfigChange, checks.ConfigChange, "warn"},
		{gate.Failed, checks.CheckpointChange, checks.CheckpointChange, "critical"},
		{gate.Unscored, checks.Insufficient, checks.Insufficient, "warn"},
		{gate.Unscored, checks.Stable, checks.Insufficient, "warn"},
		{gate.Skipped, checks.Stable, checks.Insufficient, "warn"},
		{gate.Skipped, "", checks.Insufficient, "warn"},
	} {
		file := watchStatus(sampleReport("check", gate.Admitted, withTemplate("chat", c.status, c.verdict)))
		assert.Equal(t, c.want, file.Verdict, c)
		assert.Equal(t, c.level, file.Level, c)
	}
}

func TestWatchTakesTheGravestTarget(t *testing.T) {
	file := watchStatus(sampleReport("check", gate.Rejected,
		withTemplate("a", gate.Passed, checks.Stable),
		withTemplate("b", gate.Failed, checks.CheckpointChange),
		withTemplate("c", gate.Unscored, checks.Insufficient)))
	assert.Equal(t, "critical", file.Level)
	assert.Equal(t, "b", file.Subject.Model)
}

func TestWatchIsNotOKWithPartsMissing(t *testing.T) {
	r := samples()["admitted"]
	r.Gaps = []string{"shard 2 of 2 is missing"}
	assert.Equal(t, "warn", watchStatus(r).Level)
	assert.Equal(t, "warn", watchStatus(sampleReport("check", gate.NotScored)).Level)
}
