package gate

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"driftgate/probes"
	"driftgate/probes/reference"
	"driftgate/probes/versioned"
)

const (
	// DefaultKeyVariable holds the key of a target that names no other variable.
	DefaultKeyVariable = "DRIFTGATE_API_KEY"
	// NoKey takes the place of a variable's name for an endpoint that needs no key.
	NoKey = "none"
)

// KeyVariable names the variable that holds the target's key, or is [NoKey].
func (t TargetConfig) KeyVariable() string { return cmp.Or(t.APIKeyEnv, DefaultKeyVariable) }

// variables lists the environment variables that the target needs.
func (t TargetConfig) variables() []string {
	variables := slices.Sorted(maps.Values(t.HeaderEnv))
	if t.KeyVariable() == NoKey {
		return variables
	}
	return append([]string{t.KeyVariable()}, variables...)
}

func (t TargetConfig) api() probes.API { return cmp.Or(t.API, probes.OpenAI) }

// Getenv reads an environment variable. An empty one counts as unset.
type Getenv func(name string) string

// secret trims the line break that a secret saved from a file or a terminal often has.
func (getenv Getenv) secret(name string) string { return strings.TrimSpace(getenv(name)) }

func (t TargetConfig) endpoint(getenv Getenv) probes.Endpoint {
	endpoint := probes.Endpoint{
		BaseURL: t.BaseURL, API: t.api(), Model: strings.TrimSpace(t.Model), Headers: map[string]string{}, Body: t.Body,
		RouteHeaders: t.RouteHeaders, RoutingHeader: t.RoutingHeader, AllowHTTP: t.AllowHTTP,
	}
	if t.KeyVariable() != NoKey {
		endpoint.Key = getenv.secret(t.KeyVariable())
	}
	maps.Copy(endpoint.Headers, t.Headers)
	for header, variable := range t.HeaderEnv {
		value := getenv.secret(variable)
		endpoint.Headers[header], endpoint.Secrets = value, append(endpoint.Secrets, value)
	}
	return endpoint
}

// UseTargets replaces the file's targets with ones from flags. The file's policy and settings still apply.
func (c *Config) UseTargets(names []string, targets []TargetConfig) error {
	c.Targets, c.order, c.Independent, c.fromFlags = map[string]TargetConfig{}, names, nil, true
	maps.DeleteFunc(c.lines, func(key string, _ int) bool { return strings.HasPrefix(key, "targets") })
	for i, name := range names {
		if _, repeated := c.Targets[name]; repeated {
			return fmt.Errorf("%q is given twice", name)
		}
		c.Targets[name] = targets[i]
	}
	return nil
}

// Names lists the targets in the order in which they were given.
func (c *Config) Names() []string {
	if len(c.order) == 0 {
		return slices.Sorted(maps.Keys(c.Targets))
	}
	return c.order
}

// Dropped lists the lock's targets that the config's file no longer has, and that nothing checks.
func (c *Config) Dropped(lock *Lock) []string {
	if c.fromFlags {
		return nil
	}
	return slices.DeleteFunc(lock.Names(), func(name string) bool { _, found := c.Targets[name]; return found })
}

// LockPath is the lock's file.
func (c *Config) LockPath() string { return cmp.Or(c.Lock, DefaultLock) }

// Gate returns a gate with the config's settings, policy, templates and registry.
func (c *Config) Gate() (*Gate, error) {
	g := &Gate{Settings: c.Settings, Policy: c.Policy}
	var err error
	if c.Registry != "" {
		if g.Registry, err = LoadRegistry(c.Registry); err != nil {
			g.Warnings = append(g.Warnings, fmt.Sprintf("the route registry was not used: %v", err))
		}
	}
	if c.Templates != "" {
		if g.Templates, err = LoadTemplates(c.Templates); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// stored returns what a target is compared with, or nil.
func (c *Config) stored(lock *Lock, name string) (*Entry, error) {
	path := c.Targets[name].Template
	if path == "" {
		return lock.Entry(name)
	}
	template, err := LoadTemplate(path)
	if err != nil {
		return nil, err
	}
	return template.approved(), nil
}

// Locate returns the line that reports point at: the target's in the config, its template or the lock.
func (c *Config) Locate(lock *Lock, name string) *Location {
	switch line, template := c.lines["targets."+name], c.Targets[name].Template; {
	case line > 0:
		return locate(c.path, line)
	case template != "":
		return locate(template, 1)
	default:
		return locate(lock.Path, lock.Line(name))
	}
}

// Prepare resolves the named targets, or all if none is named, and fails before anything is sent if one cannot be probed.
// With compare, each must have a template or an entry in the lock.
func (c *Config) Prepare(names []string, lock *Lock, compare bool, getenv Getenv) ([]Target, error) {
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
		targets[i].Location, targets[i].Lock = c.Locate(lock, name), lock
		if !compare {
			continue
		}
		if targets[i].Approved, err = c.stored(lock, name); err != nil {
			return nil, err
		}
		if targets[i].Approved == nil {
			return nil, &NotApprovedError{Target: name, Lock: lock}
		}
	}
	return targets, nil
}

// NotApprovedError is a target with nothing to be compared with.
type NotApprovedError struct {
	Target string
	Lock   *Lock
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
func (c *Config) AddPeers(targets []Target, lock *Lock, getenv Getenv) error {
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
				peer.Approved, err = c.stored(lock, name)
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

func (c *Config) prepare(name string, getenv Getenv) (Target, error) {
	if _, found := c.Targets[name]; !found {
		names := c.Names()
		return Target{}, fmt.Errorf("there is no target %q: the config has %q", name, names[:min(len(names), 10)])
	}
	t := c.target(name)
	if err := c.checkSecrets(t); err != nil {
		return Target{}, c.at("targets."+name, "target %q: %w", name, err)
	}
	for _, variable := range t.variables() {
		if getenv.secret(variable) == "" {
			return Target{}, fmt.Errorf("target %q needs the variable %s, which is unset or empty: export it, "+
				"or set api-key-env to another variable or to %q", name, variable, NoKey)
		}
	}
	target := Target{Name: name, Endpoint: t.endpoint(getenv), Labels: t.Labels, NoLogprobs: t.NoLogprobs}
	_, err := target.Endpoint.Address()
	if err == nil && t.CAFile != "" {
		target.Endpoint.RootCAs, err = rootsWith(t.CAFile)
	}
	if err == nil && t.Reference != "" {
		var built reference.Reference
		if built, err = reference.Load(t.Reference); err == nil {
			target.Reference = new(built.Expectation())
		}
	}
	if err != nil {
		return Target{}, fmt.Errorf("target %q: %w", name, err)
	}
	return target, nil
}

func rootsWith(path string) (*x509.CertPool, error) {
	certificates, err := versioned.ReadText(path, mostConfigMiB)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return roots, nil
}
