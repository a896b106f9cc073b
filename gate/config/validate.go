package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"driftgate/probes/apis"
)

const (
	mostConcurrency = 1024
	mostRate        = 1_000_000
	mostTargets     = 10_000
	mostKeys        = 1000
	mostDepth       = 64
	longestName     = 200
)

// Validate checks everything that can be checked without the environment or other files.
func (c *File) Validate() error {
	if err := cmp.Or(c.validateSettings(), c.validatePolicy(), c.validateGroups()); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(c.Targets)) {
		if key, err := c.Target(name).validate(name); err != nil {
			return c.at(strings.TrimSuffix("targets."+name+"."+key, "."), "target %q: %w", name, err)
		}
	}
	return nil
}

// requirement is what one key's value must be.
type requirement struct {
	key   string
	valid bool
	want  string
}

// firstUnmet returns the key at fault with the error.
func firstUnmet(requirements []requirement) (string, error) {
	for _, r := range requirements {
		if !r.valid {
			return r.key, fmt.Errorf("%s must be %s", r.key, r.want)
		}
	}
	return "", nil
}

func (o Overrides) requirements() []requirement {
	return []requirement{
		{"suite", slices.Contains([]Suite{"", QuickSuite, DefaultSuite, FullSuite}, o.Suite), "quick, default or full"},
		{"concurrency", o.Concurrency >= 0 && o.Concurrency <= mostConcurrency, fmt.Sprint("from 1 to ", mostConcurrency)},
		{"timeout", o.Timeout >= 0, "a positive duration, such as 90s"},
		{"requests-per-minute", o.RequestsPerMinute == 0 || o.RequestsPerMinute >= 1 && o.RequestsPerMinute <= mostRate, fmt.Sprint("from 1 to ", mostRate)},
		{"max-tokens", o.MaxTokens >= 0, "positive"},
	}
}

func (c *File) validateSettings() error {
	key, err := firstUnmet(append(c.overridable().requirements(), []requirement{
		{"version", c.Version == 0 || c.Version == 1, "1"},
		{"host-concurrency", c.HostConcurrency >= 0 && c.HostConcurrency <= mostConcurrency, fmt.Sprint("from 1 to ", mostConcurrency)},
		{"min-score", c.MinScore >= 0 && c.MinScore <= 100, "from 0 to 100"},
		{"alpha", c.Alpha == 0 || c.Alpha >= 1e-12 && c.Alpha <= 0.05, "from 1e-12 to 0.05"},
		{"targets", len(c.Targets) <= mostTargets, fmt.Sprint("at most ", mostTargets, " in number")},
	}...))
	if err != nil {
		return c.at(key, "%w", err)
	}
	return nil
}

func (c *File) validatePolicy() error {
	known := PolicyKeys()
	const unknownRule = "%q is no rule or verdict that policy can change: see docs/rules.md"
	for _, key := range slices.Sorted(maps.Keys(c.Actions)) {
		if !slices.Contains(known, key) {
			return c.at("policy."+key, unknownRule, key)
		}
		if !slices.Contains(Actions(), c.Actions[key]) {
			return c.at("policy."+key, "the action for %s must be one of %v", key, Actions())
		}
	}
	for i, waiver := range c.Waivers {
		key := fmt.Sprintf("waivers.%d.", i)
		_, dateErr := time.Parse(time.DateOnly, waiver.Expires)
		_, isTarget := c.Targets[waiver.Target]
		switch {
		case !slices.Contains(known, waiver.Rule):
			return c.at(key+"rule", unknownRule, waiver.Rule)
		case strings.TrimSpace(waiver.Reason) == "":
			return c.at(key+"reason", "a waiver needs a reason")
		case dateErr != nil:
			return c.at(key+"expires", "a waiver needs an expiry date, as expires: YYYY-MM-DD")
		case waiver.Target != "" && len(c.Targets) > 0 && !isTarget && !c.fromFlags:
			return c.at(key+"target", "there is no target %q", waiver.Target)
		}
	}
	return nil
}

