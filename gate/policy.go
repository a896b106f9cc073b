package gate

import (
	"cmp"
	"fmt"
	"time"

	"driftgate/checks"
	"driftgate/checks/finding"
	"driftgate/gate/config"
	"driftgate/gate/report"
)

// Policy applies the config's actions and waivers to findings. Its zero value is each rule's default.
type Policy config.Policy

// Dates in this form sort as text.
func expiredAt(w config.Waiver, at time.Time) bool { return w.Expires < at.UTC().Format(time.DateOnly) }

func (p Policy) apply(found finding.Finding, target string, at time.Time) report.Finding {
	rule, _ := checks.RuleByID(found.Rule)
	applied := report.Finding{Finding: found, Action: cmp.Or(p.Actions[rule.ID], p.Actions[string(rule.Verdict)], rule.Default)}
	for _, waiver := range p.Waivers {
		covers := (waiver.Rule == rule.ID || waiver.Rule == string(rule.Verdict)) && cmp.Or(waiver.Target, target) == target
		if covers && !expiredAt(waiver, at) && (applied.Action == finding.Reject || applied.Action == finding.NotScored) {
			applied.Action, applied.Waiver = finding.Warn, fmt.Sprintf("%s (until %s)", waiver.Reason, waiver.Expires)
		}
	}
	return applied
}

func (p Policy) expired(at time.Time) []string {
	var warnings []string
	for _, waiver := range p.Waivers {
		if expiredAt(waiver, at) {
			warnings = append(warnings, fmt.Sprintf("the waiver of %s expired on %s and no longer applies", waiver.Rule, waiver.Expires))
		}
	}
	return warnings
}
