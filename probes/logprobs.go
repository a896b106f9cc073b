package probes

import (
	"cmp"
	"math"
	"slices"

	"driftgate/probes/apis"
	"driftgate/probes/families"
)

const (
	// Servers write -9999 or -3.4e38 for a token that has no probability.
	lowestLogprob = -1000
	// fewestCandidates is the shortest list whose shape says anything.
	fewestCandidates = 3
)

// candidates returns the ranked lists of a reply's first positions, one after the other. A token is
// hashed with the text generated before it, so that only lists with the same context share hashes.
func candidates(positions []apis.Position, wanted int) []Candidate {
	var all []Candidate
	before := ""
	for index, position := range positions[:min(len(positions), max(wanted, 1))] {
		for _, token := range ranked(position.Top) {
			all = append(all, Candidate{Token: families.ShortHash(before + token.Text), Logprob: roundTo(token.Logprob, 1e4), Position: index})
		}
		if position.Chosen.Text == "" {
			// The context of what follows is unknown.
			break
		}
		// The mark keeps "ab" then "c" apart from "a" then "bc".
		before += position.Chosen.Text + "\x00"
	}
	return all
}

// ranked returns the best tokens in order, or nil for a degenerate list.
// Some servers put the sampled token first whatever its rank, or list it twice.
func ranked(tokens []apis.Token) []apis.Token {
	var top []apis.Token
	for _, token := range slices.SortedStableFunc(slices.Values(tokens), func(a, b apis.Token) int { return cmp.Compare(b.Logprob, a.Logprob) }) {
		repeated := slices.ContainsFunc(top, func(t apis.Token) bool { return t.Text == token.Text })
		if possible(token.Logprob) && !repeated && len(top) < apis.TopLogprobs {
			top = append(top, token)
		}
	}
	if len(top) < fewestCandidates || roundTo(top[0].Logprob, 1e4) == 0 && roundTo(top[len(top)-1].Logprob, 1e4) == 0 {
		return nil
	}
	return top
}

func possible(logprob float64) bool { return logprob > lowestLogprob && logprob < 1 }

func roundTo(value, scale float64) float64 { return math.Round(value*scale) / scale }
