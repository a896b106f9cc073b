package gate

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"

	"driftgate/checks"
	"driftgate/probes"
)

// DefaultLock is the lock's file name.
const DefaultLock = "driftgate.lock.json"

const lockVersion = 1

// Entry is one approved backend.
type Entry struct {
	// Model is the declared model of a lock entry, or the name of a template.
	Model      string         `json:"model"`
	ApprovedAt time.Time      `json:"approved_at"`
	Replaces   *Replaced      `json:"replaces,omitempty"`
	Dialect    probes.Dialect `json:"dialect,omitzero"`
	checks.Baseline
}

func (e *Entry) info() *BaselineInfo {
	return &BaselineInfo{
		Checkpoint: e.Model, Fingerprints: e.Fingerprints, ApprovedAt: e.ApprovedAt, Windows: e.Windows, Provisional: e.Provisional(),
	}
}

// Lock holds the approved baselines. Entries are decoded when they are asked for,
// so that a shard pays only for its own and the others are written back untouched.
type Lock struct {
	Path string
	// Digest identifies the content, whatever its white space. It is empty when there is no file.
	Digest  string
	entries map[string]json.RawMessage
	lines   map[string]int
}

type lockFile struct {
	Version int                        `json:"version"`
	Targets map[string]json.RawMessage `json:"targets"`
}

const restoreLock = "restore it from git, or delete it and run `driftgate approve`"

// LoadLock reads a lock. A missing file is an empty lock.
func LoadLock(path string) (*Lock, error) {
	lock := &Lock{Path: path, entries: map[string]json.RawMessage{}, lines: map[string]int{}}
	document, err := readFile(path, mostStoredMiB)
	if errors.Is(err, fs.ErrNotExist) {
		return lock, nil
	} else if err != nil {
		return nil, err
	}
	if err := checkVersion(document, lockVersion); err != nil {
		return nil, unreadable(path, err, restoreLock)
	}
	targets := gjson.GetBytes(document, "targets")
	if !targets.IsObject() {
		return nil, unreadable(path, errors.New("it has no targets"), restoreLock)
	}
	digest := sha256.New()
	var compact bytes.Buffer
	line, counted := 1, 0
	targets.ForEach(func(name, entry gjson.Result) bool {
		if _, repeated := lock.entries[name.Str]; repeated {
			err = fmt.Errorf("it lists %q twice", name.Str)
		}
		line, counted = line+bytes.Count(document[counted:entry.Index], []byte("\n")), entry.Index
		raw := document[entry.Index : entry.Index+len(entry.Raw)]
		lock.entries[name.Str], lock.lines[name.Str] = raw, line
		compact.Reset()
		_ = json.Compact(&compact, raw)
		fmt.Fprintf(digest, "%q:%s", name.Str, compact.Bytes())
		return err == nil
	})
	if err != nil {
		return nil, unreadable(path, err, restoreLock)
	}
	lock.Digest = fmt.Sprintf("sha256:%x", digest.Sum(nil))
	return lock, nil
}

// Entry returns a target's entry, or nil if it has none.
func (l *Lock) Entry(name string) (*Entry, error) {
	raw, found := l.entries[name]
	if !found {
		return nil, nil
	}
	var entry Entry
	err := decodeStrictly(raw, &entry)
	if err == nil {
		err = entry.Validate()
	}
	// An entry of no known API would pass for one of another, whose quirks and shape are not compared.
	if err == nil && !slices.Contains(probes.APIs(), entry.API) {
		err = fmt.Errorf("its api is none of %v", probes.APIs())
	}
	if err != nil {
		return nil, fmt.Errorf("%s:%d: the entry for %q cannot be used: %w; restore the lock from git, or run `driftgate approve`",
			l.Path, l.lines[name], name, err)
	}
	return &entry, nil
}

// Names lists the approved targets in the order of the file.
func (l *Lock) Names() []string { return inOrder(l.lines) }

// Pin writes entries into the lock at path and returns the result. It reads the file
// again first, so that approvals that run side by side keep each other's entries.
func Pin(path string, entries map[string]*Entry) (*Lock, error) {
	resolved, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if target, err := filepath.EvalSymlinks(resolved); err == nil {
		resolved = target
	}
	// The guard lives outside the repository, where it would be one more file to ignore.
	guard := flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("driftgate-%d-%.8x.guard", os.Getuid(), sha256.Sum256([]byte(resolved)))))
	if err := guard.Lock(); err != nil {
		return nil, err
	}
	defer guard.Close()
	lock, err := LoadLock(path)
	if err != nil {
		return nil, err
	}
	for name, entry := range entries {
		if lock.entries[name], err = json.Marshal(entry); err != nil {
			return nil, err
		}
	}
	if err := writeJSON(resolved, lockFile{lockVersion, lock.entries}); err != nil {
		return nil, err
	}
	return LoadLock(path)
}
