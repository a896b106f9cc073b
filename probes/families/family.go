package families

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
)

// Family is one kind of probe. Revising a family leaves the baselines of the others valid.
type Family struct {
	Name string
	// Version rises with any change to the family's requests, or to how their replies are reduced.
	Version int
	// Claims lists the family's ids, each as a kind or as one whole id.
	Claims []ID
	// Data returns what the requests are made from, in a form that encodes as JSON.
	Data func() any
	// Build makes the probe that id names. The window's id makes some prompts unique.
	Build func(id ID, window string) (Probe, error)
}

// Hash identifies the family's version and data, whatever line endings they were checked out with.
func (f Family) Hash() string { return hashOf([]any{f.Version, f.Data()}) }

// Set is the families that a client can send.
type Set []Family

// All is the one list of built-in families.
func All() Set {
	return Set{
		Counts,
		Behaviour,
		Prose,
		Controls,
		Conversation,
		LongInput,
		Reasoning,
		Features,
		Glitches,
		WireProbes,
		Cache,
		Tasks,
		Numbers,
		Embeddings,
	}
}

// Named returns the family called name.
func (s Set) Named(name string) (Family, bool) {
	return s.find(func(f Family) bool { return f.Name == name })
}

// Of returns the family that id belongs to.
func (s Set) Of(id ID) (Family, bool) {
	return s.find(func(f Family) bool { return slices.Contains(f.Claims, id) || slices.Contains(f.Claims, ID(id.Kind())) })
}

func (s Set) find(matches func(Family) bool) (Family, bool) {
	if index := slices.IndexFunc(s, matches); index >= 0 {
		return s[index], true
	}
	return Family{}, false
}

// Build makes the probe that id names.
func (s Set) Build(id ID, window string) (Probe, error) {
	family, known := s.Of(id)
	if !known {
		return Probe{}, fmt.Errorf("unknown probe %q", id)
	}
	return family.Build(id, window)
}

// SetHash identifies the probes of version 1 files, which have one hash for all families.
var SetHash = sync.OnceValue(func() string {
	return hashOf(struct {
		Version int          `json:"version"`
		Counts  []CountProbe `json:"counts"`
		wordLists
		Glitches []string `json:"glitches"`
	}{1, CountProbes(), words(), glitchTokens()})
})

func hashOf(data any) string {
	canonical, err := json.Marshal(data)
	if err != nil {
		panic(err)
	}
	return string(LongHash(string(canonical)))
}

// frozen decodes embedded data when it is first needed.
func frozen[T any](document []byte) func() T {
	return sync.OnceValue(func() (data T) {
		if err := json.Unmarshal(document, &data); err != nil {
			panic(err)
		}
		return data
	})
}
