package main

import (
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"driftgate/gate"
	"driftgate/gate/config"
	"driftgate/gate/record"
	"driftgate/gate/report"
)

func judgeCommand() *cli.Command {
	return &cli.Command{
		Name: "judge", Usage: "recompute a report from saved observations, offline",
		Flags: slices.Concat(configFlags(), baselineFlags(), reportFlags(), []cli.Flag{
			textFlag(runGroup, "observations", "read the log in `FILE`"),
			textFlag(runGroup, "window", "judge the window with this `ID`, at any age (default: each target's latest)"),
			switchFlag(runGroup, "no-baseline", "accept latest windows that were compared with no baseline"),
			textFlag(runGroup, "suite", "the smallest `SUITE` that latest windows may have run (default: the config's)"),
			shardFlag(), maxAgeFlag(), allowOutageFlag(),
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
	if err := checkOutputs(c, j.files(c)); err != nil {
		return err
	}
	judgeLog := judgeLatest
	if c.String("window") != "" {
		judgeLog = judgeNamedWindow
	}
	report, err := judgeLog(c, j)
	if err != nil {
		return err
	}
	return publish(c, report)
}

func judgeNamedWindow(c *cli.Context, j *job) (*report.Report, error) {
	windows, warnings, err := record.LoadWindows(c.String("observations"), list(c, "target"), c.String("window"))
	if err != nil {
		return nil, err
	}
	j.gate.Warnings = append(j.gate.Warnings, warnings...)
	for _, window := range windows {
		useTemplateFlag(c, j.config, window.Target)
	}
	return j.gate.Judge(windows, j.config, j.lock)
}

func judgeLatest(c *cli.Context, j *job) (*report.Report, error) {
	logged, warnings, err := record.LoadLatest(c.String("observations"), list(c, "target"))
	if err != nil {
		return nil, err
	}
	j.gate.Warnings = append(j.gate.Warnings, warnings...)
	currency := gate.Currency{Expected: list(c, "target"), MaxAge: c.Duration("max-age"), NoBaseline: c.Bool("no-baseline")}
	if len(currency.Expected) == 0 && c.String("template") == "" {
		currency.Expected = j.config.Names()
	}
	if j.gate.Shard != nil {
		currency.Expected = j.gate.Shard.Split(currency.Expected)
	}
	for _, latest := range logged {
		useTemplateFlag(c, j.config, latest.Target)
	}
	return j.gate.JudgeLatest(logged, currency, j.config, j.lock)
}

func useTemplateFlag(c *cli.Context, cfg *gate.Config, target string) {
	if template := c.String("template"); template != "" {
		if cfg.Targets == nil {
			cfg.Targets = map[string]config.Target{}
		}
		cfg.Targets[target] = config.Target{Template: template}
	}
}

func noTargets(*cli.Context, *gate.Config) ([]string, error) { return nil, nil }
