package baseline

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"driftgate/checks/behaviour"
	"driftgate/checks/internal/list"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/versioned"
)

// Stored is a baseline as files hold it. The readable parts come first, so that a lock's diff shows a reviewer what changed.
type Stored struct {
	API          apis.API                `json:"api,omitempty"`
	Windows      int                     `json:"windows"`
	FoldedUntil  time.Time               `json:"folded_until,omitzero"`
	Labels       []string                `json:"labels,omitempty"`
	Fingerprints []string                `json:"fingerprints,omitempty"`
	Families     map[string]StoredFamily `json:"families,omitempty"`
	*Version1
}

// StoredFamily is one family's baseline, which holds only for that version of its probes.
type StoredFamily struct {
	Version  int             `json:"version"`
	Hash     string          `json:"hash"`
	Baseline json.RawMessage `json:"baseline"`
}

// Version1 is what version 1 of the formats held in place of families, under one hash for all probes.
type Version1 struct {
	ProbeSet string `json:"probe_set"`
	CountsPart
	WirePart
	CachePart
	GlitchPart
	TasksPart
	Signature behaviour.Version1 `json:"signature"`
}

// parts is the one list of families that have a baseline, with where a [Baseline] keeps each.
// The families of behaviour prompts have none of their own: they hold signatures.
var parts = []struct {
	family families.Family
	of     func(*Baseline) any
}{
	{families.Counts, func(b *Baseline) any { return &b.CountsPart }},
	{families.WireProbes, func(b *Baseline) any { return &b.WirePart }},
	{families.Cache, func(b *Baseline) any { return &b.CachePart }},
	{families.Glitches, func(b *Baseline) any { return &b.GlitchPart }},
	{families.Tasks, func(b *Baseline) any { return &b.TasksPart }},
	{families.Reasoning, func(b *Baseline) any { return &b.Reasoning }},
	{families.Requests, func(b *Baseline) any { return &b.Requests }},
	{families.Features, func(b *Baseline) any { return &b.Delivery }},
	{families.Embeddings, func(b *Baseline) any { return &b.Vectors }},
	{family: families.Behaviour},
	{family: families.Prose},
	{family: families.Conversation},
	{family: families.LongInput},
}

func familyOf(s *behaviour.Signature) string {
	family, _ := families.All().Of(s.Prompt(0))
	return family.Name
}

// Store returns the baseline in the newest form.
func (b *Baseline) Store() Stored {
	stored := Stored{
		API: b.API, Windows: b.Windows, FoldedUntil: b.FoldedUntil, Labels: b.Labels, Fingerprints: b.Fingerprints,
		Families: map[string]StoredFamily{},
	}
	maps.Copy(stored.Families, b.outdated)
	for _, part := range parts {
		name := part.family.Name
		signatures := list.Where(b.Signatures(), func(s *behaviour.Signature) bool { return familyOf(s) == name })
		var content any = append([]*behaviour.Signature{}, signatures...)
		if part.of != nil {
			content = part.of(b)
		}
		if len(signatures) > 0 || slices.Contains(b.Enrolled, name) {
			// Baselines hold only finite numbers, which always encode.
			raw, _ := json.Marshal(content)
			stored.Families[name] = StoredFamily{part.family.Version, part.family.Hash(), raw}
		}
	}
	return stored
}

// Load returns the baseline that a file of any version holds, approved at the given time.
func (s Stored) Load(approvedAt time.Time) (*Baseline, error) {
	b := &Baseline{API: s.API, Windows: s.Windows, FoldedUntil: s.FoldedUntil, Labels: s.Labels, Fingerprints: s.Fingerprints}
	var err error
	switch {
	case s.Version1 != nil && s.Families != nil:
		err = fmt.Errorf("it has both families and the fields of version 1")
	case s.Version1 != nil:
		err = s.upgrade(b, approvedAt)
	default:
		err = s.loadFamilies(b)
	}
	if err != nil {
		return nil, err
	}
	return b, b.Validate()
}

// loadFamilies sets aside the families that this release has revised or does not know, and leaves the others valid.
func (s Stored) loadFamilies(b *Baseline) error {
	b.outdated = maps.Clone(s.Families)
	for _, part := range parts {
		name := part.family.Name
		stored, found := s.Families[name]
		if !found || stored.Version != part.family.Version || stored.Hash != part.family.Hash() {
			continue
		}
		delete(b.outdated, name)
		var signatures []behaviour.Signature
		var into any = &signatures
		if part.of != nil {
			into = part.of(b)
		}
		if err := versioned.DecodeStrictly(stored.Baseline, into); err != nil {
			return fmt.Errorf("its %s family: %w", name, err)
		}
		for _, signature := range signatures {
			if signature.Setting == "" {
				b.Signature = signature
			} else {
				b.Further = append(b.Further, signature)
			}
		}
		b.Enrolled = list.Set(b.Enrolled, []string{name})
	}
	for i := range b.Further {
		b.Further[i].Beside(b.Signature)
	}
	if b.Vectors != nil {
		b.SetVectors(b.Vectors)
	}
	if b.Signature.Seed == "" {
		return fmt.Errorf("its behaviour was measured with probes that this driftgate does not have")
	}
	return nil
}

// upgrade keeps every measurement, and calibrates behaviour afresh from its samples.
func (v *Version1) upgrade(b *Baseline, approvedAt time.Time) (err error) {
	if v.ProbeSet != families.SetHash() {
		return fmt.Errorf("it was made with probe set %.20q, and this driftgate has %q", v.ProbeSet, families.SetHash())
	}
	b.CountsPart, b.WirePart, b.CachePart, b.GlitchPart, b.TasksPart = v.CountsPart, v.WirePart, v.CachePart, v.GlitchPart, v.TasksPart
	if b.Enrolled = New(b.API).Enrolled; v.CachesPrompts != nil {
		b.Enrolled = list.Set(b.Enrolled, FullFamilies())
	} else if v.Repeats != nil {
		b.Enrolled = list.Set(b.Enrolled, []string{families.Glitches.Name})
	}
	b.Signature, err = v.Signature.Upgrade(approvedAt.UTC().Format(time.DateOnly))
	return err
}
