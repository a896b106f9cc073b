package reporters

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"driftgate/gate/report"
)

// Terminal writes the summary for people: the decision, its cause, the evidence and the next step.
func Terminal(w io.Writer, r *report.Report, color bool) error {
	return summary{screen{bufio.NewWriter(w), color}, r, false}.write()
}

// VerboseTerminal adds every check and measurement to what [Terminal] writes.
func VerboseTerminal(w io.Writer, r *report.Report, color bool) error {
	return summary{screen{bufio.NewWriter(w), color}, r, true}.write()
}

func (s summary) write() error {
	r := s.report
	if len(r.Targets) == 1 {
		s.target(&r.Targets[0])
	} else {
		s.fleet()
	}
	s.comparison()
	s.run()
	return s.Flush()
}

type summary struct {
	screen
	report  *report.Report
	verbose bool
}

const (
	labelWidth = 12
	nameWidth  = 14
)

func margin() column { return column{width: 2} }

func label(text string, style style) column { return column{text, labelWidth, style} }

func (s summary) headline(decision report.Decision, text string) {
	s.row(text, column{text: strings.ToUpper(outcome(s.report, decision)), style: styleOf(decision)})
}

func (s summary) field(name, text string, columns ...column) {
	s.row(text, append([]column{margin(), label(name, dim)}, columns...)...)
}

func (s summary) points(points []point) {
	for _, p := range points {
		if p.Label != coveredLabel || s.verbose {
			s.row(p.String(), margin(), label(p.Label, p.Tone.style()))
		}
	}
}

// fleet ends with the gravest targets, which are then still on screen. After
// identify the details are the answer, so every target has them.
func (s summary) fleet() {
	var admitted, others []*report.Target
	for _, t := range byGravity(s.report) {
		if t.Decision == report.Admitted && s.report.Command != "identify" {
			admitted = append(admitted, t)
		} else {
			others = append(others, t)
		}
	}
	s.admitted(admitted)
	for i := len(others) - 1; i >= 0; i-- {
		s.target(others[i])
		s.blank()
	}
}

// admitted gives each target a line. In a long list only those with warnings keep theirs.
func (s summary) admitted(targets []*report.Target) {
	listed, warned := 0, 0
	for _, t := range targets {
		warning := reason(t)
		if listed < listedTargets && (warning != "" || len(targets) <= listedTargets) {
			s.headline(t.Decision, fmt.Sprintf("%s: declared %s; claimed %s; measured %s",
				t.Name, t.Identity.Declared.Model, claimed(t), measured(t)))
			if t.Scorecard != nil && !s.verbose {
				s.field("scorecard", grade(t.Scorecard))
			}
			s.points(diagnosis(t))
			if s.verbose {
				s.checks(t)
				s.measurements(t)
				s.blank()
			}
			listed++
		} else if warning != "" {
			warned++
		}
	}
	if rest := len(targets) - listed; rest > 0 {
		noun := "target"
		if listed > 0 {
			noun = "more target"
		}
		s.headline(report.Admitted, fmt.Sprintf("%s, %s with warnings", count(rest, noun), number(warned)))
	}
	s.points(caveatPoints(fleetCaveats(targets)))
	for _, blind := range sharedNotes(targets, blindSpots) {
		s.field(blindLabel, blind)
	}
	for _, next := range sharedNotes(targets, func(t *report.Target) []string { return []string{t.Next} }) {
		s.row(next, margin(), label("next", bold))
	}
	if len(targets) > 0 {
		s.blank()
	}
}

func (s summary) target(t *report.Target) {
	s.headline(t.Decision, fmt.Sprintf("%s (%s)", t.Name, windowCost(t.Window)))
	s.points(diagnosis(t))
	if t.Doubt != "" {
		s.field("why", doubt(t.Doubt))
	}
	if s.verbose {
		s.detail(t)
	} else {
		s.brief(t)
	}
	s.points(caveatPoints(t.Caveats))
	if t.Next != "" {
		s.row(t.Next, margin(), label("next", bold))
	}
}

func (s summary) brief(t *report.Target) {
	s.points(assurances(t))
	s.field("identity", identities(t))
	for _, ranked := range rankings(t) {
		s.ranking(ranked, s.report.Command == "identify")
	}
	if t.Scorecard != nil {
		s.field("scorecard", grade(t.Scorecard))
	}
}

func (s summary) detail(t *report.Target) {
	s.field("declared", declared(t))
	s.field("claimed", claimed(t))
	s.field("measured", measured(t))
	if t.Baseline != nil {
		s.field("baseline", describeBaseline(t.Baseline))
	}
	s.checks(t)
	s.measurements(t)
	if len(t.Caveats) > 0 || t.Next != "" {
		s.blank()
	}
}

func (s summary) ranking(ranked ranking, withCandidates bool) {
	s.field(string(ranked.Kind), ranked.Answer)
	if !withCandidates {
		return
	}
	for _, c := range ranked.Best {
		s.field("", join(": ", c.Name, c.Detail), column{text: "  " + fit(c), width: nameWidth})
	}
}

// checks names each finding by its rule alone, as the diagnosis above has given its words.
func (s summary) checks(t *report.Target) {
	rows := checkRows(t)
	if len(rows) > 0 {
		s.blank()
	}
	for _, c := range rows {
		s.row(join(": ", string(c.Verdict), c.Summary),
			margin(), label(string(c.Status), styleOf(c.Status)), column{c.Name, nameWidth, bold})
		for _, f := range c.Findings {
			s.field("", f.Rule+affix(" (", f.Subject, ")"), column{"  " + string(f.Action), nameWidth, styleOf(f.Action)})
		}
	}
}

func (s summary) measurements(t *report.Target) {
	routes := notableRoutes(t)
	if len(routes)+len(t.Enrolment)+len(t.Candidates) > 0 || t.Scorecard != nil {
		s.blank()
	}
	for _, route := range routes {
		s.field("route", describeRoute(t, route))
	}
	for _, u := range t.Enrolment {
		s.field("channel", join(": ", usability(u), u.Reason), column{text: u.Channel.Name(), width: nameWidth})
	}
	for _, ranked := range rankings(t) {
		s.ranking(ranked, true)
	}
	if t.Scorecard != nil {
		s.field("scorecard", grade(t.Scorecard))
		for _, d := range t.Scorecard.Dimensions {
			s.field("", d.Name+affix(" (", shortfalls(d), ")"), column{text: "  " + score(d.Score), width: nameWidth})
		}
	}
}

// run prints what belongs to no single target.
func (s summary) run() {
	r := s.report
	for _, h := range shownHops(r) {
		s.row(firstHop(h)+": "+h.Rule+": "+h.Message, margin(), label("trace", styleOf(h.Action)))
		s.field("  before", cmp.Or(h.Before, "nothing"))
		s.field("  after", cmp.Or(h.After, "nothing"))
	}
	for _, gap := range r.Gaps {
		s.row(gap, margin(), label("missing", yellow))
	}
	for _, warning := range r.Warnings {
		s.row(warning, margin(), label("warning", yellow))
	}
	if note := sourceNote(r); note != "" {
		s.field("source", note)
	}
	if len(r.Targets) != 1 || r.Decision != r.Targets[0].Decision {
		s.headline(r.Decision, total(r))
	}
}
