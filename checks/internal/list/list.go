// Package list filters and tallies slices.
package list

import (
	"cmp"
	"slices"
)

// Where returns the items to keep.
func Where[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Each returns every item's value.
func Each[T, V any](items []T, value func(T) V) []V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return values
}

// Set returns the distinct values in order, without the zero value.
func Set[T cmp.Ordered](lists ...[]T) []T {
	var zero T
	values := Where(slices.Concat(lists...), func(value T) bool { return value != zero })
	slices.Sort(values)
	return slices.Compact(values)
}

// Commonest returns the most frequent value and its count. Ties go to the value that got there first.
func Commonest[T comparable](values []T) (best T, count int) {
	counts := map[T]int{}
	for _, value := range values {
		if counts[value]++; counts[value] > count {
			best, count = value, counts[value]
		}
	}
	return best, count
}

// Groups gathers the items that share a key, in the order in which the keys first appear.
func Groups[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	positions := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := positions[k]; !seen {
			positions[k], groups = len(groups), append(groups, nil)
		}
		groups[positions[k]] = append(groups[positions[k]], item)
	}
	return groups
}

// Indexes returns 0 to n-1.
func Indexes(n int) []int {
	indexes := make([]int, n)
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}
