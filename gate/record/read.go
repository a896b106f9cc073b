package record

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"driftgate/probes/versioned"
)

// StartsLike tells a log from a lock or a report, even if its first lines are torn.
func StartsLike(start []byte) bool {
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

// Visitor receives the lines of a log in order. A line is valid only during the call.
type Visitor struct {
	// Window gets each window, without its observations. An error ends the reading.
	Window func(Window) error
	// Start, if set, gets the start of each run.
	Start func(Start)
	// Observation, if set, gets each observation line. They are most of a log, so they come unparsed.
	Observation func(line []byte)
	// Damaged gets each line that is torn or foreign.
	Damaged func(line []byte)
}

// Read streams a log. Damage costs only the line that it is on.
func Read(r io.Reader, visit Visitor) error {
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

func (visit Visitor) line(line []byte) error {
	switch {
	case len(line) == 0:
	case !bytes.HasSuffix(line, []byte("}")):
		visit.Damaged(line)
	case bytes.HasPrefix(line, []byte(observationStart)):
		if visit.Observation != nil {
			visit.Observation(line)
		}
	default:
		window, err := decodeWindow(line)
		if err == nil && window.Version >= 1 && window.Version <= Version && window.Target != "" && !window.Window.StartedAt.IsZero() {
			return visit.Window(window)
		}
		if err := versioned.CheckVersion(line, Version); errors.Is(err, versioned.ErrNewer) {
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

// DamageWarning words the loss of lines.
func DamageWarning(path string, lines int) string {
	return fmt.Sprintf("%s: damaged lines were skipped: %d", path, lines)
}
