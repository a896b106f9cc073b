// Package gate decides. It reads the config and the lock, runs the
// collect-judge-confirm loop for each target, applies policy and returns a [report.Report].
//
// As a library: [LoadConfig] or a literal [Config], then [Config.Gate] and
// [Config.Prepare], then [Gate.Check] or [Gate.Approve]. The files have packages of
// their own below this one: config, lock, record, report and history.
package gate

import (
	"cmp"
	"context"
	"time"

	"driftgate/checks"
	"driftgate/checks/baseline"
	"driftgate/gate/config"
	"driftgate/gate/record"
	"driftgate/gate/report"
	"driftgate/probes/families"
)

// Gate runs windows and decides. Its zero value uses the defaults.
type Gate struct {
	config.Settings
	Policy Policy
	// Templates are named in a rejection when one fits, and ranked by [Gate.Identify].
	Templates []baseline.Known
	Registry  Registry
	// Version, LockDigest, Shard and Warnings are copied into reports.
	Version    string
	LockDigest string
	Shard      *report.Shard
	Warnings   []string
	// Source is Live unless the caller knows that it runs a simulation.
	Source report.Source
	// Journals is the folder in which approvals keep their replies until [Gate.Forget], so that they can resume. Empty keeps none.
	Journals string
	// Evidence, if set, gets the requests and replies behind each finding. Without it no text is kept.
	Evidence *Evidence
	// OnProgress and OnWindow, if set, are called from many goroutines.
	OnProgress func(Progress)
	OnWindow   func(record.Window)
}

// Progress is one step of a window. Stage is set when a batch starts, and empty when a reply arrives.
type Progress struct {
	Target string
	Stage  string
	Probes int
	// Left is how long the probes that are known to be wanted will take, or zero while that is unknown.
	Left time.Duration
}

// Check compares each target with its baseline, or runs the baseline-free checks if it has none.
func (g *Gate) Check(ctx context.Context, targets []Target) *report.Report {
	r := g.newReport("check")
	f := g.newFleet(targets)
	r.Targets = f.each(targets, func(_ int, target Target) report.Target {
		peers := f.peersOf(ctx, target)
		w := f.open(target, config.DefaultCheckTokens)
		w.input.Peers = peers
		w.fitDeadline()
		outcome := w.check(ctx)
		g.Evidence.release(w, outcome)
		return outcome
	})
	return r.finish()
}

// Identify ranks the gate's templates and the known vocabularies against each target.
func (g *Gate) Identify(ctx context.Context, targets []Target) *report.Report {
	r := g.newReport("identify")
	f := g.newFleet(targets)
	r.Targets = f.each(targets, func(_ int, target Target) report.Target {
		w := f.open(target, config.DefaultCheckTokens)
		w.input.Identify, w.only = true, checks.LookupName
		w.learn(ctx)
		return w.report(w.settle(ctx))
	})
	return r.finish()
}

// openReport is the report of a run that is still going.
type openReport struct {
	*report.Report
	evidence *Evidence
}

func (g *Gate) newReport(command string) openReport {
	return openReport{&report.Report{
		Version: report.Version, Driftgate: g.Version, Command: command, Source: g.source(),
		ProbeSet: families.SetHash(), LockDigest: g.LockDigest, Shard: g.Shard, StartedAt: now(),
		Warnings: append(g.Policy.expired(now()), g.Warnings...),
	}, g.Evidence}
}

// settings are those that apply to a target.
func (g *Gate) settings(target Target) config.Settings {
	s := g.With(target.Overrides)
	s.Concurrency = cmp.Or(s.Concurrency, config.DefaultConcurrency)
	return s
}

func (g *Gate) source() report.Source { return cmp.Or(g.Source, report.Live) }

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

func (r openReport) finish() *report.Report {
	r.EndedAt = now()
	r.evidence.deliver(r.Decide())
	return r.Report
}
