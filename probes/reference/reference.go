package reference

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/moby/sys/atomicwriter"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"driftgate/probes/families"
)

// FormatVersion is the newest artifact format that this build reads and the one it writes.
const FormatVersion = 1

const maxArtifactBytes = 1 << 20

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
func Load(path string) (Reference, error) {
	data, err := readFile(path, maxArtifactBytes)
	if err != nil {
		return Reference{}, fmt.Errorf("cannot read the reference: %w", err)
	}
	r, err := parse(data)
	if err != nil {
		return Reference{}, fmt.Errorf("reference %s: %w", path, err)
	}
	return r, nil
}

func parse(data []byte) (Reference, error) {
	const rebuild = "rebuild it with `driftgate reference build`"
	data = decodeText(data)
	// The version is read alone first: a newer format may not fit this struct.
	var header struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return Reference{}, fmt.Errorf("damaged (%w); %s", err, rebuild)
	}
	if header.Version > FormatVersion {
		return Reference{}, fmt.Errorf("format version %d is newer than %d; upgrade driftgate", header.Version, FormatVersion)
	}
	var r Reference
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		return Reference{}, fmt.Errorf("damaged or not a reference (%w); %s", err, rebuild)
	}
	switch {
	case r.Version < 1 || r.Name == "" || r.ProbeSet == "" || len(r.Files) == 0 || (r.Origin != FromFolder && r.Origin != FromHub):
		return Reference{}, fmt.Errorf("damaged (version, name, origin, files and probe_set are required); %s", rebuild)
	case r.ProbeSet != families.SetHash():
		return Reference{}, fmt.Errorf("made for probe set %q, not %q; %s", r.ProbeSet, families.SetHash(), rebuild)
	case slices.ContainsFunc(r.Caveats, func(c Caveat) bool { return c.explanation() == "" }):
		return Reference{}, fmt.Errorf("damaged (unknown caveat in %q); %s", r.Caveats, rebuild)
	}
	for _, probe := range families.CountProbes() {
		if r.Counts[probe.Name] <= 0 {
			return Reference{}, fmt.Errorf("damaged (no count for probe %q); %s", probe.Name, rebuild)
		}
	}
	if !r.Hello.Contains(r.Counts[families.Hello]) || !r.ShortSystem.Contains(r.Counts[families.ShortSystem]) {
		return Reference{}, fmt.Errorf("damaged (its ranges exclude its own counts); %s", rebuild)
	}
	return r, nil
}

// decodeText drops a byte order mark, and decodes the UTF-16 that one announces.
func decodeText(data []byte) []byte {
	// Both decoders replace what they cannot read, so there is no error to handle.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text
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
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return "", fmt.Errorf("cannot write the reference: %w", err)
	}
	if err := atomicwriter.WriteFile(path, append(data, '\n'), 0o644); err != nil {
		return "", fmt.Errorf("cannot write the reference: %w", err)
	}
	return path, nil
}
