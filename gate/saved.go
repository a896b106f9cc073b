package gate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"driftgate/gate/config"
	"driftgate/gate/lock"
	"driftgate/gate/record"
	"driftgate/gate/report"
	"driftgate/probes/families"
)

// saved is the window as the log stores it.
func (w *window) saved(outcome report.Target) record.Window {
	saved := record.Window{
		Version: record.Version, Target: outcome.Name, Declared: w.declared, Window: outcome.Window, Source: w.gate.source(),
		ProbeSet: families.SetHash(), Suite: suiteOf(w.gate.Settings), Decision: outcome.Decision, Findings: outcome.Findings(), Signals: outcome.Signals,
		Baseline: outcome.Baseline, Input: w.input, Lines: len(w.input.Observations),
	}
	if saved.Baseline != nil {
		saved.Input.Script = w.input.Baseline.Signature.Script
		// Families that are enrolled later were no part of this window.
		saved.Input.Quick = w.input.Quick || !w.input.Baseline.Has(families.Conversation)
	}
	saved.Input.Peers = slices.Clone(w.input.Peers)
	for i := range saved.Input.Peers {
		// The lock already holds the baseline of a peer that has been approved.
		if w.target.Peers[i].Approved != nil {
			saved.Input.Peers[i].Baseline = nil
		}
	}
	return saved
}

// suiteOf is the suite that runs under some settings.
func suiteOf(settings config.Settings) config.Suite {
	if settings.MinScore > 0 {
		return config.FullSuite
	}
	return cmp.Or(settings.Suite, config.DefaultSuite)
}

var errOtherBaseline = errors.New("was collected against another baseline: give the lock or template of that time")

func (g *Gate) reopen(saved record.Window, config *Config, locked *lock.Lock) (*window, error) {
	if saved.ProbeSet != families.SetHash() || saved.Input.Alpha <= 0 {
		return nil, fmt.Errorf("window %s of %q is damaged or from another probe set: collect a new one", saved.Window.ID, saved.Target)
	}
	entry, err := config.stored(locked, saved.Target)
	if err != nil {
		return nil, err
	}
	w := &window{gate: g, target: Target{Name: saved.Target, Location: config.Locate(locked, saved.Target)}, declared: saved.Declared, info: saved.Window, input: saved.Input}
	w.input.Templates = g.Templates
	if saved.Baseline != nil {
		if entry == nil || entry.Signature.Script != saved.Input.Script {
			return nil, fmt.Errorf("window %s of %q %w", saved.Window.ID, saved.Target, errOtherBaseline)
		}
		w.target.Approved, w.input.Baseline = entry, &entry.Baseline
	}
	for i, peer := range w.input.Peers {
		if peer.Baseline != nil {
			continue
		}
		if entry, err = config.stored(locked, peer.Name); err != nil {
			return nil, err
		} else if entry != nil {
			w.input.Peers[i].Baseline = &entry.Baseline
		}
	}
	return w, nil
}
