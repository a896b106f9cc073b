package behaviour

import (
	"math"
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/checks/stats"
	"driftgate/probes"
)

// DisjointGap is the gap between lists with next to nothing in common.
const DisjointGap = 3

// foreignOverShifted is the least ratio of the two bands' tolerances.
const foreignOverShifted = 2.25

// logprobGap is the distance to the nearest enrolled state, since hosted logprobs hop among a few.
func logprobGap(reply Sample, enrolled []Sample) float64 {
	nearest := float64(DisjointGap)
	for _, sample := range enrolled {
		nearest = min(nearest, listGap(reply.Top, sample.Top))
	}
	return nearest
}

// listGap is the mean centred logprob gap on shared tokens. Centring removes the
// normaliser, which moves with every token outside the list.
func listGap(a, b []probes.Candidate) float64 {
	differences := make([]float64, 0, 8)
	mean := 0.0
	for _, candidate := range a {
		if i := slices.IndexFunc(b, func(c probes.Candidate) bool { return c.Token == candidate.Token }); i >= 0 {
			differences = append(differences, candidate.Logprob-b[i].Logprob)
			mean += candidate.Logprob - b[i].Logprob
		}
	}
	shared := len(differences)
	if shared < 2 {
		return DisjointGap
	}
	mean /= float64(shared)
	gap := 0.0
	for _, difference := range differences {
		gap += math.Abs(difference-mean) / float64(shared)
	}
	// Noise alone can swap the last two of five tokens for their neighbours.
	const freeLoss, lossWeight = 0.4, 2.5
	return gap + lossWeight*max(0, 1-stats.Share(shared, min(len(a), len(b)))-freeLoss)
}

// logprobsStable drops a prompt whose own replies can be as far apart as two models'.
func logprobsStable(enrolled []Sample) bool {
	for i, sample := range enrolled {
		if others := without(enrolled, i); len(others) > 0 && logprobGap(sample, others) >= DisjointGap {
			return false
		}
	}
	return true
}

// logprobTolerances leaves a wide margin, because one moment's noise says little
// about the next day's. A trial that spans conditions has seen some of that already.
func logprobTolerances(t trial, grid float64) (shifted, foreign float64) {
	// A zero spread proves nothing. The floor lies just under what 8-bit quantization does.
	const floor = 0.035
	margin := 4.5
	if t.spans {
		margin = 2.5
	}
	// A server that nearly always repeats itself shows its noise in the few replies that differ.
	moved := list.Where(t.gaps, func(gap float64) bool { return gap > 0 && gap < 0.5 })
	shifted = max(floor, grid, margin*stats.Quantile(0.5, t.gaps), 1.75*stats.Quantile(0.9, t.gaps), 1.75*stats.Quantile(0.5, moved))
	return shifted, max(foreignOverShifted*shifted, 1.5*stats.Quantile(0.99, t.gaps))
}

// gridOf returns the step to which a host rounds its logits, or zero.
func gridOf(samples []Sample) float64 {
	var steps []float64
	for _, sample := range samples {
		for i := 1; i < len(sample.Top); i++ {
			steps = append(steps, sample.Top[i-1].Logprob-sample.Top[i].Logprob)
		}
	}
	for grid := 0.5; grid >= 1.0/32 && len(steps) > 0; grid /= 2 {
		onGrid := list.Where(steps, func(step float64) bool { return math.Abs(math.Remainder(step, grid)) < 0.002 })
		if stats.Share(len(onGrid), len(steps)) > 0.9 {
			return grid
		}
	}
	return 0
}
