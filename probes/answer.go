package probes

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// prefixHashes hashes ever longer prefixes, so that the place where two replies
// part can be told without their text.
func prefixHashes(text string) []Hash {
	runes := []rune(text)
	var hashes []Hash
	for _, length := range []int{6, 12, 24, 40, len(runes)} {
		hashes = append(hashes, shortHash(string(runes[:min(length, len(runes))])))
	}
	return hashes
}

// NoAnswer stands for an item that a reply did not get to.
const NoAnswer Hash = "-"

var listMarker = regexp.MustCompile(`^\s*\d+[.)]\s+|^.*:`)

// itemHashes hashes each answer of a list, without the numbering, labels, case
// and punctuation that vary between honest replies.
func itemHashes(text string) []Hash {
	answers := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || r == '\n' })
	if len(answers) < itemsPerList/4 {
		// A model that writes no list still has habits of wording.
		answers = strings.Fields(text)
	}
	hashes := slices.Repeat([]Hash{NoAnswer}, itemsPerList)
	for i, answer := range answers[:min(len(answers), itemsPerList)] {
		answer = listMarker.ReplaceAllString(answer, "")
		words := strings.FieldsFunc(strings.ToLower(answer), func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r)
		})
		hashes[i] = shortHash(strings.Join(words, " "))
	}
	return hashes
}

const (
	// topLogprobs is the longest list that every host with logprobs serves.
	topLogprobs = 5
	// Servers write -9999 or -3.4e38 for a token that has no probability.
	lowestLogprob = -1000
	// fewestCandidates is the shortest list whose shape says anything.
	fewestCandidates = 3
)

// tokenKey prefers bytes, because the text of a partial character is lossy.
func tokenKey(entry gjson.Result) string {
	var key []byte
	for _, value := range entry.Get("bytes").Array() {
		key = append(key, byte(value.Int()))
	}
	return cmp.Or(string(key), entry.Get("token").String())
}

// readCandidates reads a list of {token, bytes, <logprobField>} objects.
func readCandidates(list gjson.Result, logprobField string) []Candidate {
	var candidates []Candidate
	for _, entry := range list.Array() {
		candidates = append(candidates, Candidate{shortHash(tokenKey(entry)), entry.Get(logprobField).Float()})
	}
	return candidates
}

// ranked returns the best candidates in order, or nil for a degenerate list.
// Some servers put the sampled token first whatever its rank, or list it twice.
func ranked(candidates []Candidate) []Candidate {
	slices.SortStableFunc(candidates, func(a, b Candidate) int { return cmp.Compare(b.Logprob, a.Logprob) })
	var top []Candidate
	for _, candidate := range candidates {
		repeated := slices.ContainsFunc(top, func(c Candidate) bool { return c.Token == candidate.Token })
		if possible(candidate.Logprob) && !repeated && len(top) < topLogprobs {
			top = append(top, Candidate{candidate.Token, roundTo(candidate.Logprob, 1e4)})
		}
	}
	if len(top) < fewestCandidates || top[0].Logprob == top[len(top)-1].Logprob && top[0].Logprob == 0 {
		return nil
	}
	return top
}

func possible(logprob float64) bool { return logprob > lowestLogprob && logprob < 1 }

func roundTo(value, scale float64) float64 { return math.Round(value*scale) / scale }
