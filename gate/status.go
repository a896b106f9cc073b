package gate

import (
	"cmp"
	"fmt"
	"slices"

	"driftgate/checks/finding"
	"driftgate/gate/config"
	"driftgate/gate/lock"
	"driftgate/gate/report"
)

// TargetStatus is what can be said of a target without a request.
type TargetStatus struct {
	Name string `json:"name"`
	report.Declared
	// Variables are the environment variables that it needs, and Missing those that are unset.
	Variables []string `json:"variables,omitempty"`
	Missing   []string `json:"missing,omitempty"`
	// Baseline is absent for a target that is not approved.
	Baseline *report.BaselineInfo `json:"baseline,omitempty"`
	Channels []finding.Channel    `json:"channels,omitempty"`
	// Problem says why the stored baseline cannot be used.
	Problem string `json:"problem,omitempty"`
}

// Status describes the named targets, or all that the config and the lock have.
func (c *Config) Status(names []string, locked *lock.Lock, getenv config.Getenv) ([]TargetStatus, error) {
	configured := func(name string) bool { _, found := c.Targets[name]; return found }
	if len(names) == 0 {
		names = slices.Concat(c.Names(), slices.DeleteFunc(locked.Names(), configured))
	}
	statuses := []TargetStatus{}
	for _, name := range names {
		if !configured(name) && !locked.Has(name) {
			return nil, fmt.Errorf("there is no target %q in the config or the lock", name)
		}
		status := TargetStatus{Name: name}
		if t := c.Keyed(name, getenv); configured(name) {
			status.Declared, status.Variables = Target{Endpoint: t.Endpoint(getenv)}.declared(), t.Variables()
		}
		for _, variable := range status.Variables {
			if getenv.Secret(variable) == "" {
				status.Missing = append(status.Missing, variable)
			}
		}
		if entry, err := c.stored(locked, name); err != nil {
			status.Problem = err.Error()
		} else if entry != nil {
			status.Baseline, status.Model, status.API = entry.Info(), cmp.Or(status.Model, entry.Model), cmp.Or(status.API, entry.API)
			for _, channel := range entry.Channels() {
				if channel.Usable {
					status.Channels = append(status.Channels, channel.Channel)
				}
			}
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}
