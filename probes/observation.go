package probes

import (
	"maps"
	"slices"
	"strings"
	"time"

	"driftgate/probes/apis"
	"driftgate/probes/sketch"
	"driftgate/probes/transport"
)

// Observation is all that is kept of one probe and its reply.
type Observation struct {
	Probe ID        `json:"probe"`
	At    time.Time `json:"at"`
	// Serial is set when no other request of the window was in flight.
	Serial bool `json:"serial,omitempty"`
	Sent   Sent `json:"sent"`
	// Attempts counts the requests sent, retries included.
	Attempts  int             `json:"attempts"`
	Incidents []apis.Incident `json:"incidents,omitempty"`
	// FailedAttempts and Discarded account, each in order, for every attempt but the one whose reply is below.
	FailedAttempts []FailedAttempt `json:"failed_attempts,omitempty"`
	Discarded      []Discard       `json:"discarded,omitempty"`
	// RequestID is from the last attempt's reply headers. With At, it finds the request in the operator's logs.
	RequestID string `json:"request_id,omitempty"`
	// Transcript is nil unless evidence was asked for. It holds text, and so is in no stored form of an observation.
	Transcript *Transcript `json:"-"`
	// Failure is set when no attempt gave a usable reply. The fields below are then empty.
	Failure *transport.Failure `json:"failure,omitempty"`

	LatencyMS    float64    `json:"latency_ms,omitempty"`
	FirstTokenMS float64    `json:"first_token_ms,omitempty"`
	Label        string     `json:"label,omitempty"`
	Provenance   Provenance `json:"provenance,omitzero"`
	// ReplyID is the id in the reply's body.
	ReplyID string `json:"reply_id,omitempty"`
	// Stamp hashes the reply's id, if that is long enough to be unique.
	Stamp    Hash        `json:"stamp,omitempty"`
	Created  int64       `json:"created,omitempty"`
	CacheHit bool        `json:"cache_hit,omitempty"`
	Usage    *apis.Usage `json:"usage,omitempty"`
	Finish   apis.Finish `json:"finish,omitempty"`

	// Top lists the first token's most likely candidates, best first, and then
	// those of each later position that the probe asked for.
	Top []Candidate `json:"top,omitempty"`
	// Shortfall is how far the chosen token's logprob lies below the best one.
	Shortfall float64 `json:"shortfall,omitempty"`
	// Answer hashes ever longer prefixes of a greedy reply, or each item of a list.
	Answer []Hash `json:"answer,omitempty"`
	Text   Text   `json:"text,omitzero"`
	// Thought is set when the reply carried reasoning.
	Thought bool `json:"thought,omitempty"`
	// ThinkTag is set when the text begins with a think tag.
	ThinkTag bool `json:"think_tag,omitempty"`
	// ReasoningBytes is the length of the reasoning that could be read, beside the text or in it.
	ReasoningBytes int `json:"reasoning_bytes,omitempty"`
	// Garbled counts U+FFFD, which stands for broken bytes, in the text and the tool calls.
	Garbled int    `json:"garbled,omitempty"`
	Calls   []Call `json:"calls,omitempty"`
	// Score is the share of a graded probe that the reply got right. It is absent
	// for a trial whose cap ran out before the answer began.
	Score *float64 `json:"score,omitempty"`
	// Vectors sketches the embedding of each input.
	Vectors []sketch.Sketch `json:"vectors,omitempty"`
	// Shape maps the paths and header names of a reply to their types.
	Shape map[string]string `json:"shape,omitempty"`

	// wantsIntegerLogprobs tells learning that the list was too short, in the form of the hosts that take its length.
	wantsIntegerLogprobs bool
	viaLiteLLM           bool
}

// FailedAttempt is a request that got no usable reply. Status is zero if it got no error reply either.
type FailedAttempt struct {
	Cause  transport.Cause `json:"cause"`
	Status int             `json:"status,omitempty"`
}

// Discard is a reply that changed the dialect, so that its probe was sent again.
type Discard struct {
	Lesson Lesson `json:"lesson"`
	Tokens int    `json:"tokens"`
	Label  string `json:"label,omitempty"`
}

// Lesson is what a discarded reply showed.
type Lesson string

// Lessons.
const (
	// Thinking is a model that thought where the dialect left no room, or too little.
	Thinking Lesson = "thinking"
	// LeastCap is an empty reply in place of the refusal of a low cap.
	LeastCap Lesson = "least-cap"
)

// Call describes a tool call without keeping it.
type Call struct {
	// Tool hashes the tool's name.
	Tool Hash `json:"tool"`
	// Parses is set when the arguments are a JSON object.
	Parses bool `json:"parses"`
	// LacksID is set when no result could name the call, and Repeats when an earlier call has its id, or its tool and arguments.
	LacksID bool `json:"lacks_id,omitempty"`
	Repeats bool `json:"repeats,omitempty"`
}

// OK reports whether the probe got a usable reply.
func (o Observation) OK() bool { return o.Failure == nil }

// Sent records the request after it was fitted to the endpoint's [Dialect].
type Sent struct {
	Bytes  int  `json:"bytes"`
	System bool `json:"system,omitempty"`
	Cap    int  `json:"cap"`
	Greedy bool `json:"greedy,omitempty"`
	Stop   bool `json:"stop,omitempty"`
	Stream bool `json:"stream,omitempty"`
	// Extras is set when a file or a schema went too. Bytes leaves those out.
	Extras bool `json:"extras,omitempty"`
	// Keyless is set when the target has no key.
	Keyless bool `json:"keyless,omitempty"`
	// MayFail is set when an error is an answer to the probe, and no sign of an outage.
	MayFail bool `json:"may_fail,omitempty"`
	// Reasoning is set when the model thinks in tokens that the reply does not show.
	Reasoning bool `json:"reasoning,omitempty"`
}

// Candidate is one entry of a top-logprobs list.
type Candidate struct {
	Token   Hash    `json:"token"`
	Logprob float64 `json:"logprob"`
	// Position counts the tokens generated before this one. Past the first, Token hashes those too.
	Position int `json:"position,omitempty"`
}

// Text describes generated text without keeping it.
type Text struct {
	Hash  Hash `json:"hash"`
	Bytes int  `json:"bytes"`
	Words int  `json:"words"`
}

// Provenance is what a reply says about the way it came.
type Provenance struct {
	Provider    string            `json:"provider,omitempty"`
	Fingerprint string            `json:"fingerprint,omitempty"`
	IDShape     string            `json:"id_shape,omitempty"`
	Headers     map[string]string `json:"headers,omitempty"`
}

// Route names the path that a reply took. It leaves the fingerprint out, because
// one honest route shows several of those within a minute.
func (p Provenance) Route() string {
	parts := []string{"id=" + p.IDShape}
	if p.Provider != "" {
		parts = append(parts, "provider="+p.Provider)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Headers)) {
		parts = append(parts, name+"="+p.Headers[name])
	}
	return strings.Join(parts, " ")
}
