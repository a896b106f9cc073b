// Command benchmark measures driftgate's power, false alarms and cost under
// default settings, on the simulator or on the real-engine rig.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"syscall"

	"golang.org/x/sync/errgroup"
)

type options struct {
	firstSeed, seeds, checks, parallel int
	only                               *regexp.Regexp
	rig                                string
}

func main() {
	var o options
	on := flag.String("on", "simulator", "simulator or engine")
	only := flag.String("only", "", "run only the scenarios whose `pattern` matches \"channel: scenario\"")
	flag.IntVar(&o.firstSeed, "first-seed", 1000, "the first seed; defaults were tuned on seeds under 1000")
	flag.IntVar(&o.seeds, "seeds", 20, "approvals for each scenario")
	flag.IntVar(&o.checks, "checks", 10, "checks for each approval and scenario")
	flag.IntVar(&o.parallel, "parallel", 2, "approvals under way at once")
	flag.StringVar(&o.rig, "rig", "testdata/rig/rig", "the rig's script")
	flag.Parse()
	if err := run(*on, *only, o); err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(1)
	}
}

func run(on, only string, o options) (err error) {
	if o.only, err = regexp.Compile(only); err != nil {
		return err
	}
	trial, known := map[string]func(context.Context, options, int, *table) error{"simulator": simulate, "engine": driveEngine}[on]
	if !known {
		return fmt.Errorf("-on is simulator or engine, not %q", on)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	results := &table{}
	// What was measured before an interruption is still worth printing.
	defer results.print(os.Stdout)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(o.parallel)
	for seed := o.firstSeed; seed < o.firstSeed+o.seeds; seed++ {
		group.Go(func() error { return trial(ctx, o, seed, results) })
	}
	return group.Wait()
}
