// Package history sums up saved windows, from logs and reports, as a timeline for each target.
package history

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"driftgate/checks/finding"
	"driftgate/gate/report"
	"driftgate/probes/transport"
)

// Version is the version of the JSON history.
const Version = 1

// History sums up saved windows. It judges nothing: each decision is the one
// that was saved. Its size depends on the number of targets, not of windows.
type History struct {
	Version int    `json:"version"`
	Filter  Filter `json:"filter,omitzero"`
	// Simulated is set if any window was.
	Simulated bool `json:"simulated,omitempty"`
	// From and To span all periods, each of which lasts PeriodSeconds.
	From          time.Time   `json:"from,omitzero"`
	To            time.Time   `json:"to,omitzero"`
	PeriodSeconds int64       `json:"period_seconds,omitempty"`
	Warnings      []string    `json:"warnings,omitempty"`
	Targets       []*Timeline `json:"targets"`
}

// WindowRef names a window, as `judge --window` takes it.
type WindowRef struct {
	ID        string    `json:"id"`
	StartedAt time.Time `json:"started_at"`
}

// Span counts some windows, and names the first and the last of them.
type Span struct {
	Windows int       `json:"windows"`
	First   WindowRef `json:"first,omitzero"`
	Last    WindowRef `json:"last,omitzero"`
}

// Tally counts windows by decision.
type Tally map[report.Decision]int

// Timeline is one target's past.
type Timeline struct {
	Name string `json:"name"`
	Span
	Decisions Tally `json:"decisions"`
	// Runs is in the order of time. If there are too many, one in the middle stands for several.
	Runs     []Run            `json:"runs"`
	Channels []ChannelHistory `json:"channels,omitempty"`
	Findings []FindingHistory `json:"findings,omitempty"`
	// Baselines lists the latest baselines, and BaselineChanges counts every change from one to another.
	Baselines       []BaselineUse `json:"baselines,omitempty"`
	BaselineChanges int           `json:"baseline_changes"`
	Periods         []Period      `json:"periods"`
}

// Run is a stretch of windows that are alike in all its fields.
type Run struct {
	Span
	Decision report.Decision   `json:"decision,omitempty"`
	Moved    []finding.Channel `json:"moved,omitempty"`
	Rules    []string          `json:"rules,omitempty"`
	Outage   transport.Cause   `json:"outage,omitempty"`
	// NoBaseline marks windows that were compared with nothing.
	NoBaseline bool `json:"no_baseline,omitempty"`
	// NewBaseline is set if the baseline changed at the first window.
	NewBaseline *report.BaselineInfo `json:"new_baseline,omitempty"`
	// Folded counts the runs that this one stands for. It then has Decisions in place of the fields above.
	Folded    int   `json:"folded,omitempty"`
	Decisions Tally `json:"decisions,omitempty"`
}

// ChannelHistory says when a channel moved.
type ChannelHistory struct {
	Channel  finding.Channel `json:"channel"`
	Measured int             `json:"measured"`
	Moved    Span            `json:"moved,omitzero"`
	// LastSame is the last window that measured the same before the first move. The change lies between the two.
	LastSame WindowRef `json:"last_same,omitzero"`
	// Detail is what the first move measured.
	Detail string `json:"detail,omitempty"`
	// LatestOnset is the last window in which the channel went from same to moved.
	LatestOnset WindowRef `json:"latest_onset,omitzero"`

	moving bool
}

// FindingHistory counts the windows that had a finding of one rule and subject, whatever its wording.
type FindingHistory struct {
	Span
	// Latest is the finding as last seen.
	Latest report.Finding `json:"latest"`
	// OtherSubjects marks the entry that counts a rule's subjects beyond the limit.
	OtherSubjects bool `json:"other_subjects,omitempty"`
}

// BaselineUse is a baseline and the windows that were compared with it in a row.
type BaselineUse struct {
	Span
	Baseline report.BaselineInfo `json:"baseline"`
}

// Period counts the windows that started within one stretch of time.
type Period struct {
	Start           time.Time               `json:"start"`
	Decisions       Tally                   `json:"decisions"`
	Measured        map[finding.Channel]int `json:"measured,omitempty"`
	Moved           map[finding.Channel]int `json:"moved,omitempty"`
	BaselineChanges int                     `json:"baseline_changes,omitempty"`
}

// Read reads logs and JSON reports in any mix and order. A window that is in several counts once.
func Read(ctx context.Context, files []string, filter Filter) (*History, error) {
	rules, err := filter.ruleIDs()
	if err != nil {
		return nil, err
	}
	past := &reader{filter: filter, targets: map[string]bool{}}
	for _, path := range files {
		if err := past.read(ctx, path); err != nil {
			return nil, err
		}
	}
	if err := past.checkTargets(); err != nil {
		return nil, err
	}
	h := &History{Version: Version, Filter: filter, Warnings: past.warnings, Targets: []*Timeline{}}
	if past.otherReports > 0 {
		h.Warnings = append(h.Warnings, fmt.Sprintf("reports of commands other than check and judge were left out: %d", past.otherReports))
	}
	if !past.last.IsZero() {
		h.divide(past.first, past.last)
	}
	builders := map[string]*timelineBuilder{}
	for _, window := range past.inOrder() {
		if builders[window.Target] == nil {
			builders[window.Target] = &timelineBuilder{Timeline: Timeline{Name: window.Target, Decisions: Tally{}}, history: h, rules: rules}
		}
		builders[window.Target].add(window)
	}
	for _, name := range slices.Sorted(maps.Keys(builders)) {
		timeline := &builders[name].Timeline
		if filter.ChangesOnly && len(timeline.Runs) > 0 && timeline.Runs[0].clean() {
			timeline.Runs = timeline.Runs[1:]
		}
		if len(timeline.Runs) > 0 {
			h.Targets = append(h.Targets, timeline)
		}
	}
	return h, nil
}

// divide picks the shortest round period that keeps a plot readable. A year gets weeks.
func (h *History) divide(first, last time.Time) {
	const mostPeriods, minute, hour, day = 54, 60, 3600, 24 * 3600
	lengths := []int64{1, 10, minute, 5 * minute, 15 * minute, hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 4 * day, 7 * day}
	for _, h.PeriodSeconds = range lengths {
		if (last.Unix()-first.Unix())/h.PeriodSeconds < mostPeriods {
			break
		}
	}
	for (last.Unix()-first.Unix())/h.PeriodSeconds >= mostPeriods {
		h.PeriodSeconds += 7 * day
	}
	h.From = first.Truncate(time.Duration(min(h.PeriodSeconds, day)) * time.Second)
	h.To = time.Unix(h.periodOf(last).Unix()+h.PeriodSeconds, 0).UTC()
}

func (h *History) periodOf(at time.Time) time.Time {
	return time.Unix(at.Unix()-(at.Unix()-h.From.Unix())%h.PeriodSeconds, 0).UTC()
}
