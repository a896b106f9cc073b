package sim

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"sync"
)

var vertexPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^/v1(?:beta1)?/projects/[^/]+/locations/[^/]+/publishers/(\w+)/models/([^/]+):(\w+)$`)
})

// locateVertex reports whether the path is one of Gemini or Claude on Vertex AI.
func (x *exchange) locateVertex() bool {
	match := vertexPath().FindStringSubmatch(x.http.URL.Path)
	if match == nil {
		return false
	}
	switch match[1] + ":" + match[3] {
	case "google:generateContent", "google:streamGenerateContent":
		x.api, x.stream = vertexGemini{}, match[3] != "generateContent"
	case "anthropic:rawPredict", "anthropic:streamRawPredict":
		x.api = vertexClaude{} // The body says whether to stream.
	default:
		return false
	}
	x.model = match[2]
	return true
}

func accessToken(x *exchange) string {
	return strings.TrimPrefix(x.http.Header.Get("Authorization"), "Bearer ")
}

// vertexGemini is Gemini on Vertex AI, which takes an access token or an API key.
type vertexGemini struct{ geminiAPI }

func (v vertexGemini) key(x *exchange) string { return cmp.Or(accessToken(x), v.geminiAPI.key(x)) }

// vertexClaude is Anthropic Messages on Vertex AI.
type vertexClaude struct{ anthropicAPI }

func (vertexClaude) key(x *exchange) string { return accessToken(x) }

func (v vertexClaude) fields() string { return v.anthropicAPI.fields() + " anthropic_version" }

func (vertexClaude) identify() (prefix string, length int, snapshot string) {
	return "msg_vrtx_", 24, ""
}

func (v vertexClaude) parse(x *exchange) *failure {
	switch {
	case x.json.Get("anthropic_version").Str != "vertex-2023-10-16":
		return invalid("", "", "anthropic_version: Field required")
	case x.json.Get("model").Exists():
		return invalid("", "", "model: Extra inputs are not permitted")
	}
	// Replies spell claude-haiku-4-5@20251001 as Anthropic does.
	x.model = strings.Replace(x.model, "@", "-", 1)
	return v.anthropicAPI.parse(x)
}

// failure is in Google's form where Google's front end refuses.
func (v vertexClaude) failure(x *exchange, f *failure) object {
	if f.status == http.StatusUnauthorized || f.status == http.StatusNotFound || f.status == http.StatusTooManyRequests {
		return geminiAPI{}.failure(x, f)
	}
	return v.anthropicAPI.failure(x, f)
}
