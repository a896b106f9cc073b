package behaviour

import (
	"driftgate/checks/stats"
	"driftgate/probes/families"
)

// Comparison is the sequential test of a window's behaviour against a signature, as reports hold it.
type Comparison struct {
	Mode    families.Kind `json:"mode"`
	Outcome Outcome       `json:"outcome"`
	// Change says what kind of change was confirmed.
	Change Change `json:"change,omitempty"`
	// Alpha bounds the chance of a false alarm. The alarm sounds at evidence 1/Alpha.
	Alpha float64 `json:"alpha"`
	// Shifted counts the replies that keep a window open, and Foreign those that count against the endpoint.
	Shifted BandTest `json:"shifted"`
	Foreign BandTest `json:"foreign"`
	// AlarmAt is the number of replies after which the alarm sounded, or zero.
	AlarmAt   int     `json:"alarm_at,omitempty"`
	MedianGap float64 `json:"median_gap"`
	// Share is the part of the replies that lay outside the honest range.
	Share stats.Interval `json:"share"`
	// Confidence is the chance of not admitting a change of the size that a pass rules out.
	Confidence float64       `json:"confidence"`
	Shift      *Shift        `json:"shift,omitempty"`
	Ledger     *Ledger       `json:"ledger,omitempty"`
	Replies    []ScoredReply `json:"replies,omitempty"`
}

// Outcome is where a [Comparison] stands.
type Outcome string

// Outcomes.
const (
	// Cleared excludes the stated shift, and the stated share of swapped traffic.
	Cleared Outcome = "cleared"
	// Undecided has too few replies to say.
	Undecided Outcome = "undecided"
	// Alarmed has strong evidence that further replies are still to confirm.
	Alarmed   Outcome = "alarmed"
	Confirmed Outcome = "confirmed"
)

// Change is a kind of confirmed change.
type Change string

// Changes, from the gravest down.
const (
	AnotherModel  Change = "another-model"
	PartOfTraffic Change = "part-of-traffic"
	SmallShift    Change = "small-shift"
)

// Band is one honest range. A reply whose gap exceeds Tolerance is a tell.
type Band struct {
	Tolerance float64 `json:"tolerance"`
	// Cap is the highest rate of tells that still counts as honest.
	Cap float64 `json:"cap"`
}

// BandTest is a band with the tells that a window had in it.
type BandTest struct {
	Band
	Tells int `json:"tells"`
	// Excluded is the share of swapped traffic that a pass rules out, or zero for none.
	Excluded float64 `json:"excluded"`
}

// Shift is the lasting move of a window's replies, in the sizes of its mode.
type Shift struct {
	// Interval gives the size with one-sided 95% bounds. High is zero where too few prompts bound it.
	stats.Interval
	// Scatter is how much replies to one prompt differed at approval.
	Scatter float64 `json:"scatter"`
	// A shift over Usual warns, and one beyond Limit rejects.
	Usual float64 `json:"usual"`
	Limit float64 `json:"limit"`
}

// Ledger accounts for every attempt at a behaviour prompt.
type Ledger struct {
	Matched int `json:"matched"`
	Foreign int `json:"foreign"`
	// Unscored counts failed attempts, and replies that lack the metric or have nothing to be compared with.
	Unscored int `json:"unscored"`
	// Prompts counts the distinct prompts with a scored reply.
	Prompts int `json:"prompts"`
}

// ScoredReply is one reply's distance from what its prompt gave at approval.
type ScoredReply struct {
	Gap float64 `json:"gap"`
	// Reserved marks a reply to a prompt that was asked before.
	Reserved bool `json:"reserved,omitempty"`
	// Evidence is log10 of the e-value against the endpoint after this reply.
	Evidence float64 `json:"evidence"`
}
