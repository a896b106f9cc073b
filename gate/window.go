package gate

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"driftgate/checks"
	"driftgate/gate/config"
	"driftgate/gate/report"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/transport"
)

// window is one target's observations in one run, and the loop that collects them.
type window struct {
	gate   *Gate
	target Target
	// client is nil for a window that is replayed from a log.
	client   *probes.Client
	declared report.Declared
	info     report.WindowInfo
	input    checks.Input
	// only names the one check to run, if not all.
	only string
	// thorough keeps collecting after a rejection.
	thorough bool
	// modes are the ways to measure behaviour that learning found worth trying.
	modes []families.Kind
}

func randomID() string { return strings.ToLower(rand.Text()[:12]) }

func (f *fleet) open(target Target, defaultTokens int) *window {
	g := f.gate
	address, _ := target.Endpoint.Address()
	w := &window{
		gate: g, target: target, declared: target.declared(), info: report.WindowInfo{ID: randomID(), StartedAt: now()},
		input: checks.Input{
			Model: target.Endpoint.Model, API: target.Endpoint.API, AcceptedLabels: target.Labels, Deployment: namesDeployment(target.Endpoint.Model, address),
			Reference: target.reference(), Templates: g.Templates, FullSuite: g.Suite == config.FullSuite || g.MinScore > 0, MinScore: g.MinScore,
			Quick: g.Suite == config.QuickSuite && g.MinScore == 0, Context: target.Context,
			Paths:  checks.PathFilter{Include: g.IncludePaths, Exclude: g.ExcludePaths},
			Alpha:  cmp.Or(g.Alpha, config.DefaultAlpha),
			Script: families.Script{Seed: randomID(), Mode: families.Greedy},
		},
	}
	if target.Approved != nil {
		w.input.Baseline = &target.Approved.Baseline
	}
	limits := probes.Limits{
		Concurrency: g.concurrency(), MaxTokens: cmp.Or(g.MaxTokens, defaultTokens), Host: f.host(address.Host()).requests,
		// A request that hangs gets another try while there is still time for one.
		AttemptTimeout: g.Deadline() / 3,
	}
	var err error
	if w.client, err = probes.NewClient(target.Endpoint, w.storedDialect(), limits, w.info.ID); err != nil {
		w.info.Outage = &transport.Failure{Cause: transport.CauseRefused, Message: err.Error()}
	} else if g.OnProgress != nil {
		w.client.OnReply = func(probes.Observation) { g.OnProgress(Progress{Target: target.Name, Probes: 1}) }
	}
	return w
}

// namesDeployment reports whether the model's name is one that its operator chose: on Azure
// OpenAI, for Claude on Azure AI Foundry, or as a Bedrock application profile.
func namesDeployment(model string, address apis.Address) bool {
	return address.Azure || strings.HasSuffix(address.Host(), ".services.ai.azure.com") || strings.Contains(model, ":application-inference-profile/")
}

// storedDialect is nil unless approval learned one for the target's API.
func (w *window) storedDialect() *apis.Dialect {
	if approved := w.target.Approved; approved != nil && approved.API == w.input.API {
		return &approved.Dialect
	}
	return nil
}

func (w *window) announce(stage string, count int) {
	if w.gate.OnProgress != nil {
		w.gate.OnProgress(Progress{Target: w.target.Name, Stage: stage, Probes: count})
	}
}

func (w *window) record(observations []probes.Observation, outage *transport.Failure) {
	w.input.Observations, w.info.Outage = append(w.input.Observations, observations...), outage
	for _, o := range observations {
		w.info.Requests, w.info.Tokens = w.info.Requests+o.Attempts, w.info.Tokens+o.Tokens()
	}
}

// collect does nothing once the window has had an outage.
func (w *window) collect(ctx context.Context, stage string, ids []probes.ID) {
	if w.info.Outage == nil && len(ids) > 0 {
		w.announce(stage, len(ids))
		w.record(w.client.Collect(ctx, ids))
	}
}

// learn finds the endpoint's dialect, and the script that suits it best.
func (w *window) learn(ctx context.Context) {
	if w.info.Outage != nil {
		return
	}
	w.announce("learning what the endpoint accepts", 1)
	observations, modes, outage := w.client.Learn(ctx)
	w.record(observations, outage)
	w.modes = slices.DeleteFunc(modes, func(mode families.Kind) bool { return mode == families.Logprobs && w.target.NoLogprobs })
	if len(w.modes) > 0 {
		w.input.Script.Mode = w.modes[0]
	}
}

// check runs a window to its decision.
func (w *window) check(ctx context.Context) report.Target {
	if w.storedDialect() == nil {
		w.learn(ctx)
	}
	report := w.report(w.settle(ctx))
	if w.gate.OnWindow != nil {
		w.gate.OnWindow(w.saved(report))
	}
	return report
}

// mostRounds is far above what any check asks for. It turns a bug into "not scored" instead of a hang.
const mostRounds = 200

// settle is the loop: judge, collect what the checks want next, and judge again.
func (w *window) settle(ctx context.Context) assessment {
	for round := 1; ; round++ {
		a := w.assess()
		wants := a.wants(w.thorough)
		if len(wants) == 0 || w.info.Outage != nil || round > mostRounds {
			return a
		}
		w.collect(ctx, fmt.Sprintf("round %d", round), wants)
	}
}
