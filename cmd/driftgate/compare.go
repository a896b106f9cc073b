package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"driftgate/gate"
	"driftgate/gate/config"
	"driftgate/probes/modelname"
)

func compareCommand() *cli.Command {
	return &cli.Command{
		Name: "compare", Usage: "set several endpoints for one model side by side",
		Description: "Give the endpoints with --target for each, or with --base-url and --api-key-env for each.\n" +
			"They are held against the lock entry that --name names, or the endpoint that --trust names.\n" +
			"With neither, and no entry under the model's name, it says which agree, and admits none.",
		Flags: slices.Concat(probeFlags(), reportFlags(), []cli.Flag{
			noLogprobsFlag(), templatesFlag(),
			textFlag(endpointGroup, "trust", "hold the others against `ENDPOINT`: one of the base URLs, its host, or a target's name"),
		}),
		Action: compare,
	}
}

func compare(c *cli.Context) error {
	if c.IsSet("trust") && c.IsSet("name") {
		return errors.New("--name compares with a lock entry, and --trust with an endpoint: give one of them")
	}
	j, err := newJob(c, selectEntrants, false)
	if err != nil {
		return err
	}
	against, err := j.yardstick(c)
	if err != nil {
		return err
	}
	if err := checkOutputs(c, j.files(c)); err != nil {
		return err
	}
	// The run may be killed before it writes its own.
	if err := disownReport(c.String("json")); err != nil {
		return err
	}
	done := showProgress(c, j.gate, len(j.targets))
	report := j.gate.Compare(c.Context, j.targets, against)
	done()
	return publish(c, report)
}

func selectEntrants(c *cli.Context, cfg *gate.Config) ([]string, error) {
	tooFew := errors.New("compare needs two or more endpoints: repeat --target or --base-url")
	switch len(baseURLs(c)) {
	case 0:
	case 1:
		return nil, tooFew
	default:
		if c.IsSet("target") {
			return nil, errTargetAndURL
		}
		targets, err := targetsAtURLs(c)
		if err != nil {
			return nil, err
		}
		names := entrantNames(targets)
		return names, cfg.UseTargets(names, targets)
	}
	picked := list(c, "target")
	if _, configured := cfg.Targets[c.String("trust")]; configured && len(picked) > 0 {
		picked = append(picked, c.String("trust"))
	}
	names, err := configuredTargets(c, cfg, picked)
	switch {
	case err != nil:
		return nil, err
	case len(names) < 2:
		return nil, tooFew
	case len(picked) == 0 && slices.ContainsFunc(names, func(name string) bool { return !oneModel(cfg.Targets[names[0]].Model, cfg.Targets[name].Model) }):
		return nil, errors.New("the config's targets name different models: pick those of one with --target")
	}
	return names, checkOwnKeys(cfg, names)
}

func oneModel(a, b string) bool { return modelname.Same(a, b) || modelname.Same(b, a) }

// checkOwnKeys keeps the default key from going to rival hosts.
func checkOwnKeys(cfg *gate.Config, names []string) error {
	hosts := map[string]string{}
	for _, name := range names {
		variable, host := cfg.Target(name).KeyVariable(), parsedURL(cfg.Targets[name].BaseURL).Hostname()
		if variable == config.NoKey || variable == config.CloudKey {
			continue
		}
		hosts[variable] = cmp.Or(hosts[variable], host)
		implied := func(other string) bool {
			return cfg.Targets[other].APIKeyEnv == "" && cfg.Target(other).KeyVariable() == variable && cfg.Targets[other].BaseURL != ""
		}
		if host != "" && hosts[variable] != host && slices.ContainsFunc(names, implied) {
			return fmt.Errorf("%s would go to both %s and %s\ngive each target its own api-key-env", variable, hosts[variable], host)
		}
	}
	return nil
}

// entrantNames names endpoints by their hosts. Those that share one are numbered, in an order that is not the flags'.
func entrantNames(targets []config.Target) []string {
	key := func(t config.Target) string { return fmt.Sprintf("%q %q %q", t.BaseURL, t.Model, t.APIKeyEnv) }
	byHost := map[string][]string{}
	for _, t := range targets {
		host := parsedURL(t.BaseURL).Host
		byHost[host] = append(byHost[host], key(t))
	}
	var names []string
	for _, t := range targets {
		name := parsedURL(t.BaseURL).Host
		if sharers := slices.Sorted(slices.Values(byHost[name])); len(sharers) > 1 {
			name = fmt.Sprintf("%s (%d)", name, 1+slices.Index(sharers, key(t)))
		}
		names = append(names, name)
	}
	return names
}

// yardstick finds what the flags, or else the lock, give to compare with.
func (j *job) yardstick(c *cli.Context) (against gate.Yardstick, err error) {
	if c.IsSet("trust") {
		against.Name, err = j.trusted(c.String("trust"))
		return against, err
	}
	if against.Name = c.String("name"); against.Name == "" {
		// As in check, an entry goes by its model's name unless it was given another.
		var approved []string
		for _, target := range j.targets {
			if model := target.Endpoint.Model; j.lock.Has(model) && !slices.Contains(approved, model) {
				approved = append(approved, model)
			}
		}
		if len(approved) > 1 {
			return against, fmt.Errorf("the lock has an entry for each of %q: pick one with --name", approved)
		} else if len(approved) == 0 {
			return against, nil
		}
		against.Name = approved[0]
	}
	if against.Entry, err = j.lock.Entry(against.Name); err == nil && against.Entry == nil {
		err = &gate.NotApprovedError{Target: against.Name, Lock: j.lock}
	}
	return against, err
}

// trusted does not quote what it was given, as a URL can hold a secret.
func (j *job) trusted(given string) (string, error) {
	bare := func(url string) string { return strings.TrimRight(strings.TrimSpace(url), "/") }
	var names, matching []string
	for _, target := range j.targets {
		if target.Name == given {
			return given, nil
		}
		address := parsedURL(target.Endpoint.BaseURL)
		if names = append(names, target.Name); slices.Contains([]string{bare(target.Endpoint.BaseURL), address.Host, address.Hostname()}, bare(given)) {
			matching = append(matching, target.Name)
		}
	}
	if len(matching) != 1 {
		return "", fmt.Errorf("--trust must name exactly one of the endpoints: %q", slices.Sorted(slices.Values(names)))
	}
	return matching[0], nil
}
