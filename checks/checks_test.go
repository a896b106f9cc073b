package checks

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
)

func TestEveryRuleHasOneWholeRecord(t *testing.T) {
	ids := list.Each(Rules(), func(rule finding.Rule) string { return rule.ID })
	assert.Len(t, list.Set(ids), len(ids))
	for _, rule := range Rules() {
		assert.NotContains(t, []string{rule.Summary, rule.Reason, rule.Remedy, string(rule.Default)}, "", rule.ID)
	}
}
