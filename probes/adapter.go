package probes

import (
	"net/http"
	"slices"

	"github.com/tidwall/gjson"
)

// API is a wire format.
type API string

// APIs.
const (
	OpenAI    API = "openai"
	Anthropic API = "anthropic"
	Responses API = "responses"
	Gemini    API = "gemini"
)

// adapters is the one list of APIs. The first is the default.
func adapters() []adapter {
	return []adapter{openAIAdapter(), anthropicAdapter(), responsesAdapter(), geminiAdapter()}
}

// APIs lists the wire formats that driftgate speaks.
func APIs() []API {
	var names []API
	for _, a := range adapters() {
		names = append(names, a.api)
	}
	return names
}

func adapterFor(api API) (adapter, bool) {
	all := adapters()
	index := slices.IndexFunc(all, func(a adapter) bool { return a.api == api })
	if index < 0 {
		return adapter{}, false
	}
	return all[index], true
}

// Requires reports whether clients of the API depend on the reply field at path.
func (api API) Requires(path string) bool {
	a, _ := adapterFor(api)
	return slices.Contains(a.required, path)
}

// adapter translates between probes and one API.
type adapter struct {
	api API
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
	encode  func(request) object
	decode  func(body gjson.Result) Reply
	// fold adds one stream event to the reply.
	fold func(reply *Reply, event gjson.Result)
	// thinking lists ways to curb reasoning: those that switch it off come first.
	thinking []thinkingSwitch
	required []string
	listing  listing
}

// object is a JSON object under construction.
type object = map[string]any

// setIf adds a field that only some requests have.
func setIf(wanted bool, body object, field string, value any) {
	if wanted {
		body[field] = value
	}
}

type thinkingSwitch struct {
	name string
	// lowers marks a switch that leaves some reasoning on.
	lowers bool
	fields object
}

// Reply is a decoded reply. It holds text, so it never leaves this package's graders.
type Reply struct {
	Text string

	id, label, fingerprint, provider string
	created                          int64
	finish                           Finish
	usage                            *Usage
	cacheWrites                      int
	candidates                       []Candidate
	chosenLogprob                    float64
	// tool and arguments are the first tool call of a buffered reply.
	tool, arguments string
	// declined is set when the text came in the API's field for refusals.
	declined bool
	// aborted is set when the finish reason says that the server gave up.
	aborted bool
	// parallelLogprobs is set when logprobs came in the form of the hosts that take an integer.
	parallelLogprobs bool
	// thought is set when the reply carries reasoning beside its text.
	thought bool
	// ended is set when a stream gave its API's end mark, or a body had the API's form.
	ended bool
}

// call keeps the reply's first tool call. Its arguments are an object, or a string that holds one.
func (r *Reply) call(call gjson.Result, argumentsField string) {
	if r.tool == "" {
		r.tool, r.arguments = call.Get("name").String(), call.Get(argumentsField).String()
	}
}

// decline adds text that came as a refusal. It is billed like any other.
func (r *Reply) decline(text string) {
	r.Text, r.declined = r.Text+text, r.declined || text != ""
}

// keepLast takes a streamed value unless it is empty, as most chunks leave most fields out.
func keepLast[T comparable](field *T, value T) {
	var empty T
	if value != empty {
		*field = value
	}
}

// finishFrom maps an API's own word for why generation ended.
func finishFrom(word gjson.Result, known map[string]Finish) Finish {
	if word.String() == "" {
		return ""
	}
	if finish, ok := known[word.String()]; ok {
		return finish
	}
	return FinishUnknown
}

func tokens(usage gjson.Result, path string) int {
	// The bound keeps sums of absurd counts from overflowing.
	const most = 1 << 28
	return int(min(max(usage.Get(path).Int(), -most), most))
}

func bearer(header http.Header, key string) { header.Set("Authorization", "Bearer "+key) }
