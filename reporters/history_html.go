package reporters

import (
	"cmp"
	"fmt"
	"html/template"
	"io"
	"slices"
	"time"

	"driftgate/checks/finding"
	"driftgate/gate/history"
	"driftgate/gate/report"
)

// HistoryHTML writes a history as a self-contained page with plots.
func HistoryHTML(w io.Writer, h *history.History) error {
	return renderPage(w, "history.html", template.FuncMap{
		"notes": historyNotes, "summary": timelineSummary, "minute": minute, "span": describeSpan,
		"runWord": runWord, "describeRun": describeRun, "channelName": finding.Channel.Name, "describeChannel": describeChannel,
		"findingName": findingName, "statement": statement, "runReason": runReason, "baseline": describeBaseline, "baselinesTitle": baselinesTitle,
		"lastRun": func(t *history.Timeline) history.Run { return t.Runs[len(t.Runs)-1] },
		"plots": func(t *history.Timeline) []*plot {
			if len(t.Channels) == 0 {
				return []*plot{decisionPlot(h, t)}
			}
			return []*plot{decisionPlot(h, t), channelPlot(h, t)}
		},
	}, h)
}

// runReason names the likeliest cause of a run's decision, among the rules that it tripped.
func runReason(t *history.Timeline, run history.Run) string {
	var tripped report.Check
	for _, f := range t.Findings {
		if slices.Contains(run.Rules, f.Latest.Rule) {
			tripped.Findings = append(tripped.Findings, f.Latest)
		}
	}
	last := &report.Target{Decision: run.Decision, Checks: []report.Check{tripped}}
	return cmp.Or(reason(last), affix("Outage (", string(run.Outage), ")"))
}

const daySeconds = 24 * 3600

// timeAxis is the same for every target, so that their plots can be compared. Its values are Unix seconds.
func timeAxis(h *history.History) axis {
	from, to := h.From.Unix(), h.To.Unix()
	a := axis{Label: "UTC", min: float64(from), max: float64(to)}
	// A label is up to a quarter of the axis wide, so three have room.
	layout, ticks := time.DateOnly, int64(3)
	if to-from <= 3600 {
		layout = time.TimeOnly
	} else if h.PeriodSeconds < daySeconds {
		layout = "Jan 2 15:04"
	}
	periods := (to - from) / h.PeriodSeconds
	// The last tick stays clear of the right edge, where its label would be cut.
	for period := int64(0); 100*period <= 85*periods; period += (periods + ticks - 1) / ticks {
		at := from + period*h.PeriodSeconds
		a.ticks = append(a.ticks, tick{float64(at), time.Unix(at, 0).UTC().Format(layout)})
	}
	return a
}

// stripPlot has one row for each name, from the top down.
func stripPlot(h *history.History, title string, rows []string) *plot {
	const nameRoom = 50
	p := &plot{Title: title, Margin: nameRoom, X: timeAxis(h), Y: axis{min: 0.5 - float64(len(rows)), max: 0.5}}
	for row, name := range rows {
		p.Y.ticks = append(p.Y.ticks, tick{float64(-row), name})
	}
	return p
}

func (p *plot) markPeriod(h *history.History, period history.Period, row int, d dot) {
	d.X, d.Y = float64(period.Start.Unix())+float64(h.PeriodSeconds)/2, float64(-row)
	d.Tip = "from " + period.Start.Format(minuteLayout) + ": " + d.Tip
	p.mark(d)
}

func periodLength(h *history.History) string {
	seconds := int(h.PeriodSeconds)
	switch {
	case seconds > daySeconds:
		return number(seconds/daySeconds) + " days"
	case seconds >= 3600:
		return count(seconds/3600, "hour")
	case seconds >= 60:
		return count(seconds/60, "minute")
	default:
		return count(seconds, "second")
	}
}

func decisionPlot(h *history.History, t *history.Timeline) *plot {
	// The rows follow gravestFirst.
	p := stripPlot(h, "Decisions", []string{"rejected", "not scored", "admitted", "baseline"})
	for _, period := range t.Periods {
		for row, decision := range gravestFirst {
			if period.Decisions[decision] > 0 {
				p.markPeriod(h, period, row, dot{Tone: toneOf(decision), Hollow: len(period.Decisions) > 1, Tip: describeTally(period.Decisions)})
			}
		}
		if period.BaselineChanges > 0 {
			p.markPeriod(h, period, len(gravestFirst), dot{Tone: muted, Tip: count(period.BaselineChanges, "new baseline")})
		}
	}
	p.Caption = fmt.Sprintf("A dot covers %s. It is hollow if only some of those windows ended that way. The last row marks each new baseline.", periodLength(h))
	return p
}

func channelPlot(h *history.History, t *history.Timeline) *plot {
	var rows []string
	for _, c := range t.Channels {
		rows = append(rows, c.Channel.Name())
	}
	p := stripPlot(h, "Measures against the baseline", rows)
	for _, period := range t.Periods {
		for row, c := range t.Channels {
			measured, moved := period.Measured[c.Channel], period.Moved[c.Channel]
			d := dot{Tone: muted, Hollow: true, Tip: fmt.Sprintf("moved in %s of %s", number(moved), count(measured, "window"))}
			if moved > 0 {
				d.Tone, d.Hollow = bad, false
			}
			if measured > 0 {
				p.markPeriod(h, period, row, d)
			}
		}
	}
	p.Caption = fmt.Sprintf("A dot covers %s. It is solid red if the measure moved in any of those windows, and absent if none measured it.", periodLength(h))
	return p
}
