package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"driftgate/gate"
	"driftgate/gate/config"
	"driftgate/gate/lock"
	"driftgate/gate/report"
	"driftgate/probes/apis"
)

func configPath(c *cli.Context) string { return cmp.Or(c.String("config"), config.DefaultName) }

// loadConfig reads the config, if there is one, and lays the flags' settings over it.
func loadConfig(c *cli.Context) (*gate.Config, error) {
	cfg, err := gate.LoadConfig(configPath(c))
	if errors.Is(err, fs.ErrNotExist) {
		if c.String("config") != "" {
			return nil, fmt.Errorf("%w\ncheck --config, or write a starter with `driftgate init`", err)
		}
		cfg = &gate.Config{}
	} else if err != nil {
		return nil, err
	}
	override(&cfg.Lock, c.String("lock"))
	override(&cfg.Templates, c.String("templates"))
	override(&cfg.Registry, c.String("registry"))
	cfg.Override(config.Overrides{
		Suite: config.Suite(c.String("suite")), Concurrency: c.Int("concurrency"), Timeout: c.Duration("timeout"),
		RequestsPerMinute: float64(c.Int("requests-per-minute")), MaxTokens: c.Int("max-tokens"),
	})
	override(&cfg.HostConcurrency, c.Int("host-concurrency"))
	override(&cfg.MinScore, c.Float64("min-score"))
	cfg.IncludePaths = append(cfg.IncludePaths, list(c, "include-path")...)
	cfg.ExcludePaths = append(cfg.ExcludePaths, list(c, "exclude-path")...)
	cfg.Operator.CAFile = c.String("ca-file")
	hosts := list(c, "allow-host")
	if c.IsSet("allow-host") && len(hosts) == 0 {
		return nil, errors.New("--allow-host is empty, which would allow every host: name one")
	}
	for _, text := range hosts {
		host, err := config.ParseAllowedHost(text)
		if err != nil {
			return nil, fmt.Errorf("--allow-host: %w", err)
		}
		cfg.Operator.AllowedHosts = append(cfg.Operator.AllowedHosts, host)
	}
	return cfg, nil
}

func override[T comparable](setting *T, flag T) { *setting = cmp.Or(flag, *setting) }

// targetFlags describe one target, and so mean nothing without --base-url.
var targetFlags = []string{"model", "api", "accept-label", "reference", "requests", "template", "route-header", "routing-header"}

// targetFromFlags describes an endpoint. It takes nothing from the config's
// targets, so that their keys never go to a URL that they were not meant for.
func targetFromFlags(c *cli.Context, baseURL, model, keyVariable string) config.Target {
	return config.Target{
		BaseURL: baseURL, Model: model, API: apis.API(c.String("api")), APIKeyEnv: keyVariable,
		Labels: list(c, "accept-label"), RouteHeaders: list(c, "route-header"), RoutingHeader: c.String("routing-header"),
		NoLogprobs: c.Bool("no-logprobs"), Reference: c.String("reference"), Template: c.String("template"), Requests: c.String("requests"),
	}
}

func baseURLs(c *cli.Context) []string {
	return slices.DeleteFunc(c.StringSlice("base-url"), func(url string) bool { return url == "" })
}

var errTargetAndURL = errors.New("--target picks from the config, and --base-url replaces it: give one of them")

// selectTargets returns the names of the targets that the flags describe or pick.
func selectTargets(c *cli.Context, cfg *gate.Config) ([]string, error) {
	urls, models, keyVariables := baseURLs(c), list(c, "model"), list(c, "api-key-env")
	switch {
	case len(urls) > 1 || len(keyVariables) > 1:
		return nil, errors.New("--base-url and --api-key-env can be given once\nlist several endpoints in a config; `driftgate init` writes one")
	case len(urls) == 0:
		picked := list(c, "target")
		if name := c.String("name"); name != "" {
			picked = append(picked, name)
		}
		return configuredTargets(c, cfg, picked)
	case len(list(c, "target")) > 0:
		return nil, errTargetAndURL
	case len(models) == 0:
		return nil, errors.New("--base-url needs --model\n`driftgate models` lists an endpoint's models")
	case len(models) > 1 && c.String("name") != "":
		return nil, errors.New("--name names one target, so it takes one --model")
	}
	var names []string
	var targets []config.Target
	for _, model := range models {
		names, targets = append(names, cmp.Or(c.String("name"), model)), append(targets, targetFromFlags(c, urls[0], model, cmp.Or(keyVariables...)))
	}
	return names, cfg.UseTargets(names, targets)
}

