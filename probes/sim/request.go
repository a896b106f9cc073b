package sim

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// dialect is one API's wire format.
type dialect interface {
	// key returns the caller's credential, from where this API expects it.
	key(x *exchange) string
	// parse fills x.request from x.json, or refuses what this API would.
	parse(x *exchange) *failure
	// fields lists the top-level request fields that the API defines, between spaces.
	fields() string
	// identify returns the API's id prefix, id length and model snapshot suffix.
	identify() (prefix string, length int, snapshot string)
	body(x *exchange) object
	// events returns a whole stream. A "type" field is also the event's name.
	events(x *exchange) []object
	// failure renders an error, and may change its status to the one this API uses.
	failure(x *exchange, f *failure) object
	listing(x *exchange) object
}

// request is what was asked, in no API's terms.
type request struct {
	conversation
	sentTokens     int // the input, before any fault
	raw            []byte
	json           gjson.Result
	model          string
	stream         bool
	azure          bool
	limit          gjson.Result
	temperature    gjson.Result
	stops          []gjson.Result
	logprobs       bool
	top            int
	effort         string
	asksToThink    bool
	thinkingBudget int // negative leaves it to the model
	cacheable      bool
	swallowed      bool // the gateway hides the model's refusal behind an empty reply
}

// locate picks the dialect from the URL. It returns the method that the path
// takes, GET for a listing and POST for a completion, or "" for an unknown path.
func (x *exchange) locate() string {
	if x.locateBedrock() || x.locateVertex() {
		return http.MethodPost
	}
	x.api = chatAPI{}
	if x.http.Header.Get("Anthropic-Version") != "" {
		x.api = anthropicAPI{}
	}
	path, azure := strings.CutPrefix(x.http.URL.Path, "/openai")
	x.azure = azure
	if rest, ok := strings.CutPrefix(path, "/deployments/"); ok && azure && x.http.URL.Query().Get("api-version") != "" {
		x.model, rest, _ = strings.Cut(rest, "/")
		path = "/v1/" + rest
	}
	if rest, ok := strings.CutPrefix(x.http.URL.Path, "/v1beta/models/"); ok {
		x.model, path, _ = strings.Cut(rest, ":")
	}
	switch path {
	case "/v1/models":
		return http.MethodGet
	case "/v1beta/models":
		x.api = geminiAPI{}
		return http.MethodGet
	case "/v1/chat/completions":
		x.api = chatAPI{}
	case "/v1/responses":
		x.api = responsesAPI{}
	case "/v1/messages":
		x.api = anthropicAPI{}
	case "generateContent", "streamGenerateContent":
		x.api, x.stream = geminiAPI{}, path == "streamGenerateContent"
	default:
		return ""
	}
	return http.MethodPost
}

// given tells a parameter that was sent from one that is missing or null.
func given(parameter gjson.Result) bool { return parameter.Type != gjson.Null }

func (x *exchange) refusesTemperature() bool {
	return given(x.temperature) && x.temperature.Num != 1 && !x.IgnoreTemperature
}
