package main

import (
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"driftgate/gate"
)

func judgeCommand() *cli.Command {
	return &cli.Command{
		Name: "judge", Usage: "recompute a report from saved observations, offline",
		Flags: slices.Concat(configFlags(), baselineFlags(), reportFlags(), []cli.Flag{
			textFlag(runGroup, "observations", "read the log in `FILE`"),
			textFlag(runGroup, "window", "judge the window with this `ID` (default: each target's latest)"),
		}),
		Action: judge,
	}
}

func judge(c *cli.Context) error {
	if c.String("observations") == "" {
		return errors.New("judge needs --observations FILE, as written by `driftgate collect`")
	}
	j, err := newJob(c, noTargets, false)
	if err != nil {
		return err
	}
	windows, warnings, err := gate.LoadWindows(c.String("observations"), list(c, "target"), c.String("window"))
	if err != nil {
		return err
	}
	j.gate.Warnings = append(j.gate.Warnings, warnings...)
	if template := c.String("template"); template != "" {
		j.config.Targets = map[string]gate.TargetConfig{}
		for _, window := range windows {
			j.config.Targets[window.Target] = gate.TargetConfig{Template: template}
		}
	}
	if err := checkOutputs(c, j.files(c)); err != nil {
		return err
	}
	report, err := j.gate.Judge(windows, j.config, j.lock)
	if err != nil {
		return err
	}
	return publish(c, report)
}

func noTargets(*cli.Context, *gate.Config) ([]string, error) { return nil, nil }
