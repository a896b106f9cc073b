// Package thinking measures how long replies thought, and compares such lengths.
//
// Honest lengths on one prompt spread by a factor, not by an amount, so they are compared as
// logarithms. A model that thinks adaptively also skips thinking, so how often it thinks is a
// question of its own, and lengths are those of the replies that did.
package thinking

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"

	"driftgate/checks/internal/list"
	"driftgate/checks/stats"
	"driftgate/probes"
)

const (
	bytesPerToken = 4
	// formatting is more tokens than any host adds to a reply that did not think.
	formatting = 16
	// leastSpread stands in for the deviation of log lengths where replies agree, as greedy or capped
	// ones do. It is assumed: a fork in the thinking changes its length by about a quarter.
	leastSpread = 0.25
)

// Tokens is how long a reply thought: as its bill itemises it, or else as its text and its bill show.
func Tokens(o probes.Observation) int {
	generated := 0
	if o.Usage != nil {
		if o.Usage.Reasoning > 0 {
			return o.Usage.Reasoning
		}
		generated = o.Usage.Billed() - o.Usage.Input
	}
	unseen := generated - o.Text.Bytes/bytesPerToken
	switch {
	case o.ReasoningBytes > 0:
		return max(1, unseen, o.ReasoningBytes/bytesPerToken)
	// No token is shorter than a byte.
	case (o.Thought || o.Sent.Reasoning) && generated > o.Text.Bytes+formatting:
		return unseen
	default:
		return 0
	}
}

// Lengths holds the thinking of replies to one request, in tokens.
type Lengths []int

// Of measures replies.
func Of(replies []probes.Observation) Lengths { return list.Each(replies, Tokens) }

// Thought leaves out the replies that did not think.
func (l Lengths) Thought() Lengths { return list.Where(l, func(tokens int) bool { return tokens > 0 }) }

// Tally counts the replies that thought.
func (l Lengths) Tally() stats.Tally { return stats.Tally{Trials: len(l), Hits: len(l.Thought())} }

// Fixed reports whether the lengths repeat, as under greedy decoding. They are then one draw
// and not many, and an honest fork in the thinking can move them all at once.
func (l Lengths) Fixed() bool { return len(l) > 2 && len(list.Set(l)) <= 2 }

// offset keeps a few tokens more or less from counting as a large factor.
const offset = formatting / 2

func (l Lengths) logs() []float64 {
	return list.Each(l, func(tokens int) float64 { return math.Log(float64(max(tokens, 0) + offset)) })
}

// Typical is the geometric mean.
func (l Lengths) Typical() int { return max(0, int(math.Round(math.Exp(stats.Mean(l.logs()))))-offset) }

// Ratio is how many times longer these are than the others. It is 1 if either is empty.
func (l Lengths) Ratio(others Lengths) float64 {
	if len(l) == 0 || len(others) == 0 {
		return 1
	}
	return math.Exp(stats.Mean(l.logs()) - stats.Mean(others.logs()))
}

// Excess is the chance that the mean logs of longer add up to so much more than those of shorter,
// if in truth the sums are equal. It is Student's test of that contrast.
func Excess(longer, shorter []Lengths) float64 {
	var contrast, squares, weight, freedom float64
	for side, groups := range [][]Lengths{longer, shorter} {
		for _, group := range groups {
			if len(group) < 2 {
				return 1
			}
			mean, variance := stat.MeanVariance(group.logs(), nil)
			n := float64(len(group))
			contrast += float64(1-2*side) * mean
			squares, weight, freedom = squares+(n-1)*variance, weight+1/n, freedom+n-1
		}
	}
	spread := max(leastSpread, math.Sqrt(squares/freedom))
	return distuv.StudentsT{Sigma: 1, Nu: freedom}.Survival(contrast / (spread * math.Sqrt(weight)))
}

// Oftener is the chance that a has so many of the hits, if both tallies have one rate. It is Fisher's exact test.
func Oftener(a, b stats.Tally) float64 {
	ways := func(n, k int) float64 { return combin.LogGeneralizedBinomial(float64(n), float64(k)) }
	hits, chance := a.Hits+b.Hits, 0.0
	for k := a.Hits; k <= min(hits, a.Trials); k++ {
		chance += math.Exp(ways(a.Trials, k) + ways(b.Trials, hits-k) - ways(a.Trials+b.Trials, hits))
	}
	return chance
}
