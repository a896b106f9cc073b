package checks

import (
	"math"
	"slices"

	"driftgate/probes"
)

// metric is one way of measuring behaviour. The comparison engine is the same for all.
type metric struct {
	channel Channel
	// gap scores a reply against the enrolled samples of its prompt.
	gap func(reply Sample, enrolled []Sample) float64
	// stable reports whether a prompt's samples agree well enough to judge by.
	stable func(enrolled []Sample) bool
	// tolerances turns held-out gaps into the shifted and foreign tolerances.
	tolerances func(heldOut []float64, grid float64) (shifted, foreign float64)
	// widest is the highest tolerance that another model still exceeds.
	widest float64
	// foreignCap is the least cap on the honest rate of foreign replies.
	foreignCap float64
	// miss is the accepted chance of admitting a swap of the excluded share.
	miss float64
}

func metricFor(mode probes.Kind) metric {
	switch mode {
	case probes.Logprobs:
		return metric{Logprobs, logprobGap, logprobsStable, logprobTolerances, 1, 0.01, 0.02}
	case probes.Greedy:
		return metric{Answers, greedyGap, greedyStable, answerTolerances(0, 0), 0.8, 0.03, 0.02}
	default:
		// A reasoning model's replies cost several times more, so fewer are bought.
		return metric{Answers, itemsGap, itemsStable, answerTolerances(0.2, 0.4), 0.7, 0.02, 0.1}
	}
}

// disjointGap is the gap between lists with next to nothing in common.
const disjointGap = 3

// logprobGap is the distance to the nearest enrolled state, since hosted logprobs hop among a few.
func logprobGap(reply Sample, enrolled []Sample) float64 {
	nearest := float64(disjointGap)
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
		return disjointGap
	}
	mean /= float64(shared)
	gap := 0.0
	for _, difference := range differences {
		gap += math.Abs(difference-mean) / float64(shared)
	}
	// Noise alone can swap the last two of five tokens for their neighbours.
	const freeLoss, lossWeight = 0.4, 2.5
	return gap + lossWeight*max(0, 1-share(shared, min(len(a), len(b)))-freeLoss)
}

// logprobsStable drops a prompt whose own replies can be as far apart as two models'.
func logprobsStable(enrolled []Sample) bool {
	for i, sample := range enrolled {
		if others := without(enrolled, i); len(others) > 0 && logprobGap(sample, others) >= disjointGap {
			return false
		}
	}
	return true
}

// logprobTolerances leaves a wide margin, because a day's noise says little about the next day's.
func logprobTolerances(heldOut []float64, grid float64) (shifted, foreign float64) {
	// A zero spread proves nothing, so the tolerance has a floor: the grid's step, or this.
	const floor = 0.02
	// A server that nearly always repeats itself shows its noise in the few replies that differ.
	moved := where(heldOut, func(gap float64) bool { return gap > 0 && gap < 0.5 })
	shifted = max(floor, grid, 3.5*quantile(0.5, heldOut), 1.75*quantile(0.9, heldOut), 1.75*quantile(0.5, moved))
	return shifted, max(2.5*shifted, 1.5*quantile(0.99, heldOut))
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
		onGrid := where(steps, func(step float64) bool { return math.Abs(math.Remainder(step, grid)) < 0.002 })
		if share(len(onGrid), len(steps)) > 0.9 {
			return grid
		}
	}
	return 0
}

// answersAt returns what each enrolled reply had at one position.
func answersAt(enrolled []Sample, position int) []probes.Hash {
	var answers []probes.Hash
	for _, sample := range enrolled {
		if position < len(sample.Answer) {
			answers = append(answers, slices.Repeat(sample.Answer[position:position+1], sample.Count)...)
		}
	}
	return answers
}

// unseenShare is the share of the given positions whose answer no enrolled reply had.
func unseenShare(reply Sample, enrolled []Sample, positions []int) float64 {
	unseen := where(positions, func(position int) bool {
		return position >= len(reply.Answer) || !slices.Contains(answersAt(enrolled, position), reply.Answer[position])
	})
	return share(len(unseen), len(positions))
}

func positionsOf(enrolled []Sample) []int {
	positions := make([]int, len(enrolled[0].Answer))
	for i := range positions {
		positions[i] = i
	}
	return positions
}

// greedyGap grows the earlier the reply parts from every enrolled one.
func greedyGap(reply Sample, enrolled []Sample) float64 {
	return unseenShare(reply, enrolled, positionsOf(enrolled))
}

// greedyStable asks only that the opening is fixed: late forks are what tolerances are for.
func greedyStable(enrolled []Sample) bool { return len(set(answersAt(enrolled, 1))) == 1 }

// steadyItems returns the positions that mostly get one answer.
func steadyItems(enrolled []Sample) []int {
	return where(positionsOf(enrolled), func(position int) bool {
		answers := answersAt(enrolled, position)
		_, count := commonest(answers)
		return share(count, len(answers)) > 0.65
	})
}

func itemsGap(reply Sample, enrolled []Sample) float64 {
	return unseenShare(reply, enrolled, steadyItems(enrolled))
}

func itemsStable(enrolled []Sample) bool { return len(steadyItems(enrolled)) >= 4 }

// answerTolerances reads tolerances off the held-out gaps, which take only a few values.
func answerTolerances(shiftedFloor, foreignFloor float64) func([]float64, float64) (float64, float64) {
	return func(heldOut []float64, _ float64) (shifted, foreign float64) {
		return max(shiftedFloor, quantile(0.85, heldOut)), max(foreignFloor, quantile(0.99, heldOut))
	}
}

// without returns the samples less one reply of the one at index.
func without(samples []Sample, index int) []Sample {
	rest := slices.Clone(samples)
	if rest[index].Count--; rest[index].Count == 0 {
		return slices.Delete(rest, index, index+1)
	}
	return rest
}
