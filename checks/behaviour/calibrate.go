package behaviour

import (
	"errors"
	"fmt"
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/checks/stats"
	"driftgate/probes/families"
)

const (
	// leastCap allows for a far state that approval missed: 200 replies miss one of 1.5% once in twenty times.
	leastCap = 0.015
	// highestCap is where a metric stops being able to tell a swap from noise.
	highestCap = 0.25
	// usualShare of the limit warns. On hosted endpoints that is 0.22, which one honest day in the recordings passed.
	usualShare = 0.73
	// matureShare of the limit is left once a baseline has seen its host's days: 0.24, just above the largest on record.
	matureShare = 0.8
	// A later day may move this much further than the furthest that was folded in.
	usualMargin, limitMargin = 1.25, 1.5
)

// calibrate derives the noise, the states and the honest range from the samples, and
// drops the prompts and samples that are no use. It fails if too little is left.
func (s *Signature) calibrate(mixed bool) error {
	m, asked := s.metric(), len(s.Prompts)
	s.Noise.Grid = gridOf(s.samples())
	strays := s.dropStrays()
	if mixed {
		// They are another backend's, and no rate of honest ones.
		strays = 0
	}
	s.measureNoise()
	steady := list.Where(s.Prompts, func(prompt Prompt) bool { return m.steady(cells(prompt.Samples)[0]) })
	all := *s
	if len(steady) >= s.design().fewest {
		s.Prompts = steady
	}
	if len(s.Prompts) == 0 {
		return errors.New("no prompt got a usable reply")
	}

	prior := s.priorLimits()
	s.Range = Range{UsualShift: usualShare * prior.shift, ShiftLimit: prior.shift}
	largest, between := s.findStates()
	// A host that changes state has rougher days within each. The one on record moves by 0.24 within states 0.65 apart.
	const withinStates, mostRoughness = 0.65, 1.4
	roughness := min(max(1, withinStates*between/prior.shift), mostRoughness)
	s.Range.UsualShift, s.Range.ShiftLimit = roughness*s.Range.UsualShift, roughness*s.Range.ShiftLimit
	if s.Mature() {
		s.Range.ShiftLimit *= matureShare
	}
	s.Range.UsualShift = stats.Rounded(max(s.Range.UsualShift, usualMargin*largest))
	s.Range.ShiftLimit = stats.Rounded(min(1, max(s.Range.ShiftLimit, limitMargin*largest)))

	if s.Mode == families.Items {
		s.Range.Pooling = bestPooling(s)
	}
	// The reply that made a prompt unsteady is one that a check would have met, so it counts here.
	all.States, all.Range = s.States, s.Range
	foreign := s.setBands(all.heldOut(m.gauge(&all)), prior, strays)
	switch {
	case len(steady) < s.design().fewest:
		return fmt.Errorf("only %d of %d prompts got steady replies", len(steady), asked)
	case !s.design().sampling:
		s.Range.ForeignCap = min(s.Range.ForeignCap, highestCap)
		return nil
	case s.Range.ForeignCap > highestCap:
		return fmt.Errorf("%.0f%% of its own replies look like another model's", 100*foreign.Rate())
	case s.drifted():
		return errors.New("it lies as far from what was first approved as another model would")
	case s.indifferent():
		return errors.New("the replies hardly depend on the prompt")
	default:
		return nil
	}
}

// priorLimits says what an honest host with the signature's noise can do, before any of its days was seen.
func (s *Signature) priorLimits() limits {
	prior := s.metric().limits(s.Noise)
	if s.Setting == families.AfterLongInput && s.Mode == families.Logprobs {
		// After 4,400 tokens, llama.cpp at F16 moves by 0.13 between restarts. Only another model stands out from that.
		const leastFar, scatters = 0.5, 6
		prior.far, prior.foreign = max(leastFar, scatters*s.Noise.Hidden), hostedForeign
	}
	if s.Setting == families.AfterPassage {
		// An engine's rounding grows with the input, but a restart then moves it by less than its scatter:
		// on llama.cpp at F16, 0.009 against 0.013. So it stays the host that its short prompts show.
		const scatters = 2.5
		host := s.metric().limits(Noise{Hop: s.Noise.Hidden, Grid: s.Noise.Grid})
		prior.shift = min(prior.shift, max(host.shift, scatters*s.Noise.Scatter))
	}
	return prior
}

// cells groups a prompt's samples by window and route. Only scatter moves the replies within one.
func cells(samples []Sample) [][]Sample {
	return list.Groups(samples, func(sample Sample) [2]int { return [2]int{sample.Window, sample.Route} })
}

