package reporters

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"driftgate/checks"
	"driftgate/checks/finding"
	"driftgate/gate/history"
	"driftgate/gate/report"
	"driftgate/probes/families"
)

func TestAFleetGivesEachGapOnce(t *testing.T) {
	r := fleetOf(5, admittedTarget)
	for i, target := range allTargets(r) {
		target.Coverage = []finding.Coverage{{Kind: "streams"}, {Kind: "long input", Gap: "too dear"}}
		if i == 3 {
			target.Coverage = append(target.Coverage, finding.Coverage{Kind: "tool calls", Gap: "refused"})
		}
		target.Caveats = append(target.Caveats, target.ScopeNotes()...)
	}
	for _, format := range []string{"terminal", "verbose", "markdown", "html", "watch"} {
		out := render(t, format, r)
		for _, want := range []string{"long input (too dear). (5 targets)", "tool calls (refused). (target-0003)", "A swap of under 10%"} {
			assert.Equal(t, 1, strings.Count(out, want), "%s in %s", want, format)
		}
	}
}

func TestJUnitShowsWarningsWithoutFailing(t *testing.T) {
	target := admittedTarget("chat")
	target.Checks[0].Status, target.Checks[0].Findings = report.Warned, []report.Finding{sampleFinding(finding.Warn, "route-change", "new route: spare")}
	out := render(t, "junit", sampleReport("check", report.Admitted, target))
	assert.Regexp(t, `name="warning 1"[^>]*>\s*<skipped[^>]*><!\[CDATA\[Replies came by a new route`, out)
	assert.NotRegexp(t, `<failure|<error`, out)
}

func TestTheGapPlotQuotesTheTestsOwnCount(t *testing.T) {
	c := sampleComparison(16, 0.31, 0.62)
	c.Shifted.Tells = 9
	assert.Regexp(t, "^9 of 16 replies .*other limits", gapPlot(c).Caption)

	c.Mode, c.Replies[0].Gap, c.Replies[1].Gap = families.Items, -8, -2
	p := gapPlot(c)
	assert.Greater(t, p.Dots[0].Y, p.Dots[1].Y, "negative ratios keep their order")
}

func TestIdentifyShowsTheBank(t *testing.T) {
	target := surveyedTarget("chat")
	target.Identity.Measured.Bank = "undecided: nearest to alpha (bank of 2026-03-01)"
	target.Candidates = append(target.Candidates, checks.Candidate{Kind: checks.ModelCandidate, Name: "beta", Detail: "trails by 0.4"})
	for _, format := range []string{"terminal", "markdown", "html"} {
		out := strings.Join(strings.Fields(render(t, format, sampleReport("identify", report.Admitted, target))), " ")
		assert.Contains(t, out, target.Identity.Measured.Bank, format)
		assert.Contains(t, out, "trails by 0.4", format)
	}
}

func TestHistoryDatesHaveRoom(t *testing.T) {
	// A date is 10 characters and a minute up to 12, of about 7 units each.
	const labelWidth = 84
	for _, period := range []int64{1, 60, 3600, daySeconds} {
		for periods := 1; periods < 100; periods++ {
			h := &history.History{From: sampleTime(0), To: sampleTime(1000 * periods * int(period)), PeriodSeconds: period}
			ticks := stripPlot(h, "", nil).XTicks()
			for i := 1; i < len(ticks); i++ {
				assert.Greater(t, ticks[i].At-ticks[i-1].At, float64(labelWidth))
			}
		}
	}
}
