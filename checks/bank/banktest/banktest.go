// Package banktest makes up lists of numbers from the shipped weights, for tests.
package banktest

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"driftgate/checks/bank"
	"driftgate/checks/internal/list"
	"driftgate/probes/families"
)

const length = 270

// Like is a list with the numbers that a listed model favours, and its earliest ones first.
// It has none of the habits of order, which are all that marks a few models.
func Like(name string, random *rand.Rand) []int {
	// This much noise keeps lists apart, and leaves the habits plain.
	const noise = 10
	b := bank.BuiltIn()
	weights := b.Models[slices.IndexFunc(b.Models, func(m bank.Model) bool { return m.Name == name })].Weights
	numbers := list.Each(list.Indexes(families.LargestNumber), func(i int) int { return i + 1 })
	sortBy := func(weights []byte) {
		keys := list.Each(weights, func(weight byte) float64 { return float64(int8(weight)) + noise*random.NormFloat64() })
		slices.SortFunc(numbers, func(a, b int) int { return cmp.Compare(keys[b-1], keys[a-1]) })
	}
	sortBy(weights)
	numbers = numbers[:length]
	sortBy(weights[families.LargestNumber:])
	return numbers
}
