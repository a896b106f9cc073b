package checks

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
)

func where[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func each[T, V any](items []T, value func(T) V) []V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return values
}

// set returns the distinct values in order, without the zero value.
func set[T cmp.Ordered](lists ...[]T) []T {
	var zero T
	values := where(slices.Concat(lists...), func(value T) bool { return value != zero })
	slices.Sort(values)
	return slices.Compact(values)
}

// commonest returns the most frequent value and its count. Ties go to the value that got there first.
func commonest[T comparable](values []T) (best T, count int) {
	counts := map[T]int{}
	for _, value := range values {
		if counts[value]++; counts[value] > count {
			best, count = value, counts[value]
		}
	}
	return best, count
}

// quantile is zero for no values.
func quantile(p float64, values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return stat.Quantile(p, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

// plural writes a count with its noun.
func plural(count int, noun string) string {
	switch {
	case count == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "ly"):
		return fmt.Sprintf("%d %sies", count, strings.TrimSuffix(noun, "y"))
	default:
		return fmt.Sprintf("%d %ss", count, noun)
	}
}

// listed keeps a list short enough for one line.
func listed(values []string) string {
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

// matchesAny matches whole texts, in any case, against patterns in which only * is special.
func matchesAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		expression := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
		matched, _ := regexp.MatchString("(?i)^"+expression+"$", text)
		return matched
	})
}
