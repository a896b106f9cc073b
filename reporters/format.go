// Package reporters renders a [report.Report] for people and for CI systems.
//
// Reporters never judge: every decision, status and action is read from the
// report. Any string in a report may quote the endpoint, so each format passes
// all of them through [Plain] and then through its own escaping.
package reporters

import (
	"io"

	"driftgate/gate/report"
)

// Format is one kind of report file.
type Format struct {
	// Name is the format's flag, and Usage that flag's help.
	Name  string
	Usage string
	Write func(io.Writer, *report.Report) error
	// Verify reads back what Write wrote, and fails unless it carries each
	// target's declared model and decision.
	Verify func(written []byte, r *report.Report) error
}

// Formats lists every report format.
func Formats() []Format {
	return []Format{
		{"json", "write the full report as JSON to `FILE`", writeJSON, verifier(readJSON, Plain)},
		{"junit", "write JUnit XML to `FILE`", writeJUnit, verifier(readJUnit, Plain)},
		{"sarif", "write the problems as SARIF to `FILE`", writeSARIF, verifier(readSARIF, Plain)},
		{"markdown", "write a Markdown summary to `FILE`", writeMarkdown, verifier(readMarkdown, markdownText)},
		{"csv", "write a row per check and finding as CSV to `FILE`", writeCSV, verifier(readCSV, csvText)},
		{"html", "write a self-contained page with plots to `FILE`", writeHTML, verifier(readHTML, Plain)},
		{"watch", "write a behavior-watch status file to `FILE`", writeWatch, verifyWatch},
	}
}
