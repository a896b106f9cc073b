package reference

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"driftgate/probes/families"
	"driftgate/probes/versioned"
)

// FormatVersion is the newest artifact format that this build reads and the one it writes.
const FormatVersion = 1

const rebuild = "rebuild it with `driftgate reference build`"

// Origin is the kind of place that a reference's files came from.
type Origin string

// The places that Build reads from.
const (
	FromFolder Origin = "folder"
	FromHub    Origin = "hub"
)

// Reference is the artifact that Build computes. It holds no clock value, so
// the same files always give the same bytes.
type Reference struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	Origin  Origin `json:"origin"`
	// Source is the Hugging Face model name, or the folder as it was given.
	Source string `json:"source"`
	// Revision is the revision that was asked for, and Commit what the hub resolved it to.
	Revision string `json:"revision,omitempty"`
	Commit   string `json:"commit,omitempty"`
	// Pattern names the split pattern of tiktoken ranks.
	Pattern string `json:"pattern,omitempty"`
	// Files maps each file that was read to its SHA-256.
	Files    map[string]string `json:"files"`
	ProbeSet string            `json:"probe_set"`
	// Counts holds each probe's whole input count, with the template's defaults and a pinned date.
	Counts map[string]int `json:"counts"`
	// Hello and ShortSystem bound those two counts over every date and caveat.
	Hello       Range    `json:"hello"`
	ShortSystem Range    `json:"short_system"`
	EmbedsDate  bool     `json:"embeds_date"`
	Caveats     []Caveat `json:"caveats,omitempty"`
}

// Caveat is a reason, other than the date, why honest servers may differ from Counts.
type Caveat string

// The caveats that Build detects.
const (
	NoTemplate     Caveat = "no-template"
	NoSystemRole   Caveat = "no-system-role"
	ThinkingSwitch Caveat = "thinking-switch"
	OptionalBOS    Caveat = "optional-bos"
)

func (c Caveat) explanation() string {
	return map[Caveat]string{
		NoTemplate:     "the source has no chat template, so the chat overhead is unknown",
		NoSystemRole:   "the chat template refuses system messages, which servers work around in different ways",
		ThinkingSwitch: "the chat template changes when thinking is switched on or off",
		OptionalBOS:    "the chat template writes no BOS token, which some servers add",
	}[c]
}

// Notes says, one sentence each, why r allows a range of counts. It is empty if r is exact.
func (r Reference) Notes() []string {
	var notes []string
	if r.EmbedsDate {
		notes = append(notes, "the chat template embeds the date, so counts can move at midnight")
	}
	for _, caveat := range r.Caveats {
		notes = append(notes, caveat.explanation())
	}
	return notes
}

// Expectation returns what an endpoint that serves this model must report.
func (r Reference) Expectation() Expectation {
	expected := Expectation{
		Family:      r.Name,
		Source:      r.Source,
		Deltas:      map[string]int{},
		Hello:       r.Hello,
		ShortSystem: r.ShortSystem,
		EmbedsDate:  r.EmbedsDate,
	}
	if revision := cmp.Or(r.Commit, r.Revision); revision != "" {
		expected.Source += "@" + revision
	}
	for _, probe := range families.CountProbes() {
		if probe.Separates {
			expected.Deltas[probe.Name] = r.Counts[probe.Name] - r.Counts[families.Hello]
		}
	}
	if len(r.Notes()) == 0 {
		expected.Exact = maps.Clone(r.Counts)
	}
	return expected
}

// Load reads an artifact. It refuses one that is damaged, newer than this
// build, or made for another probe set.
func Load(path string) (r Reference, err error) {
	format := versioned.Format{Newest: FormatVersion, MostMiB: 1, Remedy: rebuild}
	if err := format.Load(path, r.decode); err != nil {
		return Reference{}, fmt.Errorf("cannot read the reference: %w", err)
	}
	if r.ProbeSet != families.SetHash() {
		return Reference{}, fmt.Errorf("reference %s was made for probe set %q, not %q; %s", path, r.ProbeSet, families.SetHash(), rebuild)
	}
	return r, nil
}

func (r *Reference) decode(document []byte) error {
	switch err := versioned.DecodeStrictly(document, r); {
	case err != nil:
		return fmt.Errorf("not a reference (%w)", err)
	case r.Name == "" || r.ProbeSet == "" || len(r.Files) == 0 || (r.Origin != FromFolder && r.Origin != FromHub):
		return errors.New("name, origin, files and probe_set are required")
	case r.ProbeSet != families.SetHash():
		// Its counts are of other probes, which is no damage.
		return nil
	case slices.ContainsFunc(r.Caveats, func(c Caveat) bool { return c.explanation() == "" }):
		return fmt.Errorf("unknown caveat in %q", r.Caveats)
	}
	for _, probe := range families.CountProbes() {
		if r.Counts[probe.Name] <= 0 {
			return fmt.Errorf("no count for probe %q", probe.Name)
		}
	}
	if !r.Hello.Contains(r.Counts[families.Hello]) || !r.ShortSystem.Contains(r.Counts[families.ShortSystem]) {
		return errors.New("its ranges exclude its own counts")
	}
	return nil
}

// Save writes r to path and returns the file that now holds it. An existing
// file is never overwritten: if it differs from r, r goes to a candidate file
// next to it for review, and written is not path.
func Save(path string, r Reference) (written string, err error) {
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return "", err
	}
	if isFolder(path) {
		return "", fmt.Errorf("%s is a folder; name a file for the reference", path)
	}
	switch existing, err := Load(path); {
	case err == nil && reflect.DeepEqual(existing, r):
		return path, nil
	case !errors.Is(err, fs.ErrNotExist):
		extension := filepath.Ext(path)
		path = strings.TrimSuffix(path, extension) + ".candidate" + extension
	}
	if err := versioned.Replace(path, append(data, '\n')); err != nil {
		return "", fmt.Errorf("cannot write the reference: %w", err)
	}
	return path, nil
}
