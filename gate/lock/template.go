package lock

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"driftgate/checks/baseline"
	"driftgate/probes/versioned"
)

// templateVersion 2 has a baseline for each family of probes.
const templateVersion = 2

// Template is a named checkpoint's signature in a portable file.
type Template struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	Entry   *Entry `json:"checkpoint"`
}

// NewTemplate keeps what belongs to the checkpoint, and drops what belongs to the
// host that served it. A fingerprint, if given, must be one that the host showed.
func NewTemplate(name, fingerprint string, approved *Entry) (Template, error) {
	entry := Entry{Model: approved.Model, ApprovedAt: approved.ApprovedAt, Baseline: approved.Portable()}
	if fingerprint != "" {
		tied := baseline.Baseline{Fingerprints: []string{fingerprint}}
		if len(entry.Fingerprints) > 0 && !slices.ContainsFunc(entry.Fingerprints, tied.Knows) {
			return Template{}, fmt.Errorf("the endpoint's fingerprints are %q, not %q: check which checkpoint it serves", entry.Fingerprints, fingerprint)
		}
		entry.Fingerprints = tied.Fingerprints
	}
	return Template{templateVersion, name, &entry}, nil
}

// Save writes the template.
func (t Template) Save(path string) error {
	document, err := versioned.Encode(t, "")
	if err != nil {
		return err
	}
	return versioned.Replace(path, document)
}

var templateFormat = versioned.Format{Newest: templateVersion, MostMiB: 4, Remedy: "make it again with `driftgate template build`"}

// LoadTemplate reads a template.
func LoadTemplate(path string) (Template, error) {
	var file struct {
		Template
		Checkpoint json.RawMessage `json:"checkpoint"`
	}
	err := templateFormat.Load(path, func(document []byte) (err error) {
		if err := versioned.DecodeStrictly(document, &file); err != nil {
			return err
		}
		if file.Checkpoint == nil || file.Name == "" {
			return errors.New("it is no template")
		}
		file.Entry, err = decodeEntry(file.Checkpoint)
		return err
	})
	return file.Template, err
}

// Approved returns the template as what a target is compared with.
func (t Template) Approved() *Entry {
	entry := *t.Entry
	entry.Model = t.Name
	return &entry
}

// LoadTemplates reads every .json file in a folder.
func LoadTemplates(folder string) ([]baseline.Known, error) {
	files, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var known []baseline.Known
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".json" {
			continue
		}
		t, err := LoadTemplate(filepath.Join(folder, file.Name()))
		if err != nil {
			return nil, err
		}
		known = append(known, baseline.Known{Name: t.Name, Baseline: &t.Entry.Baseline})
	}
	if len(known) == 0 {
		return nil, fmt.Errorf("%s holds no templates: make one with `driftgate template build`", folder)
	}
	return known, nil
}
