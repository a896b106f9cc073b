// Package words writes the numbers and lists in findings.
package words

import (
	"fmt"
	"strings"
)

// Percent writes a share from 0 to 1 as a whole percentage.
func Percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

// Plural writes a count with its noun.
func Plural(count int, noun string) string {
	switch {
	case count == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "ly"):
		return fmt.Sprintf("%d %sies", count, strings.TrimSuffix(noun, "y"))
	default:
		return fmt.Sprintf("%d %ss", count, noun)
	}
}

// Listed keeps a list short enough for one line.
func Listed(values []string) string {
	const most = 4
	switch {
	case len(values) == 0:
		return "none"
	case len(values) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(values[:most], ", "), len(values)-most)
	default:
		return strings.Join(values, ", ")
	}
}
