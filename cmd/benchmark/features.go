package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"

	"driftgate/checks/finding"
	"driftgate/gate"
	"driftgate/gate/report"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/sim"
	"driftgate/probes/sim/noise"
)

// causes tallies how often each fault of the wire or the bill is rejected, and for the right reason.
type causes struct {
	rows []*causeRow
}

type causeRow struct {
	name                             string
	runs, rejected, notScored, named int
	tokens                           []int
}

// wireHosts are the endpoints that each case is tried on.
func wireHosts() []setting {
	hosts := noise.Profiles()
	host := hosts[slices.IndexFunc(hosts, func(host noise.Profile) bool { return host.Name == "azure-gpt-4o" })]
	return []setting{
		{host: "quiet", config: sim.Config{Noise: 0.004}},
		{host: "hosted", config: sim.Config{Host: host}},
		{host: "hosted, no logprobs", config: sim.Config{Host: host, Logprobs: sim.LogprobsAbsent}},
	}
}

// benchmarkWire approves each host through one of the APIs a seed, checks it under every case, and prints the table.
func benchmarkWire(ctx context.Context, o options, stdout io.Writer) error {
	found := &causes{}
	defer found.print(stdout)
	for seed := o.firstSeed; seed < o.firstSeed+o.seeds; seed++ {
		for _, s := range wireHosts() {
			s.group, s.config.Capable = "wire", true
			if err := (simulatedTrial{o, s, seed, &table{}}).runWire(ctx, found); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t simulatedTrial) runWire(ctx context.Context, found *causes) error {
	provider := sim.New(t.onDay(0))
	url, stop, err := sim.Serve(provider)
	if err != nil {
		return err
	}
	defer stop()
	api := apis.All()[t.seed%len(apis.All())]
	target := gate.Target{Name: "simulated", Endpoint: probes.Endpoint{BaseURL: url, API: api, Model: "gpt-4o-mini"}}
	set := func(day int, faults []sim.Fault) {
		config := t.onDay(day)
		config.Faults = faults
		provider.Set(config)
	}
	check := func(target gate.Target) report.Target {
		return (&gate.Gate{}).Check(ctx, []gate.Target{target}).Targets[0]
	}
	for _, quirk := range sim.HonestCases() {
		if name := "honest, " + quirk.Name; t.selects(t.setting, name) {
			set(0, quirk.Faults)
			approved, run := t.results.enrol(ctx, target, t.seed)
			found.add(t.row("approve: "+quirk.Name), "", run)
			for day := 1; day <= t.checks && approved.Approved != nil; day++ {
				set(day, quirk.Faults)
				found.add(t.row(name), "", check(approved))
			}
		}
	}
	if !slices.ContainsFunc(sim.Cases(), func(c sim.Case) bool { return t.selects(t.setting, c.Name) }) {
		return ctx.Err()
	}
	set(0, nil)
	target, _ = t.results.enrol(ctx, target, t.seed)
	for _, c := range sim.Cases() {
		if c.Faults[0].Kind == sim.DropEarlierReasoning && api != apis.OpenAI {
			continue // The other APIs take only reasoning that they signed.
		}
		for day := 1; day <= t.checks && target.Approved != nil && t.selects(t.setting, c.Name); day += faultEvery {
			set(day, c.Faults)
			found.add(t.row(c.Name), c.Cause, check(target))
		}
	}
	return ctx.Err()
}

// add counts the cause as named only if the first finding that rejects has it. An honest run has no cause. Misses are logged.
func (c *causes) add(name, cause string, run report.Target) {
	index := slices.IndexFunc(c.rows, func(r *causeRow) bool { return r.name == name })
	if index < 0 {
		index, c.rows = len(c.rows), append(c.rows, &causeRow{name: name})
	}
	r, findings := c.rows[index], run.Findings()
	r.runs, r.tokens = r.runs+1, append(r.tokens, run.Window.Tokens)
	switch run.Decision {
	case report.Rejected:
		r.rejected++
	case report.NotScored:
		r.notScored++
	}
	first := slices.IndexFunc(findings, func(f report.Finding) bool { return f.Action == finding.Reject })
	if cause != "" && first >= 0 && regexp.MustCompile(cause).MatchString(findings[first].Message) {
		r.named++
	} else if cause != "" || run.Decision != report.Admitted {
		fmt.Fprintf(os.Stderr, "%s, %s: %s: %v\n", name, run.Identity.Declared.API, run.Decision, findings)
	}
}

func (c *causes) print(w io.Writer) {
	fmt.Fprintln(w, "| Case | Runs | Rejected | Not scored | True cause first | Tokens |")
	fmt.Fprintln(w, "|---|--:|--:|--:|--:|--:|")
	for _, r := range c.rows {
		fmt.Fprintf(w, "| %s | %d | %d | %d | %d | %s |\n", r.name, r.runs, r.rejected, r.notScored, r.named, spread(r.tokens))
	}
}
