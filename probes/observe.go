package probes

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// gatewayRouteHeaders name the upstream in the replies of common gateways.
var gatewayRouteHeaders = []string{
	"x-litellm-model-id", "x-portkey-last-used-option-index", "cf-aig-step", "x-ms-region", "x-opencode-endpoint-id",
}

// cacheStatusHeaders say "HIT" when a gateway replayed a stored reply.
var cacheStatusHeaders = []string{
	"x-cache", "x-cache-status", "cf-cache-status", "cf-aig-cache-status", "helicone-cache", "x-portkey-cache-status",
}

// uniqueIDLength keeps out the short counters that honest servers reuse.
const uniqueIDLength = 20

// observe reduces a successful exchange to what may be stored.
func (c *Client) observe(o *Observation, r request, x *exchange) {
	reply := x.reply
	o.LatencyMS = milliseconds(x.settled.Sub(x.started))
	if !x.firstToken.IsZero() {
		o.FirstTokenMS = milliseconds(x.firstToken.Sub(x.started))
	}
	o.Label = c.redactor.clean(reply.label, longestValue)
	o.Provenance = c.provenance(reply, x.header)
	if len(reply.id) >= uniqueIDLength {
		o.Stamp = longHash(reply.id)
	}
	o.Created, o.CacheHit = reply.created, servedFromCache(x.header)
	o.Finish = reply.finish
	// Bridges between APIs write zeros where they have no counts.
	if reply.usage != nil && *reply.usage != (Usage{}) {
		o.Usage = reply.usage
	}

	if o.Top = ranked(reply.candidates); o.Top != nil && possible(reply.chosenLogprob) {
		o.Shortfall = max(0, roundTo(o.Top[0].Logprob-reply.chosenLogprob, 1e3))
	}
	o.wantsIntegerLogprobs = reply.parallelLogprobs && o.Top == nil
	// Gateways differ in whether they trim, and that is not the model's doing.
	text := strings.TrimSpace(reply.Text)
	// A tool call is output too, and is billed as such.
	output := text + reply.tool + reply.arguments
	o.Text = Text{Hash: shortHash(output), Bytes: len(output), Words: len(strings.Fields(output))}
	o.Thought = reply.thought || strings.HasPrefix(text, "<think>")
	if r.Answer != nil && (text != "" || !r.dialect.Reasoning) {
		o.Answer = r.Answer(text)
	}
	if r.Grade != nil && (!r.Task || !reply.starved()) {
		o.Score = new(r.Grade(reply))
	}
	if r.KeepShape {
		o.Shape = c.shape(x.body, x.header)
	}
}

func milliseconds(d time.Duration) float64 { return roundTo(d.Seconds()*1000, 10) }

func (c *Client) provenance(reply Reply, header http.Header) Provenance {
	p := Provenance{
		Provider:    c.redactor.clean(reply.provider, longestValue),
		Fingerprint: c.redactor.clean(reply.fingerprint, longestValue),
		IDShape:     idShape(c.redactor.clean(reply.id, longestValue)),
	}
	for _, name := range slices.Concat(gatewayRouteHeaders, c.endpoint.RouteHeaders) {
		if value := header.Get(name); value != "" {
			if p.Headers == nil {
				p.Headers = map[string]string{}
			}
			p.Headers[strings.ToLower(name)] = c.redactor.clean(value, longestValue)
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
