package sim

import (
	"cmp"
	"iter"
	"sync"
	"unicode"
	"unicode/utf8"

	"driftgate/probes/families"
	"driftgate/probes/reference"
)

const (
	defaultVocabulary = "o200k"
	longestPiece      = 8 // bytes in a token, a leading space aside
)

// vocabulary is how one reference family counts, under the leanest of its chat templates.
type vocabulary struct {
	prices          map[string]int // the count probes' texts
	overhead        int            // around a lone message
	messageOverhead int            // around each further one
}

var vocabularies = sync.OnceValue(func() map[string]*vocabulary {
	all := map[string]*vocabulary{}
	for _, family := range reference.Families() {
		// Hello is one token, and so is the short system message.
		v := &vocabulary{map[string]int{}, family.Hello.Min - 1, max(0, family.ShortSystem.Min-family.Hello.Min-1)}
		for _, probe := range families.CountProbes() {
			if delta, ok := family.Deltas[probe.Name]; ok {
				v.prices[probe.User] = 1 + delta
			}
		}
		all[family.Family] = v
	}
	return all
})

func (b *Backend) vocabulary() *vocabulary {
	return vocabularies()[cmp.Or(b.Vocabulary, defaultVocabulary)]
}

func (b *Backend) countChat(messages []string) int {
	v := b.vocabulary()
	count := cmp.Or(b.Overhead, v.overhead) + v.messageOverhead*(len(messages)-1)
	for _, text := range messages {
		count += cmp.Or(v.prices[text], countTokens(text))
	}
	return count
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
