package gate

import (
	"slices"

	"driftgate/checks/finding"
	"driftgate/gate/report"
	"driftgate/probes"
)

// report turns the last assessment of a window into its report.
func (w *window) report(a assessment) report.Target {
	if w.client != nil {
		w.info.EndedAt = now()
	}
	r := report.Target{
		Name: w.target.Name, Decision: a.decision(), Location: w.target.Location, Window: w.info,
		Identity:     report.Identity{Declared: w.declared, Claimed: a.evidence.Claimed(), Measured: a.evidence.Measured()},
		Measurements: a.evidence.Measurements(),
	}
	if approved := w.target.Approved; approved != nil {
		r.Baseline = approved.Info()
	}
	pending := w.pendingSuspicions(a)
	for _, result := range a.results {
		result.findings = append(slices.Clip(result.findings), pending[result.name]...)
		r.Checks = append(r.Checks, w.checkReport(result, r.Decision))
		r.Signals, r.Coverage = append(r.Signals, result.Signals...), append(r.Coverage, result.Coverage...)
	}
	w.gate.Registry.mark(r.Routes)
	withdrawAssurance(r)
	r.Caveats, r.Next = w.caveats(r), nextStep(r)
	return r
}

// pendingSuspicions returns, by check, the faults that an outage kept from being reproduced. A check
// reports such a fault only once it has run out of tries, so its repeats are counted as failed.
func (w *window) pendingSuspicions(a assessment) map[string][]report.Finding {
	if w.info.Outage == nil || a.rejected {
		return nil
	}
	answered := map[probes.ID]bool{}
	for _, o := range w.input.Observations {
		answered[o.Probe] = answered[o.Probe] || o.OK()
	}
	// No fault is given more tries than this.
	const mostTries = 8
	input, closed := w.input, a
	for range mostTries {
		repeats := slices.DeleteFunc(closed.wants(true), func(id probes.ID) bool { return !answered[id] })
		if len(repeats) == 0 {
			break
		}
		input.Observations = slices.Clip(input.Observations)
		for _, id := range repeats {
			input.Observations = append(input.Observations, probes.Observation{Probe: id, Failure: w.info.Outage})
		}
		closed = w.runChecks(input)
	}
	pending := map[string][]report.Finding{}
	for _, result := range closed.results {
		for _, found := range result.findings {
			known := slices.ContainsFunc(a.results, func(j judged) bool { return slices.Contains(j.findings, found) })
			if found.Rule == report.UnreproducedRule && !known {
				pending[result.name] = append(pending[result.name], found)
			}
		}
	}
	return pending
}

const cutShort = "not finished, as the target was already rejected"

func (w *window) checkReport(result judged, decision report.Decision) report.Check {
	r := report.Check{Name: result.name, Verdict: result.Verdict, Summary: result.Summary, Findings: result.findings}
	unfinished := len(result.Wants) > 0
	if unfinished && decision == report.Rejected {
		// Doubts that more replies would have settled are no findings.
		r.Findings = slices.DeleteFunc(r.Findings, func(f report.Finding) bool { return f.Action == finding.NotScored })
	}
	switch {
	case result.has(finding.Reject):
		r.Status = report.Failed
	case unfinished && decision == report.Rejected:
		r.Status, r.Verdict, r.Summary = report.Skipped, "", cutShort
	case result.has(finding.NotScored):
		r.Status = report.Unscored
	case unfinished:
		message := "the window closed before the check had enough evidence"
		if w.info.Outage != nil {
			message = w.info.Outage.Message
		}
		open := unfinishedCheck(result.name, message)
		r.Status, r.Summary, r.Findings = report.Unscored, open.Summary, append(open.Findings, r.Findings...)
		if r.Verdict != "" {
			r.Verdict = finding.Insufficient
		}
	case result.Verdict == finding.Insufficient && decision == report.NotScored:
		r.Status = report.Unscored
	case result.has(finding.Warn):
		r.Status = report.Warned
	case result.Skipped, result.Verdict == finding.Insufficient:
		r.Status = report.Skipped
	default:
		r.Status = report.Passed
	}
	return r
}

func (w *window) caveats(r report.Target) []string {
	var caveats []string
	switch {
	case w.only != "":
	case r.Baseline == nil:
		caveats = append(caveats, "No baseline: only the checks that need none ran, so a swap within one vocabulary would pass.")
	case r.Decision == report.Admitted && r.Baseline.Provisional:
		caveats = append(caveats, "The baseline is provisional: it knows one window's noise. `driftgate approve --add` folds in another.")
	}
	if r.Decision == report.Admitted && w.only == "" && !w.input.Enrolling {
		caveats = append(caveats, r.ScopeNotes()...)
	}
	if slices.ContainsFunc(r.Checks, func(c report.Check) bool { return c.Summary == cutShort }) {
		caveats = append(caveats, report.NotCoveredLead+"the rest of the suite. The run stopped at this rejection, so there may be other faults.")
	}
	if ref := w.input.Reference; ref != nil && ref.EmbedsDate && w.only == "" {
		caveats = append(caveats, "This model's chat template can embed the date. Where it does, behaviour changes every midnight.")
	}
	return caveats
}

// nextStep is the remedy of what decided the target.
func nextStep(r report.Target) string {
	if outage := r.Window.Outage; outage != nil && r.Decision == report.NotScored {
		return outage.Cause.Remedy()
	}
	return r.Remedy()
}

// withdrawAssurance keeps the usage check from vouching for bills that another check found too high.
func withdrawAssurance(r report.Target) {
	if !slices.ContainsFunc(r.Findings(), report.Finding.Overbills) {
		return
	}
	for i, check := range r.Checks {
		if check.Name == "usage" && check.Status == report.Passed {
			r.Checks[i].Summary = "no further fault in the bills"
		}
	}
}
