// Package opening reads the start of a file, which is enough to tell what it is.
package opening

import (
	"bufio"
	"bytes"
	"io"
	"os"

	"driftgate/probes/versioned"
)

// Size is how many bytes an opening has at most.
const Size = 16 << 10

// Peek returns the opening as UTF-8, and a reader of the whole file. A read error recurs there.
func Peek(file io.Reader) (start []byte, whole io.Reader) {
	buffered := bufio.NewReaderSize(file, Size)
	start, _ = buffered.Peek(Size)
	start, _ = io.ReadAll(versioned.UTF8(bytes.NewReader(start)))
	return start, buffered
}

// Of returns the opening of a regular file. It is empty for anything else, which reading could disturb.
func Of(path string) ([]byte, error) {
	if info, _ := os.Stat(path); info == nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	start, _ := Peek(file)
	return bytes.TrimSpace(start), nil
}
