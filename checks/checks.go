// Package checks judges observations. Every check is a pure function from
// [Evidence] to a [Result], which holds its findings and the probes that it wants
// next. No check reads another's findings, and none decides: policy does.
package checks

import "slices"

// Check is one question asked of the evidence.
type Check struct {
	Name     string
	Question string
	Rules    []Rule
	// Applies is nil for a check that every report lists, even if only as skipped.
	Applies func(*Evidence) bool
	Run     func(*Evidence) Result
}

// All is the one list of checks. Their probes are sent in this order.
func All() []Check {
	return []Check{
		judgeCheck(),
		templateCheck(),
		referenceCheck(),
		identityCheck(),
		usageCheck(),
		protocolCheck(),
		shapeCheck(),
		freshnessCheck(),
		scorecardCheck(),
		independenceCheck(),
		lookupCheck(),
	}
}

// Incomplete is the rule for a check whose window closed before it had enough evidence.
var Incomplete = Rule{
	ID: "incomplete", Verdict: Insufficient, Default: NotScored,
	Summary: "The window ended before the check could be settled",
	Reason:  "An outage, the deadline or the spending cap cut the window short. Not knowing is never a pass, and an outage is never fraud.",
	Remedy:  "Fix the cause that the report names, then run again.",
}

var unreproduced = Rule{
	ID: "unreproduced", Default: Warn,
	Summary: "A fault was seen but did not recur",
	Reason:  "One odd reply can be an accident, so it cannot reject an endpoint. It may also be a fault on a small share of the traffic.",
	Remedy:  "Watch whether it recurs; `driftgate history` counts repeats.",
}

// SharedRules lists the rules that any check can report under.
func SharedRules() []Rule { return []Rule{Incomplete, unreproduced} }

// Rules lists every rule.
func Rules() []Rule {
	var rules []Rule
	for _, check := range All() {
		rules = append(rules, check.Rules...)
	}
	return append(rules, SharedRules()...)
}

// RuleByID finds a rule's record.
func RuleByID(id string) (Rule, bool) {
	rules := Rules()
	index := slices.IndexFunc(rules, func(rule Rule) bool { return rule.ID == id })
	if index < 0 {
		return Rule{}, false
	}
	return rules[index], true
}
