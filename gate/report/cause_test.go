package report

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"driftgate/checks"
	"driftgate/checks/finding"
)

func rejectedFor(name string, findings ...finding.Finding) Target {
	t := Target{Name: name, Decision: Rejected}
	for _, f := range findings {
		t.Checks = append(t.Checks, Check{Findings: []Finding{{Finding: f, Action: finding.Reject}}})
	}
	t.Next = t.Remedy()
	return t
}

func TestRankedRulesExist(t *testing.T) {
	for _, id := range slices.Concat(alteredTraffic, mixedBackends, anotherModel, againstApproval, effects) {
		_, known := checks.RuleByID(id)
		assert.True(t, known, id)
	}
}

func TestTheCauseLeadsInAnyOrder(t *testing.T) {
	padded := "Overbilled: input counts are 15% high"
	for _, pair := range [][2]finding.Finding{
		{{Rule: "request-part-dropped"}, {Rule: "drift-confirmed"}},
		{{Rule: "system-prompt-dropped"}, {Rule: "reference-mismatch"}},
		{{Rule: "reference-mismatch", Message: padded}, {Rule: "input-count-changed", Message: padded}},
		{{Rule: "input-count-changed", Message: padded}, {Rule: "drift-confirmed"}},
		{{Rule: "drift-confirmed"}, {Rule: "input-count-changed"}},
		{{Rule: "gray-routing"}, {Rule: "input-varies"}},
	} {
		for _, target := range []Target{rejectedFor("", pair[0], pair[1]), rejectedFor("", pair[1], pair[0])} {
			assert.Equal(t, pair[0], target.Deciding()[0].Finding)
		}
	}
}

func TestNoRuleBesideOverbillingAdvisesApproval(t *testing.T) {
	for _, rule := range checks.Rules() {
		target := rejectedFor("", finding.Finding{Rule: rule.ID}, finding.Finding{Rule: "input-count-changed", Message: "Overbilled: 15%"})
		assert.NotContains(t, target.Next, "driftgate approve", rule.ID)
	}
}

func TestRemediesGiveACommandThatReplacesTheEntry(t *testing.T) {
	for _, rule := range checks.Rules() {
		assert.NotRegexp(t, "(?i)approve (again|with|it|both)|`driftgate approve`", rule.Remedy, rule.ID)
	}
}

func TestAdviceNamesItsTargetOnce(t *testing.T) {
	swap := finding.Finding{Rule: "drift-confirmed"}
	for selection, want := range map[Selection]string{
		WholeConfig:  "--replace REASON` and",
		PartOfConfig: "--replace REASON --target 'a b'` and",
		FromFlags:    "--replace REASON` with this run's endpoint flags and",
	} {
		r := &Report{Targets: []Target{rejectedFor("a b", swap)}}
		assert.Contains(t, r.Advise(selection).Advise(selection).Targets[0].Next, want)
	}
}
