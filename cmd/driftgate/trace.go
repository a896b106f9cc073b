package main

import (
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/urfave/cli/v2"

	"driftgate/gate"
	"driftgate/gate/config"
)

func traceCommand() *cli.Command {
	return &cli.Command{
		Name: "trace", Usage: "probe a chain of hops and name the first at which each thing changed",
		Description: "Give the hops from the provider outwards: with --target for each, or with --base-url for each.\n" +
			"With --base-url, give --model and --api-key-env once, or once for each hop. No lock is needed.",
		Flags: slices.Concat(probeFlags(), reportFlags(), []cli.Flag{noLogprobsFlag()}),
		Action: func(c *cli.Context) error {
			return probeAndPublish(c, selectHops, (*gate.Gate).Trace)
		},
	}
}

func selectHops(c *cli.Context, cfg *gate.Config) ([]string, error) {
	urls, models, keyVariables := baseURLs(c), list(c, "model"), list(c, "api-key-env")
	if len(urls) < 2 {
		names, err := selectTargets(c, cfg)
		if err == nil && len(names) < 2 {
			err = errors.New("trace needs two or more hops: repeat --target or --base-url")
		}
		return names, err
	}
	if len(models) != 1 && len(models) != len(urls) || len(keyVariables) > 1 && len(keyVariables) != len(urls) {
		return nil, errors.New("give --model and --api-key-env once, or once for each --base-url")
	}
	forHop := func(values []string, hop int) string {
		if len(values) == 0 {
			return ""
		}
		return values[hop%len(values)]
	}
	var names []string
	var hops []config.Target
	hostnames := map[string]bool{}
	for i, baseURL := range urls {
		address, err := url.Parse(baseURL)
		if err != nil {
			address = &url.URL{}
		}
		hostnames[address.Hostname()] = true
		names = append(names, fmt.Sprintf("%d:%s", i+1, address.Host))
		hops = append(hops, targetFromFlags(c, baseURL, forHop(models, i), forHop(keyVariables, i)))
	}
	// One key for all would hand the maker's key to the reseller.
	if len(hostnames) > 1 && len(keyVariables) < len(urls) && forHop(keyVariables, 0) != config.NoKey {
		return nil, errors.New("the hops are on different hosts, so each needs its own key\ngive --api-key-env once for each --base-url")
	}
	return names, cfg.UseTargets(names, hops)
}
