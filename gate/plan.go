package gate

import (
	"fmt"

	"driftgate/gate/lock"
	"driftgate/probes/requests"
)

// Describe returns a target without its secrets, which is not fit to be probed, and its entry or template if it has one.
func (c *Config) Describe(name string, locked *lock.Lock) (Target, error) {
	if _, found := c.Targets[name]; !found {
		_, err := c.Resolve(name, nil)
		return Target{}, err
	}
	t := c.Target(name)
	target := c.target(name, t.Endpoint(func(string) string { return "" }))
	var err error
	if t.Requests != "" {
		if target.Requests, err = requests.Load(t.Requests, target.Endpoint.API); err != nil {
			return Target{}, fmt.Errorf("target %q: %w", name, err)
		}
	}
	target.Approved, err = c.stored(locked, name)
	return target, err
}

// EnrolsAgain reports whether approving a target that passes its entry would replace that, for another suite or mode.
func (g *Gate) EnrolsAgain(target Target) bool { return g.asksForOther(target, target.Approved) }
