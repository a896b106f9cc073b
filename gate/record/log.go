package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"driftgate/gate/internal/opening"
)

const (
	longestLineMiB = 4
	// Quotes are escaped within JSON strings, so no endpoint can forge these openings.
	headerStart      = `{"version":`
	headerTarget     = `,"target":`
	observationStart = `{"window":`
)

// Log appends windows to a JSON Lines file. It is safe for concurrent use.
type Log struct {
	mu   sync.Mutex
	file *os.File
	err  error
}

// Open opens a log for appending, and creates it if need be.
func Open(path string) (*Log, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	start := make([]byte, opening.Size)
	if n, _ := file.ReadAt(start, 0); !StartsLike(start[:n]) {
		return nil, errors.Join(fmt.Errorf("%s holds something other than observations: name another file", path), file.Close())
	}
	return &Log{file: file}, nil
}

// Append writes a window in one piece. [Log.Close] reports any failure.
func (l *Log) Append(window Window) {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	err := encoder.Encode(window)
	for _, o := range window.Input.Observations {
		err = errors.Join(err, encoder.Encode(observationLine{window.Window.ID, o}))
	}
	_ = l.write(lines.Bytes(), err)
}

// Begin notes that the targets are about to be probed. It returns the errors of all writes so far.
func (l *Log) Begin(targets ...string) error {
	var lines bytes.Buffer
	var err error
	for _, target := range targets {
		err = errors.Join(err, json.NewEncoder(&lines).Encode(Start{Version, target, time.Now().UTC().Truncate(time.Millisecond)}))
	}
	return l.write(lines.Bytes(), err)
}

func (l *Log) write(written []byte, err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.endsTorn() {
		written = append([]byte("\n"), written...)
	}
	_, writeErr := l.file.Write(written)
	l.err = errors.Join(l.err, err, writeErr)
	return l.err
}

// endsTorn is asked before each write, as another writer may have crashed since the last.
func (l *Log) endsTorn() bool {
	info, err := l.file.Stat()
	if err != nil || info.Size() == 0 {
		return false
	}
	last := []byte{0}
	_, err = l.file.ReadAt(last, info.Size()-1)
	return err != nil || last[0] != '\n'
}

// Close closes the file and returns the errors of all writes.
func (l *Log) Close() error { return errors.Join(l.err, l.file.Close()) }
