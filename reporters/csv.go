package reporters

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"driftgate/gate/report"
)

const csvHeader = "target,decision,declared_model,claimed,measured,api,host,source,requests,tokens,outage," +
	"check,status,verdict,summary,rule,action,subject,message,expected,observed,waiver,reason,next,caveats"

// writeCSV writes a row for each finding, and one for each check or target that has none.
func writeCSV(w io.Writer, r *report.Report) error {
	out := csv.NewWriter(w)
	write := func(cells []string) {
		for i, cell := range cells {
			cells[i] = csvText(cell)
		}
		_ = out.Write(cells) // Error reports it after the flush.
	}
	write(strings.Split(csvHeader, ","))
	for _, t := range allTargets(r) {
		target := targetCells(r, t)
		// These are long, so only a target's first row has them.
		summary := []string{reasonCell(t), t.Next, strings.Join(t.Caveats, " ")}
		for _, c := range orBlank(checksAndTrace(r, t)) {
			for _, f := range orBlank(shown(c.Findings)) {
				write(slices.Concat(target, findingCells(c, f), summary))
				clear(summary)
			}
		}
	}
	for _, gap := range r.Gaps {
		cells := make([]string, len(targetCells(r, &report.Target{})))
		cells[1] = string(report.NotScored)
		write(slices.Concat(cells, findingCells(report.Check{Name: "gap", Status: report.Unscored, Summary: gap}, report.Finding{}), []string{gap, "", ""}))
	}
	out.Flush()
	return out.Error()
}

func targetCells(r *report.Report, t *report.Target) []string {
	var cause string
	if t.Window.Outage != nil {
		cause = outage(t.Window.Outage)
	}
	d := t.Identity.Declared
	return []string{
		t.Name, string(t.Decision), d.Model, claimed(t), measured(t), string(d.API), d.Host, string(r.Source),
		strconv.Itoa(t.Window.Requests), strconv.Itoa(t.Window.Tokens), cause,
	}
}

func findingCells(c report.Check, f report.Finding) []string {
	return []string{
		c.Name, string(c.Status), string(c.Verdict), c.Summary,
		f.Rule, string(f.Action), f.Subject, f.Message, f.Expected, f.Observed, f.Waiver,
	}
}

// orBlank gives an empty list one blank element, so that its parent still gets a row.
func orBlank[T any](list []T) []T {
	if len(list) == 0 {
		return make([]T, 1)
	}
	return list
}

// formulaStart matches a formula's first character at the start of a cell, or
// after a semicolon, where spreadsheets of many locales start a new cell.
var formulaStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|;)([ "]*[-=+@－＝＋＠])`)
})

func csvText(text string) string {
	text = Plain(text)
	if !strings.ContainsAny(text, "-=+@－＝＋＠") {
		return text
	}
	return formulaStart().ReplaceAllString(text, "$1'$2")
}

func readCSV(written []byte) ([]stamp, error) {
	in := csv.NewReader(bytes.NewReader(written))
	if header, err := in.Read(); err != nil || strings.Join(header, ",") != csvHeader {
		return nil, errors.New("the header row is missing")
	}
	var stamps []stamp
	for {
		row, err := in.Read()
		if errors.Is(err, io.EOF) {
			return slices.Compact(stamps), nil
		}
		if err != nil {
			return nil, err
		}
		if row[0] != "" {
			stamps = append(stamps, stamp{target: row[0], decision: row[1], model: row[2]})
		}
	}
}
