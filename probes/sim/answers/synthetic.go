package answers

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	syntheticQuestions = 60 // as many as were recorded
	siblings           = 3
	// A sibling has its own favourite for this share of the questions, and its family's for the rest.
	ownFavourites = 0.2
	// wordsPerQuestion and tailDecay shape what is left after the favourite.
	wordsPerQuestion = 10
	tailDecay        = 0.55
	// ownSureness is how far a sibling's confidence strays from its family's, question by question.
	ownSureness = 0.25
)

// families are named for how much the commonest answer takes, on average over questions.
var families = []struct {
	name        string
	least, most float64
}{
	{"sure", 0.85, 0.93},     // as recorded for Claude Opus and Sonnet
	{"middling", 0.70, 0.79}, // GPT-5
	{"loose", 0.51, 0.60},    // GPT-4o and Gemini 2.5
}

// Synthetic returns a stand-in for the recordings, for tests that cannot have them. Its models are
// sure-1 to sure-3, middling-1 to middling-3 and loose-1 to loose-3. Siblings share most favourites.
func Synthetic(seed uint64) Bank {
	bank, random := Bank{}, rand.New(rand.NewPCG(seed, 0))
	for _, family := range families {
		for question := range syntheticQuestions {
			// Stratified, so that the family's mean holds for every seed.
			ease := (float64(question) + random.Float64()) / syntheticQuestions
			familyRanks := random.Perm(wordsPerQuestion)
			for sibling := range siblings {
				ranks := slices.Clone(familyRanks)
				if random.Float64() < ownFavourites {
					other := 1 + random.IntN(2)
					ranks[0], ranks[other] = ranks[other], ranks[0]
				}
				mean := family.least + (family.most-family.least)*(float64(sibling)+0.5)/siblings
				own := min(1, max(0, ease+ownSureness*(2*random.Float64()-1)))
				for rank, share := range shares(mean, own) {
					word := fmt.Sprintf("%c%c%c", 'a'+question/26, 'a'+question%26, 'a'+ranks[rank])
					bank.add(fmt.Sprint(family.name, "-", sibling+1), fmt.Sprint(question), Answer{word, share})
				}
			}
		}
	}
	return bank.indexed()
}

// shares returns a question's distribution.
func shares(meanFavourite, ease float64) []float64 {
	// The favourite's share is spread evenly about its mean, within what was recorded.
	const leastFavourite = 0.25
	favourite := meanFavourite + min(1-meanFavourite, meanFavourite-leastFavourite)*(2*ease-1)
	all := []float64{favourite}
	for rank := range wordsPerQuestion - 1 {
		all = append(all, (1-favourite)*(1-tailDecay)*math.Pow(tailDecay, float64(rank))/(1-math.Pow(tailDecay, wordsPerQuestion-1)))
	}
	return all
}
