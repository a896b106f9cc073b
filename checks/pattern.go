package checks

import (
	"regexp"
	"slices"
	"strings"
)

// matchesAny matches whole texts, in any case, against patterns in which only * is special.
func matchesAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		expression := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
		matched, _ := regexp.MatchString("(?i)^"+expression+"$", text)
		return matched
	})
}
