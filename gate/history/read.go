package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"driftgate/checks"
	"driftgate/checks/finding"
	"driftgate/gate/internal/opening"
	"driftgate/gate/record"
	"driftgate/gate/report"
	"driftgate/probes/transport"
)

// Filter narrows a history. Its zero value keeps everything.
type Filter struct {
	Targets []string `json:"targets,omitempty"`
	// Rules keeps the windows that have a finding under one of these rule ids or verdicts.
	Rules []string `json:"rules,omitempty"`
	// Since is inclusive and Until is not. Both apply to a window's start.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// ChangesOnly drops a clean first run, and so the targets that were always clean.
	ChangesOnly bool `json:"changes_only,omitempty"`
}

// ruleIDs expands verdicts to their rules.
func (f Filter) ruleIDs() ([]string, error) {
	var ids []string
	for _, name := range f.Rules {
		before := len(ids)
		for _, rule := range checks.Rules() {
			if name == rule.ID || name == string(rule.Verdict) {
				ids = append(ids, rule.ID)
			}
		}
		if len(ids) == before {
			return nil, fmt.Errorf("there is no rule or verdict %.60q: use one as a report names it, such as drift-confirmed", name)
		}
	}
	return ids, nil
}

// pastWindow is what a history needs of a window, be it from a log or a report.
type pastWindow struct {
	Target   string
	At       WindowRef
	Decision report.Decision
	Outage   transport.Cause
	Baseline *report.BaselineInfo
	Findings []report.Finding
	Signals  []finding.Signal
	Source   report.Source
	// Rejudged marks a later reading of the window, which yields to what was decided at the time.
	Rejudged bool
}

// Files replaces each folder with the logs and reports below it. Other files there are no input.
func Files(paths []string) ([]string, error) {
	var files []string
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			files = append(files, path)
			continue
		}
		before := len(files)
		err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), ".") {
				return fs.SkipDir
			}
			file := filepath.Join(path, name)
			saved, err := holdsWindows(file)
			if saved {
				files = append(files, file)
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if len(files) == before {
			return nil, fmt.Errorf("%s holds no log or JSON report: save them with `driftgate check --observations FILE` or --json", path)
		}
	}
	return files, nil
}

func holdsWindows(path string) (bool, error) {
	start, err := opening.Of(path)
	return len(start) > 0 && (report.StartsLike(start) || record.StartsLike(start)), err
}

// reader gathers the windows of many files, to hand them on in the order of time.
type reader struct {
	filter      Filter
	windows     []pastWindow
	targets     map[string]bool
	first, last time.Time
	warnings    []string
	// otherReports counts the reports that hold no window of a check.
	otherReports int
}

func (r *reader) read(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	start, content := opening.Peek(file)
	if record.StartsLike(start) {
		return r.readLog(ctx, path, content)
	}
	if !report.StartsLike(start) {
		return fmt.Errorf("%s is neither a log nor a JSON report: give a file that --observations or --json wrote", path)
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return errors.Join(err, fmt.Errorf("%s: a report cannot be read from a pipe: save it to a file", path))
	}
	return r.readReport(ctx, path)
}

func (r *reader) readLog(ctx context.Context, path string, content io.Reader) error {
	damaged := 0
	err := record.Read(content, record.Visitor{
		Window: func(w record.Window) error {
			return r.add(ctx, w.Window, pastWindow{
				Target: w.Target, Decision: w.Decision, Baseline: w.Baseline, Findings: w.Findings, Signals: w.Signals, Source: w.Source,
			})
		},
		Damaged: func([]byte) { damaged++ },
	})
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if damaged > 0 {
		r.warnings = append(r.warnings, record.DamageWarning(path, damaged))
	}
	return nil
}

func (r *reader) readReport(ctx context.Context, path string) error {
	saved, err := report.Load(path)
	if err != nil {
		return err
	}
	if !saved.Gates() {
		r.otherReports++
		return nil
	}
	for _, t := range saved.Targets {
		past := pastWindow{Target: t.Name, Decision: t.Decision, Baseline: t.Baseline, Signals: t.Signals, Source: saved.Source, Findings: t.Findings()}
		past.Rejudged = saved.Command == "judge"
		if err := r.add(ctx, t.Window, past); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) add(ctx context.Context, info report.WindowInfo, past pastWindow) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	r.targets[past.Target] = true
	at, f := info.StartedAt.UTC(), r.filter
	if len(f.Targets) > 0 && !slices.Contains(f.Targets, past.Target) || at.Before(f.Since) || !f.Until.IsZero() && !at.Before(f.Until) {
		return nil
	}
	if r.first.IsZero() || at.Before(r.first) {
		r.first = at
	}
	if at.After(r.last) {
		r.last = at
	}
	past.At = WindowRef{info.ID, at}
	if info.Outage != nil {
		past.Outage = info.Outage.Cause
	}
	r.windows = append(r.windows, past)
	return nil
}

// inOrder returns every window once, the earliest first.
func (r *reader) inOrder() []pastWindow {
	identity := func(a, b pastWindow) int {
		return cmp.Or(a.At.StartedAt.Compare(b.At.StartedAt), cmp.Compare(a.Target, b.Target), cmp.Compare(a.At.ID, b.At.ID))
	}
	rank := map[bool]int{true: 1}
	slices.SortFunc(r.windows, func(a, b pastWindow) int {
		return cmp.Or(identity(a, b), rank[a.Rejudged]-rank[b.Rejudged], cmp.Compare(a.Decision, b.Decision))
	})
	return slices.CompactFunc(r.windows, func(a, b pastWindow) bool { return identity(a, b) == 0 })
}

// checkTargets keeps a mistyped name from looking like a quiet past.
func (r *reader) checkTargets() error {
	for _, name := range r.filter.Targets {
		if !r.targets[name] {
			names := slices.Sorted(maps.Keys(r.targets))
			return fmt.Errorf("there is no window of %q: the files have %q", name, names[:min(len(names), 10)])
		}
	}
	return nil
}
