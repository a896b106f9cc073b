package behaviour

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/checks/internal/words"
	"driftgate/checks/stats"
)

const (
	// leastShiftedCap lets an honest bad day put this share of replies just outside the range.
	leastShiftedCap = 0.15
	// highestCap is where a channel stops being able to tell a swap from noise.
	highestCap = 0.5
	// fewestHeldOut is the smallest group of held-out replies that quantiles are read from.
	fewestHeldOut = 12
)

// trial is the gaps of honest replies that took no part in what they were compared with.
type trial struct {
	gaps []float64
	// spans is set when the two sides come from different windows or conditions.
	spans bool
}

// heldOut scores each enrolled reply against the samples that rest leaves it. A
// prompt counts only if those are stable, as it would have been dropped otherwise.
func (s *Signature) heldOut(rest func(samples []Sample, index int) []Sample) []float64 {
	var gaps []float64
	for _, prompt := range s.Prompts {
		for i, sample := range prompt.Samples {
			others := rest(prompt.Samples, i)
			if !s.stable(others) {
				continue
			}
			if gap, scored := s.gap(sample, others); scored {
				gaps = append(gaps, slices.Repeat([]float64{gap}, sample.Count)...)
			}
		}
	}
	return gaps
}

func otherWindows(samples []Sample, index int) []Sample {
	return list.Where(samples, func(sample Sample) bool { return sample.Window != samples[index].Window })
}

// otherCondition sets serial replies against concurrent ones: each kind can be
// bit-identical within itself and still differ from the other.
func otherCondition(samples []Sample, index int) []Sample {
	return list.Where(samples, func(sample Sample) bool { return samples[index].Serial && !sample.Serial })
}

// calibrate sets the honest range from held-out replies, and drops unstable prompts.
func (s *Signature) calibrate(pairGaps []float64) error {
	m := metricFor(s.Mode)
	var samples []Sample
	for _, prompt := range s.Prompts {
		samples = append(samples, prompt.Samples...)
	}
	s.Grid = gridOf(samples)

	// Routes are kept apart unless that leaves most replies with nothing to be compared with.
	replies := 0
	for _, sample := range samples {
		replies += sample.Count
	}
	s.ByRoute = len(s.Routes) > 1
	s.ByRoute = s.ByRoute && stats.Share(len(s.heldOut(without)), replies) > 0.6

	byReply := s.heldOut(without)
	trials := []trial{{gaps: byReply}}
	if byWindow := s.heldOut(otherWindows); len(byWindow) >= fewestHeldOut {
		trials = append(trials, trial{byWindow, true})
	}
	forTolerances := slices.Clone(trials)
	if byCondition := s.heldOut(otherCondition); len(byCondition) >= fewestHeldOut {
		// So few replies show the middle of a distribution, but not its tail or a rate.
		forTolerances = append(forTolerances, trial{[]float64{stats.Quantile(0.5, byCondition)}, true})
	}
	shifted, foreign := 0.0, 0.0
	for _, t := range forTolerances {
		low, high := m.tolerances(t, s.Grid)
		shifted, foreign = max(shifted, low), max(foreign, high)
	}
	s.Shifted = m.bandFor(shifted, leastShiftedCap, trials)
	s.Foreign = m.bandFor(foreign, m.foreignCap, trials)
	if len(pairGaps) > 0 {
		m.allowFor(s, pairGaps)
	}
	widest := trials[len(trials)-1].gaps
	s.TypicalGap, s.TellRate = stats.Rounded(stats.Quantile(0.5, widest)), stats.Rounded(stats.Share(tellsIn(widest, s.Shifted.Tolerance), len(widest)))

	asked := len(s.Prompts)
	s.Prompts = list.Where(s.Prompts, func(prompt Prompt) bool { return s.stable(prompt.Samples) })
	switch {
	case !s.enough() || len(byReply) < fewestHeldOut:
		return fmt.Errorf("only %d of %d prompts got stable replies", len(s.Prompts), asked)
	case s.Shifted.Cap > highestCap:
		return fmt.Errorf("%s of held-out replies look like another model's", words.Percent(s.TellRate))
	case s.indifferent():
		return errors.New("the replies hardly depend on the prompt")
	default:
		return nil
	}
}

// indifferent reports whether one prompt's reply would pass for another's, as
// from a canned answer. Such a signature would not notice another model either.
func (s *Signature) indifferent() bool {
	m := metricFor(s.Mode)
	var gaps []float64
	for i := 1; i < len(s.Prompts); i++ {
		gaps = append(gaps, m.gap(s.Prompts[i-1].Samples[0], s.Prompts[i].Samples))
	}
	return stats.Share(tellsIn(gaps, s.Shifted.Tolerance), len(gaps)) < 0.25
}

// bandFor puts the cap above the worst trial's upper bound on the rate of tells.
func (m metric) bandFor(tolerance, leastCap float64, trials []trial) Band {
	const confidence = 0.8
	band := Band{Tolerance: m.bounded(tolerance), Cap: leastCap}
	for _, t := range trials {
		band.Cap = max(band.Cap, stats.Rounded(m.headroom*stats.UpperBound(tellsIn(t.gaps, band.Tolerance), len(t.gaps), confidence)))
	}
	return band
}

func (m metric) bounded(tolerance float64) float64 {
	return math.Ceil(min(tolerance, m.widest)*1e4) / 1e4
}

func tellsIn(gaps []float64, tolerance float64) int {
	return len(list.Where(gaps, func(gap float64) bool { return gap > tolerance }))
}
