// Package journal keeps an approval's observations on disk as they arrive, so that a run that is killed loses none.
//
// A journal is JSON Lines: a [Head], and then one line for each observation. It is a cache. One that
// is stale, damaged or made for something else is passed over, and a line that was cut short ends it.
package journal

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/transport"
)

// MostAge keeps an approval to one part of a day, since the shift between days must not pass for scatter.
const MostAge = 6 * time.Hour

// Head is what a window had settled before its journal began.
type Head struct {
	// Subject identifies all that the replies depend on.
	Subject string          `json:"subject"`
	Began   time.Time       `json:"began"`
	Window  string          `json:"window"`
	Script  families.Script `json:"script"`
	Modes   []families.Kind `json:"modes"`
}

// Saved is what a journal holds.
type Saved struct {
	Head
	// Dialect is the latest.
	Dialect      apis.Dialect
	Observations []probes.Observation
}

type line struct {
	Dialect     apis.Dialect       `json:"dialect"`
	Observation probes.Observation `json:"observation"`
}

// Journal is one window's file, held by one run. A nil Journal keeps nothing.
type Journal struct {
	path  string
	guard *flock.Flock

	mu   sync.Mutex
	file *os.File
	err  error
}

const (
	suffix, guardSuffix = ".jsonl", ".guard"
	private             = 0o600
)

// Open takes the journal called name.
func Open(folder, name string) (*Journal, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(folder, name+suffix)
	guard := flock.New(path+guardSuffix, flock.SetPermissions(private))
	if taken, err := guard.TryLock(); err != nil {
		return nil, err
	} else if !taken {
		return nil, errors.New("another approval of this target is running")
	}
	return &Journal{path: path, guard: guard}, nil
}

// Load returns what an earlier run saved about subject, or nil.
func (j *Journal) Load(subject string) *Saved {
	file, err := os.Open(j.path)
	if err != nil {
		return nil
	}
	defer file.Close()
	var saved Saved
	decoder := json.NewDecoder(file)
	if decoder.Decode(&saved.Head) != nil || saved.Subject != subject || time.Since(saved.Began).Abs() > MostAge {
		return nil
	}
	for {
		var l line
		if decoder.Decode(&l) != nil || l.Observation.Probe == "" {
			return &saved
		}
		saved.Dialect, saved.Observations = l.Dialect, append(saved.Observations, l.Observation)
	}
}

// Begin replaces the journal's content, which also drops a line that was cut short. Call it between batches.
func (j *Journal) Begin(saved Saved) {
	if j.file, j.err = os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, private); j.err != nil {
		return
	}
	j.write(saved.Head)
	for _, o := range saved.Observations {
		j.Add(saved.Dialect, o)
	}
}

// Add keeps an answer, once the journal has begun. Passing failures are left out, so that their probes are tried
// afresh, and so is the cache probe, whose replies mean something only when they follow each other closely.
func (j *Journal) Add(dialect apis.Dialect, o probes.Observation) {
	if j != nil && (o.OK() || o.Failure.Cause == transport.CauseRefused) && o.Probe != families.CacheID {
		j.write(line{dialect, o})
	}
}

func (j *Journal) write(value any) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file != nil && j.err == nil {
		j.err = json.NewEncoder(j.file).Encode(value)
	}
}

// Close lets go of the journal, and says if anything could not be saved.
func (j *Journal) Close() error {
	if j.file != nil {
		j.err = errors.Join(j.err, j.file.Close())
	}
	return errors.Join(j.err, j.guard.Close())
}

// Remove deletes the journals whose names begin with prefix, and all that are stale. One that stays does no harm.
func Remove(folder, prefix string) {
	files, _ := os.ReadDir(folder)
	for _, file := range files {
		own, _ := filepath.Match(prefix+"*"+suffix+"*", file.Name())
		if info, err := file.Info(); own || err == nil && time.Since(info.ModTime()) > MostAge {
			_ = os.Remove(filepath.Join(folder, file.Name()))
		}
	}
}
