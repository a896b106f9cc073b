package behaviour

import (
	"math"

	"driftgate/checks/stats"
)

// The shift of one prompt is estimated by the mean divergence between its new and its
// enrolled replies, less half of that within each side. Scatter adds to all three alike
// and so cancels, whatever its size or shape. For squared distances this is the product
// of two independent differences, averaged over every way to split the replies.

type divergence func(a, b Sample) float64

func replies(samples []Sample) int {
	count := 0
	for _, sample := range samples {
		count += sample.Count
	}
	return count
}

// across is the mean divergence between two sides.
func across(d divergence, a, b []Sample) float64 {
	sum := 0.0
	for _, x := range a {
		for _, y := range b {
			sum += float64(x.Count*y.Count) * d(x, y)
		}
	}
	return sum / float64(replies(a)*replies(b))
}

// within is the mean divergence between different replies of one side. It fails for a single one.
func within(d divergence, samples []Sample) (float64, bool) {
	sum := 0.0
	for i, x := range samples {
		for _, y := range samples[:i] {
			sum += float64(x.Count*y.Count) * d(x, y)
		}
	}
	n := replies(samples)
	return 2 * sum / float64(max(n*(n-1), 1)), n > 1
}

// sides are one prompt's replies, as two groups to be told apart.
type sides struct{ now, then []Sample }

// estimator turns prompts into an estimate of the squared shift.
type estimator struct {
	divergence divergence
	// nowScatter and thenScatter stand in for the squared scatter of a side that has one reply.
	nowScatter, thenScatter float64
	leastSpread             float64
}

// estimator caps each divergence, so that a rare far state cannot pass for a shift of every prompt.
func (s *Signature) estimator() estimator {
	// A shift that must reject, 1.7 limits, loses 4% to this cap, and scatter next to nothing.
	const limits, scatters = 6, 8
	m, scatter := s.metric(), s.Noise.Scatter*s.Noise.Scatter
	ceiling := math.Inf(1)
	if m.traits().mixable {
		ceiling = limits*s.Range.ShiftLimit*s.Range.ShiftLimit + scatters*scatter
	}
	return estimator{func(a, b Sample) float64 { return min(ceiling, m.divergence(a, b)) }, scatter, scatter, m.traits().leastSpread / max(1, s.design().steadier)}
}

// terms returns each prompt's estimate, and the variance of the differences behind them.
func (e estimator) terms(prompts []sides) (terms []float64, noise float64) {
	scatterOf := func(samples []Sample, standIn float64) float64 {
		if pairs, repeated := within(e.divergence, samples); repeated {
			return pairs / 2
		}
		return standIn
	}
	for _, p := range prompts {
		now, then := scatterOf(p.now, e.nowScatter), scatterOf(p.then, e.thenScatter)
		terms = append(terms, across(e.divergence, p.now, p.then)-now-then)
		noise += (now/float64(replies(p.now)) + then/float64(replies(p.then))) / float64(len(prompts))
	}
	return terms, noise
}

// scatterOf is the squared scatter of the new replies, where they are repeated.
func (e estimator) scatterOf(prompts []sides) float64 {
	var scatters []float64
	for _, p := range prompts {
		if pairs, repeated := within(e.divergence, p.now); repeated {
			scatters = append(scatters, pairs/2)
		}
	}
	return stats.Quantile(0.5, scatters)
}

func (e estimator) square(prompts []sides) stats.Square {
	terms, noise := e.terms(prompts)
	return stats.NewSquare(terms, noise, e.leastSpread)
}
