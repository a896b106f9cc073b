package probes

import (
	"crypto/rand"
	"maps"
	"strings"
)

// thinkingAllowance is the room that a reasoning model gets before its answer.
const thinkingAllowance = 1024

// request is a probe fitted to what an endpoint accepts.
type request struct {
	Probe
	model   string
	dialect Dialect
	// user varies the fields that caches key on and gateways route by.
	user string
}

// fit adapts a probe to a dialect. It also puts a nonce in two fields that do not
// change the reply, so that a response cache misses.
func fit(probe Probe, model string, dialect Dialect, window string) request {
	nonce := strings.ToLower(rand.Text()[:12])
	r := request{Probe: probe, model: model, dialect: dialect, user: nonce}
	if r.CachePrefix {
		r.user = window
	}
	if r.MustAnswer && dialect.Reasoning {
		r.Cap += thinkingAllowance
	}
	r.Cap = max(r.Cap, dialect.MinCap)
	r.Logprobs = r.Logprobs && r.accepts(featureLogprobs)
	if !r.accepts(featureSystem) && r.System != "" {
		r.System, r.User = "", r.System+"\n"+r.User
	}
	// A trial is unique already, and some hosts refuse stop sequences beside a schema.
	if r.accepts(featureStop) && !r.Task {
		r.Stop = append([]string{"^" + nonce}, r.Stop...)
	} else {
		r.Stop = nil
	}
	return r
}

func (r request) accepts(feature Feature) bool { return r.dialect.accepts(feature) }

func (r request) temperature() float64 {
	if r.Sampled {
		return 1
	}
	return 0
}

// messages returns the chat in the role and content form that most APIs share.
// parts gives the API's form of an attachment followed by the text.
func (r request) messages(withSystem bool, parts func(*Attachment, string) []object) []object {
	messages := []object{}
	if withSystem && r.System != "" {
		messages = append(messages, object{"role": "system", "content": r.System})
	}
	switch {
	case r.Attachment != nil:
		messages = append(messages, object{"role": "user", "content": parts(r.Attachment, r.User)})
	case !r.Malformed:
		messages = append(messages, object{"role": "user", "content": r.User})
	}
	return messages
}

func (r request) sent() Sent {
	return Sent{
		Bytes:     len(r.System) + len(r.User),
		System:    r.System != "",
		Cap:       r.Cap,
		Greedy:    !r.Sampled && r.accepts(featureTemperature),
		Stop:      len(r.Stop) > 0,
		MayFail:   r.MayFail,
		Extras:    r.Attachment != nil || r.Tool != nil || r.Format != nil,
		Reasoning: r.dialect.Reasoning,
	}
}

// merge adds fields to body, and goes into objects that both have. It leaves fields unchanged.
func merge(body, fields object) {
	for name, value := range fields {
		inner, isObject := value.(object)
		existing, hasObject := body[name].(object)
		if isObject && hasObject {
			existing = maps.Clone(existing)
			merge(existing, inner)
			value = existing
		}
		body[name] = value
	}
}
