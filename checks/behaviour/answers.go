package behaviour

import (
	"math"
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/checks/stats"
	"driftgate/probes"
)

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

// timesSeen counts the enrolled answers at a position that equal the reply's.
func timesSeen(reply Sample, answers []probes.Hash, position int) int {
	return len(list.Where(answers, func(answer probes.Hash) bool { return position < len(reply.Answer) && answer == reply.Answer[position] }))
}

// greedyGap is the share of prefixes never seen, so it grows the earlier the reply parts from every enrolled one.
func greedyGap(reply Sample, enrolled []Sample) float64 {
	unseen := 0
	for position := range enrolled[0].Answer {
		if timesSeen(reply, answersAt(enrolled, position), position) == 0 {
			unseen++
		}
	}
	return stats.Share(unseen, len(enrolled[0].Answer))
}

// greedyStable asks only that the opening is fixed: late forks are what tolerances are for.
func greedyStable(enrolled []Sample) bool { return len(list.Set(answersAt(enrolled, 1))) == 1 }

// steadiness weighs an item by how surprising a new answer to it would be.
func steadiness(answers []probes.Hash) float64 {
	answer, count := list.Commonest(answers)
	if answer == probes.NoAnswer {
		return 0
	}
	return math.Pow(stats.Share(count, len(answers)), 2)
}

// itemsGap is the weighted share of answers that are rare or were never seen.
func itemsGap(reply Sample, enrolled []Sample) float64 {
	rare, total := 0.0, 0.0
	for position := range enrolled[0].Answer {
		answers := answersAt(enrolled, position)
		weight := steadiness(answers)
		rare, total = rare+weight*math.Pow(0.6, float64(timesSeen(reply, answers, position))), total+weight
	}
	return rare / max(total, 1)
}

func itemsStable(enrolled []Sample) bool {
	const fewestSteady = 4
	total := 0.0
	for position := range enrolled[0].Answer {
		total += steadiness(answersAt(enrolled, position))
	}
	return total >= fewestSteady
}

// greedyTolerances are read straight off the held-out gaps, which take only a few values.
func greedyTolerances(t trial, _ float64) (shifted, foreign float64) {
	return stats.Quantile(0.85, t.gaps), stats.Quantile(0.985, t.gaps)
}

func itemsTolerances(t trial, _ float64) (shifted, foreign float64) {
	return max(0.2, stats.Quantile(0.93, t.gaps)), max(0.33, 1.2*stats.Quantile(0.98, t.gaps))
}
