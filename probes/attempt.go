package probes

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/transport"
)

// header returns the headers of one request. routing is the routing header's value.
func (c *Client) header(credential families.Credential, routing string) http.Header {
	// The wrong key owes nothing to the right one, so that no log can learn from it.
	keys := map[families.Credential]string{families.OwnCredential: c.endpoint.Key, families.WrongCredential: "driftgate-wrong-key"}
	header := c.adapter.Header(c.address, keys[credential])
	for name, value := range c.endpoint.Headers {
		// A stranger has none of the target's secrets, any of which may be what lets it in.
		if credential == families.OwnCredential || !c.endpoint.isSecretHeader(name, value) {
			header.Set(name, value)
		}
	}
	if c.endpoint.RoutingHeader != "" {
		header.Set(c.endpoint.RoutingHeader, routing)
	}
	return header
}

// exchange is what one attempt brought back, and when.
type exchange struct {
	apis.Exchange
	transport.Timing
	transcript *Transcript
}

func (x exchange) viaLiteLLM() bool {
	return x.Header.Get("X-Litellm-Call-Id")+x.Header.Get("X-Litellm-Version") != ""
}

// attemptTimeout grows with a long request, which an engine on a CPU reads at 70 tokens a second or more.
func (c *Client) attemptTimeout(bytes int) time.Duration {
	const perByte, longest = 5 * time.Millisecond, 10 * time.Minute
	return max(cmp.Or(c.limits.AttemptTimeout, c.patience.Usual()), min(time.Duration(bytes)*perByte, longest))
}

// attempt sends one request and decodes its reply.
func (c *Client) attempt(ctx context.Context, credential families.Credential, r apis.Request) (x exchange, problem *transport.Setback) {
	payload, err := c.adapter.Encode(r, c.endpoint.Body)
	if err != nil {
		return x, transport.Failed(transport.CauseRefused, "encoding the request: %v", err)
	}
	address, routing := c.address, nonce()
	if credential != families.OwnCredential {
		address = address.WithoutQuery(transport.LooksSecret)
	}
	if r.CachePrefix {
		routing = c.window
	}
	if r.Uncapped {
		// A reply of a few times the cap's length is still read to its end.
		const bytesPerToken = 16
		x.Enough = bytesPerToken * r.Cap
	}
	call := transport.Call{
		Method: http.MethodPost, URL: c.adapter.URL(address, r), Header: c.header(credential, routing),
		Payload: payload, Limit: apis.MaxReplyBytes, Timeout: c.patience.Timeout(c.attemptTimeout(len(payload))),
	}
	recording := c.record(call)
	x.Timing, problem = c.roundTrip(ctx, credential, call, func(response *http.Response) *transport.Setback {
		recording.listen(response)
		return x.Read(c.adapter, r.Stream, response)
	})
	x.transcript = c.transcribe(recording, credential, x.Exchange)
	return x, problem
}
