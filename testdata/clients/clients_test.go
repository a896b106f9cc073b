// Package clients holds driftgate and its simulator to the makers' own clients. It is a module of
// its own, so that those stay out of the product. Every request goes to a loopback server.
package clients

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/sim"
)

const (
	token    = "ya29.test-token"
	location = "/v1/projects/p/locations/us-east5"
	schema   = `{"type":"object"}`
)

var file = []byte("bytes")

// conversation has every part that a probe can have. Each test spells it again in a maker's types.
func conversation(stream bool) apis.Prompt {
	return apis.Prompt{
		System: "S", CachePrefix: true, Cap: 99, Stop: []string{"END"}, Stream: stream,
		Tools:  []apis.Schema{{Name: "f", Description: "D", Document: json.RawMessage(schema)}},
		Format: &apis.Schema{Name: "r", Document: json.RawMessage(schema)},
		History: []apis.Turn{
			{Role: apis.User, Text: "U", Attachments: []apis.Attachment{{MediaType: "image/png", Data: file}, {Name: "a.pdf", MediaType: "application/pdf", Data: file}}},
			{Role: apis.Assistant, Text: "A", Calls: []apis.ToolCall{{ID: "c", Name: "f", Arguments: `{"x":1}`}}},
			{Role: apis.User, Results: []apis.ToolResult{{ID: "c", Name: "f", Content: "T"}}},
		},
	}
}

type request struct {
	uri, body string
	header    http.Header
}

// rig is a simulator that keeps its requests, which come one at a time.
type rig struct {
	*sim.Provider
	url      string
	requests chan request
}

// each tries a reply of text and one with a call, both buffered and streamed.
func each(t *testing.T, test func(t *testing.T, r *rig, answer sim.Reply, stream bool)) {
	for name, answer := range map[string]sim.Reply{"text": {Text: "Fine, thank you."}, "call": {Tool: "f", Arguments: `{"x":2}`}} {
		for mode, stream := range map[string]bool{"buffered": false, "streamed": true} {
			t.Run(name+"/"+mode, func(t *testing.T) {
				test(t, serve(t, sim.Config{Strict: true, Answer: func(string, string, []byte) (sim.Reply, bool) { return answer, true }}), answer, stream)
			})
		}
	}
}

func serve(t *testing.T, config sim.Config) *rig {
	// A search for Google's credentials would end here, and never reach a metadata server.
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", filepath.Join(t.TempDir(), "absent"))
	r := &rig{Provider: sim.New(config), requests: make(chan request, 16)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, sent *http.Request) {
		body, _ := io.ReadAll(sent.Body)
		r.requests <- request{sent.RequestURI, string(body), sent.Header}
		sent.Body = io.NopCloser(bytes.NewReader(body))
		r.ServeHTTP(w, sent)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

// ours sends the conversation through driftgate, without the field that names a caller.
func (r *rig) ours(t *testing.T, endpoint probes.Endpoint, stream bool) (request, probes.Observation) {
	client, err := probes.NewClient(endpoint, &apis.Dialect{Refuses: []apis.Feature{apis.FeatureUser}}, probes.Limits{Concurrency: 1, MaxTokens: 1e6}, "window")
	require.NoError(t, err)
	client.Families = append(client.Families, families.Family{
		Claims: []probes.ID{"own"}, Build: func(probes.ID, string) (probes.Probe, error) { return probes.Probe{Prompt: conversation(stream)}, nil },
	})
	observations, _ := client.Collect(t.Context(), []probes.ID{"own/0"})
	require.Nil(t, observations[0].Failure)
	return <-r.requests, observations[0]
}

// read is what a maker's client made of a reply.
type read struct {
	sim.Reply
	input, output int
}

// assertAgree compares the requests, and what both sides read. same lists pairs of spellings, theirs and ours, that the API takes alike.
func assertAgree(t *testing.T, ours, theirs request, seen probes.Observation, answer sim.Reply, got read, same ...string) {
	assert.Equal(t, theirs.uri, ours.uri)
	assert.JSONEq(t, strings.NewReplacer(same...).Replace(theirs.body), ours.body)
	assert.Equal(t, read{answer, seen.Usage.Input, seen.Usage.Output}, got)
	assert.Positive(t, min(got.input, got.output))
	assert.Equal(t, families.ShortHash(cmp.Or(answer.Text, answer.Tool+answer.Arguments)), seen.Text.Hash)
}
