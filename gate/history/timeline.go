package history

import (
	"cmp"
	"slices"

	"driftgate/checks/finding"
	"driftgate/gate/report"
)

// These limits keep a timeline readable, and its size apart from the log's. Counts stay exact beyond them.
const (
	earliestRuns  = 10
	latestRuns    = 30
	mostSubjects  = 50
	mostBaselines = 20
)

// timelineBuilder folds one target's windows, the earliest first.
type timelineBuilder struct {
	Timeline
	history *History
	// rules, if any, are the only ones of interest.
	rules []string
	// interrupted is set when the last window had none of those rules.
	interrupted bool
}

func (s *Span) add(window WindowRef) {
	if s.Windows++; s.Windows == 1 {
		s.First = window
	}
	s.Last = window
}

func (b *timelineBuilder) add(past pastWindow) {
	past.Findings = slices.DeleteFunc(past.Findings, func(f report.Finding) bool {
		if len(b.rules) > 0 {
			return !slices.Contains(b.rules, f.Rule)
		}
		return f.Action == finding.Ignore
	})
	// Channels and baselines see every window, so that a rule filter cannot shift the date of a change.
	run := Run{Decision: past.Decision, Outage: past.Outage, NoBaseline: past.Baseline == nil, NewBaseline: b.addBaseline(past)}
	period := b.period(past)
	if run.NewBaseline != nil {
		period.BaselineChanges++
	}
	for _, signal := range past.Signals {
		if signal.Movement == finding.Moved {
			period.Moved[signal.Channel]++
			run.Moved = append(run.Moved, signal.Channel)
		} else if signal.Movement != finding.Same {
			continue
		}
		period.Measured[signal.Channel]++
		b.addSignal(signal, past.At)
	}
	b.history.Simulated = b.history.Simulated || past.Source == report.Simulated
	if len(b.rules) > 0 && len(past.Findings) == 0 {
		b.interrupted = true
		return
	}
	b.Span.add(past.At)
	b.Decisions[past.Decision]++
	period.Decisions[past.Decision]++
	for _, found := range past.Findings {
		b.addFinding(found, past.At)
		run.Rules = append(run.Rules, found.Rule)
	}
	slices.Sort(run.Rules)
	run.Rules = slices.Compact(run.Rules)
	b.addRun(run, past.At)
}

func (b *timelineBuilder) period(past pastWindow) *Period {
	start := b.history.periodOf(past.At.StartedAt)
	if len(b.Periods) == 0 || !b.Periods[len(b.Periods)-1].Start.Equal(start) {
		b.Periods = append(b.Periods, Period{Start: start, Decisions: Tally{}, Measured: map[finding.Channel]int{}, Moved: map[finding.Channel]int{}})
	}
	return &b.Periods[len(b.Periods)-1]
}

// addBaseline returns the window's baseline if it replaces another.
func (b *timelineBuilder) addBaseline(past pastWindow) (changed *report.BaselineInfo) {
	if past.Baseline == nil {
		return nil
	}
	known := len(b.Baselines)
	if known > 0 && !sameBaseline(&b.Baselines[known-1].Baseline, past.Baseline) {
		changed = past.Baseline
		b.BaselineChanges++
	}
	if known == 0 || changed != nil {
		b.Baselines = append(slices.Delete(b.Baselines, 0, max(0, known+1-mostBaselines)), BaselineUse{Baseline: *past.Baseline})
	}
	b.Baselines[len(b.Baselines)-1].add(past.At)
	return changed
}

func sameBaseline(b, other *report.BaselineInfo) bool {
	return b.Checkpoint == other.Checkpoint && b.ApprovedAt.Equal(other.ApprovedAt) && b.Windows == other.Windows
}

func (b *timelineBuilder) addSignal(signal finding.Signal, window WindowRef) {
	i := slices.IndexFunc(b.Channels, func(c ChannelHistory) bool { return c.Channel == signal.Channel })
	if i < 0 {
		i, b.Channels = len(b.Channels), append(b.Channels, ChannelHistory{Channel: signal.Channel})
	}
	channel, moved := &b.Channels[i], signal.Movement == finding.Moved
	channel.Measured++
	switch neverMoved := channel.Moved.Windows == 0; {
	case neverMoved && moved:
		channel.Detail = cmp.Or(signal.Detail, signal.Observed+", expected "+signal.Expected)
	case neverMoved:
		channel.LastSame = window
	}
	if moved {
		channel.Moved.add(window)
		if !channel.moving {
			channel.LatestOnset = window
		}
	}
	channel.moving = moved
}

func (b *timelineBuilder) addFinding(found report.Finding, window WindowRef) {
	i := slices.IndexFunc(b.Findings, func(f FindingHistory) bool {
		// A rule's entry for other subjects comes after all its own.
		return f.Latest.Rule == found.Rule && (f.OtherSubjects || f.Latest.Subject == found.Subject)
	})
	if i < 0 {
		i, b.Findings = len(b.Findings), append(b.Findings, FindingHistory{OtherSubjects: len(b.Findings) >= mostSubjects})
	}
	if seen := &b.Findings[i]; seen.Last != window {
		seen.Latest = found
		seen.add(window)
	}
}

func (b *timelineBuilder) addRun(run Run, window WindowRef) {
	if len(b.Runs) == 0 || b.interrupted || !run.continues(b.Runs[len(b.Runs)-1]) {
		b.Runs, b.interrupted = append(b.Runs, run), false
	}
	b.Runs[len(b.Runs)-1].add(window)
	if len(b.Runs) > earliestRuns+1+latestRuns {
		b.Runs[earliestRuns].fold(b.Runs[earliestRuns+1])
		b.Runs = slices.Delete(b.Runs, earliestRuns+1, earliestRuns+2)
	}
}

func (r Run) continues(previous Run) bool {
	return r.NewBaseline == nil && r.Decision == previous.Decision && r.Outage == previous.Outage && r.NoBaseline == previous.NoBaseline &&
		slices.Equal(r.Moved, previous.Moved) && slices.Equal(r.Rules, previous.Rules)
}

func (r Run) clean() bool { return r.Decision == report.Admitted && len(r.Moved)+len(r.Rules) == 0 }

func (r *Run) fold(next Run) {
	if r.Folded == 0 {
		*r = Run{Span: r.Span, Folded: 1, Decisions: Tally{r.Decision: r.Windows}}
	}
	r.Folded, r.Windows, r.Last = r.Folded+1, r.Windows+next.Windows, next.Last
	r.Decisions[next.Decision] += next.Windows
}
