package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"driftgate/gate"
	"driftgate/gate/config"
	"driftgate/gate/lock"
	"driftgate/gate/report"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/sim"
)

func demoCommand() *cli.Command {
	return &cli.Command{
		Name: "demo", Usage: "approve a simulated endpoint, swap it and catch it; needs no key or network",
		Description: "It exits 0 when the swap is caught. The report flags write the last check's report.",
		Flags:       reportFlags(),
		Action:      demo,
	}
}

func demo(c *cli.Context) error {
	if err := checkOutputs(c, []string{lock.DefaultName, config.DefaultName}); err != nil {
		return err
	}
	honest := sim.Config{Noise: 0.01, Latency: 20 * time.Millisecond, Backend: sim.Backend{Fingerprints: []string{"fp_3b1c09"}}}
	provider := sim.New(honest)
	url, stop, err := sim.Serve(provider)
	if err != nil {
		return notScored(err)
	}
	defer stop()
	g := &gate.Gate{Version: c.App.Version, Source: report.Simulated}
	targets := []gate.Target{{Name: "gpt-5.6", Endpoint: probes.Endpoint{BaseURL: url, API: apis.OpenAI, Model: "gpt-5.6"}}}
	show := func(heading string, r *report.Report) error {
		fmt.Fprintf(c.App.Writer, "== %s\n", heading)
		printSummary(c, c.App.Writer, r)
		fmt.Fprintln(c.App.Writer)
		if r.Decision != report.Admitted {
			return notScored(fmt.Errorf("the demo's honest endpoint was %s", r.Decision))
		}
		return nil
	}

	r, entries := g.Approve(c.Context, targets, gate.Approval{})
	if err := show("1. driftgate approve: measure a simulated endpoint", r); err != nil {
		return err
	}
	targets[0].Approved = entries[targets[0].Name]
	if err := show("2. driftgate check: nothing has changed", g.Check(c.Context, targets)); err != nil {
		return err
	}

	swapped := honest
	swapped.Backend.Quantization = 0.3
	provider.Set(swapped)
	fmt.Fprintln(c.App.Writer, "== 3. driftgate check: the provider now serves a quantized copy, under the same name and fingerprint")
	result := publish(c, g.Check(c.Context, targets))
	if !errors.Is(result, outcome{decision: report.Rejected}) {
		return notScored(fmt.Errorf("the demo's swap ended as %w", result))
	}
	fmt.Fprintln(c.App.Writer, "\nThe swap was caught. In CI that check would exit 1.")
	return nil
}
