package config

import (
	"cmp"
	"time"
)

// Suite is how much a window measures.
type Suite string

// Suites.
const (
	QuickSuite   Suite = "quick"
	DefaultSuite Suite = "default"
	FullSuite    Suite = "full"
)

// Defaults for [Settings] that are left at zero.
const (
	DefaultConcurrency     = 8
	DefaultHostConcurrency = 64
	DefaultAlpha           = 1e-4
	// The spending caps are a backstop, many times what an honest window of short
	// replies costs. Long input and room to think are added to them as they are asked for.
	DefaultCheckTokens   = 50_000
	DefaultApproveTokens = 250_000
)

// Settings apply to every target of a run, but for its [Overrides].
type Settings struct {
	Suite             Suite         `yaml:"suite" json:"suite,omitempty" jsonschema:"quick for short prompts alone, default, or full for caching, glitch strings and the scorecard too"`
	Concurrency       int           `yaml:"concurrency" json:"concurrency,omitempty" jsonschema:"requests in flight for one target"`
	HostConcurrency   int           `yaml:"host-concurrency" json:"host-concurrency,omitempty" jsonschema:"requests in flight to one host, over all targets"`
	Timeout           time.Duration `yaml:"timeout" json:"timeout,omitempty" jsonschema:"a hard deadline for the whole run, such as 10m"`
	RequestsPerMinute float64       `yaml:"requests-per-minute" json:"requests-per-minute,omitempty" jsonschema:"the most requests a minute to one host under one key"`
	MaxTokens         int           `yaml:"max-tokens" json:"max-tokens,omitempty" jsonschema:"spending cap for one target's window"`
	Alpha             float64       `yaml:"alpha" json:"alpha,omitempty" jsonschema:"bound on the chance of a false alarm about behaviour"`
	MinScore          float64       `yaml:"min-score" json:"min-score,omitempty" jsonschema:"reject a scorecard score below this, out of 100; it implies the full suite"`
	IncludePaths      []string      `yaml:"include-paths" json:"include-paths,omitempty" jsonschema:"compare only the reply paths that match these patterns"`
	ExcludePaths      []string      `yaml:"exclude-paths" json:"exclude-paths,omitempty" jsonschema:"leave out the reply paths that match these patterns"`
}

// Overrides are the settings that a target may have of its own.
type Overrides struct {
	Suite             Suite         `yaml:"suite" json:"suite,omitempty" jsonschema:"this target's suite"`
	Concurrency       int           `yaml:"concurrency" json:"concurrency,omitempty" jsonschema:"requests in flight for this target"`
	Timeout           time.Duration `yaml:"timeout" json:"timeout,omitempty" jsonschema:"a hard deadline for this target, from the start of the run"`
	RequestsPerMinute float64       `yaml:"requests-per-minute" json:"requests-per-minute,omitempty" jsonschema:"the most requests a minute to this target's host under its key"`
	MaxTokens         int           `yaml:"max-tokens" json:"max-tokens,omitempty" jsonschema:"spending cap for this target's window"`
}

// With returns the settings with those of o that are set in their place.
func (s Settings) With(o Overrides) Settings {
	s.Suite, s.Concurrency, s.Timeout = cmp.Or(o.Suite, s.Suite), cmp.Or(o.Concurrency, s.Concurrency), cmp.Or(o.Timeout, s.Timeout)
	s.RequestsPerMinute, s.MaxTokens = cmp.Or(o.RequestsPerMinute, s.RequestsPerMinute), cmp.Or(o.MaxTokens, s.MaxTokens)
	return s
}

func (s Settings) overridable() Overrides {
	return Overrides{s.Suite, s.Concurrency, s.Timeout, s.RequestsPerMinute, s.MaxTokens}
}

// Full reports whether the full suite runs.
func (s Settings) Full() bool { return s.Suite == FullSuite || s.MinScore > 0 }

// Override lays flags over the file's settings, and over each target's own.
func (c *File) Override(flags Overrides) {
	c.Settings = c.With(flags)
	for name, target := range c.Targets {
		target.Overrides = Settings{}.With(target.Overrides).With(flags).overridable()
		c.Targets[name] = target
	}
}
