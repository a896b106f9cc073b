package reporters

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/jstemmer/go-junit-report/v2/junit"

	"driftgate/checks/finding"
	"driftgate/gate/report"
)

// Suite properties that are read back.
const (
	modelProperty    = "declared.model"
	decisionProperty = "decision"
)

func writeJUnit(w io.Writer, r *report.Report) error {
	suites := junit.Testsuites{Name: "driftgate", Time: seconds(r.StartedAt, r.EndedAt)}
	for id, t := range allTargets(r) {
		suites.AddSuite(targetSuite(r, t, id))
	}
	if len(r.Gaps) > 0 {
		suites.AddSuite(gapSuite(r))
	}
	suites.Skipped = 0 // junit-10.xsd has no such attribute on the root.
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	return suites.WriteXML(w)
}

func targetSuite(r *report.Report, t *report.Target, id int) junit.Testsuite {
	suite := junit.Testsuite{Name: Plain(t.Name), ID: id, Time: seconds(t.Window.StartedAt, t.Window.EndedAt)}
	suite.SetTimestamp(cmp.Or(t.Window.StartedAt, r.StartedAt).UTC())
	suite.AddProperty(decisionProperty, string(t.Decision))
	suite.AddProperty(modelProperty, Plain(t.Identity.Declared.Model))
	suite.AddProperty("claimed", Plain(claimed(t)))
	suite.AddProperty("measured", Plain(measured(t)))
	suite.AddProperty("origin", Plain(origin(r)))
	add := func(c report.Check) {
		testcase := checkCase(t, c)
		// GitLab shows no properties, so each case repeats the identities.
		testcase.SystemOut.Data += "\n" + Plain(identity(r, t))
		suite.AddTestcase(testcase)
	}
	results := checksAndTrace(r, t)
	for _, c := range results {
		add(c)
	}
	// A target must not look green because no check carries its decision.
	status := map[report.Decision]report.Status{report.Admitted: report.Passed, report.Rejected: report.Failed, report.NotScored: report.Unscored}[t.Decision]
	carried := slices.ContainsFunc(results, func(c report.Check) bool { return c.Status == status || status == report.Passed })
	if !carried {
		add(report.Check{Name: "decision", Status: status, Summary: join(": ", outcome(r, t.Decision), reason(t))})
	}
	for _, note := range noteCases(r, t) {
		add(note)
	}
	return suite
}

// noteCases gives warnings and caveats as skipped cases, since GitLab hides the output of one that passes.
func noteCases(r *report.Report, t *report.Target) []report.Check {
	var warnings []string
	for _, f := range shownFindings(checksAndTrace(r, t)) {
		if f.Action == finding.Warn {
			warnings = append(warnings, point{Text: statement(f), Rule: f.Rule}.String())
		}
	}
	if t == &r.Targets[0] {
		warnings = append(warnings, r.Warnings...)
	}
	var cases []report.Check
	for i, warning := range warnings {
		// Numbered, because GitLab keeps only the first test case of a name.
		cases = append(cases, report.Check{Name: fmt.Sprint("warning ", i+1), Status: report.Skipped, Summary: warning})
	}
	if len(t.Caveats) > 0 {
		cases = append(cases, report.Check{Name: "caveats", Status: report.Skipped, Summary: strings.Join(t.Caveats, " ")})
	}
	return cases
}

// gapSuite keeps a merged report with missing parts from looking green.
func gapSuite(r *report.Report) junit.Testsuite {
	missing := &report.Target{Name: "missing from the report"}
	suite := junit.Testsuite{Name: missing.Name, ID: len(r.Targets), Time: "0.000"}
	for i, gap := range r.Gaps {
		suite.AddTestcase(checkCase(missing, report.Check{Name: fmt.Sprint("gap ", i+1), Status: report.Unscored, Summary: gap}))
	}
	return suite
}

// checkCase fills both message and body: Azure shows the one and GitLab the other.
func checkCase(t *report.Target, c report.Check) junit.Testcase {
	headline := cmp.Or(join(": ", string(c.Verdict), c.Summary), string(c.Status))
	if c.Status == report.Failed {
		// Each failed case leads with the target's one cause, as its next step belongs to that.
		headline = cmp.Or(reason(t), headline)
	}
	lines := []string{headline}
	for _, f := range shown(c.Findings) {
		if f.Message == headline {
			f.Message = cmp.Or(c.Summary, f.Message)
		}
		lines = append(lines, string(f.Action)+" "+describe(f))
	}
	if down := t.Window.Outage; down != nil && c.Status == report.Unscored && !strings.Contains(strings.Join(lines, " "), down.Message) {
		lines = append(lines, "Outage: "+outage(down))
	}
	testcase := junit.Testcase{Classname: Plain(t.Name), Name: Plain(c.Name), SystemOut: &junit.Output{Data: Plain(headline)}}
	result := &junit.Result{Message: Plain(headline), Type: Plain(cmp.Or(string(c.Verdict), string(c.Status)))}
	switch c.Status {
	case report.Passed, report.Warned:
		testcase.SystemOut.Data = plainLines(lines)
	case report.Skipped:
		result.Data, testcase.Skipped = plainLines(lines), result
	case report.Failed:
		result.Data, testcase.Failure = plainLines(append(lines, affix("Next: ", t.Next, ""))), result
	default:
		result.Data, testcase.Error = plainLines(append(lines, affix("Next: ", t.Next, ""))), result
	}
	return testcase
}

// plainLines cleans a body. The library would write control bytes as malformed XML.
func plainLines(lines []string) string {
	cleaned := make([]string, len(lines))
	for i, line := range lines {
		cleaned[i] = Plain(line)
	}
	return join("\n", cleaned...)
}

func seconds(start, end time.Time) string {
	return fmt.Sprintf("%.3f", max(end.Sub(start), 0).Seconds())
}

func readJUnit(written []byte) ([]stamp, error) {
	var suites junit.Testsuites
	if err := xml.Unmarshal(written, &suites); err != nil {
		return nil, err
	}
	var stamps []stamp
	for _, suite := range suites.Suites {
		if suite.Properties == nil {
			continue
		}
		properties := map[string]string{}
		for _, p := range *suite.Properties {
			properties[p.Name] = p.Value
		}
		stamps = append(stamps, stamp{suite.Name, properties[modelProperty], properties[decisionProperty]})
	}
	return stamps, nil
}
