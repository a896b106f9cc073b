package gate

import (
	"context"
	"slices"
	"time"

	"driftgate/checks"
	"driftgate/checks/baseline"
	"driftgate/checks/behaviour"
	"driftgate/checks/finding"
	"driftgate/gate/lock"
	"driftgate/gate/report"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

// approve runs the checks and enrols. The entry is nil unless the baseline is whole
// and, for a window that is not thorough, the checks admit the target.
func (w *window) approve(ctx context.Context, seed string) (report.Target, *lock.Entry) {
	w.begin(ctx, seed)
	return w.finish(ctx)
}

// begin learns the dialect and the script.
func (w *window) begin(ctx context.Context, seed string) {
	if w.storedDialect() == nil {
		w.learn(ctx)
	} else if w.modes = []families.Kind{w.input.Baseline.Signature.Mode, families.Items}; w.storedDialect().Greedy() {
		w.modes = append(w.modes, families.Greedy)
	}
	if w.input.Baseline == nil && w.input.API == apis.Embeddings {
		w.input.Script.Seed = seed
	} else if w.input.Baseline == nil {
		w.collect(ctx, "counting tokens", families.CountIDs())
		w.input.Script.Seed, w.input.Script.System = seed, checks.Read(w.input).SystemSavesTokens()
	}
}

// finish sends what the checks and the enrolment still want.
func (w *window) finish(ctx context.Context) (report.Target, *lock.Entry) {
	w.input.Enrolling = true
	for round := 1; ; round++ {
		e := checks.Read(w.input).Enrolment(w.modes, w.info.StartedAt)
		w.input.Script = e.Script
		a := w.assess()
		// Enrolment is most of the cost, so it waits for the checks, and they look again at all that it brings.
		stage, wants := "checking", a.wants(w.thorough)
		if !a.rejected || w.thorough {
			wants = slices.Concat(wants, e.Pilots)
		}
		w.forecast.later = len(e.Wants)
		if len(wants) == 0 && (a.decision() == report.Admitted || w.thorough) {
			stage, wants, w.forecast.later = "enrolling", e.Wants, 0
		}
		if len(wants) == 0 || w.info.Outage != nil || round > mostRounds {
			return w.approvalReport(a, e)
		}
		w.collect(ctx, stage, w.client.Spread(wants))
	}
}

// approvalReport adds the enrolment to the checks, since the checks can all pass and leave nothing to pin.
func (w *window) approvalReport(a assessment, e checks.Enrolment) (report.Target, *lock.Entry) {
	checked := a.decision() == report.Admitted
	if result := (finding.Result{Findings: e.Findings, Wants: slices.Concat(e.Pilots, e.Wants)}); checked && len(result.Findings)+len(result.Wants) > 0 {
		result.Conclude([]finding.Rule{checks.MixedEndpoint, checks.Unenrollable}, "", "")
		a.add(w.judge("enrolment", result))
	}
	r := w.report(a)
	r.Caveats, r.Enrolment = nil, append(w.withoutLogprobs(), e.Unusable...)
	if e.Baseline == nil || a.decision() != report.Admitted && (!w.thorough || e.Baseline.Signature.Empty() && e.Baseline.Vectors == nil) {
		if len(e.Findings) == 0 {
			r.Enrolment = nil
		}
		return r, nil
	}
	entry := &lock.Entry{Model: w.input.Model, ApprovedAt: now().Truncate(time.Second), Dialect: w.client.Dialect(), Pace: w.measuredPace(), Baseline: *e.Baseline}
	if w.storedDialect() == nil && w.target.Approved != nil {
		entry.Dialect = w.target.Approved.Dialect
	}
	r.Baseline, r.Enrolment = entry.Info(), append(entry.Channels(), r.Enrolment...)
	r.Caveats = w.caveats(r)
	return r, entry
}

// withoutLogprobs says why a first approval did not even try logprobs.
func (w *window) withoutLogprobs() []baseline.Usability {
	switch {
	case w.input.Baseline != nil, w.input.API == apis.Embeddings, slices.Contains(w.modes, families.Logprobs):
		return nil
	case w.target.NoLogprobs:
		return []baseline.Usability{{Channel: finding.Logprobs, Reason: "turned off for this target"}}
	default:
		return []baseline.Usability{{Channel: finding.Logprobs, Reason: behaviour.Lacks(families.Logprobs)}}
	}
}
