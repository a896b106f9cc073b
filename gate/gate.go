// Package gate decides. It reads the config and the lock, runs the
// collect-judge-confirm loop for each target, applies policy and returns a [Report].
//
// As a library: [LoadConfig] or a literal [Config], then [Config.Gate] and
// [Config.Prepare], then [Gate.Check] or [Gate.Approve].
package gate

import (
	"cmp"
	"context"
	"time"

	"driftgate/checks"
	"driftgate/probes"
)

// Suite is how much a window measures.
type Suite string

// Suites.
const (
	DefaultSuite Suite = "default"
	FullSuite    Suite = "full"
)

// Defaults for [Settings] that are left at zero.
const (
	DefaultConcurrency     = 8
	DefaultHostConcurrency = 64
	DefaultTimeout         = 2 * time.Minute
	DefaultAlpha           = 1e-4
	// The spending caps are a backstop, many times what an honest window costs.
	DefaultCheckTokens   = 50_000
	DefaultApproveTokens = 250_000
)

// Settings apply to every target of a run.
type Settings struct {
	Suite           Suite         `yaml:"suite" json:"suite,omitempty" jsonschema:"default, or full for the glitch and cache channels and the scorecard"`
	Concurrency     int           `yaml:"concurrency" json:"concurrency,omitempty" jsonschema:"requests in flight for one target"`
	HostConcurrency int           `yaml:"host-concurrency" json:"host-concurrency,omitempty" jsonschema:"requests in flight to one host, over all targets"`
	Timeout         time.Duration `yaml:"timeout" json:"timeout,omitempty" jsonschema:"deadline for the whole run, such as 2m"`
	MaxTokens       int           `yaml:"max-tokens" json:"max-tokens,omitempty" jsonschema:"spending cap for one target's window"`
	Alpha           float64       `yaml:"alpha" json:"alpha,omitempty" jsonschema:"bound on the chance of a false alarm about behaviour"`
	MinScore        float64       `yaml:"min-score" json:"min-score,omitempty" jsonschema:"reject a scorecard score below this, out of 100; it implies the full suite"`
	IncludePaths    []string      `yaml:"include-paths" json:"include-paths,omitempty" jsonschema:"compare only the reply paths that match these patterns"`
	ExcludePaths    []string      `yaml:"exclude-paths" json:"exclude-paths,omitempty" jsonschema:"leave out the reply paths that match these patterns"`
}

func (s Settings) concurrency() int { return cmp.Or(s.Concurrency, DefaultConcurrency) }

func (s Settings) hostConcurrency() int {
	return cmp.Or(s.HostConcurrency, max(DefaultHostConcurrency, s.concurrency()))
}

// Deadline is how long a run may take.
func (s Settings) Deadline() time.Duration { return cmp.Or(s.Timeout, DefaultTimeout) }

// Gate runs windows and decides. Its zero value uses the defaults.
type Gate struct {
	Settings
	Policy Policy
	// Templates are named in a rejection when one fits, and ranked by [Gate.Identify].
	Templates []checks.Known
	Registry  Registry
	// Version, LockDigest, Shard and Warnings are copied into reports.
	Version    string
	LockDigest string
	Shard      *Shard
	Warnings   []string
	// Source is Live unless the caller knows that it runs a simulation.
	Source Source
	// OnProgress and OnWindow, if set, are called from many goroutines.
	OnProgress func(Progress)
	OnWindow   func(Window)
}

// Progress is one step of a window. Stage is set when a batch starts, and empty when a reply arrives.
type Progress struct {
	Target string
	Stage  string
	Probes int
}

// Check compares each target with its baseline, or runs the baseline-free checks if it has none.
func (g *Gate) Check(ctx context.Context, targets []Target) *Report {
	report := g.newReport("check")
	ctx, cancel := context.WithTimeout(ctx, g.Deadline())
	defer cancel()
	f := g.newFleet()
	report.Targets = f.each(targets, func(_ int, target Target) TargetReport {
		w := f.open(target, DefaultCheckTokens)
		w.input.Peers = f.peersOf(ctx, target)
		return w.check(ctx)
	})
	return report.finish()
}

// Identify ranks the gate's templates and the known vocabularies against each target.
func (g *Gate) Identify(ctx context.Context, targets []Target) *Report {
	report := g.newReport("identify")
	ctx, cancel := context.WithTimeout(ctx, g.Deadline())
	defer cancel()
	f := g.newFleet()
	report.Targets = f.each(targets, func(_ int, target Target) TargetReport {
		w := f.open(target, DefaultCheckTokens)
		w.input.Identify, w.only = true, checks.LookupName
		w.learn(ctx)
		return w.report(w.settle(ctx))
	})
	return report.finish()
}

func (g *Gate) newReport(command string) *Report {
	return &Report{
		Version: ReportVersion, Driftgate: g.Version, Command: command, Source: g.source(),
		ProbeSet: probes.SetHash(), LockDigest: g.LockDigest, Shard: g.Shard, StartedAt: now(),
		Warnings: append(g.Policy.expired(now()), g.Warnings...),
	}
}

func (g *Gate) source() Source { return cmp.Or(g.Source, Live) }

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

func (r *Report) finish() *Report {
	r.EndedAt = now()
	return r.Decide()
}
