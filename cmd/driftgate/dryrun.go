package main

import (
	"context"
	"fmt"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"driftgate/gate"
	"driftgate/gate/config"
	"driftgate/gate/lock"
	"driftgate/gate/report"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/requests"
	"driftgate/probes/sim"
	"driftgate/probes/sim/embedder"
	"driftgate/reporters"
)

// A dry run rehearses the real gate on a simulated endpoint in memory, so its figures follow whatever the checks ask for.

// rehearsal is all that the cost of a run depends on. Targets that are alike share one.
type rehearsal struct {
	api        apis.API
	mode       families.Kind
	reasoning  bool
	noLogprobs bool
	context    int
	// requests is nil for a target that has none of its own.
	requests *requests.File
	// enrolledAs is the suite of the entry, if there is one, and suite that of the run.
	enrolledAs, suite config.Suite
	// checks and folds count the windows held against the entry, and enrols is set for one made afresh.
	checks, folds int
	enrols        bool
}

// planner says what a command would do with a target.
type planner func(c *cli.Context, j *job, target gate.Target, r *rehearsal) error

func planCheck(c *cli.Context, j *job, target gate.Target, r *rehearsal) error {
	if r.checks = 1; c.Bool("no-baseline") {
		r.enrolledAs = ""
	} else if target.Approved == nil {
		return fmt.Errorf("%w\n`driftgate approve --dry-run` shows what approving it costs", &gate.NotApprovedError{Target: target.Name, Lock: j.lock})
	}
	return nil
}

func planApproval(c *cli.Context, j *job, target gate.Target, r *rehearsal) error {
	rounds := max(c.Int("rounds"), 1)
	switch {
	case c.Bool("add") && target.Approved == nil:
		return &gate.NotApprovedError{Target: target.Name, Lock: j.lock}
	case c.Bool("add"):
		r.folds = rounds
	case target.Approved == nil:
		r.enrols, r.folds = true, rounds-1
	case c.IsSet("replace") || j.gate.EnrolsAgain(target):
		r.checks, r.enrols, r.folds = 1, true, rounds-1
	default:
		r.checks = 1
	}
	return nil
}

