package reporters

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"driftgate/checks/finding"
	"driftgate/gate/report"
)

func withTemplate(name string, status report.Status, verdict finding.Verdict) report.Target {
	t := admittedTarget(name)
	t.Identity.Declared.Model = name
	t.Checks = []report.Check{{Name: "template", Status: status, Verdict: verdict}}
	return t
}

func TestWatchLevels(t *testing.T) {
	for _, c := range []struct {
		status        report.Status
		verdict, want finding.Verdict
		level         string
	}{
		{report.Passed, finding.Stable, finding.Stable, "ok"},
		{report.Warned, finding.InfraChange, finding.InfraChange, "info"},
		{report.Failed, finding.GrayCandidate, finding.GrayCandidate, "warn"},
		{report.Failed, finding.ConfigChange, finding.ConfigChange, "warn"},
		{report.Failed, finding.CheckpointChange, finding.CheckpointChange, "critical"},
		{report.Unscored, finding.Insufficient, finding.Insufficient, "warn"},
		{report.Unscored, finding.Stable, finding.Insufficient, "warn"},
		{report.Skipped, finding.Stable, finding.Insufficient, "warn"},
		{report.Skipped, "", finding.Insufficient, "warn"},
	} {
		file := watchStatus(sampleReport("check", report.Admitted, withTemplate("chat", c.status, c.verdict)))
		assert.Equal(t, c.want, file.Verdict, c)
		assert.Equal(t, c.level, file.Level, c)
	}
}

func TestWatchTakesTheGravestTarget(t *testing.T) {
	file := watchStatus(sampleReport("check", report.Rejected,
		withTemplate("a", report.Passed, finding.Stable),
		withTemplate("b", report.Failed, finding.CheckpointChange),
		withTemplate("c", report.Unscored, finding.Insufficient)))
	assert.Equal(t, "critical", file.Level)
	assert.Equal(t, "b", file.Subject.Model)
}

func TestWatchIsNotOKWithPartsMissing(t *testing.T) {
	r := samples()["admitted"]
	r.Gaps = []string{"shard 2 of 2 is missing"}
	assert.Equal(t, "warn", watchStatus(r).Level)
	assert.Equal(t, "warn", watchStatus(sampleReport("check", report.NotScored)).Level)
}
