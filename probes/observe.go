package probes

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/sketch"
)

// gatewayRouteHeaders name the upstream in the replies of common gateways.
var gatewayRouteHeaders = []string{
	"x-litellm-model-id", "x-portkey-last-used-option-index", "cf-aig-step", "x-ms-region", "x-opencode-endpoint-id",
}

// cacheStatusHeaders say "HIT" when a gateway replayed a stored reply.
var cacheStatusHeaders = []string{
	"x-cache", "x-cache-status", "cf-cache-status", "cf-aig-cache-status", "helicone-cache", "x-portkey-cache-status",
}

// Limits on stored text from an endpoint, in bytes.
const (
	longestValue   = 120
	longestMessage = 300
)

// mostCalls bounds what a model that calls tools in a loop can add to a log.
const mostCalls = 16

// uniqueIDLength keeps out the short counters that honest servers reuse.
const uniqueIDLength = 20

// observe reduces a successful exchange to what may be stored.
func (c *Client) observe(o *Observation, probe Probe, x exchange) {
	reply := x.Reply
	o.LatencyMS = milliseconds(x.Settled.Sub(x.Connected))
	if !x.FirstToken.IsZero() {
		o.FirstTokenMS = milliseconds(x.FirstToken.Sub(x.Connected))
	}
	o.Label = c.redactor.Name(reply.Label, longestValue)
	o.ReplyID = c.message(reply.ID, longestValue)
	o.Provenance = c.provenance(reply, x.Header)
	if len(reply.ID) >= uniqueIDLength {
		o.Stamp = families.LongHash(reply.ID)
	}
	o.Created, o.CacheHit = reply.Created, servedFromCache(x.Header)
	o.Finish = reply.Finish
	o.Usage = usageOf(reply)

	if o.Top = candidates(reply.Tokens, probe.Logprobs); o.Top != nil && o.Top[0].Position == 0 && possible(reply.Tokens[0].Chosen.Logprob) {
		o.Shortfall = max(0, roundTo(o.Top[0].Logprob-reply.Tokens[0].Chosen.Logprob, 1e3))
	}
	o.wantsIntegerLogprobs = reply.ParallelLogprobs && o.Top == nil
	// Gateways differ in whether they trim, and that is not the model's doing.
	text := strings.TrimSpace(reply.Text)
	// A tool call is output too, and is billed as such.
	output := text
	for _, call := range reply.Calls {
		output += call.Name + call.Arguments
	}
	o.Text = Text{Hash: families.ShortHash(output), Bytes: len(output), Words: len(strings.Fields(output))}
	o.Thought = reply.Thought || reply.OpensWithThinkTag()
	o.ThinkTag, o.ReasoningBytes = reply.OpensWithThinkTag(), len(reply.VisibleReasoning())
	o.Garbled = strings.Count(output, string(utf8.RuneError))
	for i, call := range reply.Calls[:min(len(reply.Calls), mostCalls)] {
		repeats := slices.ContainsFunc(reply.Calls[:i], call.Repeats)
		o.Calls = append(o.Calls, Call{Tool: families.ShortHash(call.Name), Parses: call.Parses(), LacksID: call.ID == "", Repeats: repeats})
	}
	o.viaLiteLLM = x.viaLiteLLM()
	if probe.Answer != nil && (text != "" || !o.Sent.Reasoning) {
		o.Answer = probe.Answer(text)
	}
	if probe.Grade != nil && (!probe.Task || !reply.Starved()) {
		o.Score = new(probe.Grade(reply))
	}
	// One more than was asked for is enough to show that there were too many.
	for _, vector := range reply.Vectors[:min(len(reply.Vectors), len(probe.Inputs)+1)] {
		o.Vectors = append(o.Vectors, sketch.Of(vector))
	}
	if probe.KeepShape {
		o.Shape = c.shape(x.Body, x.Header)
	}
}

func milliseconds(d time.Duration) float64 { return roundTo(d.Seconds()*1000, 10) }

func (c *Client) provenance(reply apis.Reply, header http.Header) Provenance {
	p := Provenance{
		Provider:    c.redactor.Name(reply.Provider, longestValue),
		Fingerprint: c.redactor.Name(reply.Fingerprint, longestValue),
		IDShape:     idShape(c.redactor.Name(reply.ID, longestValue)),
	}
	for _, name := range slices.Concat(gatewayRouteHeaders, c.endpoint.RouteHeaders) {
		if value := header.Get(name); value != "" {
			if p.Headers == nil {
				p.Headers = map[string]string{}
			}
			p.Headers[strings.ToLower(name)] = c.redactor.Name(value, longestValue)
		}
	}
	return p
}

// A short prefix must be a known one, or random ids would seem to have it now and then.
var idParts = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:([0-9a-f]{8}-[0-9a-f-]{27}$)|((?:msg|gen|resp|cmpl|chat|req|[a-z]{7,12})[-_])([0-9a-f]{8}-[0-9a-f-]{27}$)?)?`)
})

// idShape keeps what the ids of one server have in common.
func idShape(id string) string {
	parts := idParts().FindStringSubmatch(id)
	switch {
	case id == "":
		return "none"
	case parts[1]+parts[3] != "":
		return parts[2] + "uuid"
	default:
		return parts[2] + "*"
	}
}

func servedFromCache(header http.Header) bool {
	return header.Get("X-Litellm-Cache-Key") != "" || slices.ContainsFunc(cacheStatusHeaders, func(name string) bool {
		return strings.Contains(strings.ToUpper(header.Get(name)), "HIT")
	})
}
