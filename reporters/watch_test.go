package reporters

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"driftgate/checks"
	"driftgate/gate/report"
)

func withTemplate(name string, status report.Status, verdict checks.Verdict) report.Target {
	t := admittedTarget(name)
	t.Identity.Declared.Model = name
	t.Checks = []report.Check{{Name: "template", Status: status, Verdict: verdict}}
	return t
}

func TestWatchLevels(t *testing.T) {
	for _, c := range []struct {
		status        report.Status
		verdict, want checks.Verdict
		level         string
	}{
		{report.Passed, checks.Stable, checks.Stable, "ok"},
		{report.Warned, checks.InfraChange, checks.InfraChange, "info"},
		{report.Failed, checks.GrayCandidate, checks.GrayCandidate, "warn"},
		{report.Failed, checks.ConfigChange, checks.ConfigChange, "warn"},
		{report.Failed, checks.CheckpointChange, checks.CheckpointChange, "critical"},
		{report.Unscored, checks.Insufficient, checks.Insufficient, "warn"},
		{report.Unscored, checks.Stable, checks.Insufficient, "warn"},
		{report.Skipped, checks.Stable, checks.Insufficient, "warn"},
		{report.Skipped, "", checks.Insufficient, "warn"},
	} {
		file := watchStatus(sampleReport("check", report.Admitted, withTemplate("chat", c.status, c.verdict)))
		assert.Equal(t, c.want, file.Verdict, c)
		assert.Equal(t, c.level, file.Level, c)
	}
}

func TestWatchTakesTheGravestTarget(t *testing.T) {
	file := watchStatus(sampleReport("check", report.Rejected,
		withTemplate("a", report.Passed, checks.Stable),
		withTemplate("b", report.Failed, checks.CheckpointChange),
		withTemplate("c", report.Unscored, checks.Insufficient)))
	assert.Equal(t, "critical", file.Level)
	assert.Equal(t, "b", file.Subject.Model)
}

func TestWatchIsNotOKWithPartsMissing(t *testing.T) {
	r := samples()["admitted"]
	r.Gaps = []string{"shard 2 of 2 is missing"}
	assert.Equal(t, "warn", watchStatus(r).Level)
	assert.Equal(t, "warn", watchStatus(sampleReport("check", report.NotScored)).Level)
}
