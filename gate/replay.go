package gate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"driftgate/probes"
)

// LoadWindows returns the latest window of each target in a log, with its observations.
// Non-empty targets or id narrow the choice. The warning says if lines were skipped.
// It fails if the latest may be one whose header is damaged: an older one is no stand-in.
func LoadWindows(path string, targets []string, id string) (windows []Window, warnings []string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	s := &selection{targets: targets, id: id, byTarget: map[string]*chosenWindow{}}
	if err := ReadLog(file, LogVisitor{s.window, s.observation, s.damage}); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := s.checkLatest(); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, target := range targets {
		if s.byTarget[target] == nil {
			return nil, nil, fmt.Errorf("%s has no such window of %q", path, target)
		}
	}
	if len(s.chosen) == 0 {
		return nil, nil, fmt.Errorf("%s has no such window: save one with `driftgate collect`", path)
	}
	for _, chosen := range s.chosen {
		for _, line := range chosen.lines {
			var o observationLine
			if json.Unmarshal(line, &o) != nil {
				s.damaged++
			} else {
				chosen.saved.Input.Observations = append(chosen.saved.Input.Observations, o.Observation)
			}
		}
		windows = append(windows, chosen.saved)
	}
	if s.damaged > 0 {
		warnings = []string{damageWarning(path, s.damaged)}
	}
	return windows, warnings, nil
}

// selection picks windows as a log streams by.
type selection struct {
	targets []string
	id      string

	chosen   []*chosenWindow
	byTarget map[string]*chosenWindow
	lost     []lostWindow
	damaged  int

	// position counts headers. The rest describes the last one: its id, the
	// observation lines that it has yet to get, and where they go, if anywhere.
	position  int
	currentID string
	owed      int
	current   *chosenWindow
}

type chosenWindow struct {
	saved    Window
	position int
	lines    [][]byte
}

// lostWindow is what can still be read of a damaged header. Its target and start may be unknown.
type lostWindow struct {
	target    string
	startedAt time.Time
	position  int
}

func (s *selection) wants(target string) bool {
	return len(s.targets) == 0 || slices.Contains(s.targets, target)
}

func (s *selection) window(saved Window) error {
	s.position, s.currentID, s.owed, s.current = s.position+1, saved.Window.ID, saved.Lines, nil
	if s.id != "" && saved.Window.ID != s.id || !s.wants(saved.Target) {
		return nil
	}
	chosen := s.byTarget[saved.Target]
	if chosen == nil {
		chosen = &chosenWindow{}
		s.byTarget[saved.Target], s.chosen = chosen, append(s.chosen, chosen)
	} else if saved.Window.StartedAt.Before(chosen.saved.Window.StartedAt) {
		return nil
	}
	*chosen, s.current = chosenWindow{saved: saved, position: s.position}, chosen
	return nil
}

func (s *selection) observation(line []byte) {
	if id := wholeString(line, "window"); id != s.currentID {
		// Observations of an unknown window mean that its header is gone.
		if s.currentID != "" || s.position == 0 {
			s.lose(nil)
		}
		return
	}
	if s.owed--; s.current != nil {
		s.current.lines = append(s.current.lines, bytes.Clone(line))
	}
}

func (s *selection) damage(line []byte) {
	s.damaged++
	// Both kinds of line start alike, so a very short one is told by whether an observation was due.
	if bytes.HasPrefix(line, []byte(`{"w`)) || s.owed > 0 && bytes.HasPrefix([]byte(observationStart), line) {
		s.owed = 0
		return
	}
	s.lose(line)
}

func (s *selection) lose(header []byte) {
	s.position, s.currentID, s.owed, s.current = s.position+1, "", 0, nil
	startedAt, _ := time.Parse(time.RFC3339, wholeString(header, "window.started_at"))
	s.lost = append(s.lost, lostWindow{wholeString(header, "target"), startedAt, s.position})
}

// wholeString reads a string from a line that may be torn. It is empty if the tear is before its end.
func wholeString(line []byte, path string) string {
	if value := gjson.GetBytes(line, path); gjson.Valid(value.Raw) {
		return value.Str
	}
	return ""
}

func (s *selection) checkLatest() error {
	if s.id != "" {
		return nil
	}
	for _, lost := range s.lost {
		if lost.target != "" && s.wants(lost.target) && s.byTarget[lost.target] == nil {
			return fmt.Errorf("the only window of %q is damaged: collect a new one, or pick other targets with --target", lost.target)
		}
		for _, chosen := range s.chosen {
			if lost.mayFollow(chosen) {
				return fmt.Errorf("the latest window of %q may be one that is damaged: collect a new one, or judge the last whole one with --window %s",
					chosen.saved.Target, chosen.saved.Window.ID)
			}
		}
	}
	return nil
}

func (l lostWindow) mayFollow(chosen *chosenWindow) bool {
	switch {
	case l.target != "" && l.target != chosen.saved.Target:
		return false
	case l.startedAt.IsZero():
		return l.position > chosen.position
	default:
		return l.startedAt.After(chosen.saved.Window.StartedAt)
	}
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
		// What was lost may be what rejected the target.
		if lost := saved.Lines - len(saved.Input.Observations); lost > 0 {
			report.Gaps = append(report.Gaps, fmt.Sprintf("window %s of %q has lost %d of its %d observations", saved.Window.ID, saved.Target, lost, saved.Lines))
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
	if saved.Baseline != nil {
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
