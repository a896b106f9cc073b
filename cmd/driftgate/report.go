package main

import (
	"errors"
	"strings"

	"github.com/urfave/cli/v2"

	"driftgate/gate/report"
)

func reportCommand() *cli.Command {
	return &cli.Command{
		Name: "report", Usage: "merge saved JSON reports and render them in any format", ArgsUsage: "REPORT.json...",
		Flags: append(reportFlags(), maxAgeFlag(), allowOutageFlag(),
			switchFlag(runGroup, "no-baseline", "accept targets that were compared with no baseline beside ones that were")),
		Action: func(c *cli.Context) error {
			paths := c.Args().Slice()
			if len(paths) == 0 {
				return errors.New("report needs the JSON reports to merge, after its flags")
			}
			var reports []*report.Report
			for _, path := range paths {
				if strings.HasPrefix(path, "--") {
					return errors.New("flags go before the reports: driftgate report --html report.html shard-*.json")
				}
				r, err := report.Load(path)
				if err != nil {
					return err
				}
				reports = append(reports, r)
			}
			if err := checkOutputs(c, paths); err != nil {
				return err
			}
			// `report --json shard-*.json` would take the first shard for the output.
			if earlier := reportAt(c.String("json")); earlier != nil && earlier.Shard != nil {
				return overwriteError{"json", c.String("json"), "a shard's report"}
			}
			return publish(c, report.Merge(reports, report.Terms{MaxAge: c.Duration("max-age"), NoBaseline: c.Bool("no-baseline")}))
		},
	}
}
