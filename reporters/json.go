package reporters

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"

	"driftgate/gate/report"
)

func writeJSON(w io.Writer, r *report.Report) error { return encodeJSON(w, r) }

// encodeJSON keeps every value exact, yet is safe to print in a CI log: hidden
// characters and the second "#" of a pair are written as \u escapes.
func encodeJSON(w io.Writer, value any) error {
	encoded, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	var previous rune
	for len(encoded) > 0 {
		r, size := utf8.DecodeRune(encoded)
		if (r > '~' && isHidden(r)) || (r == '#' && previous == '#') {
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(out, `\u%04x`, unit)
			}
		} else {
			_, _ = out.WriteRune(r) // Flush reports the first error.
		}
		previous, encoded = r, encoded[size:]
	}
	fmt.Fprintln(out)
	return out.Flush()
}

func readJSON(written []byte) ([]stamp, error) {
	var r report.Report
	if err := json.Unmarshal(written, &r); err != nil {
		return nil, err
	}
	stamps := make([]stamp, len(r.Targets))
	for i, t := range r.Targets {
		stamps[i] = stamp{Plain(t.Name), Plain(t.Identity.Declared.Model), string(t.Decision)}
	}
	return stamps, nil
}
