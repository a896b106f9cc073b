package gate

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"driftgate/gate/lock"
	"driftgate/gate/record"
	"driftgate/gate/report"
)

// Judge recomputes a report from saved windows, with no network. The config and the lock supply the
// baselines. Waivers apply as of each window's date. It takes the windows as they are, at any age.
func (g *Gate) Judge(windows []record.Window, config *Config, locked *lock.Lock) (*report.Report, error) {
	r := g.newReplay()
	for _, saved := range windows {
		target, err := g.replay(r, saved, config, locked)
		if err != nil {
			return nil, err
		}
		if note, stale := target.Stale(report.DefaultMaxAge); stale {
			r.Warnings = append(r.Warnings, note)
		}
		r.Targets = append(r.Targets, target)
	}
	return r.finish(), nil
}

// Currency says what a log must hold to stand for the present.
type Currency struct {
	// Expected are the targets that it must have. If there are any, stale windows of others are left out.
	Expected []string
	MaxAge   time.Duration
	// NoBaseline accepts windows that were compared with nothing, even of approved targets.
	NoBaseline bool
}

// JudgeLatest is [Gate.Judge] as a gate on the present: evidence that is old, partial or weaker is a gap.
func (g *Gate) JudgeLatest(logged []record.Latest, currency Currency, config *Config, locked *lock.Lock) (*report.Report, error) {
	report := g.newReplay()
	seen := map[string]bool{}
	for _, latest := range logged {
		name := latest.Target
		seen[name] = true
		if len(currency.Expected) > 0 && time.Since(latest.LastActive()) > currency.MaxAge && !slices.Contains(currency.Expected, name) {
			report.Warnings = append(report.Warnings, fmt.Sprintf("the old windows of %q were left out, as it is not in the config", name))
			continue
		}
		if !latest.Unfinished.IsZero() {
			report.Gaps = append(report.Gaps, fmt.Sprintf("the run that began on %s saved no window of %q: collect a new one", latest.Unfinished.Format(time.RFC3339), name))
		}
		if len(latest.Windows) == 0 {
			continue
		}
		target, err := g.replayStanding(report, latest.Windows, currency, config, locked)
		if err != nil {
			return nil, err
		}
		if note, stale := target.Stale(currency.MaxAge); stale {
			report.Gaps = append(report.Gaps, note+": collect a new window, or name this one with --window "+target.Window.ID)
		}
		if target.Baseline == nil && !currency.NoBaseline && (locked.Has(name) || config.Targets[name].Template != "") {
			report.Gaps = append(report.Gaps, fmt.Sprintf("%q is approved, but its window was compared with no baseline: collect a new one, or give --no-baseline", name))
		}
		report.Targets = append(report.Targets, target)
	}
	for _, name := range currency.Expected {
		if !seen[name] {
			report.Gaps = append(report.Gaps, fmt.Sprintf("the log has no window of %q: collect one, or pick targets with --target", name))
		}
	}
	return report.finish(), nil
}

// replayStanding judges a target's latest window, and those before it that it is too weak to overrule.
func (g *Gate) replayStanding(into openReport, windows []record.Window, currency Currency, config *Config, locked *lock.Lock) (report.Target, error) {
	standing, err := g.replay(into, windows[0], config, locked)
	if err != nil || currency.NoBaseline {
		return standing, err
	}
	for _, earlier := range windows[1:] {
		if earlier.Decision != report.Rejected && (standing.Baseline != nil || earlier.Baseline == nil) {
			continue
		}
		target, err := g.replay(into, earlier, config, locked)
		switch {
		case errors.Is(err, errOtherBaseline):
			// A later approval has settled what that window showed.
		case err != nil:
			return standing, err
		case target.Outranks(&standing):
			standing = target
		}
	}
	return standing, nil
}

func (g *Gate) newReplay() openReport {
	r := g.newReport("judge")
	r.Source, r.Targets = report.Replayed, []report.Target{}
	return r
}

// replay judges one window, and notes in the report what concerns the whole run.
func (g *Gate) replay(into openReport, saved record.Window, config *Config, locked *lock.Lock) (report.Target, error) {
	w, err := g.reopen(saved, config, locked)
	if err != nil {
		return report.Target{}, err
	}
	if saved.Source == report.Simulated {
		into.Source = report.Simulated
	}
	// What was lost may be what rejected the target.
	if lost := saved.Lines - len(w.input.Observations); lost > 0 {
		into.Gaps = append(into.Gaps, fmt.Sprintf("window %s of %q has lost %d of its %d observations", saved.Window.ID, saved.Target, lost, saved.Lines))
	}
	return w.report(w.assess()), nil
}
