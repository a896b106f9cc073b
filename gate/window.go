package gate

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"driftgate/checks"
	"driftgate/gate/config"
	"driftgate/gate/internal/journal"
	"driftgate/gate/lock"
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

	host     *host
	settings config.Settings
	// deadline is zero for a window that goes on while it makes progress.
	deadline time.Time
	// cap is the most tokens to spend, counting those that the run spent on the target before this window.
	cap, spentBefore int
	forecast         forecast
	// journal is nil unless the window is an approval that can resume.
	journal *journal.Journal
	// enrolled is the baseline that the window made for other windows of the run, if it did.
	enrolled *lock.Entry
}

func randomID() string { return strings.ToLower(rand.Text()[:12]) }

func (f *fleet) open(target Target, defaultTokens int) *window {
	g, s := f.gate, f.gate.settings(target)
	address, _ := target.Endpoint.Address()
	w := &window{
		gate: g, target: target, declared: target.declared(), info: report.WindowInfo{ID: randomID(), StartedAt: now()},
		input: checks.Input{
			Model: target.Endpoint.Model, API: target.Endpoint.API, AcceptedLabels: target.Labels, Deployment: namesDeployment(target.Endpoint.Model, address),
			Reference: target.reference(), Templates: g.Templates, FullSuite: s.Full(), MinScore: g.MinScore,
			Quick: s.Suite == config.QuickSuite && !s.Full(), Context: target.Context,
			Bank:   true,
			Paths:  checks.PathFilter{Include: g.IncludePaths, Exclude: g.ExcludePaths},
			Alpha:  cmp.Or(g.Alpha, config.DefaultAlpha),
			Script: families.Script{Seed: randomID(), Mode: families.Greedy},
		},
	}
	if target.Approved != nil {
		w.input.Baseline = &target.Approved.Baseline
	}
	w.input.Requests = checks.OwnRequests(target.Requests, w.input.Baseline)
	if !w.input.Quick {
		defaultTokens += checks.ReasoningTokens(w.input.Baseline) + checks.RequestTokens(target.Requests)
	}
	w.host, w.settings, w.cap = f.hosts[address.Host()], s, cmp.Or(s.MaxTokens, defaultTokens)
	if s.Timeout > 0 {
		w.deadline = f.started.Add(s.Timeout)
	}
	limits := probes.Limits{
		Concurrency: s.Concurrency, MaxTokens: w.cap, Host: w.host.requests, AttemptTimeout: w.attemptTimeout(),
		Pacers: &f.pacers, RequestsPerMinute: s.RequestsPerMinute, RecordedRate: w.recordedPace().RequestsPerMinute,
	}
	var err error
	if w.client, err = probes.NewClient(target.Endpoint, w.storedDialect(), limits, w.info.ID); err != nil {
		w.info.Outage = &transport.Failure{Cause: transport.CauseRefused, Message: err.Error()}
		return w
	}
	w.client.Families = append(w.client.Families, target.Requests.Family())
	g.Evidence.watch(w)
	w.client.OnReply, w.info.Outage = w.onReply, w.host.dead()
	return w
}

// onReply is called from many goroutines.
func (w *window) onReply(o probes.Observation) {
	if o.OK() {
		w.host.answered.Store(true)
	}
	w.journal.Add(w.client.Dialect(), o)
	w.forecast.count(o)
	w.announce("", 1)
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
		w.gate.OnProgress(Progress{Target: w.target.Name, Stage: stage, Probes: count, Left: w.timeLeft()})
	}
}

func (w *window) record(observations []probes.Observation, outage *transport.Failure) {
	w.input.Observations, w.info.Outage = append(w.input.Observations, observations...), w.excuse(outage)
	if outage != nil && w.client.Stalled() {
		w.host.stall.Store(outage)
	}
	for _, o := range observations {
		w.info.Requests, w.info.Tokens = w.info.Requests+o.Attempts, w.info.Tokens+o.Tokens()
	}
}

// collect does nothing once the window has had an outage.
func (w *window) collect(ctx context.Context, stage string, ids []probes.ID) {
	if w.info.Outage == nil && len(ids) > 0 {
		w.fitCap(ids)
		w.forecast.begin(len(ids))
		w.announce(stage, len(ids))
		ctx, cancel := w.bounded(ctx)
		defer cancel()
		w.record(w.client.Collect(ctx, ids))
	}
}

// fitCap raises a default cap by the long input and the thinking that a batch asks for. The user's own cap is hard.
func (w *window) fitCap(ids []probes.ID) {
	if w.settings.MaxTokens > 0 {
		return
	}
	if allowance := w.client.Allowance(ids); allowance > 0 {
		w.cap += allowance
		w.client.SetCap(w.cap, w.spentBefore+w.info.Tokens)
	}
}

// learn finds the endpoint's dialect, and the script that suits it best.
func (w *window) learn(ctx context.Context) {
	if w.info.Outage != nil {
		return
	}
	w.announce("learning what the endpoint accepts", 1)
	ctx, cancel := w.bounded(ctx)
	defer cancel()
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
