package gate

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"driftgate/probes"
)

// Judge recomputes a report from saved windows, with no network. The config and the lock supply the
// baselines. Waivers apply as of each window's date. It takes the windows as they are, at any age.
func (g *Gate) Judge(windows []Window, config *Config, lock *Lock) (*Report, error) {
	report := g.newReplay()
	for _, saved := range windows {
		target, err := g.replay(report, saved, config, lock)
		if err != nil {
			return nil, err
		}
		if note, stale := target.Stale(DefaultMaxAge); stale {
			report.Warnings = append(report.Warnings, note)
		}
		report.Targets = append(report.Targets, target)
	}
	return report.finish(), nil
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
func (g *Gate) JudgeLatest(logged []Latest, currency Currency, config *Config, lock *Lock) (*Report, error) {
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
		target, err := g.replayStanding(report, latest.Windows, currency, config, lock)
		if err != nil {
			return nil, err
		}
		if note, stale := target.Stale(currency.MaxAge); stale {
			report.Gaps = append(report.Gaps, note+": collect a new window, or name this one with --window "+target.Window.ID)
		}
		if target.Baseline == nil && !currency.NoBaseline && (lock.Has(name) || config.Targets[name].Template != "") {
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
func (g *Gate) replayStanding(into *Report, windows []Window, currency Currency, config *Config, lock *Lock) (TargetReport, error) {
	standing, err := g.replay(into, windows[0], config, lock)
	if err != nil || currency.NoBaseline {
		return standing, err
	}
	for _, earlier := range windows[1:] {
		if earlier.Decision != Rejected && (standing.Baseline != nil || earlier.Baseline == nil) {
			continue
		}
		target, err := g.replay(into, earlier, config, lock)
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

func (g *Gate) newReplay() *Report {
	report := g.newReport("judge")
	report.Source, report.Targets = Replayed, []TargetReport{}
	return report
}

// replay judges one window, and notes in the report what concerns the whole run.
func (g *Gate) replay(into *Report, saved Window, config *Config, lock *Lock) (TargetReport, error) {
	w, err := g.reopen(saved, config, lock)
	if err != nil {
		return TargetReport{}, err
	}
	if saved.Source == Simulated {
		into.Source = Simulated
	}
	// What was lost may be what rejected the target.
	if lost := saved.Lines - len(w.input.Observations); lost > 0 {
		into.Gaps = append(into.Gaps, fmt.Sprintf("window %s of %q has lost %d of its %d observations", saved.Window.ID, saved.Target, lost, saved.Lines))
	}
	return w.report(w.assess()), nil
}

var errOtherBaseline = errors.New("was collected against another baseline: give the lock or template of that time")

func (g *Gate) reopen(saved Window, config *Config, lock *Lock) (*window, error) {
	if saved.ProbeSet != probes.SetHash() || saved.Input.Alpha <= 0 {
		return nil, fmt.Errorf("window %s of %q is damaged or from another probe set: collect a new one", saved.Window.ID, saved.Target)
	}
	entry, err := config.stored(lock, saved.Target)
	if err != nil {
		return nil, err
	}
	w := &window{gate: g, target: Target{Name: saved.Target, Location: config.Locate(lock, saved.Target)}, declared: saved.Declared, info: saved.Window, input: saved.Input}
	w.input.Templates = g.Templates
	if saved.Baseline != nil {
		if entry == nil || entry.Signature.Script != saved.Input.Script {
			return nil, fmt.Errorf("window %s of %q %w", saved.Window.ID, saved.Target, errOtherBaseline)
		}
		w.target.Approved, w.input.Baseline = entry, &entry.Baseline
	}
	for i, peer := range w.input.Peers {
		if peer.Baseline != nil {
			err = peer.Baseline.Validate()
		} else if entry, err = config.stored(lock, peer.Name); entry != nil {
			w.input.Peers[i].Baseline = &entry.Baseline
		}
		if err != nil {
			return nil, err
		}
	}
	return w, nil
}
