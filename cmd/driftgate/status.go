package main

import (
	"fmt"
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"driftgate/reporters"
)

func statusCommand() *cli.Command {
	return &cli.Command{
		Name: "status", Usage: "show targets, keys and baselines, without spending a token",
		Flags: configFlags(),
		Action: func(c *cli.Context) error {
			j, err := newJob(c, noTargets, false)
			if err != nil {
				return err
			}
			statuses, err := j.config.Status(list(c, "target"), j.lock, os.Getenv)
			if err != nil {
				return err
			}
			if len(statuses) == 0 {
				fmt.Fprintf(c.App.Writer, "No targets: there are none in %s or %s. Run `driftgate init` or `driftgate approve`.\n",
					reporters.Plain(configPath(c)), reporters.Plain(j.lock.Path))
				return nil
			}
			return reporters.Status(c.App.Writer, statuses, j.gate.Warnings, time.Now())
		},
	}
}
