package config

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"maps"
	"slices"
	"strings"

	"driftgate/gate/lock"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/versioned"
)

// Target describes one endpoint.
type Target struct {
	BaseURL       string            `yaml:"base-url" json:"base-url" jsonschema:"with or without the version or the endpoint's path"`
	Model         string            `yaml:"model" json:"model" jsonschema:"the model to ask for, and the authority on identity"`
	API           apis.API          `yaml:"api" json:"api,omitempty" jsonschema:"the wire format, openai by default"`
	APIKeyEnv     string            `yaml:"api-key-env" json:"api-key-env,omitempty" jsonschema:"the variable that holds the key, DRIFTGATE_API_KEY by default, or none, or cloud"`
	Headers       map[string]string `yaml:"headers" json:"headers,omitempty" jsonschema:"extra request headers that are no secret"`
	HeaderEnv     map[string]string `yaml:"header-env" json:"header-env,omitempty" jsonschema:"extra request headers, each with the variable that holds its value"`
	Body          map[string]any    `yaml:"body" json:"body,omitempty" jsonschema:"extra fields for every request"`
	Labels        []string          `yaml:"labels" json:"labels,omitempty" jsonschema:"other model names that replies may carry; * matches anything"`
	RouteHeaders  []string          `yaml:"route-headers" json:"route-headers,omitempty" jsonschema:"reply headers that name the upstream route"`
	RoutingHeader string            `yaml:"routing-header" json:"routing-header,omitempty" jsonschema:"a request header that the gateway binds routes to"`
	NoLogprobs    bool              `yaml:"no-logprobs" json:"no-logprobs,omitempty" jsonschema:"enrol answers even where logprobs are served"`
	Context       int               `yaml:"context" json:"context,omitempty" jsonschema:"how many tokens of input your requests reach; 4,300 are probed by default"`
	Requests      string            `yaml:"requests" json:"requests,omitempty" jsonschema:"a JSON Lines file of your own request bodies, to enrol and check"`
	Reference     string            `yaml:"reference" json:"reference,omitempty" jsonschema:"a file from driftgate reference build"`
	Template      string            `yaml:"template" json:"template,omitempty" jsonschema:"a file from driftgate template build, to compare with in place of a lock entry"`
	CAFile        string            `yaml:"ca-file" json:"ca-file,omitempty" jsonschema:"PEM certificates to trust beside the system's"`
	AllowHTTP     bool              `yaml:"allow-http" json:"allow-http,omitempty" jsonschema:"send the key unencrypted to a host that is not loopback"`
	Overrides     `yaml:",inline"`
}

const (
	// DefaultKeyVariable holds the key of a target that names no other variable.
	DefaultKeyVariable = "DRIFTGATE_API_KEY"
	// NoKey takes the place of a variable's name for an endpoint that needs no key.
	NoKey = "none"
)

// KeyVariable names the variable that holds the target's key, or is [NoKey] or [CloudKey].
func (t Target) KeyVariable() string { return cmp.Or(t.APIKeyEnv, DefaultKeyVariable) }

// Variables lists the environment variables that the target needs.
func (t Target) Variables() []string {
	variables := slices.Sorted(maps.Values(t.HeaderEnv))
	if !t.hasKey() {
		return variables
	}
	return append([]string{t.KeyVariable()}, variables...)
}

func (t Target) api() apis.API { return cmp.Or(t.API, apis.OpenAI) }

// Getenv reads an environment variable. An empty one counts as unset.
type Getenv func(name string) string

// Secret trims the line break that a secret saved from a file or a terminal often has.
func (getenv Getenv) Secret(name string) string { return strings.TrimSpace(getenv(name)) }

// Endpoint describes the target, unchecked. [File.Resolve] gives one that is fit to be probed.
func (t Target) Endpoint(getenv Getenv) probes.Endpoint {
	endpoint := probes.Endpoint{
		BaseURL: t.BaseURL, API: t.api(), Model: strings.TrimSpace(t.Model), Headers: map[string]string{}, Body: t.Body,
		RouteHeaders: t.RouteHeaders, RoutingHeader: t.RoutingHeader, AllowHTTP: t.AllowHTTP,
	}
	if t.hasKey() {
		endpoint.Key = getenv.Secret(t.KeyVariable())
	}
	maps.Copy(endpoint.Headers, t.Headers)
	for header, variable := range t.HeaderEnv {
		value := getenv.Secret(variable)
		endpoint.Headers[header], endpoint.Secrets = value, append(endpoint.Secrets, value)
	}
	return endpoint
}

// UseTargets replaces the file's targets with ones from flags. The file's policy and settings still apply.
func (c *File) UseTargets(names []string, targets []Target) error {
	c.Targets, c.order, c.Independent, c.fromFlags = map[string]Target{}, names, nil, true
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
func (c *File) Names() []string {
	if len(c.order) == 0 {
		return slices.Sorted(maps.Keys(c.Targets))
	}
	return c.order
}

// FromFlags reports whether [File.UseTargets] has replaced the file's targets.
func (c *File) FromFlags() bool { return c.fromFlags }

// Position is the file and the line that describe a target. The line is zero for a target from elsewhere.
func (c *File) Position(name string) (path string, line int) { return c.path, c.lines["targets."+name] }

// LockPath is the lock's file.
func (c *File) LockPath() string { return cmp.Or(c.Lock, lock.DefaultName) }

// Resolve gives a target its secrets and certificates. It fails if one is missing, or may not go there.
func (c *File) Resolve(name string, getenv Getenv) (probes.Endpoint, error) {
	if _, found := c.Targets[name]; !found {
		names := c.Names()
		return probes.Endpoint{}, fmt.Errorf("there is no target %q: the config has %q", name, names[:min(len(names), 10)])
	}
	t := c.Keyed(name, getenv)
	if err := c.checkSecrets(name, t); err != nil {
		return probes.Endpoint{}, c.at("targets."+name, "target %q: %w", name, err)
	}
	for _, variable := range t.Variables() {
		if getenv.Secret(variable) == "" {
			return probes.Endpoint{}, fmt.Errorf("target %q needs the variable %s, which is unset or empty: export it, "+
				"or set api-key-env to another variable or to %q", name, variable, NoKey)
		}
	}
	endpoint := t.Endpoint(getenv)
	_, err := endpoint.Address()
	if err == nil && t.CAFile != "" {
		endpoint.RootCAs, err = rootsWith(t.CAFile)
	}
	if err == nil {
		endpoint.Signer, err = c.signer(t)
	}
	if err != nil {
		return probes.Endpoint{}, fmt.Errorf("target %q: %w", name, err)
	}
	return endpoint, nil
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
