package reporters

// The table of `compare`, in the terminal, Markdown and HTML.

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"

	"driftgate/checks"
	"driftgate/gate/report"
)

var comparisonHeader = []string{"Endpoint", "Decision", "Seems to be", "Overbilled", "Features", "Latency"}

// comparedRow is a row in words, which are not yet escaped.
type comparedRow struct {
	Decision                                                                 report.Decision
	Endpoint, Outcome, Reason, Seems, Overbilled, Against, Features, Latency string
}

// comparedRows is empty for a report without a comparison, and for a merge that has changed its targets.
func comparedRows(r *report.Report) []comparedRow {
	stands := func(row report.Row, t report.Target) bool { return row.Target == t.Name && row.Decision == t.Decision }
	if r.Comparison == nil || !slices.EqualFunc(r.Comparison.Rows, r.Targets, stands) {
		return nil
	}
	var rows []comparedRow
	for _, row := range r.Comparison.Rows {
		words := comparedRow{
			Decision: row.Decision, Endpoint: row.Target, Outcome: join(", ", outcome(r, row.Decision), affix("group ", row.Group, "")), Reason: row.Reason,
			Seems:    cmp.Or(join("; ", affix("", row.Seems.Vocabulary, " vocabulary"), row.Seems.Behaviour, affix("bank: ", row.Seems.Bank, "")), "unknown"),
			Features: cmp.Or(join("; ", strings.Join(row.Working, ", "), affix("failed: ", strings.Join(row.Failing, ", "), "")), "not measured"),
			Latency:  "unknown",
		}
		words.Overbilled, words.Against = billWords(row)
		if row.LatencyMS > 0 {
			words.Latency = number(max(1, int(row.LatencyMS+0.5))) + " ms"
		}
		rows = append(rows, words)
	}
	return rows
}

// billWords gives the cell of a row's bill, and what that was held against.
func billWords(row report.Row) (cell, against string) {
	var sources []string
	part := func(name string, o *checks.Overbilling) string {
		if o == nil {
			return ""
		}
		if !slices.Contains(sources, o.Against) {
			sources = append(sources, o.Against)
		}
		switch {
		case o.Percent == 0:
			return name + " 0%"
		case o.Peak == 0:
			return fmt.Sprintf("%s %+g%%", name, o.Percent)
		default:
			return fmt.Sprintf("%s %+g%%, up to %+g%%", name, o.Percent, o.Peak)
		}
	}
	parts := []string{part("input", row.Input), part("output", row.Output)}
	if row.Output.High() && !row.Input.High() {
		slices.Reverse(parts)
	}
	otherwise := "not verified"
	if row.BillsLeast {
		otherwise = "none alike bills less"
	}
	return cmp.Or(join("; ", slices.Concat(row.OtherOverbilling, parts)...), otherwise), affix("against ", strings.Join(sources, " and "), "")
}

func (row comparedRow) cells() []string {
	return []string{row.Endpoint, row.Outcome + ": " + row.Reason, row.Seems, row.Overbilled + affix(" (", row.Against, ")"), row.Features, row.Latency}
}

func comparisonBasis(c *report.Comparison) string {
	switch c.Basis {
	case report.LockEntry:
		return "Compared with the lock entry " + c.Reference + "."
	case report.TrustedEndpoint:
		return "Compared with " + c.Reference + ", which you trust."
	default:
		return "Compared with each other, so none is admitted: a group behaves alike, and a larger one is no likelier to be the true model."
	}
}

func (s summary) comparison() {
	rows := comparedRows(s.report)
	if rows == nil {
		return
	}
	s.row(comparisonBasis(s.report.Comparison))
	s.blank()
	s.tableRow(comparisonHeader, bold, bold)
	for _, row := range rows {
		fmt.Fprintln(s, strings.Repeat("-", screenWidth))
		s.tableRow(row.cells(), bold, styleOf(row.Decision))
	}
	s.blank()
}

// tableRow wraps each cell within its column. styles are those of the first cells.
func (s summary) tableRow(cells []string, styles ...style) {
	// With the gaps, these fill the screen.
	widths, gap := []int{15, 24, 15, 10, 19, 7}, 2
	wrapped, height := make([][]string, len(cells)), 0
	for i, cell := range cells {
		for line := range strings.SplitSeq(wordwrap.WrapString(Plain(cell), uint(widths[i])), "\n") {
			for piece := range slices.Chunk([]rune(line), widths[i]) {
				wrapped[i] = append(wrapped[i], string(piece))
			}
		}
		height = max(height, len(wrapped[i]))
	}
	for line := range height {
		var text strings.Builder
		for i, lines := range wrapped {
			var piece string
			if line < len(lines) {
				// Wrapping makes new line starts, so each piece is cleaned again.
				piece = Plain(lines[line])
			}
			padding := strings.Repeat(" ", max(1, widths[i]+gap-utf8.RuneCountInString(piece)))
			if s.color && piece != "" && i < len(styles) && styles[i] != unstyled {
				piece = fmt.Sprintf("\x1b[%sm%s\x1b[0m", styles[i], piece)
			}
			text.WriteString(piece + padding)
		}
		fmt.Fprintln(s, strings.TrimRight(text.String(), " "))
	}
}

func (doc *markdown) comparison(r *report.Report) {
	rows := comparedRows(r)
	if rows == nil {
		return
	}
	doc.line("%s\n", comparisonBasis(r.Comparison))
	doc.table(comparisonHeader...)
	for _, row := range rows {
		doc.row(row.cells()...)
	}
	doc.line("")
}

func comparisonHTML(r *report.Report) (template.HTML, error) {
	rows := comparedRows(r)
	if rows == nil {
		return "", nil
	}
	var page strings.Builder
	err := renderPage(&page, "comparison.html", template.FuncMap{"basis": func() string { return comparisonBasis(r.Comparison) }}, rows)
	return template.HTML(page.String()), err //nolint:gosec // A template has escaped it.
}
