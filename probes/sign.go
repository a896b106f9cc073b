package probes

import (
	"context"
	"net/http"

	"driftgate/probes/families"
	"driftgate/probes/transport"
)

// roundTrip makes a call, which the target's cloud credentials sign unless it poses as a stranger's.
func (c *Client) roundTrip(ctx context.Context, credential families.Credential, call transport.Call, read func(*http.Response) *transport.Setback) (transport.Timing, *transport.Setback) {
	if c.endpoint.Signer != nil && credential == families.OwnCredential {
		secrets, problem := c.endpoint.Signer.Sign(ctx, call)
		if problem != nil {
			return transport.Timing{}, problem
		}
		c.redactor.Add(secrets)
	}
	return transport.RoundTrip(ctx, c.http, call, read)
}
