package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"driftgate/checks/finding"
	"driftgate/gate"
	"driftgate/gate/config"
	"driftgate/gate/report"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/requests"
	"driftgate/probes/sim"
	"driftgate/probes/sim/noise"
)

// namedFault is a change that must be rejected under one rule.
type namedFault struct {
	name, rule string
	sim.Fault
}

// application is an endpoint as one user runs it.
type application struct {
	name   string
	config sim.Config
	body   map[string]any
	suite  config.Suite
	lines  []string
	faults []namedFault
}

// shopRequests are greedy and sampled prose, short labels, a tool call, a schema and a conversation.
func shopRequests() []string {
	const tools = `"tools":[{"type":"function","function":{"name":"find_order","parameters":{"type":"object","properties":{"id":{"type":"integer"}},"required":["id"]}}}]`
	const format = `"response_format":{"type":"json_schema","json_schema":{"name":"r","schema":{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}}}`
	ask := func(text, fields string) string {
		return fmt.Sprintf(`{"messages":[{"role":"user","content":%q}],%s}`, text, fields)
	}
	lines := []string{
		ask("Find order 7", tools), ask("Extract the city from: I live in Oslo", format),
		`{"messages":[{"role":"user","content":"My parcel is late"},{"role":"assistant","content":"Sorry to hear that"},{"role":"user","content":"Please advise"}]}`,
	}
	for _, item := range []string{"lamp", "kettle", "chair"} {
		lines = append(lines, ask("Describe the "+item, `"temperature":0`), ask("Praise the "+item, `"temperature":1`),
			ask("Classify in 1 word: a broken "+item, `"temperature":0`))
	}
	return lines
}

func applications() []application {
	var (
		ignored  = namedFault{"effort ignored", "effort-ignored", sim.Fault{Kind: sim.IgnoreEffort}}
		lowered  = namedFault{"thinks a third as long", "effort-lowered", sim.Fault{Kind: sim.LowerEffort}}
		dropped  = namedFault{"no thinking", "thinking-missing", sim.Fault{Kind: sim.DropThinking}}
		invented = func(tokens int, share float64) namedFault {
			name := fmt.Sprintf("reasoning of %d invented on %v%%", tokens, 100*share)
			return namedFault{name, "reasoning-invented", sim.Fault{Kind: sim.InventReasoning, Tokens: tokens, Share: share}}
		}
		own = func(kind sim.FaultKind) namedFault {
			return namedFault{string(kind), "request-changed", sim.Fault{Kind: kind}}
		}
		// Medium thinks 192 tokens for high's 512.
		medium  = namedFault{"high thinks like medium", "effort-lowered", sim.Fault{Kind: sim.LowerEffort, Percent: -62.5}}
		thinker = sim.Config{Reasoning: true}
	)
	return []application{
		{name: "default effort", config: thinker, faults: []namedFault{ignored, lowered, dropped, invented(300, 1)}},
		{name: "pinned at high", config: thinker, body: map[string]any{"reasoning_effort": "high"}, faults: []namedFault{ignored, lowered, medium}},
		{name: "thinks on request, full suite", config: sim.Config{ThinksOnRequest: true}, suite: config.FullSuite, faults: []namedFault{dropped}},
		{name: "never thinks", faults: []namedFault{invented(300, 1), invented(300, 0.1), invented(1, 0.3)}},
		{name: "adaptive on 1%", config: sim.Config{AdaptiveThinking: 0.01}},
		{name: "adaptive on 30%", config: sim.Config{AdaptiveThinking: 0.3}},
		{name: "12 own requests", lines: shopRequests(), faults: []namedFault{own(sim.ToolCallAsText), own(sim.IgnoreSchema), own(sim.DropEarlierTurns)}},
		{
			name: "an own request for thinking", config: sim.Config{ThinksOnRequest: true}, faults: []namedFault{own(sim.DropThinking), own(sim.LowerEffort)},
			lines: []string{`{"messages":[{"role":"user","content":"Plan my week"}],"reasoning_effort":"high"}`},
		},
	}
}

// simulateApplications gives each seed the next host's noise. A host with two states needs a waiver, and has rows elsewhere.
func simulateApplications(ctx context.Context, o options, seed int, results *table) error {
	hosts := slices.DeleteFunc(noise.Profiles(), func(host noise.Profile) bool { return host.TwoStates })
	for _, a := range applications() {
		if !o.only.MatchString(a.name) {
			continue
		}
		a.config.Host, a.config.Capable = hosts[seed%len(hosts)], true
		if err := a.run(ctx, simulatedTrial{o, setting{group: a.name, config: a.config}, seed, results}); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (a application) load() (requests.File, error) {
	if a.lines == nil {
		return nil, nil
	}
	folder, err := os.MkdirTemp("", "benchmark")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "requests.jsonl")
	if err := os.WriteFile(path, []byte(strings.Join(a.lines, "\n")), 0o600); err != nil {
		return nil, err
	}
	return requests.Load(path, apis.OpenAI)
}

func (a application) run(ctx context.Context, t simulatedTrial) error {
	file, err := a.load()
	if err != nil {
		return err
	}
	provider := sim.New(t.onDay(0))
	url, stop, err := sim.Serve(provider)
	if err != nil {
		return err
	}
	defer stop()
	g := &gate.Gate{Settings: t.results.settings}
	g.Suite = cmp.Or(a.suite, g.Suite)
	target := gate.Target{Name: "simulated", Requests: file, Endpoint: probes.Endpoint{BaseURL: url, API: apis.OpenAI, Model: "gpt-4o-mini", Body: a.body}}
	approval, entries := g.Approve(ctx, []gate.Target{target}, gate.Approval{Seed: fmt.Sprint(t.seed)})
	t.results.add(ctx, t.row("approve"), report.Admitted, approval.Targets[0])
	target.Approved = entries[target.Name]
	check := func(day int, faults ...sim.Fault) report.Target {
		config := t.onDay(day)
		config.Faults = faults
		provider.Set(config)
		return g.Check(ctx, []gate.Target{target}).Targets[0]
	}
	for i := 0; target.Approved != nil && i < t.checks; i++ {
		t.results.add(ctx, t.row(honest.name), report.Admitted, check(1+i))
		for _, fault := range a.faults {
			if i%faultEvery > 0 {
				break
			}
			run, row := check(1+i, fault.Fault), t.row(fault.name)
			named := func(f report.Finding) bool { return f.Rule == fault.rule && f.Action == finding.Reject }
			if run.Decision == report.Rejected && !slices.ContainsFunc(run.Findings(), named) {
				row += ", under another rule"
			}
			t.results.add(ctx, row, report.Rejected, run)
		}
	}
	return nil
}
