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
	DefaultTimeout         = 2 * time.Minute
	DefaultAlpha           = 1e-4
	// The spending caps are a backstop, many times what an honest window costs.
	DefaultCheckTokens   = 50_000
	DefaultApproveTokens = 250_000
)

// Settings apply to every target of a run.
type Settings struct {
	Suite           Suite         `yaml:"suite" json:"suite,omitempty" jsonschema:"quick for short prompts alone, default, or full for caching, glitch strings and the scorecard too"`
	Concurrency     int           `yaml:"concurrency" json:"concurrency,omitempty" jsonschema:"requests in flight for one target"`
	HostConcurrency int           `yaml:"host-concurrency" json:"host-concurrency,omitempty" jsonschema:"requests in flight to one host, over all targets"`
	Timeout         time.Duration `yaml:"timeout" json:"timeout,omitempty" jsonschema:"deadline for the whole run, such as 2m"`
	MaxTokens       int           `yaml:"max-tokens" json:"max-tokens,omitempty" jsonschema:"spending cap for one target's window"`
	Alpha           float64       `yaml:"alpha" json:"alpha,omitempty" jsonschema:"bound on the chance of a false alarm about behaviour"`
	MinScore        float64       `yaml:"min-score" json:"min-score,omitempty" jsonschema:"reject a scorecard score below this, out of 100; it implies the full suite"`
	IncludePaths    []string      `yaml:"include-paths" json:"include-paths,omitempty" jsonschema:"compare only the reply paths that match these patterns"`
	ExcludePaths    []string      `yaml:"exclude-paths" json:"exclude-paths,omitempty" jsonschema:"leave out the reply paths that match these patterns"`
}

// Deadline is how long a run may take.
func (s Settings) Deadline() time.Duration { return cmp.Or(s.Timeout, DefaultTimeout) }
