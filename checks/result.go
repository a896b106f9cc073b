package checks

import "driftgate/probes"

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

// Finding is one piece of evidence under a rule. Its text may quote the endpoint.
type Finding struct {
	Rule string `json:"rule"`
	// Subject tells findings of one rule apart, such as the path of a field.
	Subject  string `json:"subject,omitempty"`
	Message  string `json:"message"`
	Expected string `json:"expected,omitempty"`
	Observed string `json:"observed,omitempty"`
}

// Result is what one check makes of the evidence so far.
type Result struct {
	Verdict Verdict
	// Summary says in one line what was measured, or why the check was skipped.
	Summary  string
	Skipped  bool
	Findings []Finding
	Signals  []Signal
	// Wants lists the probes that the check needs next. A check that still wants
	// some when the window closes has not passed.
	Wants []probes.ID
	// Urgent marks wants that explain a rejection, and so are sent even after one.
	Urgent bool
}

// Channel is one kind of measurement.
type Channel string

// Channels.
const (
	Tokens   Channel = "T"
	Logprobs Channel = "L"
	Answers  Channel = "A"
	Glitch   Channel = "G"
	Cache    Channel = "C"
	Speed    Channel = "S"
)

// Movement is how a channel compares with the baseline.
type Movement string

// Movements.
const (
	Same  Movement = "same"
	Moved Movement = "moved"
	// Unmeasured is a channel that the baseline has and the window could not settle.
	Unmeasured Movement = "unmeasured"
	// Skipped is a channel that does not apply.
	Skipped Movement = "skipped"
)

// Signal is one channel's reading against the baseline.
type Signal struct {
	Channel  Channel  `json:"channel"`
	Movement Movement `json:"movement"`
	Observed string   `json:"observed,omitempty"`
	Expected string   `json:"expected,omitempty"`
	Detail   string   `json:"detail,omitempty"`
}
