package probes

import (
	"crypto/rand"
	"strings"

	"driftgate/probes/apis"
	"driftgate/probes/families"
)

// The vocabulary that checks share with the families.
type (
	// Probe is one request, and how to reduce its reply.
	Probe = families.Probe
	// ID names a probe.
	ID = families.ID
	// Hash stands for text that is compared but never stored.
	Hash = families.Hash
)

// thinkingAllowance is the room that a reasoning model gets before its answer.
const thinkingAllowance = 1024

// fit adapts a probe to a dialect. It also puts a nonce in two fields that do not
// change the reply, so that a response cache misses.
func (c *Client) fit(probe Probe, dialect apis.Dialect) apis.Request {
	nonce := strings.ToLower(rand.Text()[:12])
	if probe.MustAnswer && (dialect.Reasoning || probe.Effort != apis.Curbed) {
		probe.Cap += thinkingAllowance
	}
	// A trial is unique already, and some hosts refuse stop sequences beside a schema.
	if !probe.Task && probe.Format == nil {
		probe.Stop = append([]string{"^" + nonce}, probe.Stop...)
	}
	r := c.adapter.Fit(probe.Prompt, c.endpoint.Model, dialect)
	if r.Caller = nonce; r.CachePrefix {
		r.Caller = c.window
	}
	return r
}

func (c *Client) sent(probe Probe, r apis.Request) Sent {
	sent := Sent{
		System:    r.System != "",
		Cap:       r.Cap,
		Greedy:    r.Greedy(),
		Stop:      len(r.Stop) > 0,
		MayFail:   probe.MayFail,
		Extras:    r.HasExtras(),
		Keyless:   c.endpoint.Key == "",
		Reasoning: r.Dialect.Reasoning || r.Effort != apis.Curbed,
	}
	for _, text := range r.Texts() {
		sent.Bytes += len(text)
	}
	return sent
}
