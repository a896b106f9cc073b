package sim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
)

// completion is a finished reply, in no API's terms.
type completion struct {
	backend     *Backend
	id          string
	created     int64
	label       string
	fingerprint any // a string, or nil for null
	tokens      []token
	scored      bool // whether the tokens carry logprobs
	thought     bool
	call        Reply
	finish      finish
	stoppedAt   string
	usage       usage
}

type finish int

const (
	finishStop finish = iota
	finishLength
	finishSequence
	finishTool
)

// respond decides the reply, and sets its headers.
func (x *exchange) respond(method string, header http.Header) response {
	if x.now = x.Now(); len(x.ClockSkews) > 0 {
		x.now = x.now.Add(x.ClockSkews[x.random.IntN(len(x.ClockSkews))])
		header.Set("Date", x.now.UTC().Format(http.TimeFormat))
	}
	requestID := "X-Request-Id"
	if x.api == (anthropicAPI{}) {
		requestID = "Request-Id"
	}
	header.Set(requestID, "req_"+x.randomText(24))
	if x.EchoKey {
		header.Set(requestID, x.api.key(x))
		header.Set("X-Api-Key", x.api.key(x))
	}
	if f := x.admit(method); f != nil {
		return x.fail(f)
	}
	if method == http.MethodGet {
		return response{status: http.StatusOK, frames: [][]byte{encode(x.api.listing(x))}}
	}
	if f := x.validate(); f != nil {
		return x.fail(f)
	}
	x.sentTokens = x.Backend.countChat(x.texts())
	x.backend = x.route()
	x.drawFaults()
	if f := x.refuseAtBackend(); f != nil {
		return x.fail(f)
	}
	x.completeOrReplay()
	x.provider.charge(x.json.Get("user").Str, x.usage.input+x.usage.output+x.usage.reasoning)
	for name, value := range x.backend.Headers {
		header.Set(name, value)
	}
	return x.render()
}

func (x *exchange) complete() {
	x.stamp()
	x.label = x.modelLabel()
	if prints := x.backend.Fingerprints; len(prints) > 0 {
		x.fingerprint = prints[x.random.IntN(len(prints))]
	}
	if x.DropSystem {
		x.system = nil
	}
	if x.swallowed {
		x.estimate()
		return
	}
	billed := x.spoilRequest()
	x.generate()
	x.bill(billed)
	x.spoilReply()
	x.spoilBill()
}

// stamp gives the reply its id and creation time.
func (x *exchange) stamp() {
	prefix, length, _ := x.api.identify()
	unique := x.randomText(length)
	if x.CollidingIDs > 0 {
		unique = strconv.Itoa(x.random.IntN(x.CollidingIDs))
	}
	x.id, x.created = cmp.Or(x.backend.IDPrefix, prefix)+unique, x.now.Unix()
}

func (x *exchange) modelLabel() string {
	_, _, snapshot := x.api.identify()
	if strings.Contains(x.model, "-202") {
		snapshot = "" // A snapshot was requested.
	}
	label := cmp.Or(x.backend.Label, x.Label, x.model+snapshot)
	if x.EchoKey {
		label += " " + x.api.key(x)
	}
	return label
}

func (x *exchange) randomText(length int) string {
	const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[x.random.IntN(len(alphabet))]
	}
	return string(text)
}

func (c *completion) text() string {
	var text strings.Builder
	for _, t := range c.tokens {
		text.WriteString(t.text)
	}
	return text.String()
}

// arguments returns a call's arguments for the APIs that carry them as an object.
func (r Reply) arguments() json.RawMessage { return json.RawMessage(cmp.Or(r.Arguments, "{}")) }

// finishName picks from an API's finish reasons, listed in the order of the constants.
func (x *exchange) finishName(names ...string) string { return cmp.Or(x.FinishReason, names[x.finish]) }
