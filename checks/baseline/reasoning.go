package baseline

import (
	"driftgate/checks/thinking"
	"driftgate/probes"
	"driftgate/probes/apis"
)

// ReasoningPart is how long the model thought.
type ReasoningPart struct {
	// Efforts has the puzzle's replies at each effort that was asked for. One that was refused has none.
	Efforts map[apis.Effort]thinking.Lengths `json:"efforts,omitempty"`
	Curbed  CurbedThinking                   `json:"curbed"`
}

// CurbedThinking sums up the replies to all the probes that ask for as little thinking as can be had.
type CurbedThinking struct {
	Replies int `json:"replies"`
	Thought int `json:"thought,omitempty"`
	// BeyondCap counts the replies that were billed far more thinking than their cap.
	BeyondCap int `json:"beyond_cap,omitempty"`
	// Typical is the length of the thinking that ended by itself.
	Typical int `json:"typical,omitempty"`
}

// RequestsPart holds the user's own requests, by the hash of each.
type RequestsPart map[probes.ID]OwnRequest

// OwnRequest is what stayed the same in all the replies to one request.
type OwnRequest struct {
	Replies int `json:"replies"`
	// Input is zero if it varied.
	Input int `json:"input,omitempty"`
	// Steady maps a trait to its one value, which is a hash or a word of driftgate's.
	Steady map[string]string `json:"steady,omitempty"`
	// Thinking is empty if no reply thought.
	Thinking thinking.Lengths `json:"thinking,omitempty"`
}
