package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/urfave/cli/v2"

	"driftgate/gate"
	"driftgate/reporters"
)

// showProgress draws a bar on a terminal and writes plain lines anywhere else. Call done before printing more.
func showProgress(c *cli.Context, g *gate.Gate, targets int) (done func()) {
	out := c.App.ErrWriter
	if c.Bool("quiet") {
		return func() {}
	}
	if isTerminal(out) && os.Getenv("CI") == "" {
		bar := progressbar.NewOptions(-1, progressbar.OptionSetWriter(out), progressbar.OptionShowCount(),
			progressbar.OptionThrottle(50*time.Millisecond), progressbar.OptionClearOnFinish())
		g.OnProgress = func(step gate.Progress) {
			if step.Stage == "" {
				_ = bar.Add(step.Probes)
			} else {
				bar.Describe(reporters.Plain(step.Target + ": " + step.Stage))
			}
		}
		return func() { _ = bar.Finish() }
	}
	var mu sync.Mutex
	started := map[string]bool{}
	g.OnProgress = func(step gate.Progress) {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case step.Stage == "":
		case targets == 1:
			fmt.Fprintf(out, "driftgate: %s: %s (%d)\n", reporters.Plain(step.Target), step.Stage, step.Probes)
		case !started[step.Target]:
			// A line for each round of each target would bury a fleet's log.
			started[step.Target] = true
			fmt.Fprintf(out, "driftgate: probing %s (%d/%d)\n", reporters.Plain(step.Target), len(started), max(targets, len(started)))
		}
	}
	return func() {}
}
