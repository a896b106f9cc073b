package gate

import (
	"context"
	"time"

	"driftgate/checks"
	"driftgate/probes"
)

// approve runs the checks and enrols. The entry is nil unless the baseline is whole
// and, for a window that is not thorough, the checks admit the target.
func (w *window) approve(ctx context.Context, seed string) (TargetReport, *Entry) {
	w.input.Enrolling = true
	if w.storedDialect() == nil {
		w.learn(ctx)
	}
	modes := w.modes
	if w.input.Baseline != nil {
		modes = []probes.Kind{w.input.Baseline.Signature.Mode}
	} else {
		w.collect(ctx, "counting tokens", probes.CountIDs())
		w.input.Script.Seed, w.input.Script.System = seed, checks.Read(w.input).SystemSavesTokens()
	}
	var baseline *checks.Baseline
	var unusable []checks.Usability
	if w.input.Baseline == nil && len(modes) > 0 && modes[0] != probes.Logprobs {
		unusable = append(unusable, checks.Usability{Channel: checks.Logprobs, Reason: w.whyNoLogprobs()})
	}
	var err error
	for _, mode := range modes {
		w.input.Script.Mode = mode
		if baseline, err = w.enrol(ctx); err == nil {
			break
		}
		unusable = append(unusable, checks.Usability{Channel: checks.ChannelOf(mode), Reason: err.Error()})
	}
	return w.approvalReport(baseline, unusable, err != nil)
}

func (w *window) whyNoLogprobs() string {
	if w.target.NoLogprobs {
		return "turned off for this target"
	}
	return checks.ErrNoLogprobs.Error()
}

// enrol returns an error when the script cannot measure the endpoint, and no
// baseline when the checks or an outage stop the approval.
func (w *window) enrol(ctx context.Context) (*checks.Baseline, error) {
	stopped := func() bool {
		admitted := w.settle(ctx).decision() == Admitted
		return w.info.Outage != nil || !admitted && !w.thorough
	}
	if stopped() {
		return nil, nil
	}
	if w.input.Baseline == nil {
		w.collect(ctx, "pilot", checks.Read(w.input).EnrolmentPlan().Pilot)
		if err := checks.Read(w.input).TryPilot(); err != nil && w.info.Outage == nil {
			return nil, err
		}
	}
	plan := checks.Read(w.input).EnrolmentPlan()
	for _, pass := range plan.Passes {
		w.collect(ctx, "enrolling", pass)
	}
	if w.info.Outage == nil && len(plan.Serial) > 0 {
		w.announce("enrolling one at a time", len(plan.Serial))
		w.record(w.client.CollectSerially(ctx, plan.Serial))
	}
	// The many new replies can show what the first few did not.
	if stopped() {
		return nil, nil
	}
	return checks.Read(w.input).Enrol()
}

// approvalReport adds the enrolment to the checks, since the checks can all pass and leave nothing to pin.
func (w *window) approvalReport(baseline *checks.Baseline, unusable []checks.Usability, exhausted bool) (TargetReport, *Entry) {
	a := w.assess()
	if baseline == nil && a.decision() == Admitted {
		enrolment := judged{name: "enrolment", Result: checks.Result{Wants: []probes.ID{w.input.Script.Prompt(0)}}}
		if exhausted {
			finding := checks.Finding{Rule: checks.Unenrollable.ID, Message: unusable[len(unusable)-1].Reason}
			enrolment = w.judge(enrolment.name, checks.Result{Summary: "behaviour cannot be measured", Findings: []checks.Finding{finding}})
		}
		if a.add(enrolment); a.decision() == Admitted {
			baseline = a.evidence.EnrolWire()
		}
	}
	report := w.report(a)
	report.Caveats = nil
	if exhausted {
		report.Enrolment = unusable
	}
	if baseline == nil {
		return report, nil
	}
	entry := &Entry{Model: w.input.Model, ApprovedAt: now().Truncate(time.Second), Dialect: w.client.Dialect(), Baseline: *baseline}
	if w.storedDialect() == nil && w.target.Approved != nil {
		entry.Dialect = w.target.Approved.Dialect
	}
	report.Baseline, report.Enrolment = entry.info(), append(baseline.Channels(), unusable...)
	report.Caveats = w.caveats(report)
	return report, entry
}
