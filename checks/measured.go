package checks

import "driftgate/probes"

// Measurements are the numbers behind the findings, for reports to show and plot.
type Measurements struct {
	Behaviour *Comparison  `json:"behaviour,omitempty"`
	Counts    []CountPair  `json:"counts,omitempty"`
	Routes    []RouteTally `json:"routes,omitempty"`
	Scorecard *Scorecard   `json:"scorecard,omitempty"`
	// Candidates ranks known templates and vocabularies, best first.
	Candidates []Candidate `json:"candidates,omitempty"`
}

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
	Share Interval `json:"share"`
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

	provenance probes.Provenance
}

// Interval is an estimated share with its 95% bounds.
type Interval struct {
	Estimate float64 `json:"estimate"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
}

// CountPair sets a probe's reported input count against the expected one.
type CountPair struct {
	Probe    string `json:"probe"`
	Expected int    `json:"expected"`
	Reported int    `json:"reported"`

	system bool
}

// RouteTally sums up the replies that took one route.
type RouteTally struct {
	Route        string   `json:"route"`
	Fingerprints []string `json:"fingerprints,omitempty"`
	Replies      int      `json:"replies"`
	Tells        int      `json:"tells"`
	// New is set when there is a baseline and it never saw this route.
	New bool `json:"new,omitempty"`
	// Registered is set when a route registry was read. It never affects a decision.
	Registered *bool `json:"registered,omitempty"`

	// Marks are the values by which a registry may know the route.
	Marks []string `json:"-"`
}

// Candidate is a known template or vocabulary, measured against an endpoint.
type Candidate struct {
	Kind CandidateKind `json:"kind"`
	Name string        `json:"name"`
	Fits bool          `json:"fits"`
	// Distance orders candidates of one kind: the median gap, or the count probes that differ.
	Distance float64 `json:"distance"`
	Detail   string  `json:"detail"`
}

// CandidateKind tells templates from vocabularies.
type CandidateKind string

// Kinds of candidate.
const (
	TemplateCandidate   CandidateKind = "template"
	VocabularyCandidate CandidateKind = "vocabulary"
)
