package reporters

// Code scanning closes every open alert of a category that an uploaded run does
// not repeat. This file decides which targets may therefore speak in which category.

import (
	"fmt"
	"net/url"
	"slices"

	"driftgate/checks/finding"
	"driftgate/gate/report"
)

// GitHub's limits for one upload.
const (
	sarifRuns        = 20
	sarifResultsKept = 5000
)

// heldCategory takes the findings that must not replace a target's own alerts.
const heldCategory = "driftgate-held/"

type plannedRun struct {
	category string
	targets  []*report.Target
}

// SafeToUpload reports whether code scanning would accept the report's SARIF and
// be left with true alerts. When it is false, skip the upload: the exit code is the gate.
func SafeToUpload(r *report.Report) bool {
	for _, run := range planRuns(r) {
		results := 0
		for _, t := range run.targets {
			found := len(problems(r, t))
			if found > 0 && t.Location == nil {
				return false
			}
			results += found
		}
		if run.category == heldCategory || results > sarifResultsKept {
			return false
		}
	}
	return true
}

// planRuns gives a category of its own only to what was measured in full.
func planRuns(r *report.Report) []plannedRun {
	targets := allTargets(r)
	allHeld := []plannedRun{{heldCategory, targets}}
	if len(r.Gaps) > 0 || r.Source == report.Simulated {
		return allHeld
	}
	if len(targets) > sarifRuns {
		if slices.ContainsFunc(targets, unsettled) {
			return allHeld
		}
		category := "driftgate-fleet/" + scope(r, targets...) + "/"
		if r.Shard != nil {
			category += fmt.Sprintf("%d-of-%d/", r.Shard.Index, r.Shard.Count)
		}
		return []plannedRun{{category, targets}}
	}
	var runs []plannedRun
	var held []*report.Target
	for _, t := range targets {
		switch {
		case !unsettled(t):
			category := "driftgate/" + scope(r, t) + "/" + url.PathEscape(t.Name) + "/"
			runs = append(runs, plannedRun{category, []*report.Target{t}})
		case t.Decision == report.Rejected:
			held = append(held, t)
		}
	}
	if len(runs) == 0 {
		return allHeld
	}
	if len(held) > 0 {
		runs = append(runs, plannedRun{heldCategory, held})
	}
	return runs
}

// unsettled is true when a missing finding may mean "not measured" rather than "fixed".
func unsettled(t *report.Target) bool {
	return t.Decision == report.NotScored || t.Window.Outage != nil ||
		slices.ContainsFunc(t.Checks, func(c report.Check) bool {
			return c.Status == report.Unscored ||
				slices.ContainsFunc(c.Findings, func(f report.Finding) bool { return f.Action == finding.NotScored })
		})
}

// scope keeps runs that ask fewer questions from closing the alerts of a full check.
func scope(r *report.Report, targets ...*report.Target) string {
	if slices.ContainsFunc(targets, func(t *report.Target) bool { return t.Baseline != nil }) {
		return r.Command
	}
	return r.Command + "-no-baseline"
}

// problems lists a target's findings, one for each rule and subject, since those identify an alert.
func problems(r *report.Report, t *report.Target) []report.Finding {
	all := shownFindings(checksAndTrace(r, t))
	if down := t.Window.Outage; down != nil && len(all) == 0 {
		all = append(all, report.Finding{Action: finding.NotScored, Finding: finding.Finding{Rule: incompleteRule, Message: outage(down)}})
	}
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(all, func(f report.Finding) bool {
		key := [2]string{f.Rule, f.Subject}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}
