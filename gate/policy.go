package gate

import (
	"cmp"
	"fmt"
	"time"

	"driftgate/checks"
	"driftgate/gate/config"
	"driftgate/gate/report"
)

// Policy applies the config's actions and waivers to findings. Its zero value is each rule's default.
type Policy config.Policy

// Dates in this form sort as text.
func expiredAt(w config.Waiver, at time.Time) bool { return w.Expires < at.UTC().Format(time.DateOnly) }

func (p Policy) apply(finding checks.Finding, target string, at time.Time) report.Finding {
	rule, _ := checks.RuleByID(finding.Rule)
	applied := report.Finding{Finding: finding, Action: cmp.Or(p.Actions[rule.ID], p.Actions[string(rule.Verdict)], rule.Default)}
	for _, waiver := range p.Waivers {
		covers := (waiver.Rule == rule.ID || waiver.Rule == string(rule.Verdict)) && cmp.Or(waiver.Target, target) == target
		if covers && !expiredAt(waiver, at) && (applied.Action == checks.Reject || applied.Action == checks.NotScored) {
			applied.Action, applied.Waiver = checks.Warn, fmt.Sprintf("%s (until %s)", waiver.Reason, waiver.Expires)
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