// dryRun writes no report and no step output, which could be read as a pass.
func dryRun(c *cli.Context, selectNames selector, plan planner) error {
	j, names, err := openJob(c, selectNames)
	if err == nil {
		names, err = j.shard(c, names)
	}
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(c.App.Writer, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TARGET\tREQUESTS\tTOKENS\tENDPOINT")
	costs := map[rehearsal]report.WindowInfo{}
	for _, name := range names {
		target, err := j.config.Describe(name, j.lock)
		if err != nil {
			return err
		}
		r := rehearsalOf(target, j.gate.With(target.Overrides))
		if err := plan(c, j, target, &r); err != nil {
			return err
		}
		for _, r := range r.cases() {
			if _, known := costs[r]; !known {
				if costs[r], err = r.cost(c.Context); err != nil {
					return notScored(fmt.Errorf("the cost of %q could not be worked out: %w", name, err))
				}
			}
			fmt.Fprintf(table, "%s\t%d\t%d\t%s\n", reporters.Plain(name), costs[r].Requests, costs[r].Tokens, r.endpoint())
		}
	}
	fmt.Fprintln(table, "\nDry run: nothing was sent, checked or written. The figures are simulated, for an endpoint that passes.")
	fmt.Fprintln(table, "Doubt often doubles a check of a noisy or sampling endpoint.")
	fmt.Fprintln(table, "Retries, independent groups, another tokenizer and longer thinking add to them.")
	return table.Flush()
}

func rehearsalOf(target gate.Target, settings config.Settings) rehearsal {
	r := rehearsal{api: target.Endpoint.API, noLogprobs: target.NoLogprobs, context: target.Context, suite: settings.Suite}
	if len(target.Requests) > 0 {
		r.requests = &target.Requests
	}
	if settings.Full() {
		r.suite = config.FullSuite
	}
	if entry := target.Approved; entry != nil {
		r.mode, r.reasoning, r.enrolledAs = entry.Signature.Mode, entry.Dialect.Reasoning, suiteOf(entry)
	}
	return r
}

func suiteOf(entry *lock.Entry) config.Suite {
	switch {
	case entry.FullSuite():
		return config.FullSuite
	case entry.Has(families.Conversation):
		return config.DefaultSuite
	default:
		return config.QuickSuite
	}
}

// cases lists the kinds of endpoint that a target may be: any, unless an entry says which.
func (r rehearsal) cases() []rehearsal {
	if r.mode != "" || r.api == apis.Embeddings {
		return []rehearsal{r}
	}
	withLogprobs, without, reasoning := r, r, r
	withLogprobs.mode, without.mode, reasoning.mode, reasoning.reasoning = families.Logprobs, families.Items, families.Items, true
	if r.noLogprobs || r.api == apis.Anthropic || r.api == apis.Bedrock {
		return []rehearsal{without, reasoning}
	}
	return []rehearsal{withLogprobs, without, reasoning}
}

func (r rehearsal) endpoint() string {
	switch {
	case r.api == apis.Embeddings:
		return "embeddings"
	case r.reasoning:
		return "a reasoning model"
	case r.mode == families.Logprobs && !r.noLogprobs:
		return "with logprobs"
	default:
		return "without logprobs"
	}
}

// cost is that of a run without doubt. Sampled replies extend a check now and then by chance, so those get several tries.
func (r rehearsal) cost(ctx context.Context) (least report.WindowInfo, err error) {
	const sampledTries = 3
	least, err = r.run(ctx, 0)
	for try := 1; try < sampledTries && (err != nil || r.mode != families.Logprobs && r.enrolledAs != ""); try++ {
		if cost, failed := r.run(ctx, try); failed == nil && (err != nil || cost.Requests < least.Requests) {
			least, err = cost, nil
		}
	}
	return least, err
}

func (r rehearsal) run(ctx context.Context, try int) (cost report.WindowInfo, err error) {
	standIn := sim.Config{Seed: uint64(try), Capable: true, Reasoning: r.reasoning, Backend: sim.Backend{IgnoresLists: r.mode == families.Greedy || r.mode == families.Words}}
	if standIn.IgnoreTemperature = r.mode == families.Words; r.mode != families.Logprobs {
		standIn.Logprobs = sim.LogprobsAbsent
	}
	inMemory, stop := sim.ServeInMemory(sim.New(standIn))
	defer stop()
	targets := []gate.Target{{
		Name: "stand-in", NoLogprobs: r.noLogprobs, Context: r.context,
		Endpoint: probes.Endpoint{BaseURL: "http://stand-in.invalid", API: r.api, Model: "stand-in", Transport: inMemory},
	}}
	if r.api == apis.Embeddings {
		targets[0].Endpoint.Transport = embedder.New(embedder.Config{})
	}
	if r.requests != nil {
		targets[0].Requests = *r.requests
	}
	var unpaid report.WindowInfo
	book := func(account *report.WindowInfo, outcome *report.Report) {
		if account.Add(outcome.Targets[0].Window); outcome.Decision != report.Admitted && err == nil {
			err = fmt.Errorf("its simulation was %s", outcome.Decision)
		}
	}
	approve := func(account *report.WindowInfo, suite config.Suite) {
		g := gate.Gate{Settings: config.Settings{Suite: suite}}
		outcome, entries := g.Approve(ctx, targets, gate.Approval{Seed: fmt.Sprint(try)})
		targets[0].Approved = entries[targets[0].Name]
		book(account, outcome)
	}
	if r.enrolledAs != "" {
		approve(&unpaid, r.enrolledAs)
	}
	for range r.checks {
		book(&cost, (&gate.Gate{Settings: config.Settings{Suite: r.suite}}).Check(ctx, targets))
	}
	if r.enrols {
		targets[0].Approved = nil
		approve(&cost, r.suite)
	}
	for range r.folds {
		approve(&cost, r.suite)
	}
	return cost, err
}
