package lock

import (
	"encoding/json"
	"time"

	"driftgate/checks/baseline"
	"driftgate/gate/report"
	"driftgate/probes/apis"
	"driftgate/probes/versioned"
)

// Entry is one approved backend.
type Entry struct {
	// Model is the declared model of a lock entry, or the name of a template.
	Model      string
	ApprovedAt time.Time
	// Replaces is the latest replacement, and ReplacedEarlier the ones before it, the latest first.
	Replaces        *Replaced
	ReplacedEarlier []Replaced
	// NoLogprobs is set when the operator turned logprobs off.
	NoLogprobs bool
	Dialect    apis.Dialect
	Pace       Pace
	baseline.Baseline

	// Supersedes is the stored entry that this one was read from or made to succeed. [Pin] overwrites no other.
	Supersedes Revision
}

// Pace is how fast the endpoint was at approval. It sizes deadlines, and is no evidence.
type Pace struct {
	// LatencyMS is the mean time of a reply, and SlowestMS the longest.
	LatencyMS int `json:"latency_ms,omitempty"`
	SlowestMS int `json:"slowest_ms,omitempty"`
	// RequestsPerMinute is the endpoint's limit, if one showed.
	RequestsPerMinute float64 `json:"requests_per_minute,omitempty"`
}

// entryFile is an [Entry] as locks and templates hold it.
type entryFile struct {
	Model           string       `json:"model"`
	ApprovedAt      time.Time    `json:"approved_at"`
	Replaces        *Replaced    `json:"replaces,omitempty"`
	ReplacedEarlier []Replaced   `json:"replaced_earlier,omitempty"`
	NoLogprobs      bool         `json:"no_logprobs,omitempty"`
	Dialect         apis.Dialect `json:"dialect,omitzero"`
	Pace            Pace         `json:"pace,omitzero"`
	baseline.Stored
}

// MarshalJSON writes the entry in the newest form.
func (e *Entry) MarshalJSON() ([]byte, error) {
	return versioned.Encode(entryFile{e.Model, e.ApprovedAt, e.Replaces, e.ReplacedEarlier, e.NoLogprobs, e.Dialect, e.Pace, e.Store()}, "")
}

// Replaced is what the previous entry made of the backend that took its place. A new
// seed changes every sample, so without it a lock's diff would not show whether behaviour moved.
type Replaced struct {
	Reason     string          `json:"reason,omitempty"`
	ReplacedAt time.Time       `json:"replaced_at,omitzero"`
	ApprovedAt time.Time       `json:"approved_at,omitzero"`
	Decision   report.Decision `json:"decision"`
	Findings   []string        `json:"findings,omitempty"`
}

// decodeEntry reads an entry of a lock or a template. Untouched entries are written back as they
// were, so a file of a later version can hold an entry of any earlier form.
func decodeEntry(raw []byte) (*Entry, error) {
	var file entryFile
	if err := versioned.DecodeStrictly(raw, &file); err != nil {
		return nil, err
	}
	b, err := file.Load(file.ApprovedAt)
	if err != nil {
		return nil, err
	}
	return &Entry{
		Model: file.Model, ApprovedAt: file.ApprovedAt, Replaces: file.Replaces, ReplacedEarlier: file.ReplacedEarlier,
		NoLogprobs: file.NoLogprobs, Dialect: file.Dialect, Pace: file.Pace, Baseline: *b,
	}, nil
}

// Replacements lists every replacement that led to a target's entry, the latest first.
// It reads them even from an entry whose baseline cannot be used.
func (l *Lock) Replacements(name string) []Replaced {
	var past struct {
		Latest  *Replaced  `json:"replaces"`
		Earlier []Replaced `json:"replaced_earlier"`
	}
	// What is damaged is skipped, and the rest still decodes.
	_ = json.Unmarshal(l.stored(name).raw, &past)
	if past.Latest == nil {
		return past.Earlier
	}
	return append([]Replaced{*past.Latest}, past.Earlier...)
}

// FullSuite reports whether the entry holds what only the full suite measures.
func (e *Entry) FullSuite() bool { return e.CachesPrompts != nil }

// Info describes the entry for a report.
func (e *Entry) Info() *report.BaselineInfo {
	return &report.BaselineInfo{
		Checkpoint: e.Model, Fingerprints: e.Fingerprints, ApprovedAt: e.ApprovedAt, Windows: e.Windows, Provisional: e.Provisional(),
	}
}
