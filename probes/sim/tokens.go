package sim

import (
	"cmp"
	"iter"
	"sync"
	"unicode"
	"unicode/utf8"

	"driftgate/probes"
	"driftgate/probes/reference"
)

const (
	defaultVocabulary = "o200k"
	longestPiece      = 8 // bytes in a token, a leading space aside
)

// priceLists gives, for each family, the token count of each count probe's text.
var priceLists = sync.OnceValue(func() map[string]map[string]int {
	lists := map[string]map[string]int{}
	for _, family := range reference.Families() {
		prices := map[string]int{}
		for _, probe := range probes.CountProbes() {
			if delta, ok := family.Deltas[probe.Name]; ok && probe.System == "" {
				prices[probe.User] = 1 + delta // Hello is one token.
			}
		}
		lists[family.Family] = prices
	}
	return lists
})

func (b *Backend) prices() map[string]int {
	return priceLists()[cmp.Or(b.Vocabulary, defaultVocabulary)]
}

func (b *Backend) count(text string) int {
	if price, ok := b.prices()[text]; ok {
		return price
	}
	return countTokens(text)
}

func countTokens(text string) (count int) {
	for range pieces(text) {
		count++
	}
	return count
}

// pieces splits text into tokens: a word or a mark, with the space before it.
func pieces(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := text; rest != ""; {
			start := 0
			if rest[0] == ' ' {
				start = 1
			}
			end := start
			for end < len(rest) && end-start < longestPiece {
				r, size := utf8.DecodeRuneInString(rest[end:])
				inWord := unicode.IsLetter(r) || unicode.IsDigit(r)
				if inWord || end == start {
					end += size
				}
				if !inWord {
					break
				}
			}
			if !yield(rest[:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}
