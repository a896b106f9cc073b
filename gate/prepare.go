package gate

import (
	"errors"
	"fmt"
	"slices"

	"driftgate/gate/config"
	"driftgate/gate/internal/location"
	"driftgate/gate/lock"
	"driftgate/gate/report"
	"driftgate/probes"
	"driftgate/probes/reference"
	"driftgate/probes/requests"
)

// Config is a config file, as the source of a gate and its targets.
type Config struct {
	config.File
}

// LoadConfig reads and validates a config. Errors name the line.
func LoadConfig(path string) (*Config, error) {
	file, err := config.Load(path)
	if err != nil {
		return nil, err
	}
	return &Config{*file}, nil
}

// Dropped lists the lock's targets that the config's file no longer has, and that nothing checks.
func (c *Config) Dropped(locked *lock.Lock) []string {
	if c.FromFlags() {
		return nil
	}
	return slices.DeleteFunc(locked.Names(), func(name string) bool { _, found := c.Targets[name]; return found })
}

// Gate returns a gate with the config's settings, policy, templates and registry.
func (c *Config) Gate() (*Gate, error) {
	g := &Gate{Settings: c.Settings, Policy: Policy(c.Policy)}
	var err error
	if c.Registry != "" {
		if g.Registry, err = LoadRegistry(c.Registry); err != nil {
			g.Warnings = append(g.Warnings, fmt.Sprintf("the route registry was not used: %v", err))
		}
	}
	if c.Templates != "" {
		if g.Templates, err = lock.LoadTemplates(c.Templates); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// stored returns what a target is compared with, or nil.
func (c *Config) stored(locked *lock.Lock, name string) (*lock.Entry, error) {
	path := c.Targets[name].Template
	if path == "" {
		entry, err := locked.Entry(name)
		return entry, err
	}
	template, err := lock.LoadTemplate(path)
	if err != nil {
		return nil, err
	}
	return template.Approved(), nil
}

// Locate returns the line that reports point at: the target's in the config, its template or the lock.
func (c *Config) Locate(locked *lock.Lock, name string) *report.Location {
	path, line := c.Position(name)
	switch template := c.Targets[name].Template; {
	case line > 0:
		return location.Of(path, line)
	case template != "":
		return location.Of(template, 1)
	default:
		return location.Of(locked.Path, locked.Line(name))
	}
}

// Prepare resolves the named targets, or all if none is named, and fails before anything is sent if one cannot be probed.
// With compare, each must have a template or an entry in the lock.
func (c *Config) Prepare(names []string, locked *lock.Lock, compare bool, getenv config.Getenv) ([]Target, error) {
	if len(names) == 0 {
		names = c.Names()
	}
	if len(names) == 0 {
		return nil, errors.New("the config has no targets")
	}
	targets := make([]Target, len(names))
	for i, name := range names {
		var err error
		if targets[i], err = c.prepare(name, getenv); err != nil {
			return nil, err
		}
		targets[i].Location, targets[i].Lock = c.Locate(locked, name), locked
		if !compare {
			continue
		}
		if targets[i].Approved, err = c.stored(locked, name); err != nil {
			return nil, err
		}
		if targets[i].Approved == nil {
			return nil, &NotApprovedError{Target: name, Lock: locked}
		}
	}
	return targets, nil
}

// NotApprovedError is a target with nothing to be compared with.
type NotApprovedError struct {
	Target string
	Lock   *lock.Lock
}

func (e *NotApprovedError) Error() string {
	if e.Lock.Digest == "" {
		return fmt.Sprintf("%q is not approved: there is no %s", e.Target, e.Lock.Path)
	}
	names := e.Lock.Names()
	return fmt.Sprintf("%q is not approved: %s has only %q", e.Target, e.Lock.Path, names[:min(len(names), 5)])
}

// AddPeers gives each target the others of its independent groups. A peer that is
// compared by its stored baseline needs no key; any other will be probed.
func (c *Config) AddPeers(targets []Target, locked *lock.Lock, getenv config.Getenv) error {
	for i, target := range targets {
		var names []string
		for _, group := range c.Independent {
			if slices.Contains(group, target.Name) {
				names = append(names, group...)
			}
		}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			if name == target.Name {
				continue
			}
			peer := Target{Name: name}
			var err error
			if target.Approved != nil {
				peer.Approved, err = c.stored(locked, name)
			}
			if err == nil && peer.Approved == nil {
				peer, err = c.prepare(name, getenv)
			}
			if err != nil {
				return err
			}
			targets[i].Peers = append(targets[i].Peers, peer)
		}
	}
	return nil
}

func (c *Config) target(name string, endpoint probes.Endpoint) Target {
	t := c.Targets[name]
	return Target{Name: name, Endpoint: endpoint, Labels: t.Labels, NoLogprobs: t.NoLogprobs, Context: t.Context, Overrides: t.Overrides}
}

func (c *Config) prepare(name string, getenv config.Getenv) (Target, error) {
	endpoint, err := c.Resolve(name, getenv)
	if err != nil {
		return Target{}, err
	}
	t := c.Targets[name]
	target := c.target(name, endpoint)
	if t.Requests != "" {
		if target.Requests, err = requests.Load(t.Requests, endpoint.API); err != nil {
			return Target{}, fmt.Errorf("target %q: %w", name, err)
		}
	}
	if t.Reference != "" {
		built, err := reference.Load(t.Reference)
		if err != nil {
			return Target{}, fmt.Errorf("target %q: %w", name, err)
		}
		target.Reference = new(built.Expectation())
	}
	return target, nil
}
