package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"driftgate/gate"
	"driftgate/gate/record"
	"driftgate/gate/report"
	"driftgate/reporters"
)

func windowFlags() []cli.Flag {
	return slices.Concat(probeFlags(), baselineFlags(), []cli.Flag{
		shardFlag(),
		switchFlag(runGroup, "no-baseline", "run only the checks that need no approval"),
		textFlag(runGroup, "observations", "append the window to the JSON Lines log in `FILE`"),
	})
}

func checkCommand() *cli.Command {
	return &cli.Command{
		Name: "check", Usage: "compare endpoints with their approved baselines",
		Flags: slices.Concat(windowFlags(), reportFlags(), []cli.Flag{allowOutageFlag(), dryRunFlag()}),
		Action: func(c *cli.Context) error {
			if c.Bool("dry-run") {
				return dryRun(c, selectTargets, planCheck)
			}
			report, logErr, err := collectWindows(c)
			if err != nil {
				return err
			}
			return publish(c, report, logErr)
		},
	}
}

func collectCommand() *cli.Command {
	return &cli.Command{
		Name: "collect", Usage: "save a window of observations, to judge later",
		Description: "It exits 0 once every window is saved whole, whatever they show, and 3 after an outage. It is no gate: `judge` is.",
		Flags:       windowFlags(),
		Action: func(c *cli.Context) error {
			path := c.String("observations")
			if path == "" {
				return errors.New("collect needs --observations FILE")
			}
			report, logErr, err := collectWindows(c)
			if err != nil {
				return err
			}
			problems := []error{logErr}
			for _, target := range report.Targets {
				if outage := target.Window.Outage; outage != nil {
					problems = append(problems, fmt.Errorf("%s: %w\n%s", target.Name, outage, outage.Cause.Remedy()))
				}
				if logErr == nil {
					fmt.Fprintln(c.App.Writer, reporters.Plain(fmt.Sprintf("saved window %s of %s to %s: %d requests, %d tokens",
						target.Window.ID, target.Name, path, target.Window.Requests, target.Window.Tokens)))
				}
			}
			if err := errors.Join(problems...); err != nil {
				return notScored(err)
			}
			return nil
		},
	}
}

// collectWindows runs a check. logErr says if the observations could not be saved; err is a usage error.
func collectWindows(c *cli.Context) (r *report.Report, logErr, err error) {
	j, err := newJob(c, selectTargets, !c.Bool("no-baseline"))
	if err != nil {
		return nil, nil, err
	}
	if err := j.config.AddPeers(j.targets, j.lock, os.Getenv); err != nil {
		return nil, nil, err
	}
	if err := checkOutputs(c, j.files(c)); err != nil {
		return nil, nil, err
	}
	if path := c.String("observations"); path != "" {
		if err := checkReplaces("observations", path, gate.LogFile); err != nil {
			return nil, nil, err
		}
		log, err := record.Open(path)
		if err != nil {
			return nil, nil, fmt.Errorf("--observations: %w", err)
		}
		j.gate.OnWindow = log.Append
		defer func() { logErr = log.Close() }()
		var names []string
		for _, target := range j.targets {
			names = append(names, target.Name)
		}
		if err := log.Begin(names...); err != nil {
			return nil, nil, fmt.Errorf("--observations: %w", err)
		}
	}
	// The run may be killed before it writes its own.
	if err := disownReport(c.String("json")); err != nil {
		return nil, nil, err
	}
	defer showProgress(c, j.gate, len(j.targets))()
	return j.gate.Check(c.Context, j.targets), nil, nil
}
