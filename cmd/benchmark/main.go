// Command benchmark measures driftgate's power, false alarms and cost under
// default settings, on the simulator or on the real-engine rig.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"runtime/debug"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"driftgate/gate/config"
	"driftgate/probes/sim/answers"
)

const (
	// engineTimeout is the only setting that is not the default: engines share a small machine.
	engineTimeout = 20 * time.Minute
	// gcPercent trades memory for time, as the live heap is tiny and every request makes garbage.
	gcPercent = 1000
)

type options struct {
	firstSeed, seeds, checks, parallel int
	only                               *regexp.Regexp
	byHost                             bool
	recordings                         answers.Bank
	rig                                string
}

func main() {
	debug.SetGCPercent(gcPercent)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stdout io.Writer) error {
	o := options{only: regexp.MustCompile("")}
	flags := flag.NewFlagSet("benchmark", flag.ExitOnError)
	on := flags.String("on", "simulator", "simulator or engine; on the simulator, also wire for features and bills, and requests for reasoning and own requests")
	flags.Func("only", "run only the rows whose `pattern` matches \"group: scenario\" or \"group: scenario, host\"", func(pattern string) (err error) {
		o.only, err = regexp.Compile(pattern)
		return err
	})
	flags.Func("answers", "draw answers from `FILE`, llm-fingerprint's distributions.json (default: synthetic ones)", func(path string) (err error) {
		o.recordings, err = answers.Load(path)
		return err
	})
	flags.BoolVar(&o.byHost, "by-host", false, "give each simulated host its own rows")
	flags.IntVar(&o.firstSeed, "first-seed", 1000, "the first seed; defaults were tuned on seeds under 1000")
	flags.IntVar(&o.seeds, "seeds", 20, "approvals for each scenario and host")
	flags.IntVar(&o.checks, "checks", 10, "days checked after each approval; faults are tried on every fifth")
	flags.IntVar(&o.parallel, "parallel", 2, "approvals under way at once")
	flags.StringVar(&o.rig, "rig", "testdata/rig/rig", "the rig's script")
	suite := flags.String("suite", "", "the suite of approvals and checks (default: default)")
	verbose := flags.Bool("verbose", false, "log the findings of every run, not only of false alarms")
	_ = flags.Parse(args)

	trial, results := simulate, &table{verbose: *verbose, settings: config.Settings{Suite: config.Suite(*suite)}}
	switch *on {
	case "simulator":
	case "engine":
		trial, results.settings.Timeout = driveEngine, engineTimeout
	case "requests":
		trial = simulateApplications
	case "wire":
		return benchmarkWire(ctx, o, stdout)
	default:
		return fmt.Errorf("-on is simulator, wire, requests or engine, not %q", *on)
	}
	// What was measured before an interruption is still worth printing.
	defer results.print(stdout)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(o.parallel)
	for seed := o.firstSeed; seed < o.firstSeed+o.seeds; seed++ {
		group.Go(func() error { return trial(ctx, o, seed, results) })
	}
	return group.Wait()
}
