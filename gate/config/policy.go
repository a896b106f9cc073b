package config

import (
	"cmp"
	"slices"

	"driftgate/checks"
	"driftgate/checks/finding"
)

// Policy says what findings do. Its zero value is each rule's default.
type Policy struct {
	// Actions is keyed by rule id or verdict. A rule's own entry wins over its verdict's.
	Actions map[string]finding.Action `yaml:"policy" json:"policy,omitempty" jsonschema:"action by rule id or verdict"`
	Waivers []Waiver                  `yaml:"waivers" json:"waivers,omitempty" jsonschema:"findings that only warn until a date"`
}

// Waiver reduces a finding to a warning, for a reason and for a time.
type Waiver struct {
	Rule   string `yaml:"rule" json:"rule" jsonschema:"a rule id or a verdict"`
	Target string `yaml:"target" json:"target,omitempty" jsonschema:"the one target that it applies to; all by default"`
	Reason string `yaml:"reason" json:"reason"`
	// Expires is the last day on which it applies, in UTC, as YYYY-MM-DD.
	Expires string `yaml:"expires" json:"expires" jsonschema:"the last day on which it applies, as YYYY-MM-DD in UTC"`
}

// PolicyKeys lists the rule ids and verdicts that policy can name. An unfinished
// window is not among them: nothing turns an outage into a pass.
func PolicyKeys() []string {
	var keys []string
	for _, rule := range checks.Rules() {
		if rule.ID != finding.Incomplete.ID {
			keys = append(keys, rule.ID, cmp.Or(string(rule.Verdict), rule.ID))
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Actions lists what policy can do with a finding.
func Actions() []finding.Action {
	return []finding.Action{finding.Reject, finding.NotScored, finding.Warn, finding.Ignore}
}
