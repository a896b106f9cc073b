package gate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/moby/sys/atomicwriter"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on the files that driftgate reads whole, in MiB.
const (
	mostConfigMiB = 4
	mostStoredMiB = 512
)

// utf8Reader drops a byte order mark, and decodes the UTF-16 that Windows tools write.
func utf8Reader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

func readFile(path string, mostMiB int64) ([]byte, error) {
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
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := content.ReadFrom(io.LimitReader(utf8Reader(file), mostMiB<<20+1)); err != nil {
		return nil, err
	}
	if int64(content.Len()) > mostMiB<<20 {
		return nil, tooLarge
	}
	return content.Bytes(), nil
}

// errNewer marks a file from a later release.
var errNewer = errors.New("upgrade driftgate to read it")

// checkVersion runs before decoding, since a newer format may not decode at all.
func checkVersion(document []byte, supported int64) error { //nolint:unparam // Each format has its own version.
	if !json.Valid(document) {
		syntax, _ := errors.AsType[*json.SyntaxError](json.Unmarshal(document, new(struct{})))
		return fmt.Errorf("line %d: %w", 1+bytes.Count(document[:syntax.Offset], []byte("\n")), syntax)
	}
	switch version := gjson.GetBytes(document, "version"); {
	case version.Type == gjson.Number && version.Int() > supported:
		return fmt.Errorf("it has format version %d, and this driftgate knows %d: %w", version.Int(), supported, errNewer)
	case version.Raw != fmt.Sprint(supported):
		return errors.New("it has no valid format version")
	default:
		return nil
	}
}

// decodeStrictly refuses unknown fields, which would otherwise be lost when the file is next written.
func decodeStrictly(document []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// unreadable says what is wrong with a stored file and how to get a good one.
func unreadable(path string, err error, remedy string) error {
	if errors.Is(err, errNewer) {
		return fmt.Errorf("%s: %w", path, err)
	}
	return fmt.Errorf("%s is damaged: %w; %s", path, err, remedy)
}

// writeJSON replaces a file in one step, so that an interrupted write leaves the old one whole.
func writeJSON(path string, value any) error {
	var document bytes.Buffer
	encoder := json.NewEncoder(&document)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return atomicwriter.WriteFile(path, document.Bytes(), 0o644)
}
