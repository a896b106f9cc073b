package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"driftgate/checks/finding"
	"driftgate/gate"
	"driftgate/gate/config"
	"driftgate/gate/report"
)

// warned is an admission with a warning about behaviour. It is counted apart from the silent ones.
const warned report.Decision = "warned"

// table runs the gate, and gathers the runs of each scenario.
type table struct {
	// verbose logs the findings of every run.
	verbose  bool
	settings config.Settings
	mu       sync.Mutex
	rows     []*row
}

type row struct {
	scenario         string
	outcomes         map[report.Decision]int
	requests, tokens []int
}

func outcome(run report.Target) report.Decision {
	for _, check := range run.Checks {
		for _, found := range check.Findings {
			if run.Decision == report.Admitted && check.Name == "judge" && found.Action == finding.Warn && found.Rule != "route-change" {
				return warned
			}
		}
	}
	return run.Decision
}

// add logs the false alarms, since those are what tuning needs. It leaves out a run that was interrupted.
func (t *table) add(ctx context.Context, scenario string, want report.Decision, run report.Target) {
	if ctx.Err() != nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.verbose || want == report.Admitted && run.Decision != want {
		for _, check := range run.Checks {
			for _, finding := range check.Findings {
				fmt.Fprintf(os.Stderr, "%s: %s: %s: %s\n", scenario, finding.Action, finding.Rule, finding.Message)
			}
		}
	}
	index := slices.IndexFunc(t.rows, func(r *row) bool { return r.scenario == scenario })
	if index < 0 {
		index, t.rows = len(t.rows), append(t.rows, &row{scenario: scenario, outcomes: map[report.Decision]int{}})
	}
	r := t.rows[index]
	r.outcomes[outcome(run)]++
	r.requests, r.tokens = append(r.requests, run.Window.Requests), append(r.tokens, run.Window.Tokens)
}

// enrol returns the target with its baseline, which is nil if it was not approved.
func (t *table) enrol(ctx context.Context, target gate.Target, seed int, waivers ...config.Waiver) (gate.Target, report.Target) {
	g := &gate.Gate{Settings: t.settings, Policy: gate.Policy{Waivers: waivers}}
	report, entries := g.Approve(ctx, []gate.Target{target}, gate.Approval{Seed: fmt.Sprint(seed)})
	target.Approved = entries[target.Name]
	return target, report.Targets[0]
}

// approve enrols an honest target, and reports whether it was approved.
func (t *table) approve(ctx context.Context, scenario string, target gate.Target, seed int, waivers ...config.Waiver) (gate.Target, bool) {
	target, run := t.enrol(ctx, target, seed, waivers...)
	t.add(ctx, scenario, report.Admitted, run)
	return target, target.Approved != nil
}

func (t *table) check(ctx context.Context, scenario string, want report.Decision, target gate.Target) {
	g := &gate.Gate{Settings: t.settings}
	t.add(ctx, scenario, want, g.Check(ctx, []gate.Target{target}).Targets[0])
}

func (t *table) print(w io.Writer) {
	group := func(r *row) string { name, _, _ := strings.Cut(r.scenario, ":"); return name }
	slices.SortStableFunc(t.rows, func(a, b *row) int { return strings.Compare(group(a), group(b)) })
	fmt.Fprintln(w, "| Scenario | Runs | Admitted | Warned | Rejected | Not scored | Requests | Tokens |")
	fmt.Fprintln(w, "|---|--:|--:|--:|--:|--:|--:|--:|")
	for _, r := range t.rows {
		fmt.Fprintf(w, "| %s | %d | %d | %d | %d | %d | %s | %s |\n", r.scenario, len(r.requests), r.outcomes[report.Admitted],
			r.outcomes[warned], r.outcomes[report.Rejected], r.outcomes[report.NotScored], spread(r.requests), spread(r.tokens))
	}
}

// spread writes the median, and the maximum in brackets.
func spread(values []int) string {
	slices.Sort(values)
	return fmt.Sprintf("%d (%d)", values[len(values)/2], values[len(values)-1])
}
