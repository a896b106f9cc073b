package main

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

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
	if len(baseURLs(c)) < 2 {
		names, err := selectTargets(c, cfg)
		if err == nil && len(names) < 2 {
			err = errors.New("trace needs two or more hops: repeat --target or --base-url")
		}
		return names, err
	}
	hops, err := targetsAtURLs(c)
	if err != nil {
		return nil, err
	}
	var names []string
	for i, hop := range hops {
		names = append(names, fmt.Sprintf("%d:%s", i+1, parsedURL(hop.BaseURL).Host))
	}
	return names, cfg.UseTargets(names, hops)
}

// targetsAtURLs pairs each --base-url with its model and its key.
func targetsAtURLs(c *cli.Context) ([]config.Target, error) {
	urls, models, keyVariables := baseURLs(c), list(c, "model"), list(c, "api-key-env")
	if len(models) != 1 && len(models) != len(urls) || len(keyVariables) > 1 && len(keyVariables) != len(urls) {
		return nil, errors.New("give --model and --api-key-env once, or once for each --base-url")
	}
	nth := func(values []string, n int) string {
		if len(values) == 0 {
			return ""
		}
		return values[n%len(values)]
	}
	var targets []config.Target
	hostnames := map[string]bool{}
	for i, baseURL := range urls {
		hostnames[parsedURL(baseURL).Hostname()] = true
		targets = append(targets, targetFromFlags(c, baseURL, nth(models, i), nth(keyVariables, i)))
	}
	// One key for all would hand the maker's key to the reseller.
	if len(hostnames) > 1 && len(keyVariables) < len(urls) && nth(keyVariables, 0) != config.NoKey {
		return nil, errors.New("the endpoints are on different hosts, so each needs its own key\ngive --api-key-env once for each --base-url")
	}
	return targets, nil
}

// parsedURL is empty for a malformed URL, which the config's validation refuses.
func parsedURL(text string) *url.URL {
	if address, err := url.Parse(strings.TrimSpace(text)); err == nil {
		return address
	}
	return &url.URL{}
}
