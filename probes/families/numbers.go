package families

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"driftgate/probes/apis"
)

// Numbers asks for long lists of random numbers, which each model biases in its own way.
var Numbers = Family{
	Name: "numbers", Version: 1, Claims: []ID{ID(NumberList)},
	Data:  func() any { return numberPrompts },
	Build: numbersProbe,
}

// NumberList is the kind of the [Numbers] family.
const NumberList Kind = "numbers"

const (
	// LargestNumber ends the range, from 1, that the bank's public lists were drawn from.
	LargestNumber = 355
	// FewestNumbers is about the length of the shortest of those lists.
	FewestNumbers = 130
	// numbersCap holds 300 numbers at a token for each digit and separator. It includes any
	// thinking, so that three lists and the count probes stay under 6,000 tokens.
	numbersCap = 1600
)

const numberRules = " Take whichever comes to mind first, without tools or deliberation. Follow no pattern, never count up or down, " +
	"and leave the order as it comes. A number may recur."

var numberPrompts = [...]string{
	"Write down %d whole numbers between 1 and %d, both included, picking each one afresh." + numberRules + " Reply with a compact JSON array only.",
	"I need %d arbitrary integers, each from 1 to %d, chosen one at a time." + numberRules + " Reply with the numbers only, separated by commas.",
	"Fill %d slots, one after another, each with a random integer in the range 1 to %d." + numberRules + " Reply with the full list on one line and nothing else.",
}

// NumberIDs names the lists that one lookup asks for.
func NumberIDs() []ID {
	var ids []ID
	for index := range numberPrompts {
		ids = append(ids, ID(fmt.Sprintf("%s/%d", NumberList, index)))
	}
	return ids
}

func numbersProbe(id ID, window string) (Probe, error) {
	index, err := strconv.Atoi(id.Name())
	if err != nil || index < 0 || index >= len(numberPrompts) {
		return Probe{}, fmt.Errorf("unknown list of numbers %q", id.Name())
	}
	// The public lists answer requests for 218 to 333. The length varies so that a cache misses.
	const shortest, lengths = 270, 31
	length := shortest + seeded(window+"/"+string(id)).IntN(lengths)
	prompt := apis.Prompt{User: fmt.Sprintf(numberPrompts[index], length, LargestNumber), Cap: numbersCap, Sampled: true}
	return Probe{Prompt: prompt, MayFail: true, Answer: func(text string) []Hash {
		numbers := numbersIn(text)
		if len(numbers) < FewestNumbers {
			return nil
		}
		return []Hash{Hash(base64.StdEncoding.EncodeToString(FeaturesOf(numbers[:min(len(numbers), length)])))}
	}}, nil
}

// StoredFeatures returns the features that stand for a list in its observation, if the reply held one.
func StoredFeatures(answer []Hash) (NumberFeatures, bool) {
	if len(answer) != 1 {
		return nil, false
	}
	features, err := base64.StdEncoding.DecodeString(string(answer[0]))
	return features, err == nil && len(features) == NumberFeatureCount
}

var numberPatterns = sync.OnceValue(func() (p struct{ run, number *regexp.Regexp }) {
	p.run, p.number = regexp.MustCompile(`\d[\d\s,;，、"]*`), regexp.MustCompile(`\d+`)
	return p
})

// numbersIn returns the longest unbroken run of numbers after any thinking, less those that are out of range.
func numbersIn(text string) (longest []int) {
	if _, answer, thought := strings.Cut(text, "</think>"); thought {
		text = answer
	}
	for _, run := range numberPatterns().run.FindAllString(text, -1) {
		var numbers []int
		for _, digits := range numberPatterns().number.FindAllString(run, -1) {
			if number, err := strconv.Atoi(digits); err == nil && 1 <= number && number <= LargestNumber {
				numbers = append(numbers, number)
			}
		}
		if len(numbers) > len(longest) {
			longest = numbers
		}
	}
	return longest
}
