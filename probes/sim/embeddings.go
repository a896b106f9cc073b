package sim

import (
	"net/http"
	"strings"

	"driftgate/probes/sim/embedder"
)

// serveEmbeddings answers a request for embeddings honestly, whatever the [Config]. Package embedder has their switches.
func serveEmbeddings(w http.ResponseWriter, r *http.Request) (served bool) {
	if served = strings.HasSuffix(r.URL.Path, "/v1/embeddings"); served {
		embedder.New(embedder.Config{}).ServeHTTP(w, r)
	}
	return served
}
