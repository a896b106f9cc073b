package families

import (
	"slices"
	"strings"
	"unicode"
)

// Words is the way to measure a model that gives no logprobs, takes no temperature and follows no instruction.
const Words Kind = "words"

// proseCap gives about 18 words. Longer replies tell SmolLM2's sizes apart no better for their cost.
const proseCap = 24

// Prose is open prompts whose sampled continuations are reduced to the words that they use.
var Prose = Family{
	Name: "prose", Version: 1, Claims: []ID{ID(Words)},
	Data: func() any { return []any{words(), shortSystem, proseCap} },
	Build: func(id ID, _ string) (Probe, error) {
		probe, err := behaviourProbe(ID(Greedy) + "/" + ID(id.Name()))
		probe.Cap, probe.MustAnswer, probe.Answer = proseCap, true, wordHashes
		return probe, err
	},
}

// wordHashes hashes a reply's first distinct words, and sorts them so that the text cannot be read back.
func wordHashes(text string) []Hash {
	var hashes []Hash
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if hash := ShortHash(word); len(hashes) < proseCap && !slices.Contains(hashes, hash) {
			hashes = append(hashes, hash)
		}
	}
	if hashes == nil {
		return []Hash{NoAnswer}
	}
	slices.Sort(hashes)
	return hashes
}
