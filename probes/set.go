package probes

import (
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"encoding/json"
	"sync"
)

// The probe set is frozen: any edit changes SetHash, and baselines, templates
// and references made with another hash are never compared.
//
//go:embed set.json
var setJSON []byte

// Names of the count probes that checks single out.
const (
	// Hello is the shortest chat. Its count is the chat overhead plus one word.
	Hello = "hello"
	// ShortSystem is Hello after a short system message.
	ShortSystem = "short-system"
	// LongSystem is Hello after a longer system message.
	LongSystem = "long-system"
	// SpecialTokens holds control-token literals, which honest routes count differently.
	SpecialTokens = "special-tokens"
)

// CountProbe is a fixed chat whose input token count is the measurement.
type CountProbe struct {
	Name   string `json:"name"`
	System string `json:"system,omitempty"`
	User   string `json:"user"`
	// Separates marks the texts on which vocabularies disagree.
	Separates bool `json:"separates,omitempty"`
}

type probeSet struct {
	Version    int          `json:"version"`
	Counts     []CountProbe `json:"counts"`
	Frames     []string     `json:"frames"`
	Adjectives []string     `json:"adjectives"`
	Nouns      []string     `json:"nouns"`
	Categories []string     `json:"categories"`
	Glitches   []string     `json:"glitches"`
}

var frozen = sync.OnceValue(func() probeSet {
	var set probeSet
	if err := json.Unmarshal(setJSON, &set); err != nil {
		panic(err)
	}
	return set
})

// CountProbes returns the T channel's chats, Hello first.
func CountProbes() []CountProbe { return frozen().Counts }

// SetHash identifies the probe set, whatever line endings it was checked out with.
var SetHash = sync.OnceValue(func() string {
	canonical, _ := json.Marshal(frozen())
	sum := sha256.Sum256(canonical)
	return hex.EncodeToString(sum[:8])
})
