package reporters

// Which findings the formats show, and in what words. They are not yet escaped.

import (
	"fmt"
	"slices"
	"strings"

	"driftgate/checks/finding"
	"driftgate/gate/report"
)

// shown drops the findings that policy ignores: those appear in JSON only.
func shown(findings []report.Finding) []report.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f report.Finding) bool { return f.Action == finding.Ignore })
}

func shownFindings(results []report.Check) []report.Finding {
	var all []report.Finding
	for _, c := range results {
		all = append(all, shown(c.Findings)...)
	}
	return all
}

func evidence(f report.Finding) string { return f.Message + affix(" (waived: ", f.Waiver, ")") }

func describe(f report.Finding) string { return f.Rule + ": " + evidence(f) }

// checkRows lists a target's checks for people. Those that an outage left with
// nothing of their own to say share one row, so that its cause is given once.
func checkRows(t *report.Target) []report.Check {
	var rows []report.Check
	var silenced []string
	for _, c := range t.Checks {
		c.Findings = shown(c.Findings)
		if t.Window.Outage != nil && c.Status == report.Unscored {
			c.Findings = slices.DeleteFunc(c.Findings, func(f report.Finding) bool {
				return f.Rule == incompleteRule || strings.Contains(f.Message, t.Window.Outage.Message)
			})
			if len(c.Findings) == 0 {
				silenced = append(silenced, c.Name)
				continue
			}
		}
		rows = append(rows, c)
	}
	if len(silenced) > 0 {
		rows = append(rows, report.Check{
			Name: count(len(silenced), "check"), Status: report.Unscored, Summary: strings.Join(silenced, ", "),
		})
	}
	return rows
}

// incompleteRule is the finding of a check that ran out of evidence.
const incompleteRule = "incomplete"

func shownHops(r *report.Report) []report.HopChange {
	return slices.DeleteFunc(slices.Clone(r.Trace), func(h report.HopChange) bool { return h.Action == finding.Ignore })
}

// hopFinding restates a change in a trace as a finding against its hop.
func hopFinding(h report.HopChange) report.Finding {
	values := join("; ", affix("before: ", h.Before, ""), affix("after: ", h.After, ""))
	return report.Finding{Action: h.Action, Finding: finding.Finding{
		Rule: h.Rule, Subject: h.Subject, Message: firstHop(h) + ": " + h.Message + affix(" (", values, ")"),
	}}
}

// checksAndTrace adds to a target's checks one for each change that a trace first saw at it.
func checksAndTrace(r *report.Report, t *report.Target) []report.Check {
	all := slices.Clip(t.Checks)
	for _, h := range shownHops(r) {
		if h.Hop == t.Name {
			status := map[finding.Action]report.Status{finding.Reject: report.Failed, finding.NotScored: report.Unscored, finding.Warn: report.Warned}[h.Action]
			all = append(all, report.Check{
				// Numbered, because GitLab keeps only the first test case of a name.
				Name: fmt.Sprint("trace ", len(all)-len(t.Checks)+1), Status: status,
				Summary: firstHop(h), Findings: []report.Finding{hopFinding(h)},
			})
		}
	}
	return all
}

func firstHop(h report.HopChange) string {
	return "first at " + h.Hop + affix(", after ", h.Upstream, "")
}