// pairs returns the divergence of every two replies that only scatter sets apart.
func (s *Signature) pairs() []float64 {
	var divergences []float64
	for _, prompt := range s.Prompts {
		for _, cell := range cells(prompt.Samples) {
			for i, sample := range cell {
				divergences = append(divergences, make([]float64, sample.Count*(sample.Count-1)/2)...)
				for _, other := range cell[:i] {
					divergences = append(divergences, slices.Repeat([]float64{s.metric().divergence(sample, other)}, sample.Count*other.Count)...)
				}
			}
		}
	}
	return divergences
}

// scatterAt is the scatter of a quantile of the pairs that differ at all.
func scatterAt(p float64, pairs []float64) float64 {
	return stats.Rounded(root(stats.Quantile(p, list.Where(pairs, func(pair float64) bool { return pair > 0 })) / 2))
}

func (s *Signature) measureNoise() {
	pairs := s.pairs()
	s.Noise.Scatter = stats.Rounded(root(stats.Mean(pairs) / 2))
	if s.metric().traits().mixable {
		// An engine that can repeat itself exactly scatters only by its batches. Other kernels move it
		// further: llama.cpp at four bits by 0.14 between two replies, against 0.08.
		const otherKernels = 1.7
		hop := scatterAt(0.5, pairs)
		if slices.Contains(pairs, 0) && s.design().sampling {
			hop = stats.Rounded(otherKernels * hop)
		}
		s.Noise.Hop = max(hop, s.Noise.Hidden)
	}
}

// heldOut gauges each enrolled reply against the other samples of its prompt and route.
func (s *Signature) heldOut(g gauge) []float64 {
	var gaps []float64
	for i := range s.Prompts {
		prompt := &s.Prompts[i]
		for index, sample := range prompt.Samples {
			if others := s.peersOf(sample.Route, without(prompt.Samples, index)); len(others) > 0 && s.metric().steady(cells(others)[0]) {
				gaps = append(gaps, slices.Repeat([]float64{g(prompt, sample, others)}, sample.Count)...)
			}
		}
	}
	return gaps
}

// setBands puts the bands just beyond the held-out replies, and the cap above their rate of foreign ones.
func (s *Signature) setBands(gaps []float64, prior limits, strays int) (foreign stats.Tally) {
	const (
		// A far reply costs a window about 70 more, so few honest ones may be.
		farQuantile, foreignQuantile, margin = 0.99, 0.995, 1.05
		// The cap leaves room for a day with more of them than approval saw.
		confidence, headroom = 0.8, 1.5
	)
	widest := s.metric().traits().widest
	// The furthest of a few replies says little of the tail.
	const fewReplies = 6
	thin := 1 + stats.Share(fewReplies, len(gaps))
	s.Range.Foreign = stats.Rounded(min(widest, max(prior.foreign, thin*margin*stats.Quantile(foreignQuantile, gaps))))
	far := stats.Quantile(farQuantile, gaps)
	if s.Mode == families.Items && s.design().sampling {
		// A sibling's lists lie so near that the band is worth more honest ones.
		const listQuantile = 0.975
		far = stats.Quantile(listQuantile, gaps)
	}
	s.Range.Far = stats.Rounded(min(s.Range.Foreign, max(prior.far, thin*far)))
	foreign = tally(gaps, func(gap float64) bool { return gap > s.Range.Foreign })
	foreign = stats.Tally{Trials: foreign.Trials + strays, Hits: foreign.Hits + strays}
	s.Range.ForeignCap = stats.Rounded(max(leastCap, headroom*foreign.Upper(confidence)))
	return foreign
}

// drifted reports whether folding has carried a route, step by step, to another model.
func (s *Signature) drifted() bool {
	const steps = 3
	return slices.ContainsFunc(s.States, func(st State) bool {
		first := s.statesOf(st.Routes[0])[0]
		return s.typicalShift(s.sidesOf(st, first)) >= max(s.metric().traits().anotherModel, steps*s.priorLimits().shift)
	})
}

// indifferent reports whether one prompt's reply would pass for another's, as
// from a canned answer. Such a signature would not notice another model either.
func (s *Signature) indifferent() bool {
	var neighbours []sides
	for i := 1; i < len(s.Prompts); i++ {
		neighbours = append(neighbours, sides{s.Prompts[i-1].Samples, s.Prompts[i].Samples})
	}
	return s.typicalShift(neighbours) <= s.Range.ShiftLimit
}
