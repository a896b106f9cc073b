package lock

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"driftgate/probes/versioned"
)

// ConflictError names the targets whose entries were not pinned, because the
// lock holds another entry than the one that they were made to succeed.
type ConflictError struct {
	Targets []string
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("the lock's entries for %q changed during this approval, and were kept", e.Targets)
}

// Pin writes entries into the lock at path and returns the result. It reads the file again
// first, so that approvals that run side by side lose nothing. With a [*ConflictError]
// the other entries are pinned all the same, and the lock is returned too.
func Pin(path string, entries map[string]*Entry) (*Lock, error) {
	guard, err := takeGuard(path)
	if err != nil {
		return nil, err
	}
	defer guard.Close()
	lock, err := Load(path)
	if err != nil {
		return nil, err
	}
	var conflicts []string
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if lock.Revision(name) != entries[name].Supersedes {
			conflicts = append(conflicts, name)
			continue
		}
		raw, err := versioned.Encode(entries[name], entryIndent)
		if err != nil {
			return nil, err
		}
		lock.entries[name] = storedEntry{raw: lock.withLineEnds(bytes.TrimSpace(raw))}
	}
	if len(conflicts) < len(entries) {
		if err := versioned.Replace(path, lock.encode()); err != nil {
			return nil, err
		}
	}
	if lock, err = Load(path); err == nil && conflicts != nil {
		err = &ConflictError{conflicts}
	}
	return lock, err
}

// CheckPinnable fails where [Pin] could not write, so that this shows before a token is spent.
func CheckPinnable(path string) error {
	guard, err := takeGuard(path)
	if err != nil {
		return err
	}
	return guard.Close()
}

func takeGuard(path string) (*flock.Flock, error) {
	if err := versioned.CheckReplaceable(path); err != nil {
		return nil, err
	}
	resolved, err := versioned.Resolve(path)
	if err != nil {
		return nil, err
	}
	// The guard lives outside the repository, where it would be one more file to ignore.
	guard := flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("driftgate-%d-%.8x.guard", os.Getuid(), sha256.Sum256([]byte(resolved)))))
	return guard, guard.Lock()
}

const entryIndent = "  "

// encode copies each entry's bytes, which a JSON encoder would indent anew.
func (l *Lock) encode() []byte {
	document := l.withLineEnds(fmt.Appendf(nil, "{\n \"version\": %d,\n \"targets\": {", lockVersion))
	separator := ""
	for _, name := range slices.Sorted(maps.Keys(l.entries)) {
		key, _ := versioned.Encode(name, "")
		document = append(document, l.withLineEnds(fmt.Appendf(nil, "%s\n%s%s: ", separator, entryIndent, bytes.TrimSpace(key)))...)
		document, separator = append(document, l.entries[name].raw...), ","
	}
	return append(document, l.withLineEnds([]byte("\n }\n}\n"))...)
}

func (l *Lock) withLineEnds(text []byte) []byte {
	if l.crlf {
		return bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	return text
}
