package gate

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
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
	"driftgate/probes"
	"driftgate/probes/versioned"
)

// HistoryFilter narrows a history. Its zero value keeps everything.
type HistoryFilter struct {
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
func (f HistoryFilter) ruleIDs() ([]string, error) {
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
	Decision Decision
	Outage   probes.Cause    `json:",omitempty"`
	Baseline *BaselineInfo   `json:",omitempty"`
	Findings []Finding       `json:",omitempty"`
	Signals  []checks.Signal `json:",omitempty"`
	Source   Source
}

// HistoryFiles replaces each folder with the logs and reports below it. Other files there are no input.
func HistoryFiles(paths []string) ([]string, error) {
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
	if info, _ := os.Stat(path); info == nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	start := sniff(bufio.NewReaderSize(file, sniffedBytes))
	return startsLikeReport(start) || startsLikeLog(start), nil
}

func startsLikeReport(start []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(start), []byte("{")) &&
		bytes.Contains(start, []byte(`"driftgate":`)) && bytes.Contains(start, []byte(`"exit_code":`))
}

// sniff returns the start of a file as UTF-8, and consumes nothing. A read error recurs when the file is read.
func sniff(file *bufio.Reader) []byte {
	start, _ := file.Peek(sniffedBytes)
	start, _ = io.ReadAll(versioned.UTF8(bytes.NewReader(start)))
	return start
}

// historyReader gathers the windows of many files, to hand them on in the order of time.
type historyReader struct {
	filter      HistoryFilter
	sorter      lineSorter
	targets     map[string]bool
	first, last time.Time
	warnings    []string
	// otherReports counts the reports that hold no window of a check.
	otherReports int
}

func (r *historyReader) read(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	content := bufio.NewReaderSize(file, sniffedBytes)
	start := sniff(content)
	if startsLikeLog(start) {
		return r.readLog(ctx, path, content)
	}
	if !startsLikeReport(start) {
		return fmt.Errorf("%s is neither a log nor a JSON report: give a file that --observations or --json wrote", path)
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return errors.Join(err, fmt.Errorf("%s: a report cannot be read from a pipe: save it to a file", path))
	}
	return r.readReport(ctx, path)
}

func (r *historyReader) readLog(ctx context.Context, path string, content io.Reader) error {
	damaged := 0
	err := ReadLog(content, LogVisitor{
		Window: func(w Window) error {
			return r.add(ctx, w.Window, false, pastWindow{
				Target: w.Target, Decision: w.Decision, Baseline: w.Baseline, Findings: w.Findings, Signals: w.Signals, Source: w.Source,
			})
		},
		Damaged: func([]byte) { damaged++ },
	})
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if damaged > 0 {
		r.warnings = append(r.warnings, damageWarning(path, damaged))
	}
	return nil
}

func (r *historyReader) readReport(ctx context.Context, path string) error {
	report, err := LoadReport(path)
	if err != nil {
		return err
	}
	if !report.Gates() {
		r.otherReports++
		return nil
	}
	for _, t := range report.Targets {
		past := pastWindow{Target: t.Name, Decision: t.Decision, Baseline: t.Baseline, Signals: t.Signals, Source: report.Source, Findings: t.Findings()}
		if err := r.add(ctx, t.Window, report.Command == "judge", past); err != nil {
			return err
		}
	}
	return nil
}

func (r *historyReader) add(ctx context.Context, info WindowInfo, rejudged bool, past pastWindow) error {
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
	encoded, err := json.Marshal(past)
	if err != nil {
		return err
	}
	// Copies of a window sort side by side, and what was decided at the time comes first.
	return r.sorter.add(fmt.Sprintf("%s %q %q\t%t\t%s\n", at.Format("2006-01-02T15:04:05.000"), past.Target, info.ID, rejudged, encoded))
}

// each visits every window once, the earliest first.
func (r *historyReader) each(visit func(pastWindow)) error {
	var previous string
	return r.sorter.drain(func(line string) error {
		fields := strings.SplitN(line, "\t", 3)
		if fields[0] == previous {
			return nil
		}
		previous = fields[0]
		var past pastWindow
		if err := json.Unmarshal([]byte(fields[2]), &past); err != nil {
			return err
		}
		visit(past)
		return nil
	})
}

// checkTargets keeps a mistyped name from looking like a quiet past.
func (r *historyReader) checkTargets() error {
	for _, name := range r.filter.Targets {
		if !r.targets[name] {
			names := slices.Sorted(maps.Keys(r.targets))
			return fmt.Errorf("there is no window of %q: the files have %q", name, names[:min(len(names), 10)])
		}
	}
	return nil
}
