package apis

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"

	"driftgate/probes/cloud"
	"driftgate/probes/transport"
)

// vertexPath splits a path into all up to the location, the kind of what lies below it, and that thing's name.
var vertexPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(.*/projects/[^/]+/locations/[^/]+)(?:/(publishers|endpoints)/([^/]+)(?:/models(?:/[^/]+)?)?)?$`)
})

// locateOnVertex completes a Vertex AI path, which gateways keep too, and reports whether base has one.
func (a Adapter) locateOnVertex(base *url.URL) (bool, error) {
	match := vertexPath().FindStringSubmatch(base.Path)
	if match == nil {
		// With an API key, Gemini needs no project.
		express := a.api == Gemini && strings.HasSuffix(base.Path, "/publishers/google")
		if cloud.Google.Serves(transport.HostName(base)) && !express {
			return false, errors.New("a base URL on Vertex AI names the project: https://LOCATION-aiplatform.googleapis.com/v1/projects/PROJECT/locations/LOCATION")
		}
		return false, nil
	}
	location, kind, name := match[1], match[2], match[3]
	switch {
	case kind == "endpoints" && a.api != OpenAI && a.api != Responses && a.api != Embeddings:
		return false, fmt.Errorf("driftgate reaches a Vertex AI endpoint through its OpenAI-compatible API: set the API to %s", OpenAI)
	case kind == "endpoints":
		return true, nil
	case kind == "" && a.publisher == "":
		return false, fmt.Errorf("the base URL is one of Vertex AI: set the API to %s or %s, or end it in /endpoints/openapi", Gemini, Anthropic)
	case kind == "" || name == a.publisher:
		base.Path = location + "/publishers/" + a.publisher
		return true, nil
	}
	for _, candidate := range adapters() {
		if candidate.publisher == name {
			return false, a.mistakenFor(candidate.api)
		}
	}
	return false, fmt.Errorf("driftgate reaches this publisher's models through Vertex AI's OpenAI-compatible API: end the base URL in /locations/LOCATION/endpoints/openapi, and set the API to %s", OpenAI)
}

// At returns the adapter as the API is spoken at an address.
func (a Adapter) At(address Address) Adapter {
	if a.api == Embeddings {
		a = address.format.adapter()
	}
	if address.Cloud == cloud.Google {
		a.listing = Listing{instead: "`gcloud ai model-garden models list`"}
		if a.onVertex != nil {
			return a.onVertex(a)
		}
	}
	return a
}

func geminiOnVertex(a Adapter) Adapter {
	direct := a
	a.path = func(model string, stream bool) string { return direct.path(path.Base(model), stream) }
	a.authorize = func(header http.Header, key string) {
		// Google's access tokens start so, and its API keys do not.
		if strings.HasPrefix(key, "ya29.") {
			bearer(header, key)
		} else {
			direct.authorize(header, key)
		}
	}
	return a
}

// anthropicOnVertex moves the model from the body to the path, and the version into the body.
func anthropicOnVertex(a Adapter) Adapter {
	a.authorize = bearer
	a.path = func(model string, stream bool) string {
		resource := "/models/" + url.PathEscape(path.Base(model))
		if stream {
			return resource + ":streamRawPredict"
		}
		return resource + ":rawPredict"
	}
	a.encode = func(r Request) object {
		body := encodeAnthropic(r)
		delete(body, "model")
		body["anthropic_version"] = "vertex-2023-10-16"
		return body
	}
	return a
}
