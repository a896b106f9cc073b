package reporters

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"driftgate/gate/report"
)

const (
	// markdownBudget is GitHub's limit for a step summary, less room for the closing lines.
	markdownBudget = 1<<20 - 4096
	// quotedBytes is the share of the overview for cells that may quote the endpoint. Escaping can double it.
	quotedBytes = 384_000
	// longestCell keeps a row readable.
	longestCell = 400
	// mostPooled leaves room for the details of rejections, in a fleet whose caveats all differ.
	mostPooled     = 60
	overviewHeader = "| Target | Decision | Declared | Claimed | Measured | Reason |\n|---|---|---|---|---|---|\n"
)

func writeMarkdown(w io.Writer, r *report.Report) error {
	var doc markdown
	doc.line("## driftgate: %s\n", outcome(r, r.Decision))
	doc.line("%s.\n", total(r))
	if note := sourceNote(r); note != "" {
		doc.line("> %s\n", note)
	}
	doc.list("Missing", r.Gaps)
	doc.list("Warning", r.Warnings)
	doc.comparison(r)
	doc.WriteString(overviewHeader)
	const quotingCells, shortestCell = 3, 16
	room := max(shortestCell, min(longestCell, quotedBytes/quotingCells/max(len(r.Targets), 1)))
	cell := func(text string) string { return clip(Plain(text), room) }
	for _, t := range allTargets(r) {
		doc.row(t.Name, outcome(r, t.Decision), t.Identity.Declared.Model, cell(claimed(t)), cell(measured(t)), cell(reasonCell(t)))
	}
	doc.line("")
	if pooled := pooledCaveats(r); len(pooled) > 0 {
		doc.points(pooled[:min(len(pooled), mostPooled)])
		if rest := len(pooled) - mostPooled; rest > 0 {
			doc.line("- And %s more, in the JSON report.", number(rest))
		}
		doc.line("")
	}
	doc.trace(r)
	omitted := 0
	for _, t := range byGravity(r) {
		if !needsDetail(r, t) {
			continue
		}
		before := doc.Len()
		if omitted == 0 {
			doc.target(r, t)
		}
		if omitted > 0 || doc.Len() > markdownBudget {
			doc.Truncate(before)
			omitted++
		}
	}
	if omitted > 0 {
		doc.line("The details of %s do not fit here. The JSON report has them.\n", count(omitted, "more target"))
	}
	doc.line("Made by %s.", origin(r))
	_, err := doc.WriteTo(w)
	return err
}

type markdown struct{ bytes.Buffer }

// line writes markup with escaped values.
// A value that may quote the endpoint must not start the line.
func (doc *markdown) line(markup string, values ...string) {
	escaped := make([]any, len(values))
	for i, value := range values {
		escaped[i] = markdownText(value)
	}
	fmt.Fprintf(doc, markup+"\n", escaped...)
}

func (doc *markdown) row(cells ...string) {
	doc.line(strings.Repeat("| %s ", len(cells))+"|", cells...)
}

func (doc *markdown) table(header ...string) {
	doc.row(header...)
	doc.line(strings.Repeat("|---", len(header)) + "|")
}

func (doc *markdown) list(label string, items []string) {
	const listed = 20
	for _, item := range items[:min(len(items), listed)] {
		doc.line("- **%s:** %s", label, item)
	}
	if len(items) > listed {
		doc.line("- And %s more, in the JSON report.", number(len(items)-listed))
	}
	if len(items) > 0 {
		doc.line("")
	}
}

func (doc *markdown) points(points []point) {
	for _, p := range points {
		doc.line("- **%s:** %s", capital(p.Label), p.String())
	}
}

func (doc *markdown) trace(r *report.Report) {
	hops := shownHops(r)
	if len(hops) == 0 {
		return
	}
	doc.table("Trace", "Action", "Change", "Before", "After")
	for _, h := range hops {
		doc.row(firstHop(h), string(h.Action), h.Rule+": "+h.Message, h.Before, h.After)
	}
	doc.line("")
}

