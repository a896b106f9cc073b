// Package baseline holds what approval saw of a backend.
package baseline

import (
	"crypto/md5"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"driftgate/checks/behaviour"
	"driftgate/probes"
)

// Baseline is what approval saw of a backend. The readable parts come first, so
// that a lock's diff shows a reviewer what changed.
type Baseline struct {
	ProbeSet string `json:"probe_set"`
	// API is empty in a template, which holds nothing about the wire.
	API          probes.API `json:"api,omitempty"`
	Windows      int        `json:"windows"`
	Labels       []string   `json:"labels,omitempty"`
	Fingerprints []string   `json:"fingerprints,omitempty"`
	Vocabulary   string     `json:"vocabulary,omitempty"`
	// Counts holds each count probe's input tokens.
	Counts map[string]int `json:"counts,omitempty"`
	// CountOffsets are the differences seen between replies to one probe, as
	// between routes with different chat templates.
	CountOffsets []int `json:"count_offsets,omitempty"`
	// RouteCounts holds each route's own input counts by prompt, where routes count differently.
	RouteCounts map[string]map[string]int `json:"route_counts,omitempty"`
	// Quirks are the protocol rules that the backend broke from the start.
	Quirks       []string   `json:"quirks,omitempty"`
	Output       OutputBill `json:"output,omitzero"`
	FirstTokenMS float64    `json:"first_token_ms,omitempty"`
	// SamplingVaries and ReusesIDs say which signs of a response cache can be trusted.
	SamplingVaries bool `json:"sampling_varies,omitempty"`
	ReusesIDs      bool `json:"reuses_ids,omitempty"`
	// CachesPrompts and Repeats are measured by the full suite alone. Repeats
	// says of each steady glitch probe whether the model repeats it.
	CachesPrompts *bool              `json:"caches_prompts,omitempty"`
	Repeats       map[probes.ID]bool `json:"repeats,omitempty"`
	// Features lists the scorecard's features that worked.
	Features []string `json:"features,omitempty"`
	// Shape maps reply paths to types, with a "?" after those that come and go.
	Shape     map[string]string   `json:"shape,omitempty"`
	Signature behaviour.Signature `json:"signature"`
}

// Provisional reports whether the honest range rests on one window, and so on one day's noise.
func (b *Baseline) Provisional() bool { return b.Windows < 2 }

// Validate rejects a stored baseline that cannot be compared with.
func (b *Baseline) Validate() error {
	if b.ProbeSet != probes.SetHash() {
		return fmt.Errorf("it was made with probe set %.20q, and this driftgate has %q", b.ProbeSet, probes.SetHash())
	}
	return b.Signature.Validate()
}

// Knows reports whether the fingerprint is one of the baseline's. Some hosts report
// the MD5 of a fingerprint that people know in plain text, so either spelling matches.
func (b *Baseline) Knows(fingerprint string) bool {
	digest := func(text string) string {
		sum := md5.Sum([]byte(text))
		return hex.EncodeToString(sum[:])
	}
	return slices.ContainsFunc(b.Fingerprints, func(known string) bool {
		return strings.EqualFold(known, fingerprint) || strings.EqualFold(known, digest(fingerprint)) ||
			strings.EqualFold(digest(known), fingerprint)
	})
}

// NewFingerprint is false for a reply that gives none.
func (b *Baseline) NewFingerprint(fingerprint string) bool {
	return fingerprint != "" && !b.Knows(fingerprint)
}

// Portable keeps what belongs to the checkpoint, and drops what belongs to the host that served it.
func (b *Baseline) Portable() Baseline {
	return Baseline{
		ProbeSet: b.ProbeSet, Windows: b.Windows, Labels: b.Labels, Fingerprints: b.Fingerprints, Vocabulary: b.Vocabulary,
		Counts: b.Counts, CountOffsets: b.CountOffsets, Repeats: b.Repeats, Signature: b.Signature.Portable(),
	}
}

// Routes lists the routes that approval saw.
func (b *Baseline) Routes() []string { return b.Signature.Routes }

// FirstReplies lists the input count and the reply id that each behaviour prompt had at approval.
func (b *Baseline) FirstReplies() []behaviour.FirstReply { return b.Signature.FirstReplies() }

// OutputBill is how a backend billed its output at approval.
type OutputBill struct {
	// Invisible is how many formatting tokens it bills beyond the cap.
	Invisible int `json:"invisible,omitempty"`
	// PerWord is the median and the 90th percentile of tokens per word, in lists of answers.
	PerWord []float64 `json:"per_word,omitempty"`
	// Texts holds the cost of the replies that the protocol probes got.
	Texts map[probes.Hash]int `json:"texts,omitempty"`
}

// Known is a baseline with a name.
type Known struct {
	Name     string    `json:"name"`
	Baseline *Baseline `json:"baseline,omitempty"`
}
