package gate

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"driftgate/checks"
	"driftgate/probes"
	"driftgate/probes/versioned"
)

const (
	// logVersion 2 added the line that starts a run, and the declared endpoint's hash.
	logVersion     = 2
	longestLineMiB = 4
	// Quotes are escaped within JSON strings, so no endpoint can forge these openings.
	headerStart      = `{"version":`
	headerTarget     = `,"target":`
	observationStart = `{"window":`
	// sniffedBytes is how much of a file is read to tell what it is.
	sniffedBytes = 16 << 10
)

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
	// Baseline is set when the window was held against one, whose script Input names.
	Baseline *BaselineInfo `json:"baseline,omitempty"`
	Input    checks.Input  `json:"input"`
	// Lines counts the observation lines that were written, so that a loss shows.
	Lines int `json:"lines"`
}

// Start is written before a target is probed, so that a run that is killed leaves a trace.
type Start struct {
	Version int `json:"version"`
	// Target is empty for a run that ended before it knew its targets.
	Target string    `json:"target"`
	At     time.Time `json:"run_started_at"`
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
		Baseline: report.Baseline, Input: w.input, Lines: len(w.input.Observations),
	}
	if saved.Baseline != nil {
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
	saved.Findings = report.Findings()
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
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	start := make([]byte, sniffedBytes)
	if n, _ := file.ReadAt(start, 0); !startsLikeLog(start[:n]) {
		return nil, errors.Join(fmt.Errorf("%s holds something other than observations: name another file", path), file.Close())
	}
	return &Log{file: file}, nil
}

// startsLikeLog tells a log from a lock or a report, even if its first lines are torn.
func startsLikeLog(start []byte) bool {
	onlyTorn := true
	for line := range bytes.Lines(start) {
		line = trimLine(line)
		// A log of any version counts, so that a newer one is refused as such.
		if startsLikeHeader(line) || bytes.HasPrefix(line, []byte(observationStart)) {
			return true
		}
		onlyTorn = onlyTorn && (bytes.HasPrefix([]byte(headerStart), line) ||
			bytes.HasPrefix(line, []byte(headerStart)) && bytes.HasPrefix([]byte(headerTarget), afterVersion(line)))
	}
	return onlyTorn
}

func startsLikeHeader(line []byte) bool {
	return bytes.HasPrefix(line, []byte(headerStart)) && bytes.HasPrefix(afterVersion(line), []byte(headerTarget))
}

func afterVersion(header []byte) []byte {
	return bytes.TrimLeft(header[len(headerStart):], "0123456789")
}

// nextHeader finds a header that starts within a line, or returns zero.
func nextHeader(line []byte) int {
	// The search skips the opening's first bytes, which are all over every line.
	const common = len(`{"`)
	for at := 0; at+common < len(line); {
		found := bytes.Index(line[at+common+1:], []byte(headerStart[common:]))
		if found < 0 {
			break
		}
		if at += found + 1; startsLikeHeader(line[at:]) {
			return at
		}
	}
	return 0
}

// trimLine also drops the byte order marks of joined files, and the zeros that a power cut leaves.
func trimLine(line []byte) []byte { return bytes.Trim(line, " \t\r\n\x00\ufeff") }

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
		err = errors.Join(err, json.NewEncoder(&lines).Encode(Start{logVersion, target, now()}))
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

// LogVisitor receives the lines of a log in order. A line is valid only during the call.
type LogVisitor struct {
	// Window gets each window, without its observations. An error ends the reading.
	Window func(Window) error
	// Start, if set, gets the start of each run.
	Start func(Start)
	// Observation, if set, gets each observation line. They are most of a log, so they come unparsed.
	Observation func(line []byte)
	// Damaged gets each line that is torn or foreign.
	Damaged func(line []byte)
}

// ReadLog streams a log. Damage costs only the line that it is on.
func ReadLog(r io.Reader, visit LogVisitor) error {
	lines := bufio.NewScanner(versioned.UTF8(bufio.NewReaderSize(r, 64<<10)))
	lines.Buffer(nil, longestLineMiB<<20)
	for lines.Scan() {
		line := trimLine(lines.Bytes())
		// Joining logs puts the header of one on the torn last line of another.
		for at := nextHeader(line); at > 0; at = nextHeader(line) {
			if err := visit.line(trimLine(line[:at])); err != nil {
				return err
			}
			line = line[at:]
		}
		if err := visit.line(line); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line is longer than the limit of %d MiB: give a log that --observations wrote", longestLineMiB)
	}
	return lines.Err()
}

func (visit LogVisitor) line(line []byte) error {
	switch {
	case len(line) == 0:
	case !bytes.HasSuffix(line, []byte("}")):
		visit.Damaged(line)
	case bytes.HasPrefix(line, []byte(observationStart)):
		if visit.Observation != nil {
			visit.Observation(line)
		}
	default:
		var window Window
		if json.Unmarshal(line, &window) == nil && window.Version >= 1 && window.Version <= logVersion && window.Target != "" && !window.Window.StartedAt.IsZero() {
			return visit.Window(window)
		}
		if err := versioned.CheckVersion(line, logVersion); errors.Is(err, versioned.ErrNewer) {
			return err
		}
		var start Start
		if json.Unmarshal(line, &start) != nil || start.At.IsZero() {
			visit.Damaged(line)
		} else if visit.Start != nil {
			visit.Start(start)
		}
	}
	return nil
}

func damageWarning(path string, lines int) string {
	return fmt.Sprintf("%s: damaged lines were skipped: %d", path, lines)
}
