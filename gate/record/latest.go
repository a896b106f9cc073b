package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"sort"
	"time"

	"github.com/tidwall/gjson"

	"driftgate/gate/report"
)

// Latest is what a log last says of one endpoint under one target's name.
type Latest struct {
	Target string
	// Windows starts with the latest. After it come the last ones that measured more than any later one did.
	Windows []Window
	// Unfinished is the start of a later run that saved no window, if there was one.
	Unfinished time.Time
}

// LastActive is when the target's latest run began.
func (l Latest) LastActive() time.Time {
	if !l.Unfinished.IsZero() {
		return l.Unfinished
	}
	return l.Windows[0].Window.StartedAt
}

// LoadWindows returns the latest window of each target and endpoint in a log, with its observations.
// Non-empty targets or id narrow the choice. The warning says if lines were skipped.
// It fails if the latest may be one whose header is damaged: an older one is no stand-in.
func LoadWindows(path string, targets []string, id string) (windows []Window, warnings []string, err error) {
	logged, warnings, err := load(path, targets, id)
	for _, latest := range logged {
		windows = append(windows, latest.Windows[:min(1, len(latest.Windows))]...)
	}
	return windows, warnings, err
}

// LoadLatest is [LoadWindows] with all that it takes to tell whether those windows stand for the present.
func LoadLatest(path string, targets []string) (logged []Latest, warnings []string, err error) {
	return load(path, targets, "")
}

func load(path string, targets []string, id string) (logged []Latest, warnings []string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	s := &selection{targets: targets, id: id, byTarget: map[string]*targetPast{}}
	if err := Read(file, Visitor{Window: s.window, Start: s.start, Observation: s.observation, Damaged: s.damage}); err != nil {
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
	if len(s.pasts) == 0 {
		return nil, nil, fmt.Errorf("%s has no such window: save one with `driftgate collect`", path)
	}
	for _, past := range s.pasts {
		logged = append(logged, s.latest(past)...)
	}
	if s.damaged > 0 {
		warnings = []string{DamageWarning(path, s.damaged)}
	}
	return logged, warnings, nil
}

// selection picks windows as a log streams by.
type selection struct {
	targets []string
	id      string

	pasts    []*targetPast
	byTarget map[string]*targetPast
	// failedAt is the latest run that ended before it knew its targets.
	failedAt time.Time
	lost     []lostWindow
	damaged  int

	// position counts headers. The rest describes the last one: its id, the
	// observation lines that it has yet to get, and where they go, if anywhere.
	position  int
	currentID string
	owed      int
	current   *chosenWindow
}

type targetPast struct {
	name string
	// chosen is ordered like [Latest.Windows].
	chosen []*chosenWindow
	// open holds the starts of the runs that have saved no window, in order.
	open []time.Time
}

type chosenWindow struct {
	saved Window
	// at is the window's start, as far as that can be believed.
	at       time.Time
	position int
	lines    [][]byte
}

// overrules reports whether w is a later window of other's endpoint, measured all that
// other did, and either cleared what other found or found as much itself.
func (w *chosenWindow) overrules(other *chosenWindow) bool {
	a, b := &w.saved, &other.saved
	return a.Declared.Same(b.Declared) && w.compare(other) > 0 && (a.Baseline != nil || b.Baseline == nil) &&
		a.Covers(b.Suite) && (a.Input.FullSuite || !b.Input.FullSuite) && (!a.Input.Quick || b.Input.Quick) &&
		(a.Decision == report.Admitted || a.Gravity() >= b.Gravity())
}

func (w *chosenWindow) compare(other *chosenWindow) int {
	return cmp.Or(w.at.Compare(other.at), w.position-other.position)
}

// latest sorts a target's windows by endpoint, the one that was measured last first.
func (s *selection) latest(past *targetPast) []Latest {
	// A start does not name its endpoint, so it counts against each.
	began := s.failedAt
	if len(past.open) > 0 {
		began = later(began, past.open[len(past.open)-1])
	}
	if len(past.chosen) == 0 {
		return []Latest{{Target: past.name, Unfinished: began}}
	}
	var endpoints []Latest
	for _, chosen := range past.chosen {
		window := s.whole(chosen)
		i := slices.IndexFunc(endpoints, func(l Latest) bool { return l.Windows[0].Declared.Same(window.Declared) })
		if i < 0 {
			i, endpoints = len(endpoints), append(endpoints, Latest{Target: past.name})
			if began.After(window.Window.StartedAt) {
				endpoints[i].Unfinished = began
			}
		}
		endpoints[i].Windows = append(endpoints[i].Windows, window)
	}
	return endpoints
}

// whole gives a window its observations.
func (s *selection) whole(chosen *chosenWindow) Window {
	window := chosen.saved
	for _, line := range chosen.lines {
		var o observationLine
		if json.Unmarshal(line, &o) != nil {
			s.damaged++
		} else {
			window.Input.Observations = append(window.Input.Observations, o.Observation)
		}
	}
	return window
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

func (s *selection) past(target string) *targetPast {
	if s.byTarget[target] == nil {
		s.byTarget[target] = &targetPast{name: target}
		s.pasts = append(s.pasts, s.byTarget[target])
	}
	return s.byTarget[target]
}

// openBy counts the open runs that had begun by a time.
func (p *targetPast) openBy(at time.Time) int {
	return sort.Search(len(p.open), func(i int) bool { return p.open[i].After(at) })
}

func (s *selection) start(start Start) {
	switch {
	case s.id != "":
	case start.Target == "":
		s.failedAt = later(s.failedAt, start.At)
	case s.wants(start.Target):
		past := s.past(start.Target)
		past.open = slices.Insert(past.open, past.openBy(start.At), start.At)
	}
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
	past, next := s.past(saved.Target), &chosenWindow{saved: saved, at: saved.Window.StartedAt, position: s.position}
	if n := past.openBy(next.at); n > 0 {
		past.open = slices.Delete(past.open, n-1, n)
	}
	if report.InFuture(next.at) {
		// Going by a wrong clock, no run could follow this one. Its place in the log decides instead.
		if next.at = (time.Time{}); len(past.chosen) > 0 {
			next.at = past.chosen[0].at
		}
	}
	if slices.ContainsFunc(past.chosen, func(other *chosenWindow) bool { return other.overrules(next) }) {
		return nil
	}
	past.chosen, s.current = append(slices.DeleteFunc(past.chosen, next.overrules), next), next
	slices.SortFunc(past.chosen, func(a, b *chosenWindow) int { return b.compare(a) })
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
		for _, past := range s.pasts {
			if len(past.chosen) == 0 {
				continue
			}
			if chosen := past.chosen[0]; lost.mayFollow(chosen) {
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
