package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"driftgate/gate/config"
	"driftgate/gate/lock"
	"driftgate/gate/report"
	"driftgate/probes/apis"
)

const variablePrefix = "DRIFTGATE_"

// Help lists flags under these headings.
const (
	endpointGroup = "Endpoint"
	runGroup      = "Run"
	reportGroup   = "Reports"
)

func variable(flag string) []string {
	return []string{variablePrefix + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))}
}

func textFlag(group, name, usage string) cli.Flag {
	return &cli.StringFlag{Category: group, Name: name, Usage: usage, EnvVars: variable(name)}
}

func listFlag(group, name, usage string) cli.Flag {
	return &cli.StringSliceFlag{Category: group, Name: name, Usage: usage, EnvVars: variable(name)}
}

func switchFlag(group, name, usage string) cli.Flag {
	return &cli.BoolFlag{Category: group, Name: name, Usage: usage, EnvVars: variable(name), DisableDefaultText: true}
}

func countFlag(name, usage string, byDefault any) cli.Flag {
	return &cli.IntFlag{
		Category: runGroup, Name: name, Usage: usage, EnvVars: variable(name), DefaultText: fmt.Sprint(byDefault),
		Action: func(_ *cli.Context, value int) error { return positive(name, value > 0) },
	}
}

func positive(flag string, ok bool) error {
	if !ok {
		return fmt.Errorf("--%s must be more than zero", flag)
	}
	return nil
}

// list returns a repeatable flag's values, each of which may itself be a comma-separated list.
func list(c *cli.Context, flag string) []string {
	var values []string
	for value := range strings.SplitSeq(strings.Join(c.StringSlice(flag), ","), ",") {
		if value = strings.TrimSpace(value); value != "" {
			values = append(values, value)
		}
	}
	return values
}

// configFlags choose the files and the targets in them.
func configFlags() []cli.Flag {
	return []cli.Flag{
		textFlag(runGroup, "config", "read targets and policy from `FILE` (default: "+config.DefaultName+", if it exists)"),
		textFlag(runGroup, "lock", "keep approvals in `FILE` (default: "+lock.DefaultName+")"),
		listFlag(runGroup, "target", "only the target called `NAME`"),
	}
}

// connectionFlags describe an endpoint without a config.
func connectionFlags() []cli.Flag {
	return []cli.Flag{
		listFlag(endpointGroup, "base-url", "the endpoint's `URL`, in place of the config's targets"),
		textFlag(endpointGroup, "api", fmt.Sprintf("the wire `FORMAT`, one of %v (default: %s)", apis.Names(), apis.OpenAI)),
		listFlag(endpointGroup, "api-key-env", "the `VARIABLE` that holds the key, or none (default: "+config.DefaultKeyVariable+")"),
		listFlag(endpointGroup, "allow-host", "send secrets only to `HOST`; VARIABLE=HOST ties one secret to it"),
		textFlag(endpointGroup, "ca-file", "also trust the PEM certificates in `FILE`"),
		&cli.DurationFlag{
			Category: runGroup, Name: "timeout", Usage: "end the whole run after `DURATION`", EnvVars: variable("timeout"), DefaultText: "as the endpoint's speed needs",
			Action: func(_ *cli.Context, value time.Duration) error { return positive("timeout", value > 0) },
		},
	}
}

// probeFlags are shared by every command that sends probes.
func probeFlags() []cli.Flag {
	return slices.Concat(configFlags(), connectionFlags(), []cli.Flag{
		listFlag(endpointGroup, "model", "the model to ask for, by `NAME`; several make a batch"),
		textFlag(endpointGroup, "name", "the target's `NAME` in the lock (default: its model)"),
		listFlag(endpointGroup, "accept-label", "let replies also name `MODEL`; * matches anything"),
		textFlag(endpointGroup, "reference", "expect the input counts in `FILE`, from reference build"),
		textFlag(endpointGroup, "requests", "also enrol and check your own request bodies, the JSON Lines in `FILE`"),
		listFlag(endpointGroup, "route-header", "tell routes apart by the reply `HEADER`"),
		textFlag(endpointGroup, "routing-header", "vary the request `HEADER` that the gateway binds routes to"),
		textFlag(runGroup, "suite", "`SUITE`: quick for short prompts alone, default, or full for an audit"),
		&cli.Float64Flag{
			Category: runGroup, Name: "min-score", Usage: "reject a score below `N` out of 100; implies --suite full",
			EnvVars: variable("min-score"), DefaultText: "none",
		},
		countFlag("concurrency", "`N` requests in flight for a target", config.DefaultConcurrency),
		countFlag("host-concurrency", "`N` requests in flight to a host", config.DefaultHostConcurrency),
		countFlag("requests-per-minute", "send at most `N` requests a minute to a host under one key", "as the endpoint allows"),
		countFlag("max-tokens", "spend at most `N` tokens on a target's window",
			fmt.Sprintf("%d to check, %d to approve, plus long input and thinking", config.DefaultCheckTokens, config.DefaultApproveTokens)),
		listFlag(runGroup, "include-path", "compare only the reply fields that match `PATTERN`"),
		listFlag(runGroup, "exclude-path", "leave out the reply fields that match `PATTERN`"),
		textFlag(reportGroup, evidenceFlag, "write the requests and replies behind each finding, with curl commands, to a new `FOLDER`"),
		switchFlag(runGroup, "quiet", "show no progress"),
	})
}

func allowOutageFlag() cli.Flag {
	return switchFlag(runGroup, "allow-outage", "exit 0 if an endpoint was only unreachable, overloaded or throttled, and nothing was suspicious")
}

// dryRunFlag has no variable, since one left in a pipeline's environment would turn its gate off.
func dryRunFlag() cli.Flag {
	return &cli.BoolFlag{Category: runGroup, Name: "dry-run", Usage: "print the expected requests and tokens; send nothing, and write no file", DisableDefaultText: true}
}

func maxAgeFlag() cli.Flag {
	return &cli.DurationFlag{
		Category: runGroup, Name: "max-age", Usage: "evidence older than `DURATION` is no pass", EnvVars: variable("max-age"), Value: report.DefaultMaxAge,
		Action: func(_ *cli.Context, value time.Duration) error { return positive("max-age", value > 0) },
	}
}

func shardFlag() cli.Flag {
	return textFlag(runGroup, "shard", "only part `I/N` of the targets; I counts from 0 or 1")
}

func noLogprobsFlag() cli.Flag {
	return switchFlag(endpointGroup, "no-logprobs", "enrol answers even where logprobs are served")
}

func templatesFlag() cli.Flag {
	return textFlag(runGroup, "templates", "rank the templates in `FOLDER` against the endpoint")
}

// baselineFlags choose what a window is compared with.
func baselineFlags() []cli.Flag {
	return []cli.Flag{
		textFlag(endpointGroup, "template", "compare with the template in `FILE`, not with the lock"),
		templatesFlag(),
		textFlag(runGroup, "registry", "mark routes that the endpoints.json in `FILE` lists"),
	}
}
