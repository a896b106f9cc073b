// Package finding is the vocabulary in which checks answer: rules, findings and results.
package finding

// Verdict is a check's answer to its question.
type Verdict string

// Verdicts of the judge, template and reference checks.
const (
	Stable           Verdict = "stable"
	RouteChange      Verdict = "route-change"
	DriftCandidate   Verdict = "drift-candidate"
	DriftConfirmed   Verdict = "drift-confirmed"
	CheckpointChange Verdict = "checkpoint-change"
	GrayCandidate    Verdict = "gray-candidate"
	ConfigChange     Verdict = "config-change"
	InfraChange      Verdict = "infra-change"
	Match            Verdict = "match"
	Mismatch         Verdict = "mismatch"
	Insufficient     Verdict = "insufficient"
)

// Action is what a finding does to the decision.
type Action string

// Actions, from the gravest down.
const (
	Reject    Action = "reject"
	NotScored Action = "not-scored"
	Warn      Action = "warn"
	Ignore    Action = "ignore"
)

// Rule is the one record of a kind of finding. It feeds SARIF and the docs.
type Rule struct {
	ID string
	// Verdict is the verdict that the rule stands for, if its check has verdicts.
	Verdict Verdict
	Default Action
	Summary string
	Reason  string
	Remedy  string
}

// Incomplete is the rule for a check whose window closed before it had enough evidence.
var Incomplete = Rule{
	ID: "incomplete", Verdict: Insufficient, Default: NotScored,
	Summary: "The window ended before the check could be settled",
	Reason:  "An outage, the deadline or the spending cap cut the window short. Not knowing is never a pass, and an outage is never fraud.",
	Remedy:  "Fix the cause that the report names, then run again.",
}

// Unreproduced is the rule for a [Fault] that did not recur.
var Unreproduced = Rule{
	ID: "unreproduced", Default: Warn,
	Summary: "A fault was seen but did not recur",
	Reason:  "One odd reply can be an accident, so it cannot reject an endpoint. It may also be a fault on a small share of the traffic.",
	Remedy:  "Watch whether it recurs; `driftgate history` counts repeats.",
}
