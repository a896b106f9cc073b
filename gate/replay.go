package gate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"driftgate/probes"
)

// LoadWindows returns the latest window of each target in a log, with its observations.
// Non-empty targets or id narrow the choice. The warning says if lines were skipped.
func LoadWindows(path string, targets []string, id string) (windows []Window, warnings []string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	positions := map[string]int{}
	var lines [][][]byte
	damaged, err := ReadLog(file, func(window Window) func([]byte) {
		if id != "" && window.Window.ID != id || len(targets) > 0 && !slices.Contains(targets, window.Target) {
			return nil
		}
		i, seen := positions[window.Target]
		if !seen {
			i, positions[window.Target] = len(windows), len(windows)
			windows, lines = append(windows, window), append(lines, nil)
		} else if window.Window.StartedAt.Before(windows[i].Window.StartedAt) {
			return nil
		}
		windows[i], lines[i] = window, nil
		return func(line []byte) { lines[i] = append(lines[i], bytes.Clone(line)) }
	})
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	for i := range windows {
		for _, line := range lines[i] {
			var o observationLine
			if json.Unmarshal(line, &o) != nil {
				damaged++
			} else if o.Window == windows[i].Window.ID {
				windows[i].Input.Observations = append(windows[i].Input.Observations, o.Observation)
			}
		}
	}
	for _, target := range targets {
		if _, found := positions[target]; !found {
			return nil, nil, fmt.Errorf("%s has no such window of %q", path, target)
		}
	}
	if len(windows) == 0 {
		return nil, nil, fmt.Errorf("%s has no such window: save one with `driftgate collect`", path)
	}
	if damaged > 0 {
		warnings = []string{fmt.Sprintf("%s: skipped %d damaged lines", path, damaged)}
	}
	return windows, warnings, nil
}

// Judge recomputes a report from saved windows, with no network. The config and
// the lock supply the baselines. Waivers apply as of each window's date.
func (g *Gate) Judge(windows []Window, config *Config, lock *Lock) (*Report, error) {
	report := g.newReport("judge")
	report.Source = Replayed
	for _, saved := range windows {
		w, err := g.reopen(saved, config, lock)
		if err != nil {
			return nil, err
		}
		if saved.Source == Simulated {
			report.Source = Simulated
		}
		report.Targets = append(report.Targets, w.report(w.assess()))
	}
	return report.finish(), nil
}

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
	if saved.Compared {
		if entry == nil || entry.Signature.Script != saved.Input.Script {
			return nil, fmt.Errorf("window %s of %q was collected against another baseline: give the lock or template of that time",
				saved.Window.ID, saved.Target)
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
