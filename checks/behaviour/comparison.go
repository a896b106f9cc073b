// Package behaviour enrols how a backend answers, and tests later replies against
// that. It runs in memory, on observations.
package behaviour

import (
	"driftgate/checks/stats"
	"driftgate/probes"
)

// Comparison is the sequential test of a window's behaviour against a signature.
type Comparison struct {
	Mode    probes.Kind `json:"mode"`
	Outcome Outcome     `json:"outcome"`
	// Alpha bounds the chance of a false alarm. The alarm sounds at evidence 1/Alpha.
	Alpha float64 `json:"alpha"`
	// Shifted tests for a small move on much of the traffic, and Foreign for a
	// large move on a little of it.
	Shifted BandTest `json:"shifted"`
	Foreign BandTest `json:"foreign"`
	// AlarmAt is the number of replies after which the alarm sounded, or zero.
	AlarmAt   int     `json:"alarm_at,omitempty"`
	MedianGap float64 `json:"median_gap"`
	// Share is the part of the replies that lay outside the honest range.
	Share stats.Interval `json:"share"`
	// Confidence is the chance of not admitting a swap of a band's excluded share.
	Confidence float64       `json:"confidence"`
	Replies    []ScoredReply `json:"replies,omitempty"`
}

// Outcome is where a [Comparison] stands.
type Outcome string

// Outcomes.
const (
	// Cleared excludes the stated share of swapped traffic.
	Cleared Outcome = "cleared"
	// Undecided has too few replies to say.
	Undecided Outcome = "undecided"
	// Alarmed has strong evidence that reserved prompts have not confirmed.
	Alarmed   Outcome = "alarmed"
	Confirmed Outcome = "confirmed"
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
	// Excluded is the share of swapped traffic that a pass rules out.
	Excluded float64 `json:"excluded"`
}

// ScoredReply is one reply's distance from its prompt's enrolled range.
type ScoredReply struct {
	Gap float64 `json:"gap"`
	// Reserved marks the prompts that are kept back for confirmation.
	Reserved bool `json:"reserved,omitempty"`
	// Evidence is log10 of the e-value against the endpoint after this reply.
	Evidence float64 `json:"evidence"`

	Provenance probes.Provenance `json:"-"`
}
