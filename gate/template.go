package gate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"driftgate/checks"
	"driftgate/probes"
)

const templateVersion = 1

// Template is a named checkpoint's signature in a portable file.
type Template struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	Entry   *Entry `json:"checkpoint"`
}

// NewTemplate keeps what belongs to the checkpoint, and drops what belongs to the
// host that served it. A fingerprint, if given, must be one that the host showed.
func NewTemplate(name, fingerprint string, approved *Entry) (Template, error) {
	entry := *approved
	entry.Dialect, entry.Baseline = probes.Dialect{}, approved.Portable()
	if fingerprint != "" {
		tied := checks.Baseline{Fingerprints: []string{fingerprint}}
		if len(entry.Fingerprints) > 0 && !slices.ContainsFunc(entry.Fingerprints, tied.Knows) {
			return Template{}, fmt.Errorf("the endpoint's fingerprints are %q, not %q: check which checkpoint it serves", entry.Fingerprints, fingerprint)
		}
		entry.Fingerprints = tied.Fingerprints
	}
	return Template{templateVersion, name, &entry}, nil
}

// Save writes the template.
func (t Template) Save(path string) error { return writeJSON(path, t) }

// LoadTemplate reads a template.
func LoadTemplate(path string) (Template, error) {
	var t Template
	document, err := readFile(path, mostConfigMiB)
	if err != nil {
		return t, err
	}
	if err = checkVersion(document, templateVersion); err == nil {
		err = decodeStrictly(document, &t)
	}
	if err == nil && (t.Entry == nil || t.Name == "") {
		err = errors.New("it is no template")
	}
	if err == nil {
		err = t.Entry.Validate()
	}
	if err != nil {
		return t, unreadable(path, err, "make it again with `driftgate template build`")
	}
	return t, nil
}

// approved returns the template as what a target is compared with.
func (t Template) approved() *Entry {
	entry := *t.Entry
	entry.Model = t.Name
	return &entry
}

// LoadTemplates reads every .json file in a folder.
func LoadTemplates(folder string) ([]checks.Known, error) {
	files, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var known []checks.Known
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".json" {
			continue
		}
		t, err := LoadTemplate(filepath.Join(folder, file.Name()))
		if err != nil {
			return nil, err
		}
		known = append(known, checks.Known{Name: t.Name, Baseline: &t.Entry.Baseline})
	}
	if len(known) == 0 {
		return nil, fmt.Errorf("%s holds no templates: make one with `driftgate template build`", folder)
	}
	return known, nil
}
