package checks

import (
	"driftgate/checks/behaviour"
	"driftgate/checks/scorecard"
)

// Measured is what the replies show, whatever anyone says.
type Measured struct {
	// Vocabulary is the known family that counts alike, if any.
	Vocabulary string `json:"vocabulary,omitempty"`
	// Behaviour is a phrase such as "as approved", "not as approved" or "like template X".
	Behaviour string `json:"behaviour,omitempty"`
	// Bank is the built-in bank's answer, such as "looks like X", with its date.
	Bank string `json:"bank,omitempty"`
}

// Measurements are the numbers behind the findings, for reports to show and plot.
type Measurements struct {
	Behaviour *behaviour.Comparison `json:"behaviour,omitempty"`
	Counts    []CountPair           `json:"counts,omitempty"`
	Routes    []RouteTally          `json:"routes,omitempty"`
	Scorecard *scorecard.Scorecard  `json:"scorecard,omitempty"`
	// Candidates ranks known templates, vocabularies and the bank's models, best first.
	Candidates []Candidate `json:"candidates,omitempty"`
}

// CountPair sets a probe's reported input count against the expected one.
type CountPair struct {
	Probe    string `json:"probe"`
	Expected int    `json:"expected"`
	Reported int    `json:"reported"`

	system bool
	// assumedHello is the greeting's count that Expected rests on, where that was read off the replies.
	assumedHello int
}

// Candidate is a known template, vocabulary or model, measured against an endpoint.
type Candidate struct {
	Kind CandidateKind `json:"kind"`
	Name string        `json:"name"`
	Fits bool          `json:"fits"`
	// Distance orders candidates of one kind: the median gap, the count probes that differ, or how far a model trails.
	Distance float64 `json:"distance"`
	Detail   string  `json:"detail"`
}

// CandidateKind says what sort of thing a candidate is.
type CandidateKind string

// Kinds of candidate.
const (
	TemplateCandidate   CandidateKind = "template"
	VocabularyCandidate CandidateKind = "vocabulary"
	ModelCandidate      CandidateKind = "model"
)
