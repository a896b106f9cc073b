package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"driftgate/gate"
	"driftgate/gate/config"
	"driftgate/probes/transport"
	"driftgate/reporters"
)

func modelsCommand() *cli.Command {
	return &cli.Command{
		Name: "models", Usage: "list an endpoint's models, without spending a token",
		Description: "Give --base-url, or pick a target of the config with --target. It prints one name a line.",
		Flags:       slices.Concat(configFlags(), connectionFlags()),
		Action: func(c *cli.Context) error {
			j, err := newJob(c, selectEndpoint, false)
			if err != nil {
				return err
			}
			names, err := j.gate.Models(c.Context, j.targets[0])
			if failure, failed := errors.AsType[*transport.Failure](err); failed {
				return notScored(fmt.Errorf("listing the models: %w\n%s", failure, listingRemedy(failure.Cause)))
			}
			for _, name := range names {
				if _, err := fmt.Fprintln(c.App.Writer, reporters.Plain(name)); err != nil {
					return notScored(err)
				}
			}
			return nil
		},
	}
}

func listingRemedy(cause transport.Cause) string {
	if cause == transport.CauseNotFound || cause == transport.CauseMalformed || cause == transport.CauseRefused {
		return "Check --base-url and --api. Some endpoints list no models, and can be checked all the same."
	}
	return cause.Remedy()
}

// selectEndpoint picks the one endpoint to list.
func selectEndpoint(c *cli.Context, cfg *gate.Config) ([]string, error) {
	urls, keyVariables := baseURLs(c), list(c, "api-key-env")
	switch {
	case len(urls) == 1 && len(keyVariables) <= 1 && len(list(c, "target")) == 0:
		// A target must have a model, which a listing never sends.
		const name = "endpoint"
		return []string{name}, cfg.UseTargets([]string{name}, []config.Target{targetFromFlags(c, urls[0], "-", cmp.Or(keyVariables...))})
	case len(urls) == 0 && len(cfg.Targets) == 0:
		return nil, errors.New("no endpoint\ngive --base-url, or pick a target of a config with --target")
	}
	names, err := selectTargets(c, cfg)
	if err == nil && len(names) != 1 {
		err = fmt.Errorf("models lists one endpoint: pick one of %q with --target", names[:min(len(names), 10)])
	}
	return names, err
}