// configuredTargets returns the picked names, or all if there are none.
func configuredTargets(c *cli.Context, config *gate.Config, picked []string) ([]string, error) {
	if len(config.Targets) == 0 {
		return nil, errors.New("no target\ngive --base-url and --model, or list targets in a config; `driftgate init` writes one")
	}
	for _, flag := range targetFlags {
		if c.IsSet(flag) {
			return nil, fmt.Errorf("--%s (or %s) needs --base-url\nfor a target in the config, set it there and pick the target with --target", flag, variable(flag)[0])
		}
	}
	config.Operator.KeyVariable = cmp.Or(list(c, "api-key-env")...)
	for name, target := range config.Targets {
		target.NoLogprobs = target.NoLogprobs || c.Bool("no-logprobs")
		config.Targets[name] = target
	}
	if len(picked) == 0 {
		return config.Names(), nil
	}
	var names []string
	for _, name := range picked {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// job is everything that a command needs before it sends a probe.
type job struct {
	config  *gate.Config
	lock    *lock.Lock
	gate    *gate.Gate
	targets []gate.Target
}

// selector picks or describes the targets of a run.
type selector func(*cli.Context, *gate.Config) ([]string, error)

// openJob reads the config and the lock, and returns the names of the chosen targets.
func openJob(c *cli.Context, selectNames selector) (*job, []string, error) {
	if c.Command.Name == "approve" && c.IsSet("observations") && c.IsSet(evidenceFlag) {
		return nil, nil, errors.New("a log holds no text, so --observations can give no --evidence: give one of them")
	}
	config, err := loadConfig(c)
	if err != nil {
		return nil, nil, err
	}
	names, err := selectNames(c, config)
	if err != nil {
		return nil, nil, err
	}
	if err := config.Validate(); err != nil {
		return nil, nil, err
	}
	j := &job{config: config}
	if j.lock, err = lock.Load(config.LockPath()); err != nil {
		return nil, nil, err
	}
	if j.gate, err = config.Gate(); err != nil {
		return nil, nil, err
	}
	j.gate.Version, j.gate.LockDigest = c.App.Version, j.lock.Digest
	return j, names, nil
}

// newJob finds every usage error up front, so that none costs a token. With
// compare, each target must have a lock entry or a template.
func newJob(c *cli.Context, selectNames selector, compare bool) (*job, error) {
	j, names, err := openJob(c, selectNames)
	if err != nil {
		return nil, err
	}
	if names, err = j.shard(c, names); err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return j, nil
	}
	j.gate.Warnings = append(j.gate.Warnings, j.oversights(c, names)...)
	j.targets, err = j.config.Prepare(names, j.lock, compare, os.Getenv)
	if _, unapproved := errors.AsType[*gate.NotApprovedError](err); unapproved {
		if j.lock.Digest != "" && len(baseURLs(c)) > 0 {
			err = fmt.Errorf("%w\nto compare the endpoint with one of those, give that entry's name with --name", err)
		}
		return nil, fmt.Errorf("%w\nto pin it as it is now, run `driftgate approve` with the same flags and commit the lock\n"+
			"for only the checks that need no baseline, run `driftgate check --no-baseline`", err)
	}
	if err != nil {
		return nil, err
	}
	return j, j.wantEvidence(c)
}

// shard returns the names that fall to this run.
func (j *job) shard(c *cli.Context, names []string) (_ []string, err error) {
	if c.String("shard") == "" {
		return names, nil
	}
	if j.gate.Shard, err = report.ParseShard(c.String("shard")); err != nil {
		return nil, err
	}
	if names = j.gate.Shard.Split(names); len(names) == 0 {
		j.gate.Warnings = append(j.gate.Warnings, "this shard is empty, as there are more shards than targets")
	}
	return names, nil
}

// oversights warns of what the operator may think that the run covers.
func (j *job) oversights(c *cli.Context, names []string) []string {
	const listed = 10
	var warnings []string
	if dropped := j.config.Dropped(j.lock); len(dropped) > 0 && !c.IsSet("target") && !c.IsSet("name") {
		warnings = append(warnings, fmt.Sprintf("approved in the lock but not in the config, and so not checked (%d): %q", len(dropped), dropped[:min(len(dropped), listed)]))
	}
	// Overruling the config here would hand one provider's key to another.
	flagged := j.config.Operator.KeyVariable
	uses := func(name string) bool { return cmp.Or(j.config.Targets[name].APIKeyEnv, flagged) == flagged }
	if flagged != "" && flagged != config.NoKey && !slices.ContainsFunc(names, uses) {
		warnings = append(warnings, "--api-key-env was not used, as the config names each target's own variable")
	}
	return warnings
}

// files lists what the job reads, and so what no output may overwrite.
func (j *job) files(c *cli.Context) []string {
	files := []string{configPath(c), j.lock.Path, j.config.Registry, c.String("ca-file"), c.String("observations"), c.String("out")}
	for _, target := range j.config.Targets {
		files = append(files, target.Template, target.Reference, target.Requests, target.CAFile)
	}
	return files
}
