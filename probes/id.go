package probes

import (
	"fmt"
	"strings"
)

// ID names a probe as "kind/name". The request can be rebuilt from it alone.
type ID string

// Kind is a family of probes.
type Kind string

// Kinds of probe. Logprobs, Greedy and Items are the three ways to measure behaviour.
const (
	Count    Kind = "count"
	Logprobs Kind = "logprobs"
	Greedy   Kind = "greedy"
	Items    Kind = "items"
	Buffered Kind = "buffered"
	Streamed Kind = "streamed"
	Sampled  Kind = "sampled"
	Clipped  Kind = "clipped"
	Prefixed Kind = "prefixed"
	Glitch   Kind = "glitch"
	Wire     Kind = "wire"
	Trial    Kind = "trial"
)

// Probes that exist once.
const (
	// StopID has a prompt that no cache has seen, and stop sequences that any reply meets.
	StopID ID = "wire/stop"
	// MalformedID provokes an error, to see what error bodies give away.
	MalformedID ID = "wire/malformed"
	// CacheID repeats a prefix long enough for every provider's prompt cache.
	CacheID ID = "wire/cache"
	// LearnID is sent in one dialect after another, to find the best.
	LearnID ID = "wire/learn"
)

// Kind returns the probe's family.
func (id ID) Kind() Kind {
	kind, _, _ := strings.Cut(string(id), "/")
	return Kind(kind)
}

// IsVariant reports whether the kind sends a behaviour prompt's own text with other parameters.
func (k Kind) IsVariant() bool { return k == Buffered || k == Streamed || k == Sampled || k == Clipped }

// Name returns what follows the kind.
func (id ID) Name() string {
	_, name, _ := strings.Cut(string(id), "/")
	return name
}

// CountID names the count probe called name.
func CountID(name string) ID { return ID(Count) + "/" + ID(name) }

// CountIDs names every count probe, Hello first.
func CountIDs() []ID {
	var ids []ID
	for _, probe := range CountProbes() {
		ids = append(ids, CountID(probe.Name))
	}
	return ids
}

// GlitchIDs names every glitch probe.
func GlitchIDs() []ID {
	var ids []ID
	for index := range frozen().Glitches {
		ids = append(ids, ID(fmt.Sprintf("%s/%d", Glitch, index)))
	}
	return ids
}

// PublicSeed generates the prompts of shareable templates.
const PublicSeed = "public"

// Script is a family of behaviour prompts that follows from a seed.
type Script struct {
	Seed string `json:"seed"`
	Mode Kind   `json:"mode"`
	// System adds a one-word system message. It saves tokens where the chat
	// template would otherwise insert a long default one.
	System bool `json:"system,omitempty"`
}

// Prompt names the script's behaviour probe at index.
func (s Script) Prompt(index int) ID {
	seed := s.Seed
	if s.System {
		seed += withSystem
	}
	return ID(fmt.Sprintf("%s/%s/%d", s.Mode, seed, index))
}

const withSystem = "+system"

// Variant names the script's first prompt, sent as a Buffered, Streamed, Sampled or Clipped probe.
func (s Script) Variant(kind Kind) ID { return s.Prompt(0).As(kind) }

// As names a behaviour probe that is sent in another way.
func (id ID) As(kind Kind) ID { return ID(kind) + "/" + id }
