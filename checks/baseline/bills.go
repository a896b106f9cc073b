package baseline

import "driftgate/probes"

// ProbeBill is how one route billed one probe at approval.
type ProbeBill struct {
	// Route hashes the route's name.
	Route probes.Hash `json:"route"`
	// Thinking is set when the request had been fitted to a model that thinks, which can change its count.
	Thinking bool `json:"thinking,omitempty"`
	// Input is zero if it varied, or if the probe's own family holds it.
	Input int `json:"input,omitempty"`
	// Texts holds the replies that ended by themselves.
	Texts map[probes.Hash]TextCost `json:"texts,omitempty"`
}

// TextCost is a reply's length, and the most output that it was billed beside its thinking.
type TextCost struct {
	Bytes  int `json:"bytes"`
	Tokens int `json:"tokens"`
}