func (doc *markdown) target(r *report.Report, t *report.Target) {
	doc.line("### %s: %s\n", t.Name, outcome(r, t.Decision))
	points := diagnosis(t)
	if len(r.Targets) == 1 && len(points) > 0 && points[0].Rule != "" && len(reasonCell(t)) <= longestCell {
		// The row just above has given it.
		points[0] = point{Label: "rule", Text: points[0].Rule}
	}
	doc.points(slices.Concat(points, assurances(t)))
	if t.Doubt != "" {
		doc.line("- **Why:** %s", doubt(t.Doubt))
	}
	if t.Next != "" {
		doc.line("- **Next:** %s", t.Next)
	}
	doc.points(ownCaveats(r, t))
	doc.line("- **Endpoint:** %s (%s)", endpoint(t.Identity.Declared), windowCost(t.Window))
	if t.Baseline != nil {
		doc.line("- **Baseline:** %s", describeBaseline(t.Baseline))
	}
	doc.line("")
	rows := checkRows(t)
	if len(rows) > 0 {
		doc.table("Check", "Status", "Verdict", "Summary")
		for _, c := range rows {
			doc.row(c.Name, string(c.Status), string(c.Verdict), c.Summary)
		}
		doc.line("")
	}
	doc.measurements(t)
}

func (doc *markdown) measurements(t *report.Target) {
	start := doc.Len()
	for _, route := range notableRoutes(t) {
		doc.line("- **Route** %s", describeRoute(t, route))
	}
	for _, u := range t.Enrolment {
		if t.Decision != report.Admitted {
			doc.line("- **%s:** %s", capital(u.Channel.Name()), join(": ", usability(u), u.Reason))
		}
	}
	for _, ranked := range rankings(t) {
		doc.line("- **Best %s:** %s", string(ranked.Kind), ranked.Answer)
		for _, c := range ranked.Best {
			doc.line("  - %s: %s", fit(c), join(": ", c.Name, c.Detail))
		}
	}
	if t.Scorecard != nil {
		doc.line("- **Scorecard:** %s", grade(t.Scorecard))
		for _, d := range t.Scorecard.Dimensions {
			doc.line("  - %s: %s", score(d.Score), d.Name+affix(" (", shortfalls(d), ")"))
		}
	}
	if doc.Len() > start {
		doc.line("")
	}
}

// markdownText puts each word that could be markup in a code span. Backslashes
// would not do: forges find links, mentions and emoji after unescaping. The two
// characters that can break out of a span are replaced with look-alikes.
func markdownText(text string) string {
	words := strings.Fields(strings.ReplaceAll(strings.ReplaceAll(Plain(text), "`", "'"), "|", "¦"))
	for i, word := range words {
		core := strings.TrimRight(word, ".,:;)")
		if strings.ContainsFunc(core, isMarkup) || strings.Contains(strings.ToLower(word), "www.") {
			inner := strings.TrimLeft(core, "(")
			words[i] = core[:len(core)-len(inner)] + "`" + inner + "`" + word[len(core):]
		}
	}
	return strings.Join(words, " ")
}

func isMarkup(r rune) bool {
	return r < unicode.MaxASCII && !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`.,;'"()/%+-=?`, r)
}

func readMarkdown(written []byte) ([]stamp, error) {
	_, table, found := strings.Cut(string(written), "\n"+overviewHeader)
	if !found {
		return nil, errors.New("the table of targets is missing")
	}
	var stamps []stamp
	for line := range strings.Lines(table) {
		cells := strings.Split(line, "|")
		if len(cells) < 5 {
			break
		}
		stamps = append(stamps, stamp{strings.TrimSpace(cells[1]), strings.TrimSpace(cells[3]), decisionOf(strings.TrimSpace(cells[2]))})
	}
	return stamps, nil
}
