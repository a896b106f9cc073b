package gate

import (
	"fmt"
	"slices"
	"strings"

	"driftgate/checks"
	"driftgate/probes"
)

// report turns the last assessment of a window into its report.
func (w *window) report(a assessment) TargetReport {
	if w.client != nil {
		w.info.EndedAt = now()
	}
	report := TargetReport{
		Name: w.target.Name, Decision: a.decision(), Location: w.target.Location, Window: w.info,
		Identity:     Identity{Declared: w.declared, Claimed: a.evidence.Claimed(), Measured: a.evidence.Measured()},
		Measurements: a.evidence.Measurements(),
	}
	if approved := w.target.Approved; approved != nil {
		report.Baseline = approved.info()
	}
	pending := w.pendingSuspicions(a)
	for _, result := range a.results {
		result.findings = append(slices.Clip(result.findings), pending[result.name]...)
		report.Checks = append(report.Checks, w.checkReport(result, report.Decision))
		report.Signals = append(report.Signals, result.Signals...)
	}
	w.gate.Registry.mark(report.Routes)
	report.Caveats, report.Next = w.caveats(report), nextStep(report)
	return report
}

// pendingSuspicions returns, by check, the faults that an outage kept from being reproduced. A check
// reports such a fault only once it has run out of tries, so its repeats are counted as failed.
func (w *window) pendingSuspicions(a assessment) map[string][]Finding {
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
	pending := map[string][]Finding{}
	for _, result := range closed.results {
		for _, finding := range result.findings {
			known := slices.ContainsFunc(a.results, func(j judged) bool { return slices.Contains(j.findings, finding) })
			if finding.Rule == UnreproducedRule && !known {
				pending[result.name] = append(pending[result.name], finding)
			}
		}
	}
	return pending
}

func (w *window) checkReport(result judged, decision Decision) CheckReport {
	report := CheckReport{Name: result.name, Verdict: result.Verdict, Summary: result.Summary, Findings: result.findings}
	unfinished := len(result.Wants) > 0
	switch {
	case result.has(checks.Reject):
		report.Status = Failed
	case unfinished && decision == Rejected:
		report.Status, report.Verdict, report.Summary = Skipped, "", "not finished, as the target was already rejected"
		report.Findings = slices.DeleteFunc(report.Findings, func(f Finding) bool { return f.Action == checks.NotScored })
	case result.has(checks.NotScored):
		report.Status = Unscored
	case unfinished:
		message := "the window closed before the check had enough evidence"
		if w.info.Outage != nil {
			message = w.info.Outage.Message
		}
		open := unfinishedCheck(result.name, message)
		report.Status, report.Summary, report.Findings = Unscored, open.Summary, append(open.Findings, report.Findings...)
		if report.Verdict != "" {
			report.Verdict = checks.Insufficient
		}
	case result.Verdict == checks.Insufficient && decision == NotScored:
		report.Status = Unscored
	case result.has(checks.Warn):
		report.Status = Warned
	case result.Skipped, result.Verdict == checks.Insufficient:
		report.Status = Skipped
	default:
		report.Status = Passed
	}
	return report
}

func (w *window) caveats(report TargetReport) []string {
	var caveats []string
	switch {
	case w.only != "":
	case report.Baseline == nil:
		caveats = append(caveats, "No baseline: only the checks that need none ran, so a swap within one vocabulary would pass.")
	case report.Decision == Admitted && report.Baseline.Provisional:
		caveats = append(caveats, "The baseline is provisional: it knows one window's noise. `driftgate approve --add` folds in another.")
	}
	var unmeasured []string
	for _, signal := range report.Signals {
		if signal.Movement == checks.Skipped {
			unmeasured = append(unmeasured, fmt.Sprintf("%s (%s)", signal.Channel, signal.Detail))
		}
	}
	if report.Decision == Admitted && len(unmeasured) > 0 {
		caveats = append(caveats, "Channels not measured: "+strings.Join(unmeasured, ", ")+".")
	}
	if ref := w.input.Reference; ref != nil && ref.EmbedsDate && w.only == "" {
		caveats = append(caveats, "This model's chat template can embed the date. Where it does, behaviour changes every midnight.")
	}
	return caveats
}

// nextStep is the remedy of what decided the target.
func nextStep(report TargetReport) string {
	deciding := map[Decision]checks.Action{Rejected: checks.Reject, NotScored: checks.NotScored}[report.Decision]
	if outage := report.Window.Outage; outage != nil && report.Decision == NotScored {
		return outage.Cause.Remedy()
	}
	var remedy string
	for _, check := range report.Checks {
		for _, finding := range check.Findings {
			// Behaviour that could not be measured is a symptom, and a later check names its cause.
			if rule, _ := checks.RuleByID(finding.Rule); finding.Action == deciding && (remedy == "" || deciding == checks.NotScored) {
				remedy = rule.Remedy
			}
		}
	}
	return remedy
}
