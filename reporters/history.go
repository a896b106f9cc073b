package reporters

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"driftgate/gate/history"
	"driftgate/gate/report"
)

// HistoryJSON writes a history for programs.
func HistoryJSON(w io.Writer, h *history.History) error { return encodeJSON(w, h) }

// HistoryText writes a history for a terminal.
func HistoryText(w io.Writer, h *history.History, color bool) error {
	s := screen{bufio.NewWriter(w), color}
	for _, t := range h.Targets {
		s.row(timelineSummary(t), column{text: t.Name + ":", style: bold})
		s.section("timeline (UTC)", len(t.Runs))
		for _, run := range t.Runs {
			s.row(describeRun(run), column{width: 4}, column{text: minute(run.First), width: 18},
				column{runWord(run), labelWidth, styleOf(run.Decision)})
		}
		s.section("channels", len(t.Channels))
		for _, channel := range t.Channels {
			s.row(describeChannel(channel), column{width: 4}, column{text: channel.Channel.Name(), width: nameWidth + 2})
		}
		s.section("findings", len(t.Findings))
		for _, f := range t.Findings {
			action := f.Latest.Action
			s.row(findingName(f)+": "+describeSpan(f.Span), column{width: 4}, column{string(action), labelWidth, styleOf(action)})
			s.row(statement(f.Latest), column{width: 4 + labelWidth})
		}
		s.section(baselinesTitle(t), len(t.Baselines))
		for _, use := range t.Baselines {
			s.row(describeBaseline(&use.Baseline)+": "+describeSpan(use.Span), column{width: 4})
		}
		s.blank()
	}
	for _, note := range historyNotes(h) {
		s.row(note)
	}
	return s.Flush()
}

func (s screen) section(title string, rows int) {
	if rows > 0 {
		s.row("", margin(), column{text: title, style: dim})
	}
}

// historyNotes says what a reader must know so as not to take the history for more than it is.
func historyNotes(h *history.History) []string {
	var notes []string
	if len(h.Targets) == 0 {
		notes = append(notes, "No window to show.")
	}
	f := h.Filter
	filters := join("; ", affix("target ", strings.Join(f.Targets, ", "), ""), affix("rule ", strings.Join(f.Rules, ", "), ""),
		affix("since ", timestamp(f.Since), ""), affix("before ", timestamp(f.Until), ""))
	if f.ChangesOnly {
		filters = join("; ", filters, "changes only")
	}
	if filters != "" {
		notes = append(notes, "Filtered: "+filters+".")
	}
	if h.Simulated {
		notes = append(notes, "Some of the evidence is simulated.")
	}
	for _, warning := range h.Warnings {
		notes = append(notes, "Warning: "+warning)
	}
	return notes
}

func timestamp(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format(time.RFC3339)
}

const minuteLayout = "2006-01-02 15:04"

func minute(window history.WindowRef) string { return window.StartedAt.Format(minuteLayout) }

func decisionWord(decision report.Decision) string {
	return strings.ReplaceAll(string(decision), "-", " ")
}

func describeTally(tally history.Tally) string {
	var parts []string
	for _, decision := range gravestFirst {
		if n := tally[decision]; n > 0 {
			parts = append(parts, number(n)+" "+decisionWord(decision))
		}
	}
	return strings.Join(parts, ", ")
}

func describeSpan(span history.Span) string {
	if span.Windows == 1 {
		return "1 window, at " + minute(span.First)
	}
	return fmt.Sprintf("%s, %s to %s", count(span.Windows, "window"), minute(span.First), minute(span.Last))
}

func timelineSummary(t *history.Timeline) string {
	return describeSpan(t.Span) + affix(" (", describeTally(t.Decisions), ")")
}

func runWord(run history.Run) string { return cmp.Or(decisionWord(run.Decision), "mixed") }

func describeRun(run history.Run) string {
	length := count(run.Windows, "window")
	if run.Windows > 1 {
		length += " to " + minute(run.Last)
	}
	if run.Folded > 0 {
		return fmt.Sprintf("%s, in %s: %s. Narrow --since and --until to see them.", length, count(run.Folded, "run"), describeTally(run.Decisions))
	}
	var compared string
	if run.NewBaseline != nil {
		compared = "new baseline"
	} else if run.NoBaseline {
		compared = "no baseline"
	}
	moved := make([]string, len(run.Moved))
	for i, channel := range run.Moved {
		moved[i] = channel.Name()
	}
	return join("; ", length, compared, affix("", strings.Join(moved, ", "), " moved"),
		affix("outage (", string(run.Outage), ")"), strings.Join(run.Rules, ", "))
}

func describeChannel(c history.ChannelHistory) string {
	if c.Moved.Windows == 0 {
		return "did not move in " + count(c.Measured, "window")
	}
	text := fmt.Sprintf("first moved %s (window %s)", minute(c.Moved.First), c.Moved.First.ID)
	if !c.LastSame.StartedAt.IsZero() {
		text += ", still the same at " + minute(c.LastSame)
	}
	text += fmt.Sprintf(": %s. Moved in %s of %s, last at %s", c.Detail, number(c.Moved.Windows), count(c.Measured, "window"), minute(c.Moved.Last))
	if c.LatestOnset != c.Moved.First {
		text += "; the latest move began " + minute(c.LatestOnset)
	}
	return text + "."
}

func findingName(f history.FindingHistory) string {
	if f.OtherSubjects && f.Latest.Subject != "" {
		return f.Latest.Rule + " (other subjects)"
	}
	return f.Latest.Rule + affix(" (", f.Latest.Subject, ")")
}

func baselinesTitle(t *history.Timeline) string {
	if all := t.BaselineChanges + 1; all > len(t.Baselines) {
		return fmt.Sprintf("baselines (the latest %d of %s)", len(t.Baselines), number(all))
	}
	return "baselines"
}
