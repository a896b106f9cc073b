package behaviour

import (
	"math"
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/checks/stats"
	"driftgate/probes"
)

// Sampled lists differ from each other too much for two backends to show as distant pairs. They show
// as two tastes instead: one model's answer to a question predicts the other answers in its list.

// answered is one list, with each answer keyed by its question.
type answered []answer

type answer struct {
	question string
	word     probes.Hash
}

// taste counts the answers of some lists.
type taste struct {
	answers   map[answer]float64
	questions map[string]float64
	lists     float64
}

func tasteOf(lists []answered) *taste {
	t := &taste{answers: map[answer]float64{}, questions: map[string]float64{}}
	for _, l := range lists {
		t.add(l, 1)
	}
	return t
}

func (t *taste) add(l answered, weight float64) {
	t.lists += weight
	for _, a := range l {
		t.answers[a] += weight
		t.questions[a.question] += weight
	}
}

// likelihood is the log of a list's probability.
func (t *taste) likelihood(l answered) float64 {
	// A question has about this many plausible answers, which together get the weight of one that was seen.
	const plausible = 10.0
	sum := 0.0
	for _, a := range l {
		sum += math.Log((t.answers[a] + 1/plausible) / (t.questions[a.question] + 1))
	}
	return sum
}

// twoTastes splits lists in two, moving each to the side that predicts it better without it.
func twoTastes(lists []answered) [2]*taste {
	const sweeps = 12
	sides, all := make([]int, len(lists)), tasteOf(lists)
	// The lists that the whole predicts worst are likeliest to be the smaller backend's.
	median := stats.Quantile(0.5, list.Each(lists, all.likelihood))
	tastes := [2]*taste{tasteOf(nil), tasteOf(nil)}
	for i, l := range lists {
		if all.likelihood(l) < median {
			sides[i] = 1
		}
		tastes[sides[i]].add(l, 1)
	}
	for range sweeps {
		for i, l := range lists {
			tastes[sides[i]].add(l, -1)
			if sides[i] = 0; tastes[1].likelihood(l) > tastes[0].likelihood(l) {
				sides[i] = 1
			}
			tastes[sides[i]].add(l, 1)
		}
	}
	return tastes
}

// mixedTastes fits two tastes to two thirds of the prompts, and asks whether they predict the rest far better than one does.
func (s *Signature) mixedTastes() error {
	const (
		// One taste that is split in two predicts worse, and two unrelated ones gain several nats a list.
		leastGain = 1.0
		// A smaller or less coherent second group is lists that slipped out of their format.
		leastShare, leastPerAnswer = 0.15, -2.2
	)
	var fitted, heldOut []answered
	// Routes that differ are told apart by their labels.
	busiest, _ := list.Commonest(list.Each(s.samples(), func(sample Sample) int { return sample.Route }))
	for i, prompt := range s.Prompts {
		questions := s.Questions(prompt.Index)
		for _, sample := range list.Where(prompt.Samples, func(sample Sample) bool { return sample.Route == busiest }) {
			l := list.Each(list.Indexes(min(len(questions), len(sample.Answer))), func(at int) answer { return answer{questions[at], sample.Answer[at]} })
			side := map[bool]*[]answered{true: &heldOut, false: &fitted}[i%3 == 0]
			*side = append(*side, slices.Repeat([]answered{l}, sample.Count)...)
		}
	}
	one, two := tasteOf(fitted), twoTastes(fitted)
	if two[1].lists > two[0].lists {
		two[0], two[1] = two[1], two[0]
	}
	var gains, minor []float64
	for _, l := range heldOut {
		major, other := two[0].likelihood(l), two[1].likelihood(l)
		if gains = append(gains, max(major, other)-math.Ln2-one.likelihood(l)); other > major {
			minor = append(minor, other/float64(len(l)))
		}
	}
	if share := stats.Share(len(minor), len(heldOut)); stats.Mean(gains) > leastGain && share >= leastShare && stats.Mean(minor) > leastPerAnswer {
		return &MixedError{Share: min(share, 1-share)}
	}
	return nil
}
