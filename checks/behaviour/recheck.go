package behaviour

import (
	"math"
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/stats"
	"driftgate/probes"
)

// Answered lists the prompts with a reply that the signature's metric can read.
func (s *Signature) Answered(w *window.Index) []probes.ID {
	return list.Where(s.IDs(), func(id probes.ID) bool { return len(s.readAll(w, id)) > 0 })
}

func (s *Signature) readAll(w *window.Index, id probes.ID) []Sample {
	var samples []Sample
	for _, o := range w.RepliesTo(id) {
		if sample, read := s.read(o); read {
			sample.Count = 1
			samples = append(samples, sample)
		}
	}
	return samples
}

// Agree reports whether two parts of a window answer the given prompts alike. It needs no enrolment:
// replies must lie no farther apart across the parts than within them. It errs towards no, which only costs replies.
func (s *Signature) Agree(earlier, later *window.Index, prompts []probes.ID) bool {
	const (
		// mostExcess, as a share of the divergence within the parts, is a shift as large as the scatter.
		mostExcess = 0.5
		// mostErrors catches a smaller excess that all prompts show alike.
		mostErrors = 4
		// leastExcess is a shift of 0.01, which a restart gives an engine that otherwise repeats itself exactly.
		leastExcess = 1e-4
	)
	divergence := s.metric().divergence
	var excesses, scatters []float64
	for _, id := range prompts {
		before, after := s.readAll(earlier, id), s.readAll(later, id)
		inAfter, measured := within(divergence, after)
		if !measured {
			continue
		}
		inBefore, measured := within(divergence, before)
		if !measured {
			inBefore = inAfter
		}
		var across []float64
		for _, a := range before {
			across = slices.Concat(across, list.Each(after, func(b Sample) float64 { return divergence(a, b) }))
		}
		scatter := (inBefore + inAfter) / 2
		excesses, scatters = append(excesses, stats.Mean(across)-scatter), append(scatters, scatter)
	}
	// One prompt may fail on a sound endpoint.
	if len(excesses) < max(len(prompts)-1, 2) {
		return false
	}
	excess := stats.Mean(excesses)
	variance := stats.Mean(list.Each(excesses, func(e float64) float64 { return (e - excess) * (e - excess) }))
	standardError := math.Sqrt(variance / float64(len(excesses)-1))
	return excess <= leastExcess || excess <= mostExcess*stats.Mean(scatters) && excess <= mostErrors*standardError
}
