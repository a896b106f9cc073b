package reference

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/moby/sys/atomicwriter"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"driftgate/probes"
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
	// Source is the Hugging Face model name, or the folder's name without its path.
	Source string `json:"source"`
	// Revision is the revision that was asked for, and Commit what the hub resolved it to.
	Revision string `json:"revision,omitempty"`
	Commit   string `json:"commit,omitempty"`
	// Pattern names the split pattern of tiktoken ranks.
	Pattern string `json:"pattern,omitempty"`
	// Files maps each file that was read to its SHA-256.
	Files    map[string]string `json:"files"`
	ProbeSet string            `json:"probe_set"`
	// Counts holds each probe's whole input count.
	Counts map[string]int `json:"counts"`
	// TextOnly marks a source without a chat template: Counts leave out the chat overhead.
	TextOnly bool `json:"text_only,omitempty"`
	// EmbedsDate marks a template that prints the date. Counts then hold for
	// one pinned day, and DateShift is how far other days move them.
	EmbedsDate bool  `json:"embeds_date"`
	DateShift  Range `json:"date_shift,omitzero"`
}

// maxUnknownOverhead bounds the chat overhead where no template is known. The
// wordiest default template in the catalogue, gpt-oss's, adds 67 tokens to
// Hello and 72 to ShortSystem.
const maxUnknownOverhead = 80

// Expectation returns what an endpoint that serves this model must report.
func (r Reference) Expectation() Expectation {
	slack := r.DateShift
	if r.TextOnly {
		slack = Range{0, maxUnknownOverhead}
	}
	around := func(probe string) Range {
		return Range{r.Counts[probe] + slack.Min, r.Counts[probe] + slack.Max}
	}
	expected := Expectation{
		Family:     r.Name,
		Source:     r.Source,
		Deltas:     map[string]int{},
		Hello:      around(probes.Hello),
		EmbedsDate: r.EmbedsDate,
	}
	if r.Revision != "" {
		expected.Source += "@" + r.Revision
	}
	expected.ShortSystem = around(probes.ShortSystem)
	for _, probe := range probes.CountProbes() {
		if probe.Separates {
			expected.Deltas[probe.Name] = r.Counts[probe.Name] - r.Counts[probes.Hello]
		}
	}
	if !r.TextOnly && !r.EmbedsDate {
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
	case r.ProbeSet != probes.SetHash():
		return Reference{}, fmt.Errorf("made for probe set %q, not %q; %s", r.ProbeSet, probes.SetHash(), rebuild)
	case !r.DateShift.Contains(0):
		return Reference{}, fmt.Errorf("damaged (date_shift excludes its own counts); %s", rebuild)
	}
	for _, probe := range probes.CountProbes() {
		if r.Counts[probe.Name] <= 0 {
			return Reference{}, fmt.Errorf("damaged (no count for probe %q); %s", probe.Name, rebuild)
		}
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
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return "", fmt.Errorf("%s is a folder; name a file for the reference", path)
	}
	switch existing, err := Load(path); {
	case err == nil && reflect.DeepEqual(existing, r):
		return path, nil
	case !errors.Is(err, fs.ErrNotExist):
		extension := filepath.Ext(path)
		path = strings.TrimSuffix(path, extension) + ".candidate" + extension
	}
	if err := atomicwriter.WriteFile(path, append(data, '\n'), 0o644); err != nil {
		return "", fmt.Errorf("cannot write the reference: %w", err)
	}
	return path, nil
}
