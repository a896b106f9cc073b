package apis

import (
	"encoding/json"
	"io"
	"iter"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"driftgate/probes/cloud"
)

// API is a wire format.
type API string

// APIs.
const (
	OpenAI    API = "openai"
	Anthropic API = "anthropic"
	Responses API = "responses"
	Gemini    API = "gemini"
	Bedrock   API = "bedrock"
)

// adapters is the one list of chat APIs. The first is the default.
func adapters() []Adapter {
	return []Adapter{openAIAdapter(), anthropicAdapter(), responsesAdapter(), geminiAdapter(), bedrockAdapter()}
}

// Names lists every API that a target can have.
func Names() []API { return append(All(), Embeddings) }

// All lists the wire formats for chats.
func All() []API {
	var names []API
	for _, a := range adapters() {
		names = append(names, a.api)
	}
	return names
}

// For returns the adapter of an API.
func For(api API) (Adapter, bool) {
	all := append(adapters(), openAIEmbeddings.adapter())
	index := slices.IndexFunc(all, func(a Adapter) bool { return a.api == api })
	if index < 0 {
		return Adapter{}, false
	}
	return all[index], true
}

// Requires reports whether clients of the API depend on the reply field at path.
func (api API) Requires(path string) bool {
	a, _ := For(api)
	return slices.Contains(a.required, path)
}

// Adapter translates between the neutral request and reply and one API.
type Adapter struct {
	api API
	// cloud is set for an API that belongs to one.
	cloud cloud.Cloud
	// publisher names the API's models on Vertex AI, and onVertex changes the adapter to suit.
	publisher string
	onVertex  func(Adapter) Adapter
	// version is added to a base URL that has none.
	version string
	// suffix is a pattern for the end of a full endpoint URL.
	suffix string
	// path is the request's path and query below the base URL.
	path      func(model string, stream bool) string
	authorize func(header http.Header, key string)
	headers   map[string]string
	// dialect is what the API's specification already settles.
	dialect Dialect
	encode  func(Request) object
	// embed takes the place of encode for embeddings, and places the target's extra fields.
	embed  func(model string, texts []string, extra object) object
	decode func(body gjson.Result) Reply
	// frames cuts a stream into events, and fold adds one of them to the reply.
	frames func(body io.Reader) iter.Seq2[string, error]
	fold   func(reply *Reply, event gjson.Result)
	// curbs lists ways to reduce reasoning: those that switch it off come first.
	curbs []Curb
	// effort gives the fields that ask for an amount of reasoning, in the manner of the curb that works.
	effort func(Request) object
	// takesReasoning is set when an earlier turn's reasoning needs no signature.
	takesReasoning bool
	required       []string
	listing        Listing
}

// Dialect returns what the API's specification allows.
func (a Adapter) Dialect() Dialect { return a.dialect }

// Curbs returns the API's ways to reduce reasoning, those that switch it off first.
func (a Adapter) Curbs() []Curb { return a.curbs }

// Listing returns how the API pages through its models.
func (a Adapter) Listing() Listing { return a.listing }

// URL is where the request goes.
func (a Adapter) URL(address Address, r Request) string {
	return address.resolve(a.path(r.Model, r.Stream))
}

// Header returns the headers that the API wants. key is empty for none.
func (a Adapter) Header(address Address, key string) http.Header {
	header := http.Header{"Content-Type": {"application/json"}, "Cache-Control": {"no-cache"}}
	switch {
	case key == "":
	case address.Azure && !isEntraToken(key):
		header.Set("Api-Key", key)
	default:
		a.authorize(header, key)
	}
	for name, value := range a.headers {
		header.Set(name, value)
	}
	return header
}

// isEntraToken tells a JWT, which Azure takes as a bearer token, from a resource key.
func isEntraToken(key string) bool {
	return strings.HasPrefix(key, "eyJ") && strings.Count(key, ".") == 2
}

// Encode returns the request's body. The target's extra fields outrank
// the dialect's curb, and an effort that the prompt names outranks them.
func (a Adapter) Encode(r Request, extra map[string]any) ([]byte, error) {
	if a.embed != nil {
		body := a.embed(r.Model, r.Texts(), extra)
		setIf(r.Dialect.CacheSwitch, body, "cache", object{"no-cache": true})
		return json.Marshal(body)
	}
	body, extra := a.encode(r), r.extraFields(extra)
	if r.Own != nil {
		body, extra = a.encodeOwn(r, extra), nil
	}
	for _, curb := range a.curbs {
		if curb.Name == r.Dialect.Thinking && r.Effort == Curbed {
			merge(body, curb.fields)
		}
	}
	setIf(r.Dialect.CacheSwitch, body, "cache", object{"no-cache": true})
	merge(body, extra)
	if r.Effort != Curbed && r.Effort != AsConfigured {
		merge(body, a.effort(r))
	}
	r.fitBudget(body)
	return json.Marshal(body)
}

// object is a JSON object under construction.
type object = map[string]any

// setIf adds a field that only some requests have.
func setIf(wanted bool, body object, field string, value any) {
	if wanted {
		body[field] = value
	}
}

// Curb is one way to turn reasoning off or down.
type Curb struct {
	Name string
	// Lowers marks a switch that leaves some reasoning on.
	Lowers bool
	fields object
}

func bearer(header http.Header, key string) { header.Set("Authorization", "Bearer "+key) }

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
