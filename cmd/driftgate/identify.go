package main

import (
	"context"
	"slices"

	"github.com/urfave/cli/v2"

	"driftgate/gate"
	"driftgate/gate/report"
)

func identifyCommand() *cli.Command {
	return &cli.Command{
		Name: "identify", Usage: "say which known model, template and vocabulary an endpoint measures as",
		Description: "It exits 0 with any answer, \"none of these\" included. To gate on one template, use `check --template`.",
		Flags:       slices.Concat(probeFlags(), reportFlags(), []cli.Flag{templatesFlag()}),
		Action: func(c *cli.Context) error {
			return probeAndPublish(c, selectTargets, (*gate.Gate).Identify)
		},
	}
}

// probeAndPublish runs a command that needs no baseline and stores nothing.
func probeAndPublish(c *cli.Context, selectNames selector, probe func(*gate.Gate, context.Context, []gate.Target) *report.Report) error {
	j, err := newJob(c, selectNames, false)
	if err != nil {
		return err
	}
	if err := checkOutputs(c, j.files(c)); err != nil {
		return err
	}
	done := showProgress(c, j.gate, len(j.targets))
	report := probe(j.gate, c.Context, j.targets)
	done()
	return publish(c, report)
}
