package behaviour

import (
	"slices"

	"driftgate/checks/internal/window"
	"driftgate/checks/stats"
	"driftgate/probes"
	"driftgate/probes/families"
	"driftgate/probes/transport"
)

// A backend that cannot serve a behaviour probe may refuse it, and the retry then reaches the
// approved one. Errors are therefore an outage only if they hit other probes alike, or have passed.

// errorTest is what failed attempts at behaviour prompts amount to.
type errorTest struct {
	// prompts and controls count attempts, with failures as hits.
	prompts, controls stats.Tally
	// open is set until the errors are explained, and singledOut once they are known to spare other probes.
	open, singledOut bool
	// doubt is the share of the traffic that may hide behind errors that otherwise look like an outage.
	doubt float64
}

const (
	// followUp prompts are sent in turn with as many controls, so that a burst hits both alike.
	followUp, mostControls = 16, 160
	// Errors are an outage once other probes fail at least half as often, and the excess is bounded.
	leastControlRatio, mostExcess = 0.5, 0.25
)

// failedAttempts leaves out an attempt that the run itself cut off.
func failedAttempts(o probes.Observation) int {
	if o.OK() || o.Failure.Cause == transport.CauseDeadline || o.Failure.Cause == transport.CauseInterrupted {
		return max(0, o.Attempts-1)
	}
	return o.Attempts
}

// testErrors needs a clean stretch of the given length, or controls that fail too.
func (s *Signature) testErrors(w *window.Index, stretch int, alpha float64) errorTest {
	own := s.IDs()
	count := func(observations []probes.Observation) (prompts, controls stats.Tally, clean int) {
		for _, o := range observations {
			t := &controls
			switch {
			case slices.Contains(own, o.Probe):
				if t, clean = &prompts, clean+1; failedAttempts(o) > 0 {
					clean = 0
				}
			case o.Probe.Kind() != families.Control && o.Probe.Kind() != families.Count:
				continue
			}
			t.Trials, t.Hits = t.Trials+o.Attempts, t.Hits+failedAttempts(o)
		}
		return prompts, controls, clean
	}
	prompts, controls, clean := count(w.Observations)
	t := errorTest{prompts: prompts, controls: controls}
	if prompts.Hits == 0 || clean >= stretch {
		return t
	}
	excess := prompts.ExcessOver(controls, confidence)
	if controls.Hits > 0 && controls.Rate() >= leastControlRatio*prompts.Rate() && excess <= mostExcess {
		t.doubt = max(0, excess)
		return t
	}
	// Only probes that were sent side by side can show that one kind is singled out.
	if first := slices.IndexFunc(w.Observations, func(o probes.Observation) bool { return o.Probe.Kind() == families.Control }); first >= 0 {
		t.prompts, t.controls, _ = count(w.Observations[first:])
		failures := stats.Tally{Trials: t.prompts.Hits + t.controls.Hits, Hits: t.prompts.Hits}
		t.singledOut = failures.Tail(stats.Share(t.prompts.Trials, t.prompts.Trials+t.controls.Trials)) <= alpha
		if !t.singledOut && t.controls.Trials >= mostControls {
			t.doubt = max(0, excess)
			return t
		}
	}
	t.open = true
	return t
}
