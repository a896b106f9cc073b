package reporters

import (
	"testing"

	"github.com/owenrumney/go-sarif/v2/sarif"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"driftgate/checks"
	"driftgate/gate/report"
)

func runsOf(t require.TestingT, r *report.Report) []*sarif.Run {
	log, err := sarif.FromString(render(t, "sarif", r))
	require.NoError(t, err)
	return log.Runs
}

func halfScoredTarget(name string) report.Target {
	t := rejectedTarget(name)
	t.Checks[0] = downTarget(name).Checks[0]
	return t
}

func TestSARIFCategories(t *testing.T) {
	check := func(targets ...report.Target) *report.Report {
		return sampleReport("check", report.Rejected, targets...)
	}
	with := func(r *report.Report, change func(*report.Report)) *report.Report { change(r); return r }
	const a, b = "driftgate/check/a/", "driftgate/check/b/"
	for name, c := range map[string]struct {
		r          *report.Report
		categories []string
		safe       bool
	}{
		"all measured":         {check(admittedTarget("a"), rejectedTarget("b")), []string{a, b}, true},
		"one of two down":      {check(downTarget("a"), rejectedTarget("b")), []string{b}, true},
		"all down":             {check(downTarget("a")), []string{heldCategory}, false},
		"rejected half scored": {check(admittedTarget("a"), halfScoredTarget("b")), []string{a, heldCategory}, false},
		"no targets":           {check(), []string{heldCategory}, false},
		"a slash in the name":  {check(admittedTarget("x/y")), []string{"driftgate/check/x%2Fy/"}, true},
		"large fleet":          {fleetOf(21, rejectedTarget), []string{"driftgate-fleet/check/"}, true},
		"too many results":     {fleetOf(1700, rejectedTarget), []string{"driftgate-fleet/check/"}, false},
		"large fleet, one down": {
			with(fleetOf(21, admittedTarget), func(r *report.Report) { r.Targets[3] = downTarget("a") }), []string{heldCategory}, false},
		"large shard": {
			with(fleetOf(21, admittedTarget), func(r *report.Report) { r.Shard = &report.Shard{Index: 2, Count: 3} }),
			[]string{"driftgate-fleet/check/2-of-3/"}, true},
		"a missing shard": {
			with(check(admittedTarget("a")), func(r *report.Report) { r.Gaps = []string{"shard 2"} }), []string{heldCategory}, false},
		"simulated": {
			with(check(admittedTarget("a")), func(r *report.Report) { r.Source = report.Simulated }), []string{heldCategory}, false},
		"no baseline": {
			with(check(admittedTarget("a")), func(r *report.Report) { r.Targets[0].Baseline = nil }),
			[]string{"driftgate/check-no-baseline/a/"}, true},
		"no file": {
			with(check(rejectedTarget("a")), func(r *report.Report) { r.Targets[0].Location = nil }), []string{a}, false},
	} {
		var categories []string
		for _, run := range planRuns(c.r) {
			categories = append(categories, run.category)
		}
		assert.Equal(t, c.categories, categories, name)
		assert.Equal(t, c.safe, SafeToUpload(c.r), name)
	}
}

// The test plays code scanning, which replaces a category's alerts with the results of each uploaded run.
func TestAnOutageClosesNoAlert(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.SampledFrom([]int{1, 2, 5, 20, 21}).Draw(t, "size")
		alerts := map[string][]any{}
		upload := func(r *report.Report) (open []any) {
			runs := runsOf(t, r)
			require.LessOrEqual(t, len(runs), sarifRuns)
			for _, run := range runs {
				alerts[*run.AutomationDetails.ID] = nil
				for _, result := range run.Results {
					alerts[*run.AutomationDetails.ID] = append(alerts[*run.AutomationDetails.ID], result.PartialFingerprints["primaryLocationLineHash"])
				}
			}
			for _, fingerprints := range alerts {
				open = append(open, fingerprints...)
			}
			return open
		}
		r := fleetOf(size, rejectedTarget)
		before := upload(r)
		require.Len(t, before, 3*size)
		for i, target := range r.Targets {
			states := []func(string) report.Target{rejectedTarget, downTarget, halfScoredTarget}
			r.Targets[i] = states[rapid.IntRange(0, 2).Draw(t, "state")](target.Name)
		}
		require.Subset(t, upload(r), before)
	})
}

func TestSARIFFingerprintsOutliveLinesAndFigures(t *testing.T) {
	r := samples()["rejected"]
	before := runsOf(t, r)[0].Results
	r.Targets[0].Location.Line = 90
	r.Targets[0].Checks[0].Findings[0].Message = "9 of 12 replies"
	after := runsOf(t, r)[0].Results
	assert.Equal(t, before[0].PartialFingerprints, after[0].PartialFingerprints)
	assert.NotEqual(t, after[0].PartialFingerprints, after[1].PartialFingerprints)
	assert.Equal(t, 90, *after[0].Locations[0].PhysicalLocation.Region.StartLine)
}

func TestSARIFInventsNoFile(t *testing.T) {
	r := samples()["rejected"]
	r.Targets[0].Location = nil
	location := runsOf(t, r)[0].Results[0].Locations[0]
	assert.Nil(t, location.PhysicalLocation)
	assert.Equal(t, "chat", *location.LogicalLocations[0].Name)
}

func TestSARIFRulesComeFromTheirRecords(t *testing.T) {
	run := runsOf(t, samples()["rejected"])[0]
	for _, result := range run.Results {
		rule := run.Tool.Driver.Rules[*result.RuleIndex]
		record, known := checks.RuleByID(*result.RuleID)
		require.True(t, known, *result.RuleID)
		assert.Equal(t, record.ID, rule.ID)
		assert.Equal(t, record.Summary, *rule.ShortDescription.Text)
		assert.Equal(t, record.Remedy, *rule.Help.Text)
	}
}

func TestFileURI(t *testing.T) {
	assert.Equal(t, "ci/my%20gate%231.yaml", fileURI("./ci/my gate#1.yaml"))
}
