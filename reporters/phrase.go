package reporters

// Numbers and joints, from which the other phrases are made.

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func number(n int) string { return message.NewPrinter(language.English).Sprint(n) }

func count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "y"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	default:
		noun += "s"
	}
	return number(n) + " " + noun
}

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func sentence(text string) string { return affix("", strings.TrimSuffix(text, "."), ".") }

// affix surrounds text, unless it is empty.
func affix(prefix, text, suffix string) string {
	if text == "" {
		return ""
	}
	return prefix + text + suffix
}
