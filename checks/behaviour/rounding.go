package behaviour

import (
	"slices"

	"driftgate/checks/internal/window"
	"driftgate/checks/stats"
	"driftgate/probes"
)

// A quantized engine rounds its activations, which blows any change in the order of its
// arithmetic up to noise of one size. A server with one slot repeats itself exactly, and so
// hides that noise until it is restarted with other flags. A prompt that is computed once
// cold and once from the prefix cache shows it at approval.

// pairedProbes are each sent twice running.
func (e Enrolment) pairedProbes() []probes.ID {
	ids := make([]probes.ID, metricFor(e.signature.Script.Mode).pairs)
	for index := range ids {
		ids[index] = e.signature.Script.Prompt(index).As(probes.Prefixed)
	}
	return ids
}

// pairGaps scores each cached reply against the cold one, where both came by one route.
func (e Enrolment) pairGaps(s *Signature) []float64 {
	var gaps []float64
	for _, id := range e.pairedProbes() {
		replies := e.index.RepliesTo(id)
		if len(replies) < 2 || window.RouteOf(replies[0]) != window.RouteOf(replies[1]) {
			continue
		}
		cold, coldMeasured := s.sampleOf(replies[0])
		if cached, measured := s.sampleOf(replies[1]); measured && coldMeasured {
			gaps = append(gaps, metricFor(s.Mode).gap(cached, []Sample{cold}))
		}
	}
	return gaps
}

func allowForLogprobRounding(s *Signature, pairGaps []float64) {
	// The gap to one sample is half as large again as that to the nearest of several,
	// so this is the margin that held-out replies get.
	const margin = 3
	m, shifted := metricFor(s.Mode), margin*stats.Quantile(0.5, pairGaps)
	s.Shifted.Tolerance = max(s.Shifted.Tolerance, m.bounded(shifted))
	s.Foreign.Tolerance = max(s.Foreign.Tolerance, m.bounded(foreignOverShifted*shifted))
}

// allowForGreedyRounding acts only where pairs fork far more often than enrolled replies do.
// So few pairs give a loose cap, which would otherwise cost the power to see a partial swap.
func allowForGreedyRounding(s *Signature, pairGaps []float64) {
	const confidence, ratio, least = 0.95, 2, 0.03
	if stats.LowerBound(tellsIn(pairGaps, 0), len(pairGaps), confidence) <= least+ratio*s.forkRate() {
		return
	}
	m := metricFor(s.Mode)
	paired := m.bandFor(m.widest, leastShiftedCap, []trial{{gaps: pairGaps}})
	for _, band := range []*Band{&s.Shifted, &s.Foreign} {
		*band = Band{Tolerance: paired.Tolerance, Cap: max(band.Cap, min(paired.Cap, highestCap))}
	}
}

// forkRate is the chance that two enrolled replies to one prompt differ.
func (s *Signature) forkRate() float64 {
	forks, pairs := 0, 0
	for _, prompt := range s.Prompts {
		for i, sample := range prompt.Samples {
			for _, other := range without(prompt.Samples, i) {
				if pairs += sample.Count * other.Count; !slices.Equal(sample.Answer, other.Answer) {
					forks += sample.Count * other.Count
				}
			}
		}
	}
	return stats.Share(forks, pairs)
}
