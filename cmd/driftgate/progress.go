package main

import (
	"cmp"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/urfave/cli/v2"

	"driftgate/gate"
	"driftgate/reporters"
)

// betweenLines keeps a log short, and shows a CI runner that the step is alive.
const betweenLines = 20 * time.Second

func timeLeft(step gate.Progress) string {
	if step.Left < time.Second {
		return ""
	}
	return fmt.Sprintf(", about %v left", step.Left.Round(time.Second))
}

// showProgress draws a bar on a terminal and writes plain lines anywhere else. Call done before printing more.
func showProgress(c *cli.Context, g *gate.Gate, targets int) (done func()) {
	out := c.App.ErrWriter
	if c.Bool("quiet") {
		return func() {}
	}
	var mu sync.Mutex
	stages := map[string]string{}
	if isTerminal(out) && os.Getenv("CI") == "" {
		bar := progressbar.NewOptions(-1, progressbar.OptionSetWriter(out), progressbar.OptionShowCount(),
			progressbar.OptionThrottle(50*time.Millisecond), progressbar.OptionClearOnFinish())
		g.OnProgress = func(step gate.Progress) {
			mu.Lock()
			defer mu.Unlock()
			stages[step.Target] = cmp.Or(step.Stage, stages[step.Target])
			bar.Describe(reporters.Plain(step.Target+": "+stages[step.Target]) + timeLeft(step))
			if step.Stage == "" {
				_ = bar.Add(step.Probes)
			}
		}
		return func() { _ = bar.Finish() }
	}
	replies, lastLine := map[string]int{}, time.Now()
	g.OnProgress = func(step gate.Progress) {
		mu.Lock()
		defer mu.Unlock()
		_, started := stages[step.Target]
		stages[step.Target] = cmp.Or(step.Stage, stages[step.Target])
		switch {
		case step.Stage == "":
			if replies[step.Target]++; time.Since(lastLine) >= betweenLines {
				lastLine = time.Now()
				fmt.Fprintf(out, "driftgate: %s: %d probes done%s\n", reporters.Plain(step.Target), replies[step.Target], timeLeft(step))
			}
		case targets == 1:
			fmt.Fprintf(out, "driftgate: %s: %s (%d)%s\n", reporters.Plain(step.Target), step.Stage, step.Probes, timeLeft(step))
		case !started:
			// A line for each round of each target would bury a fleet's log.
			fmt.Fprintf(out, "driftgate: probing %s (%d/%d)\n", reporters.Plain(step.Target), len(stages), max(targets, len(stages)))
		}
	}
	return func() {}
}
