package gate

import (
	"slices"
	"sync"

	"driftgate/checks"
	"driftgate/checks/finding"
	"driftgate/gate/report"
	"driftgate/probes"
)

// Evidence makes a gate keep the text of its requests and replies until a run ends.
type Evidence struct {
	// Deliver gets a case for each target. An error keeps the run from passing.
	Deliver func(*report.Report, []report.Case) error

	mu      sync.Mutex
	windows []*window
}

// watch does nothing unless evidence is wanted, and nor do the other methods.
func (e *Evidence) watch(w *window) {
	if e == nil {
		return
	}
	w.client.KeepText()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.windows = append(e.windows, w)
}

// release lets go of the text of a window that has nothing to show, which bounds the memory of a fleet.
func (e *Evidence) release(w *window, outcome report.Target) {
	if e != nil && len(outcome.Findings()) == 0 {
		w.input.Observations = nil
	}
}

func (e *Evidence) deliver(r *report.Report) {
	if e == nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	cases := make([]report.Case, len(r.Targets))
	for i := range r.Targets {
		cases[i].Target = &r.Targets[i]
		for _, w := range e.windows {
			if w.info.ID == r.Targets[i].Window.ID {
				cases[i].Charges, cases[i].Expected = w.charges(&r.Targets[i]), e.expectedOf(w)
			}
		}
	}
	e.windows = nil
	if err := e.Deliver(r, cases); err != nil {
		r.Gaps = append(r.Gaps, "the evidence could not be written: "+err.Error())
		r.Decide()
	}
}

func (w *window) charges(outcome *report.Target) (charges []report.Charge) {
	reading := checks.Read(w.input)
	for _, check := range outcome.Checks {
		for _, found := range check.Findings {
			charge := report.Charge{Finding: found}
			charge.Exhibits, charge.Exact = reading.Behind(check.Name, found.Finding)
			// A check that did not finish says nothing of the endpoint, unless requests failed. Then all such checks say the same.
			told := slices.ContainsFunc(charges, func(c report.Charge) bool { return c.Rule == found.Rule })
			if found.Action != finding.Ignore && (found.Rule != finding.Incomplete.ID || charge.Exact && !told) {
				charges = append(charges, charge)
			}
		}
	}
	return charges
}

// expectedOf finds the replies from which this run made the window's baseline.
func (e *Evidence) expectedOf(w *window) map[probes.ID]probes.Observation {
	expected := map[probes.ID]probes.Observation{}
	for _, origin := range e.windows {
		if origin.enrolled == nil || origin.enrolled != w.target.Approved {
			continue
		}
		for _, o := range origin.input.Observations {
			if _, known := expected[o.Probe]; !known && o.OK() {
				expected[o.Probe] = o
			}
		}
	}
	return expected
}
