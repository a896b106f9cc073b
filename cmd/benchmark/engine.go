package main

import (
	"context"
	"slices"

	"driftgate/gate"
	"driftgate/gate/report"
	"driftgate/probes"
	"driftgate/probes/apis"
)

const rigModel = "SmolLM2-135M-Instruct"

// restarts are honest changes to a server, as llama-server flags.
var restarts = []string{"", "-fa off", "-fa on -b 32 -ub 8", "-np 1", "-np 4 -fa off -ub 64"}

// engineCase is a server to check an approval against: a model of the rig, and its flags.
type engineCase struct {
	name, model, flags string
	// share, if set, is how much of the traffic goes there. The rest stays with the approved server.
	share float64
	want  report.Decision
}

// engineGroup is one approval and what is checked against it.
type engineGroup struct {
	name, model string
	// flags are those of the approved server. By default they go by the seed.
	flags      string
	noLogprobs bool
	// refusing puts a gateway in front that takes neither a temperature nor logprobs.
	refusing bool
	cases    []engineCase
}

func restartsOf(model string) []engineCase {
	var cases []engineCase
	for _, flags := range restarts {
		cases = append(cases, engineCase{name: "restarted", model: model, flags: flags, want: report.Admitted})
	}
	return cases
}

func swapTo(model string) engineCase {
	return engineCase{name: "swapped for " + model, model: model, want: report.Rejected}
}

func engineGroups() []engineGroup {
	faulty := func(name, model, flags string) engineCase {
		return engineCase{name: name, model: model, flags: flags, want: report.Rejected}
	}
	honest := func(model, flags string) engineCase {
		return engineCase{name: "restarted", model: model, flags: flags, want: report.Admitted}
	}
	swaps := append(restartsOf("f16"), swapTo("other"), swapTo("q4"), swapTo("q8"),
		engineCase{name: "10% goes to other", model: "other", share: 0.1, want: report.Rejected},
		engineCase{name: "10% goes to q4", model: "q4", share: 0.1, want: report.Rejected})
	// These need the default suite.
	faults := []engineCase{
		faulty("fault, a context of 256", "f16", "--ctx-size 256"),
		faulty("fault, only the last turn", "last-turn", ""),
		faulty("fault, a RoPE base of 90,000", "f16", "--rope-freq-base 90000"),
		faulty("fault, output clamped to 32", "f16", "--n-predict 32"),
	}
	return []engineGroup{
		{name: "f16", model: "f16", cases: slices.Concat(swaps, faults)},
		{name: "q4", model: "q4", cases: append(restartsOf("q4"), swapTo("other"))},
		{name: "f16, no logprobs", model: "f16", noLogprobs: true, cases: swaps},
		{name: "q4, no logprobs", model: "q4", noLogprobs: true, cases: restartsOf("q4")},
		{name: "135M, sampled", model: "q8", refusing: true, cases: []engineCase{honest("q8", ""), swapTo("360m")}},
		{name: "360M, sampled", model: "360m", refusing: true, cases: []engineCase{honest("360m", ""), swapTo("q8")}},
		{name: "ollama", model: "ollama", flags: "f16", cases: []engineCase{honest("ollama", "f16"), faulty("fault, a context of 2,048", "ollama", "f16 2048")}},
	}
}

// engineTrial is one seed's approval of a group, and its checks.
type engineTrial struct {
	options
	engineGroup
	seed    int
	results *table
}

// driveEngine approves each group on the rig, and checks every case on a freshly started server.
func driveEngine(ctx context.Context, o options, seed int, results *table) error {
	for _, group := range engineGroups() {
		group.cases = slices.DeleteFunc(slices.Clone(group.cases), func(c engineCase) bool { return !o.only.MatchString(group.name + ": " + c.name) })
		if group.flags == "" && !group.refusing {
			group.flags = restarts[seed%len(restarts)]
		}
		if len(group.cases) > 0 {
			if err := (engineTrial{o, group, seed, results}).run(ctx); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (t engineTrial) run(ctx context.Context) error {
	target := gate.Target{Name: t.model, NoLogprobs: t.noLogprobs, Endpoint: probes.Endpoint{API: apis.OpenAI, Model: rigModel, Key: "rig-key-not-a-secret"}}
	approved := false
	err := t.with(ctx, engineCase{model: t.model, flags: t.flags}, func(baseURL string) {
		target.Endpoint.BaseURL = baseURL
		target, approved = t.results.approve(ctx, t.name+": approve", target, t.seed)
	})
	for _, c := range t.cases {
		if err != nil || !approved {
			break
		}
		err = t.with(ctx, c, func(baseURL string) {
			// Only sampling makes a second check of one server differ from the first.
			for run := 0; run == 0 || t.refusing && run < t.checks; run++ {
				target.Endpoint.BaseURL = baseURL
				t.results.check(ctx, t.name+": "+c.name, c.want, target)
			}
		})
	}
	return err
}

// with serves a case for as long as use runs.
func (t engineTrial) with(ctx context.Context, c engineCase, use func(baseURL string)) error {
	engine, err := serve(ctx, t.rig, c.model, c.flags)
	if err != nil {
		return err
	}
	defer engine.stop()
	baseURL := engine.url.String()
	switch {
	case c.share > 0:
		usual, err := serve(ctx, t.rig, t.model, t.flags)
		if err != nil {
			return err
		}
		defer usual.stop()
		gateway := mix(usual.url, engine.url, c.share, t.seed)
		defer gateway.Close()
		baseURL = gateway.URL
	case t.refusing:
		gateway := refusing(engine.url)
		defer gateway.Close()
		baseURL = gateway.URL
	}
	use(baseURL)
	return nil
}
