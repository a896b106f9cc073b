package gate

import (
	"cmp"
	"context"

	"driftgate/probes"
	"driftgate/probes/transport"
)

// Models returns the sorted names of the models that the target's endpoint lists. It
// spends no tokens and ignores the target's own model. Any error is a [*transport.Failure].
func (g *Gate) Models(ctx context.Context, target Target) ([]string, error) {
	timeout := cmp.Or(g.settings(target).Timeout, transport.LongestStall)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	client, err := probes.NewClient(target.Endpoint, nil, probes.Limits{Concurrency: 1, AttemptTimeout: timeout / attemptsInTimeout}, randomID())
	if err != nil {
		return nil, &transport.Failure{Cause: transport.CauseRefused, Message: err.Error()}
	}
	names, failure := client.Models(ctx)
	if failure != nil {
		return nil, failure
	}
	return names, nil
}
