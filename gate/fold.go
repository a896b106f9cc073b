package gate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"driftgate/checks"
	"driftgate/checks/finding"
	"driftgate/gate/config"
	"driftgate/gate/lock"
	"driftgate/gate/record"
	"driftgate/gate/report"
)

// Fold adds a log's windows to the named targets' entries, with no request, and returns the entries to pin.
func (g *Gate) Fold(log string, names []string, cfg *Config, locked *lock.Lock) (*report.Report, map[string]*lock.Entry, error) {
	folds := map[string]*fold{}
	for _, name := range names {
		entry, err := locked.Entry(name)
		if err != nil {
			return nil, nil, err
		} else if entry == nil {
			return nil, nil, &NotApprovedError{Target: name, Lock: locked}
		}
		folds[name] = &fold{approved: entry, entry: *entry, passedOver: map[string]int{}, seen: map[string]bool{}}
	}
	warnings, err := record.Each(log, func(saved record.Window) bool {
		f := folds[saved.Target]
		return f != nil && saved.Baseline != nil && saved.Window.StartedAt.After(f.approved.FoldedUntil)
	}, func(saved record.Window) error {
		w, err := g.reopen(saved, cfg, locked)
		if errors.Is(err, errOtherBaseline) {
			return nil
		} else if err == nil {
			folds[saved.Target].take(w, saved, cfg.Targets[saved.Target])
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	r, entries := g.newReport("approve"), map[string]*lock.Entry{}
	r.Source, r.Warnings = report.Replayed, append(r.Warnings, warnings...)
	for _, name := range names {
		f := folds[name]
		if r.Targets = append(r.Targets, f.report(name, log)); f.folded > 0 {
			entries[name] = &f.entry
		}
	}
	return r.finish(), entries, nil
}

// fold is one entry on its way through a log.
type fold struct {
	approved *lock.Entry
	entry    lock.Entry
	// folded counts the windows that went in, and passedOver the others by reason.
	folded     int
	passedOver map[string]int
	seen       map[string]bool
	latest     report.Target
}

// take judges a window against the entry as it was approved, so that folding cannot creep away from it step by step.
func (f *fold) take(w *window, saved record.Window, target config.Target) {
	if f.seen[saved.Window.ID] {
		return
	}
	f.seen[saved.Window.ID] = true
	outcome := w.report(w.assess())
	reason := unfoldable(saved, outcome, target)
	if reason == "" {
		w.input.Baseline = &f.entry.Baseline
		folded, err := checks.Read(w.input).Fold(saved.Window.StartedAt)
		if err == nil {
			f.entry.Baseline, f.folded, f.latest = *folded, f.folded+1, outcome
			f.entry.FoldedUntil = slices.MaxFunc([]time.Time{f.entry.FoldedUntil, saved.Window.StartedAt}, time.Time.Compare)
			return
		}
		reason = "unusable, as " + err.Error()
	}
	f.passedOver[reason]++
}

// unfoldable says why a window must not become part of what counts as honest.
func unfoldable(saved record.Window, outcome report.Target, target config.Target) string {
	switch {
	case saved.Decision == report.Rejected, outcome.Decision == report.Rejected:
		return "rejected"
	case saved.Decision != report.Admitted, saved.Lines != len(saved.Input.Observations):
		return "not scored"
	case !sameEndpoint(saved.Declared, target):
		return "of another endpoint"
	case slices.ContainsFunc(slices.Concat(saved.Findings, outcome.Findings()), showsOtherBackend):
		return "admitted only by a waiver or by policy"
	default:
		return ""
	}
}

// sameEndpoint keeps a reseller that was checked against the entry out of it. Version 1 logs name only the host.
func sameEndpoint(logged report.Declared, target config.Target) bool {
	own := Target{Endpoint: target.Endpoint(func(string) string { return "" })}.declared()
	logged.Endpoint = cmp.Or(logged.Endpoint, own.Endpoint)
	return logged == own
}

// showsOtherBackend is true of a finding that would have stopped the window, other than a small shift:
// waiving that is how a host's second state gets into its baseline.
func showsOtherBackend(f report.Finding) bool {
	rule, _ := checks.RuleByID(f.Rule)
	behavioural := slices.Contains([]finding.Verdict{finding.DriftConfirmed, finding.GrayCandidate, finding.DriftCandidate, finding.CheckpointChange}, rule.Verdict)
	return behavioural && rule.Default != finding.Warn && rule.ID != checks.SmallShift.ID
}

func (f *fold) report(name, log string) report.Target {
	note := fmt.Sprintf("Windows folded in from %s: %d.", log, f.folded)
	for _, reason := range slices.Sorted(maps.Keys(f.passedOver)) {
		note += fmt.Sprintf(" Left out as %s: %d.", reason, f.passedOver[reason])
	}
	if f.folded == 0 {
		message := "the log has no new admitted window that was checked against this entry"
		return report.Target{
			Name: name, Decision: report.NotScored, Baseline: f.approved.Info(), Caveats: []string{note},
			Identity: report.Identity{Declared: report.Declared{Model: f.approved.Model, API: f.approved.API}},
			Checks:   []report.Check{unfinishedCheck("enrolment", message)},
			Next:     "Save windows with `driftgate check --observations`, and run this again.",
		}
	}
	return report.Target{
		Name: name, Decision: report.Admitted, Identity: f.latest.Identity, Baseline: f.entry.Info(), Enrolment: f.entry.Channels(), Caveats: []string{note},
		Window: report.WindowInfo{ID: f.latest.Window.ID, StartedAt: now(), EndedAt: now()},
		Checks: []report.Check{{Name: "enrolment", Status: report.Passed, Summary: "saved windows were folded in, with no request"}},
	}
}