func (c *File) validateGroups() error {
	for i, group := range c.Independent {
		key := fmt.Sprintf("independent.%d", i)
		if len(group) < 2 || len(slices.Compact(slices.Sorted(slices.Values(group)))) < len(group) {
			return c.at(key, "an independent group needs two or more different targets")
		}
		for _, name := range group {
			if _, found := c.Targets[name]; !found {
				return c.at(key, "there is no target %q", name)
			}
		}
	}
	return nil
}

var secretPatterns = sync.OnceValue(func() (p struct{ variable, keyLike, credentialName *regexp.Regexp }) {
	p.variable = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// Keys that happen to be valid names have a long unbroken run; names are words.
	p.keyLike = regexp.MustCompile(`[A-Za-z0-9]{24,}|^(sk|gsk|hf|pk|key)_[A-Za-z0-9_]*\d`)
	p.credentialName = regexp.MustCompile(`(?i)auth|api.?key|subscription.key|virtual.key|token$|secret|password|cookie`)
	return p
})

// checkVariable never quotes the name, because a wrong one is probably a key.
func checkVariable(name string) error {
	switch patterns := secretPatterns(); {
	case strings.HasPrefix(name, "$"):
		return errors.New("give the variable's bare name, with no $ or braces")
	case !patterns.variable.MatchString(name) || patterns.keyLike.MatchString(name):
		return errors.New("this looks like a secret, not the name of an environment variable; put the secret in a variable and name that")
	default:
		return nil
	}
}

// reservedFields are set by each probe.
var reservedFields = []string{"model", "messages", "input", "contents", "system", "stream", "max_tokens", "max_completion_tokens", "max_output_tokens", "temperature"}

// The long probe needs room for its question, and no model takes more than this.
const shortestContext, longestContext = 100, 2_000_000

// validate returns the key at fault with the error.
func (t Target) validate(name string) (string, error) {
	if strings.TrimSpace(name) == "" && t.Model != "" || len(name) > longestName || strings.ContainsFunc(name, unicode.IsControl) {
		return "", fmt.Errorf("a name must have 1 to %d printable characters", longestName)
	}
	if strings.TrimSpace(t.Model) == "" {
		return "model", errors.New("the model is missing")
	}
	if !slices.Contains(apis.Names(), t.api()) {
		return "api", fmt.Errorf("the API must be one of %v", apis.Names())
	}
	if err := checkVariable(t.KeyVariable()); err != nil {
		return "api-key-env", fmt.Errorf("api-key-env: %w", err)
	}
	// Stand-ins for the credentials let the rule on plain HTTP be checked now, with a line number.
	if _, err := t.Endpoint(func(string) string { return "stand-in" }).Address(); err != nil {
		return "base-url", err
	}
	if t.Context != 0 && (t.Context < shortestContext || t.Context > longestContext) {
		return "context", fmt.Errorf("context must be from %d to %d tokens", shortestContext, longestContext)
	}
	for header, variable := range t.HeaderEnv {
		if err := checkVariable(variable); err != nil {
			return "header-env." + header, fmt.Errorf("header %s: %w", header, err)
		}
	}
	for header, value := range t.Headers {
		if secretPatterns().credentialName.MatchString(header) {
			return "headers." + header, fmt.Errorf("header %s looks like a secret: name its variable under header-env", header)
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return "headers." + header, fmt.Errorf("header %s has a line break or control character", header)
		}
	}
	for _, header := range slices.Concat(slices.Collect(maps.Keys(t.Headers)), slices.Collect(maps.Keys(t.HeaderEnv)), t.RouteHeaders, []string{cmp.Or(t.RoutingHeader, "unset")}) {
		if !httpguts.ValidHeaderFieldName(header) {
			return "headers", fmt.Errorf("%.40q is not a header name", header)
		}
	}
	for field := range t.Body {
		if slices.Contains(reservedFields, field) {
			return "body." + field, fmt.Errorf("body cannot set %s, which every probe sets itself", field)
		}
	}
	return firstUnmet(t.requirements())
}
