package gate

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"driftgate/checks"
	"driftgate/probes"
)

const logVersion = 1

// Window is a saved window: one line that says what was asked and decided, and
// then one line for each observation.
type Window struct {
	Version  int        `json:"version"`
	Target   string     `json:"target"`
	Declared Declared   `json:"declared"`
	Window   WindowInfo `json:"window"`
	Source   Source     `json:"source"`
	ProbeSet string     `json:"probe_set"`
	// Decision, Findings and Signals are what the window gave when it was collected.
	Decision Decision        `json:"decision"`
	Findings []Finding       `json:"findings,omitempty"`
	Signals  []checks.Signal `json:"signals,omitempty"`
	// Compared is set when the window was held against a baseline, whose script Input names.
	Compared bool         `json:"compared"`
	Input    checks.Input `json:"input"`
}

// observationLine names its window, so that lines from two writers cannot be mixed up.
type observationLine struct {
	Window string `json:"window"`
	probes.Observation
}

func (w *window) saved(report TargetReport) Window {
	saved := Window{
		Version: logVersion, Target: report.Name, Declared: w.declared, Window: report.Window, Source: w.gate.source(),
		ProbeSet: probes.SetHash(), Decision: report.Decision, Signals: report.Signals,
		Compared: w.input.Baseline != nil, Input: w.input,
	}
	if saved.Compared {
		saved.Input.Script = w.input.Baseline.Signature.Script
	}
	saved.Input.Peers = nil
	for i, peer := range w.input.Peers {
		// The lock already holds the baseline of a peer that has been approved.
		if w.target.Peers[i].Approved != nil {
			peer.Baseline = nil
		}
		saved.Input.Peers = append(saved.Input.Peers, peer)
	}
	for _, check := range report.Checks {
		saved.Findings = append(saved.Findings, check.Findings...)
	}
	return saved
}

// Log appends windows to a JSON Lines file. It is safe for concurrent use.
type Log struct {
	mu   sync.Mutex
	file *os.File
	err  error
}

// OpenLog opens a log for appending, and creates it if need be.
func OpenLog(path string) (*Log, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	log := &Log{file: file}
	// A torn last line must not swallow the next window's first.
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		if !startsLikeLog(file) {
			return nil, errors.Join(fmt.Errorf("%s holds something other than observations: name another file", path), file.Close())
		}
		last := []byte{0}
		if _, log.err = file.ReadAt(last, info.Size()-1); log.err == nil && last[0] != '\n' {
			_, log.err = file.WriteString("\n")
		}
	}
	return log, nil
}

// startsLikeLog keeps a mistyped flag from appending to a lock or a report.
func startsLikeLog(file *os.File) bool {
	start := make([]byte, 64)
	n, _ := file.ReadAt(start, 0)
	line := bytes.TrimLeft(start[:n], "\ufeff\r\n")
	return slices.ContainsFunc([]string{fmt.Sprintf(`{"version":%d,"target":`, logVersion), observationStart}, func(opening string) bool {
		return bytes.HasPrefix(line, []byte(opening)) || bytes.HasPrefix([]byte(opening), line)
	})
}

// Append writes a window in one piece. [Log.Close] reports any failure.
func (l *Log) Append(window Window) {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	err := encoder.Encode(window)
	for _, o := range window.Input.Observations {
		err = errors.Join(err, encoder.Encode(observationLine{window.Window.ID, o}))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	_, writeErr := l.file.Write(lines.Bytes())
	l.err = errors.Join(l.err, err, writeErr)
}

// Close closes the file and returns the errors of all writes.
func (l *Log) Close() error { return errors.Join(l.err, l.file.Close()) }

const (
	longestLine      = 4 << 20
	observationStart = `{"window":`
)

// ReadLog streams a log. It calls visit with each window, without its observations,
// and passes those to the function that visit returns, unless that is nil.
// Damaged lines are skipped and counted, as a crash can tear the last one.
func ReadLog(r io.Reader, visit func(Window) func(line []byte)) (damaged int, err error) {
	lines := bufio.NewScanner(utf8Reader(r))
	lines.Buffer(make([]byte, 0, 256<<10), longestLine)
	var onObservation func([]byte)
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		// Most lines are observations, and most readers can skip them unparsed.
		if bytes.HasPrefix(line, []byte(observationStart)) {
			if onObservation != nil {
				onObservation(line)
			}
			continue
		}
		var window Window
		if err := json.Unmarshal(line, &window); err != nil || window.Version != logVersion || window.Target == "" {
			if err := checkVersion(line, logVersion); errors.Is(err, errNewer) {
				return damaged, err
			}
			damaged, onObservation = damaged+1, nil
			continue
		}
		onObservation = visit(window)
	}
	return damaged, lines.Err()
}
