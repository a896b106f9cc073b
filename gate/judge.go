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
// A target of the config counts only windows of its endpoint. Any other has a row for each endpoint.
func (g *Gate) JudgeLatest(logged []record.Latest, currency Currency, config *Config, locked *lock.Lock) (*report.Report, error) {
	p := present{g, currency, config, locked, g.newReplay(), map[string]bool{}}
	for _, latest := range logged {
		if reason := p.whyLeftOut(latest); reason != "" {
			p.into.Warnings = append(p.into.Warnings, reason)
		} else if err := p.add(latest); err != nil {
			return nil, err
		}
	}
	for _, name := range currency.Expected {
		if !p.seen[name] {
			p.gap("the log has no window of %q at its configured URL and model: collect one, or pick targets with --target", name)
		}
	}
	report.NameApart(p.into.Targets)
	return p.into.finish(), nil
}

// present is one run of [Gate.JudgeLatest].
type present struct {
	gate *Gate
	Currency
	config *Config
	locked *lock.Lock
	into   openReport
	seen   map[string]bool
}

func (p present) gap(format string, args ...any) {
	p.into.Gaps = append(p.into.Gaps, fmt.Sprintf(format, args...))
}

// configured returns the endpoint that the config gives a name. It needs no secret, as none is part of that.
func (p present) configured(name string) (declared report.Declared, found bool) {
	endpoint := p.config.Targets[name].Endpoint(func(string) string { return "<secret>" })
	if endpoint.BaseURL == "" {
		return declared, false
	}
	endpoint.AllowHTTP = true // Nothing is sent.
	return Target{Endpoint: endpoint}.declared(), true
}

// whyLeftOut is empty for windows that bear on the present.
func (p present) whyLeftOut(latest record.Latest) string {
	name, old := latest.Target, time.Since(latest.LastActive()) > p.MaxAge
	if old && len(p.Expected) > 0 && !slices.Contains(p.Expected, name) {
		return fmt.Sprintf("the old windows of %q were left out, as it is not in the config", name)
	}
	if len(latest.Windows) == 0 {
		return ""
	}
	last := latest.Windows[0]
	leftOut := func(why string) string {
		return fmt.Sprintf("the windows of %q for %s at %s were left out, as %s; --window %s judges the last one",
			name, last.Declared.Model, last.Declared.Host, why, last.Window.ID)
	}
	switch declared, found := p.configured(name); {
	case found && !declared.Same(last.Declared):
		return leftOut("the config names another URL, model, API, body or headers")
	case !found && old && p.seen[name]:
		return leftOut("they are old, and the name has moved to another endpoint")
	default:
		return ""
	}
}

// add gives an endpoint its row: the latest window, or an earlier one that it is too weak to overrule.
func (p present) add(latest record.Latest) error {
	name := latest.Target
	p.seen[name] = true
	if !latest.Unfinished.IsZero() {
		p.gap("the run that began on %s saved no window of %q: collect a new one", latest.Unfinished.Format(time.RFC3339), name)
	}
	// current is the latest window that is strong enough to pass on.
	var standing, current *report.Target
	for i, saved := range latest.Windows {
		wanted := current == nil && p.weakness(saved) == ""
		if i > 0 && !wanted && saved.Gravity() == 0 {
			continue
		}
		target, err := p.gate.replay(p.into, saved, p.config, p.locked)
		if i > 0 && errors.Is(err, errOtherBaseline) {
			// A later approval has settled what that window showed.
			if saved.Gravity() > 0 {
				p.into.Warnings = append(p.into.Warnings, fmt.Sprintf("window %s of %q was %s, against a baseline that is no longer in use", saved.Window.ID, name, saved.Decision))
			}
			continue
		} else if err != nil {
			return err
		}
		if standing == nil || target.Outranks(standing) || wanted && !standing.Outranks(&target) {
			standing = &target
		}
		if wanted {
			current = &target
		}
	}
	if standing == nil {
		return nil
	}
	p.into.Targets = append(p.into.Targets, *standing)
	if current == nil {
		p.gap("%s", p.weakness(latest.Windows[0]))
	} else if note, stale := current.Stale(p.MaxAge); stale {
		p.gap("%s: collect a new window, or name this one with --window %s", note, current.Window.ID)
	}
	return nil
}

// weakness says why a window measured too little for a pass, if it did.
func (p present) weakness(saved record.Window) string {
	name, settings := saved.Target, p.config.Settings
	_, configured := p.configured(name)
	switch suite := suiteOf(settings); {
	case saved.Baseline == nil && !p.NoBaseline && (p.locked.Has(name) || p.config.Targets[name].Template != ""):
		return fmt.Sprintf("%q is approved, but its window was compared with no baseline: collect a new one, or give --no-baseline", name)
	case (configured || settings.Suite != "" || settings.MinScore > 0) && !saved.Covers(suite):
		return fmt.Sprintf("the window of %q ran less than the %s suite: collect a new one, or name its suite with --suite", name, suite)
	default:
		return ""
	}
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
