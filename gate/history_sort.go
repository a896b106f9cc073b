package gate

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// sortBatchBytes is how much a lineSorter holds before it writes to disk.
const sortBatchBytes = 512 << 10

// lineSorter sorts more lines than it keeps in memory: sorted batches go to a
// temporary file, and are merged from there. A small input never touches the disk.
type lineSorter struct {
	batch   []string
	held    int
	file    *os.File
	written int64
	spilled []io.Reader
}

// add takes a line that ends in its only line break.
func (s *lineSorter) add(line string) error {
	s.batch, s.held = append(s.batch, line), s.held+len(line)
	if s.held < sortBatchBytes {
		return nil
	}
	if err := s.spill(); err != nil {
		return fmt.Errorf("a long history is sorted in a temporary file: %w; set TMPDIR to a folder with room", err)
	}
	return nil
}

func (s *lineSorter) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "driftgate-history-"); err != nil {
			return err
		}
	}
	size, err := io.Copy(s.file, s.takeBatch())
	s.spilled, s.written = append(s.spilled, io.NewSectionReader(s.file, s.written, size)), s.written+size
	return err
}

func (s *lineSorter) takeBatch() io.Reader {
	slices.Sort(s.batch)
	sorted := strings.Join(s.batch, "")
	s.batch, s.held = nil, 0
	return strings.NewReader(sorted)
}

// drain visits all lines in order.
func (s *lineSorter) drain(visit func(line string) error) error {
	type head struct {
		line string
		rest *bufio.Reader
	}
	// heads holds the next line of each batch, the least one last.
	var heads []head
	advance := func(batch *bufio.Reader) error {
		line, err := batch.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		at, _ := slices.BinarySearchFunc(heads, line, func(h head, line string) int { return strings.Compare(line, h.line) })
		heads = slices.Insert(heads, at, head{line, batch})
		return err
	}
	for _, batch := range append(s.spilled, s.takeBatch()) {
		if err := advance(bufio.NewReaderSize(batch, 1<<10)); err != nil {
			return err
		}
	}
	for len(heads) > 0 {
		least := heads[len(heads)-1]
		heads = heads[:len(heads)-1]
		if err := errors.Join(visit(least.line), advance(least.rest)); err != nil {
			return err
		}
	}
	return nil
}

func (s *lineSorter) close() {
	if s.file != nil {
		s.file.Close()
		os.Remove(s.file.Name())
	}
}
