// Package lock stores approved baselines: by target in the lock, and one to a file as templates.
package lock

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"driftgate/probes/apis"
	"driftgate/probes/versioned"
)

// DefaultName is the lock's file name.
const DefaultName = "driftgate.lock.json"

// lockVersion 2 has a baseline for each family of probes, an entry's no_logprobs, and the reasons and history of its replacements.
const lockVersion = 2

var lockFormat = versioned.Format{Newest: lockVersion, MostMiB: 512, Remedy: "restore it from git, or delete it and run `driftgate approve`"}

// Lock holds the approved baselines. Entries are decoded when they are asked for,
// so that a shard pays only for its own and the others are written back untouched.
type Lock struct {
	Path string
	// Digest identifies the content, whatever its white space. It is empty when there is no file.
	Digest  string
	entries map[string]storedEntry
	crlf    bool
}

type storedEntry struct {
	raw      []byte
	line     int
	revision Revision
}

// Revision identifies the content of one entry. It is zero where there is no entry.
type Revision [sha256.Size]byte

// Load reads a lock of any version. A missing file is an empty lock.
func Load(path string) (*Lock, error) {
	lock := &Lock{Path: path, entries: map[string]storedEntry{}}
	if err := lockFormat.Load(path, lock.index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return lock, nil
}

func (l *Lock) index(document []byte) (err error) {
	targets := gjson.GetBytes(document, "targets")
	if !targets.IsObject() {
		return errors.New("it has no targets")
	}
	digest := sha256.New()
	var compact bytes.Buffer
	line, counted := 1, 0
	targets.ForEach(func(name, entry gjson.Result) bool {
		if l.Has(name.Str) {
			err = fmt.Errorf("it lists %q twice", name.Str)
		}
		line, counted = line+bytes.Count(document[counted:entry.Index], []byte("\n")), entry.Index
		raw := document[entry.Index : entry.Index+len(entry.Raw)]
		compact.Reset()
		_ = json.Compact(&compact, raw)
		l.entries[name.Str] = storedEntry{raw, line, sha256.Sum256(compact.Bytes())}
		fmt.Fprintf(digest, "%q:%s", name.Str, compact.Bytes())
		return err == nil
	})
	l.Digest, l.crlf = fmt.Sprintf("sha256:%x", digest.Sum(nil)), bytes.Contains(document, []byte("\r\n"))
	return err
}

// Has reports whether the target has an entry, be it usable or not. A nil lock has none.
func (l *Lock) Has(name string) bool { return l.Line(name) > 0 }

// Line is where the target's entry starts, or zero.
func (l *Lock) Line(name string) int { return l.stored(name).line }

// Revision identifies the target's entry as it was when the lock was read.
func (l *Lock) Revision(name string) Revision { return l.stored(name).revision }

func (l *Lock) stored(name string) storedEntry {
	if l == nil {
		return storedEntry{}
	}
	return l.entries[name]
}

// Entry returns a target's entry, or nil if it has none.
func (l *Lock) Entry(name string) (*Entry, error) {
	if !l.Has(name) {
		return nil, nil
	}
	entry, err := decodeEntry(l.entries[name].raw)
	// An entry of no known API would pass for one of another, whose quirks and shape are not compared.
	if err == nil && !slices.Contains(apis.Names(), entry.API) {
		err = fmt.Errorf("its api is none of %v", apis.Names())
	}
	if err != nil {
		return nil, fmt.Errorf("%s:%d: the entry for %q cannot be used: %w; restore the lock from git, or run `driftgate approve --replace REASON`",
			l.Path, l.Line(name), name, err)
	}
	entry.Supersedes = l.Revision(name)
	return entry, nil
}

// Names lists the approved targets in the order of the file.
func (l *Lock) Names() []string {
	return slices.SortedFunc(maps.Keys(l.entries), func(a, b string) int { return cmp.Or(l.Line(a)-l.Line(b), cmp.Compare(a, b)) })
}
