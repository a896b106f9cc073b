// Package versioned reads and replaces the JSON files that driftgate stores. Each carries
// a format version, so that a file from a later release is refused as such, not as damaged.
// It imports nothing of driftgate's.
package versioned

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrNewer marks a file from a later release.
var ErrNewer = errors.New("upgrade driftgate to read it")

// Format is one kind of stored file.
type Format struct {
	// Newest is the latest version. Every version from 1 up to it is read.
	Newest  int64
	MostMiB int64
	// Remedy says how to get a good file in place of a damaged one.
	Remedy string
}

// Load reads a file and hands it to decode, as valid JSON of a known version.
func (f Format) Load(path string, decode func(document []byte) error) error {
	document, err := readText(path, f.MostMiB, breaksJSON)
	if err != nil {
		return err
	}
	if err = CheckVersion(document, f.Newest); err == nil {
		err = decode(document)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrNewer):
		return fmt.Errorf("%s: %w", path, err)
	default:
		return fmt.Errorf("%s is damaged: %w; %s", path, err, f.Remedy)
	}
}

// CheckVersion runs before decoding, since a newer format may not decode at all.
func CheckVersion(document []byte, newest int64) error {
	if !json.Valid(document) {
		syntax, _ := errors.AsType[*json.SyntaxError](json.Unmarshal(document, new(struct{})))
		return fmt.Errorf("line %d: %w", 1+bytes.Count(document[:syntax.Offset], []byte("\n")), syntax)
	}
	switch version := gjson.GetBytes(document, "version"); {
	case version.Type == gjson.Number && version.Int() > newest:
		return fmt.Errorf("it has format version %d, and this driftgate knows %d: %w", version.Int(), newest, ErrNewer)
	case version.Int() < 1 || version.Raw != fmt.Sprint(version.Int()):
		return errors.New("it has no valid format version")
	default:
		return nil
	}
}

// DecodeStrictly refuses unknown fields, which would otherwise be lost when the file is next written.
func DecodeStrictly(document []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// UTF8 drops a byte order mark, and decodes the UTF-16 that Windows tools write.
func UTF8(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// ReadText reads a whole file through [UTF8].
func ReadText(path string, mostMiB int64) ([]byte, error) {
	return readText(path, mostMiB, func([]byte) bool { return false })
}

// breaksJSON reports whether no JSON document can start like this.
func breaksJSON(start []byte) bool {
	syntax, broken := errors.AsType[*json.SyntaxError](json.Unmarshal(start, new(struct{})))
	return broken && syntax.Offset < int64(len(start))
}

// readText returns only the start of a file if that is enough to refuse it, as a device may never end.
func readText(path string, mostMiB int64, refuses func(start []byte) bool) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	tooLarge := fmt.Errorf("%s is larger than the limit of %d MiB", path, mostMiB)
	if info.Size() > mostMiB<<20 {
		return nil, tooLarge
	}
	text := bufio.NewReader(UTF8(file))
	start, err := text.Peek(text.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if refuses(start) {
		return start, nil
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := content.ReadFrom(io.LimitReader(text, mostMiB<<20+1)); err != nil {
		return nil, err
	}
	if int64(content.Len()) > mostMiB<<20 {
		return nil, tooLarge
	}
	return content.Bytes(), nil
}
