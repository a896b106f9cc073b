package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"driftgate/gate"
)

// table gathers the runs of each scenario.
type table struct {
	mu    sync.Mutex
	order []string
	runs  map[string][]gate.TargetReport
}

// add logs the runs that did not end as they should, since those are what tuning needs.
func (t *table) add(scenario string, want gate.Decision, run gate.TargetReport) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.runs == nil {
		t.runs = map[string][]gate.TargetReport{}
	}
	if t.runs[scenario] == nil {
		t.order = append(t.order, scenario)
	}
	if want == gate.Admitted && run.Decision != want {
		for _, check := range run.Checks {
			for _, finding := range check.Findings {
				fmt.Fprintf(os.Stderr, "%s: %s: %s: %s\n", scenario, finding.Action, finding.Rule, finding.Message)
			}
		}
	}
	t.runs[scenario] = append(t.runs[scenario], run)
}

// patient differs from the defaults only in its deadline, for engines that share a small machine.
func patient() *gate.Gate { return &gate.Gate{Settings: gate.Settings{Timeout: 20 * time.Minute}} }

// approve returns the target with its baseline, or false if it was not approved.
func (t *table) approve(ctx context.Context, scenario string, target gate.Target, seed int) (gate.Target, bool) {
	report, entries := patient().Approve(ctx, []gate.Target{target}, gate.Approval{Seed: fmt.Sprint(seed)})
	if ctx.Err() == nil {
		t.add(scenario, gate.Admitted, report.Targets[0])
	}
	target.Approved = entries[target.Name]
	return target, target.Approved != nil
}

func (t *table) check(ctx context.Context, scenario string, want gate.Decision, target gate.Target) {
	if report := patient().Check(ctx, []gate.Target{target}); ctx.Err() == nil {
		t.add(scenario, want, report.Targets[0])
	}
}

func (t *table) print(w io.Writer) {
	fmt.Fprintln(w, "| Scenario | Runs | Admitted | Rejected | Not scored | Replies to alarm | Requests | Tokens |")
	fmt.Fprintln(w, "|---|--:|--:|--:|--:|--:|--:|--:|")
	for _, scenario := range t.order {
		decisions := map[gate.Decision]int{}
		var alarms, requests, tokens []int
		for _, run := range t.runs[scenario] {
			decisions[run.Decision]++
			requests, tokens = append(requests, run.Window.Requests), append(tokens, run.Window.Tokens)
			if run.Behaviour != nil && run.Behaviour.AlarmAt > 0 {
				alarms = append(alarms, run.Behaviour.AlarmAt)
			}
		}
		fmt.Fprintf(w, "| %s | %d | %d | %d | %d | %s | %s | %s |\n", scenario, len(requests), decisions[gate.Admitted],
			decisions[gate.Rejected], decisions[gate.NotScored], spread(alarms), spread(requests), spread(tokens))
	}
}

// spread writes the median, and the maximum in brackets.
func spread(values []int) string {
	if len(values) == 0 {
		return "-"
	}
	slices.Sort(values)
	return fmt.Sprintf("%d (%d)", values[len(values)/2], values[len(values)-1])
}
