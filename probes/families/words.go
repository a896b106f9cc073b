package families

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"math/rand/v2"
	"strings"
)

//go:embed data/words.json
var wordsJSON []byte

// wordLists is the vocabulary that generated prompts draw on. It is part of the data of every family that uses it.
type wordLists struct {
	Frames     []string `json:"frames"`
	Adjectives []string `json:"adjectives"`
	Nouns      []string `json:"nouns"`
	Categories []string `json:"categories"`
}

var words = frozen[wordLists](wordsJSON)

func seeded(seed string) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256([]byte(seed))))
}

func pick(random *rand.Rand, options []string) string { return options[random.IntN(len(options))] }

// phrase is a few tokens long and leaves the model free, so that many first tokens compete.
func phrase(random *rand.Rand) string {
	set := words()
	return fmt.Sprintf(pick(random, set.Frames), pick(random, set.Adjectives), pick(random, set.Nouns))
}

func nouns(random *rand.Rand, count int) string {
	chosen := make([]string, count)
	for i := range chosen {
		chosen[i] = pick(random, words().Nouns)
	}
	return strings.Join(chosen, " ")
}

// between includes both ends.
func between(random *rand.Rand, low, high int) int { return low + random.IntN(high-low+1) }

// sample returns count different options in random order.
func sample[T any](random *rand.Rand, options []T, count int) []T {
	chosen := make([]T, count)
	for i, index := range random.Perm(len(options))[:count] {
		chosen[i] = options[index]
	}
	return chosen
}
