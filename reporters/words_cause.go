package reporters

// What people read first: the cause, its evidence, and what a pass is worth. None of it is escaped yet.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"driftgate/checks"
	"driftgate/checks/behaviour"
	"driftgate/checks/finding"
	"driftgate/gate/report"
)

// point is one labelled statement of a summary.
type point struct {
	Label, Text string
	// Rule is the id that a waiver would name.
	Rule string
	Tone tone
}

func (p point) String() string { return p.Text + affix(" (rule ", p.Rule, ")") }

var ruleSummaries = sync.OnceValue(func() map[string]string {
	summaries := map[string]string{}
	for _, rule := range checks.Rules() {
		summaries[rule.ID] = rule.Summary
	}
	return summaries
})

// statement leads with the cause. A message that starts with a capital names its own, and the others follow their rule's summary.
func statement(f report.Finding) string {
	if first, _ := utf8.DecodeRuneInString(f.Message); unicode.IsUpper(first) {
		return evidence(f)
	}
	return join(": ", ruleSummaries()[f.Rule], strings.TrimPrefix(evidence(f), "not reproduced: "))
}

// support words a finding that follows the cause, without saying the cause again.
func support(f, cause report.Finding) string {
	summary := ruleSummaries()[f.Rule]
	lead, rest, led := strings.Cut(evidence(f), ": ")
	switch {
	case summary == "":
		return statement(f)
	case f.Message == cause.Message:
		return summary
	case led && strings.HasPrefix(cause.Message, lead+": "):
		return summary + ": " + rest
	default:
		return statement(f)
	}
}

// diagnosis gives a target's one cause, then the evidence that supports it, then its warnings.
func diagnosis(t *report.Target) []point {
	visible := report.Target{Checks: checkRows(t)}
	var points []point
	add := func(text, rule string, tone tone) {
		label := "cause"
		if len(points) > 0 {
			label = "also"
		}
		points = append(points, point{label, text, rule, tone})
	}
	addAll := func(action finding.Action) {
		ranked := visible.Ranked(action)
		for i, f := range ranked {
			switch {
			case i == 0:
				add(statement(f), f.Rule, toneOf(action))
			case f.Rule != incompleteRule || f.Message != ranked[0].Message:
				add(support(f, ranked[0]), f.Rule, toneOf(action))
			}
		}
	}
	addAll(finding.Reject)
	if t.Window.Outage != nil {
		add(outage(t.Window.Outage), "", doubtful)
	}
	addAll(finding.NotScored)
	warnings := visible.Ranked(finding.Warn)
	for i, f := range warnings {
		text := statement(f)
		if i > 0 {
			text = support(f, warnings[0])
		}
		points = append(points, point{"warning", text, f.Rule, doubtful})
	}
	return points
}

// reason gives the gravest thing to say about a target, or nothing after a clean pass.
func reason(t *report.Target) string {
	if points := diagnosis(t); len(points) > 0 {
		return points[0].Text
	}
	return ""
}

// reasonCell fills a summary table's column, which a clean pass does not leave blank.
func reasonCell(t *report.Target) string {
	switch {
	case t.Decision != report.Admitted:
		return cmp.Or(reason(t), doubt(t.Doubt))
	case reason(t) != "":
		return "Warning: " + reason(t)
	case t.Behaviour != nil && t.Behaviour.Outcome == behaviour.Cleared:
		return "No change found"
	default:
		return "No fault found"
	}
}

func checkNamed(t *report.Target, name string) report.Check {
	if i := slices.IndexFunc(t.Checks, func(c report.Check) bool { return c.Name == name }); i >= 0 {
		return t.Checks[i]
	}
	return report.Check{}
}

// assurances says what a pass rules out, and what a new baseline can and cannot see.
func assurances(t *report.Target) []point {
	if t.Decision != report.Admitted {
		return nil
	}
	var points []point
	add := func(label, text string) { points = append(points, point{Label: label, Text: text, Tone: muted}) }
	switch judge, c := checkNamed(t, "judge"), t.Behaviour; {
	case len(t.Enrolment) > 0:
	case judge.Verdict == finding.Stable:
		add("behaviour", judge.Summary)
	case c != nil && c.Outcome == behaviour.Cleared && c.Foreign.Excluded > 0:
		add("behaviour", fmt.Sprintf("%s rule out a swap of %s of requests (%s confidence)",
			count(len(c.Replies), "reply"), percent(c.Foreign.Excluded), percent(c.Confidence)))
	}
	if lookup := checkNamed(t, checks.LookupName); lookup.Summary != "" && t.Identity.Measured.Bank == "" {
		add("model", lookup.Summary)
	}
	if usage := checkNamed(t, "usage"); usage.Status == report.Passed {
		add("billing", usage.Summary)
	}
	for _, u := range t.Enrolment {
		switch {
		case !u.Usable:
			add(blindLabel, u.Channel.Name()+": "+u.Reason)
		case u.Channel != finding.Speed: // which never rejects
			add("can see", u.Reason)
		}
	}
	return points
}

const blindLabel = "cannot see"

func blindSpots(t *report.Target) []string {
	var spots []string
	for _, p := range assurances(t) {
		if p.Label == blindLabel {
			spots = append(spots, p.Text)
		}
	}
	return spots
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}
