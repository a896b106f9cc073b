package probes

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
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

// callers is how many end users the probes pose as. Gateways keep a record of each, so they are
// few and always the same. A route that takes a tenth of all users misses these once in 850 times.
const callers = 64

func caller(index uint32) string {
	const letters = 26
	index %= callers
	return fmt.Sprintf("driftgatea%c%c", 'a'+index/letters, 'a'+index%letters)
}

func nonce() string { return strings.ToLower(rand.Text()[:12]) }

// fit adapts a probe to a dialect. It also puts a nonce in a field that does not
// change the reply, so that a response cache misses.
func (c *Client) fit(probe Probe, dialect apis.Dialect) apis.Request {
	if probe.MustAnswer && (dialect.Reasoning || probe.Effort != apis.Curbed) {
		probe.Cap += max(thinkingRoom, dialect.ThinkingRoom)
	}
	// A trial is unique already, and some hosts refuse stop sequences beside a schema.
	if !probe.Task && probe.Format == nil {
		probe.Stop = append([]string{"^" + nonce()}, probe.Stop...)
	}
	r := c.adapter.Fit(probe.Prompt, c.endpoint.Model, dialect)
	switch {
	case r.CachePrefix:
		r.Caller = caller(uint32(sha256.Sum256([]byte(c.window))[0]))
	case probe.Task, dialect.CacheSwitch, len(r.Stop) > 0 && probe.Format == nil:
		r.Caller = caller(c.requests.Add(1))
	default:
		// No other field is left for the nonce.
		r.Caller = nonce()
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
		Stream:    r.Stream,
		Keyless:   c.endpoint.keyless(),
		Reasoning: r.Dialect.Reasoning || r.Effort != apis.Curbed,
	}
	if r.Own != nil {
		sent.Bytes = r.Own.Bytes
	}
	for _, text := range r.Texts() {
		sent.Bytes += len(text)
	}
	return sent
}
