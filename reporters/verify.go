package reporters

import (
	"fmt"
	"strings"

	"driftgate/gate/report"
)

// stamp is what every format must carry for each target, as the format spells it.
type stamp struct {
	target, model, decision string
}

func (s stamp) String() string {
	return fmt.Sprintf("target %q, declared as %q, %q", s.target, s.model, s.decision)
}

// verifier makes a [Format.Verify] from a function that reads the stamps back,
// in the report's order. spell is the part of the format's escaping that reading
// does not undo.
func verifier(read func([]byte) ([]stamp, error), spell func(string) string) func([]byte, *report.Report) error {
	return func(written []byte, r *report.Report) error {
		found, err := read(written)
		if err != nil {
			return fmt.Errorf("the report cannot be read back: %w", err)
		}
		if len(found) != len(r.Targets) {
			return fmt.Errorf("the report holds %s, not %d", count(len(found), "target"), len(r.Targets))
		}
		for i, t := range r.Targets {
			want := stamp{spell(t.Name), spell(t.Identity.Declared.Model), string(t.Decision)}
			if found[i] != want {
				return fmt.Errorf("the report says %s, but should say %s", found[i], want)
			}
		}
		return nil
	}
}

// decisionOf reverses [outcome], for the formats that show only the word.
func decisionOf(word string) string {
	for _, admitted := range admittedWords() {
		if word == admitted {
			return string(report.Admitted)
		}
	}
	return strings.ReplaceAll(word, " ", "-")
}
