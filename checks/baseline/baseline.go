// Package baseline holds what approval saw of a backend.
package baseline

import (
	"crypto/md5"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"

	"driftgate/checks/behaviour"
	"driftgate/checks/embedding"
	"driftgate/checks/internal/list"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

// Baseline is what approval saw of a backend: a part for each family of probes. [Stored] is its form in files.
type Baseline struct {
	// API is empty in a template, which holds nothing about the wire.
	API     apis.API
	Windows int
	// FoldedUntil is the start of the latest saved window that was folded in.
	FoldedUntil  time.Time
	Labels       []string
	Fingerprints []string
	// Enrolled names the families that approval sent, whether or not the endpoint could serve them.
	Enrolled []string

	CountsPart
	WirePart
	CachePart
	GlitchPart
	TasksPart
	Reasoning ReasoningPart
	Requests  RequestsPart
	Delivery  FeaturesPart
	// Vectors is set for an embedding model, which has no other part.
	Vectors *embedding.Approved
	// Signature is the behaviour on short prompts, and Further that on other kinds of request.
	Signature behaviour.Signature
	Further   []behaviour.Signature

	// outdated holds the families that this release cannot use, to be written back as they were.
	outdated map[string]StoredFamily
}

// CountsPart is the baseline of input counts.
type CountsPart struct {
	Vocabulary string `json:"vocabulary,omitempty"`
	// Counts holds each count probe's input tokens.
	Counts map[string]int `json:"counts,omitempty"`
	// CountOffsets are the differences seen between replies to one probe, as
	// between routes with different chat templates.
	CountOffsets []int `json:"count_offsets,omitempty"`
	// RouteCounts holds each route's own input counts by prompt, where routes count differently.
	RouteCounts map[string]map[string]int `json:"route_counts,omitempty"`
}

// WirePart is the baseline of the protocol, the output bill and the speed.
type WirePart struct {
	// Quirks are the protocol rules that the backend broke from the start.
	Quirks       []string   `json:"quirks,omitempty"`
	Output       OutputBill `json:"output,omitzero"`
	FirstTokenMS float64    `json:"first_token_ms,omitempty"`
	// SamplingVaries and ReusesIDs say which signs of a response cache can be trusted.
	SamplingVaries bool `json:"sampling_varies,omitempty"`
	ReusesIDs      bool `json:"reuses_ids,omitempty"`
	// Shape maps reply paths to types, with a "?" after those that come and go.
	Shape map[string]string `json:"shape,omitempty"`
}

// CachePart says whether a repeated prefix was billed as cached.
type CachePart struct {
	CachesPrompts *bool `json:"caches_prompts,omitempty"`
}

// GlitchPart says of each steady glitch probe whether the model repeats it.
type GlitchPart struct {
	Repeats map[probes.ID]bool `json:"repeats,omitempty"`
}

// TasksPart lists the scorecard's features that worked.
type TasksPart struct {
	Features []string `json:"features,omitempty"`
}

// New returns an empty baseline of the families that every suite sends.
func New(api apis.API) *Baseline {
	return &Baseline{API: api, Enrolled: []string{families.Counts.Name, families.WireProbes.Name}}
}

// FullFamilies names the families that only the full suite sends.
func FullFamilies() []string {
	return []string{families.Cache.Name, families.Glitches.Name, families.Tasks.Name}
}

// Has reports whether approval sent a family, in the version that this release has.
func (b *Baseline) Has(family families.Family) bool { return slices.Contains(b.Enrolled, family.Name) }

// Signatures lists the main signature and then the further ones.
func (b *Baseline) Signatures() []*behaviour.Signature {
	all := []*behaviour.Signature{&b.Signature}
	for i := range b.Further {
		all = append(all, &b.Further[i])
	}
	return all
}

// Provisional reports whether the honest range rests on one window, and so on one day's noise.
func (b *Baseline) Provisional() bool { return b.Windows < 2 }

// Validate rejects a stored baseline that cannot be compared with.
func (b *Baseline) Validate() error {
	if b.Vectors != nil {
		return b.Vectors.Validate()
	}
	return errors.Join(list.Each(b.Signatures(), (*behaviour.Signature).Validate)...)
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
	if b.Vectors != nil {
		portable := Baseline{Windows: b.Windows, Labels: b.Labels}
		portable.SetVectors(b.Vectors)
		return portable
	}
	return Baseline{
		Windows: b.Windows, Labels: b.Labels, Fingerprints: b.Fingerprints, GlitchPart: b.GlitchPart, Signature: b.Signature.Portable(),
		CountsPart: CountsPart{Vocabulary: b.Vocabulary, Counts: b.Counts, CountOffsets: b.CountOffsets},
		Enrolled:   list.Where(b.Enrolled, func(name string) bool { return name == families.Counts.Name || name == families.Glitches.Name }),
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
	// Probes holds the bills of the probes with a fixed prompt, behaviour prompts aside.
	Probes map[probes.ID][]ProbeBill `json:"probes,omitempty"`
}

// Known is a baseline with a name.
type Known struct {
	Name     string
	Baseline *Baseline
}
