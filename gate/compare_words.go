package gate

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"driftgate/checks"
	"driftgate/checks/finding"
	"driftgate/gate/report"
)

// mainReason is the gravest thing to say of an endpoint. Warnings about its fields and routes are what any reseller has.
func mainReason(t report.Target) string {
	if t.Decision == report.NotScored && t.Window.Outage != nil {
		return t.Window.Outage.Message
	}
	if t.Decision == report.Admitted {
		t.Checks = slices.DeleteFunc(slices.Clone(t.Checks), func(check report.Check) bool { return check.Name == checks.ShapeName })
	}
	for _, found := range t.Deciding() {
		if t.Decision != report.Admitted {
			return found.Message
		}
		if rule, _ := checks.RuleByID(found.Rule); rule.Verdict != finding.RouteChange {
			return "With a warning: " + found.Message
		}
	}
	return ""
}

// wordWithoutLock rewrites what the checks say of approval, for a baseline that was taken from origin and lasts for this run.
func (e *entrant) wordWithoutLock(origin string) {
	reword := strings.NewReplacer(
		"not as approved", "unlike "+origin, "as approved", "as on "+origin, "at approval", "on "+origin, "from approval", "from "+origin,
		"the approved", origin+"'s", "its approved", origin+"'s", "approved through", origin+" was asked through",
	).Replace
	advisesApproval := func(text string) bool { return strings.Contains(text, "driftgate approve") }
	t := &e.outcome
	var cause report.Finding
	if deciding := t.Deciding(); len(deciding) > 0 {
		cause = deciding[0]
	}
	causeLead, _, _ := strings.Cut(cause.Message, ": ")
	for i := range t.Checks {
		check := &t.Checks[i]
		check.Summary = reword(check.Summary)
		for j := range check.Findings {
			found := &check.Findings[j]
			// Reporters put the rule's summary before a message without a lead of its own, and that may speak of approval too.
			first, _ := utf8.DecodeRuneInString(found.Message)
			rest, sharesLead := strings.CutPrefix(found.Message, causeLead+": ")
			if rule, _ := checks.RuleByID(found.Rule); reword(rule.Summary) != rule.Summary && (unicode.IsLower(first) || sharesLead && found.Rule != cause.Rule) {
				found.Message = rule.Summary + ": " + rest
			}
			found.Message, found.Expected, found.Observed = reword(found.Message), reword(found.Expected), reword(found.Observed)
		}
	}
	for i := range t.Signals {
		t.Signals[i].Detail = reword(t.Signals[i].Detail)
	}
	t.Coverage = slices.DeleteFunc(t.Coverage, func(c finding.Coverage) bool { return advisesApproval(c.Gap) })
	for i := range t.Coverage {
		t.Coverage[i].Gap = reword(t.Coverage[i].Gap)
	}
	t.Caveats = slices.DeleteFunc(t.Caveats, func(caveat string) bool { return strings.Contains(caveat, "approve --add") })
	for i := range t.Caveats {
		t.Caveats[i] = reword(t.Caveats[i])
	}
	t.Identity.Measured.Behaviour = reword(t.Identity.Measured.Behaviour)
	if advisesApproval(t.Next) {
		advice := slices.DeleteFunc(strings.SplitAfter(t.Next, ". "), func(sentence string) bool {
			return advisesApproval(sentence) || strings.HasPrefix(sentence, "Ask the provider what changed")
		})
		t.Next = cmp.Or(strings.TrimSpace(strings.Join(advice, "")), "Ask its operator to explain this, or use another endpoint.")
	}
	t.Next, e.row.Reason = reword(t.Next), reword(e.row.Reason)
}
