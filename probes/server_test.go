package probes_test

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"driftgate/probes"
	"driftgate/probes/apis"
)

const (
	key = "test-key-0123456789abcdefghij"

	hello    = probes.ID("count/hello")
	system   = probes.ID("count/short-system")
	logprobs = probes.ID("logprobs/seed/0")
	streamed = probes.ID("streamed/greedy/seed/0")

	chatReply = `{"id":"chatcmpl-AbCdEfGhIjKlMnOpQrStUvWxYz012","model":"m-2024-07-18","created":1700000000,"system_fingerprint":"fp_1",
		"choices":[{"index":0,"message":{"role":"assistant","content":"Hi there"},"finish_reason":"stop"}],
		"usage":{"prompt_tokens":8,"completion_tokens":2,"total_tokens":10}}`
)

// received is a request as the server saw it.
type received struct {
	*http.Request
	body gjson.Result
	// number counts from zero.
	number int
}

func (r received) has(path string) bool { return r.body.Get(path).Exists() }

// response is a 200 unless it says otherwise.
type response struct {
	status int
	header map[string]string
	body   string
}

func always(body string) func(received) response {
	return func(received) response { return response{body: body} }
}

func complaint(status int, message string) response {
	return response{status: status, body: `{"error":{"message":"` + message + `","type":"invalid_request_error","param":null,"code":null}}`}
}

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

// server is a loopback endpoint, with the settings of the client that will call it.
type server struct {
	t        *testing.T
	endpoint probes.Endpoint
	limits   probes.Limits
	window   string

	mu       sync.Mutex
	requests []received
}

func serve(t *testing.T, api apis.API, answer func(received) response) *server {
	s, listener := unstarted(t, api, answer)
	listener.Start()
	s.endpoint.BaseURL = listener.URL
	return s
}

func unstarted(t *testing.T, api apis.API, answer func(received) response) (*server, *httptest.Server) {
	s := &server{
		t: t, endpoint: probes.Endpoint{API: api, Model: "m", Key: key}, window: "window",
		limits: probes.Limits{Concurrency: 4, MaxTokens: 100_000, AttemptTimeout: time.Minute},
	}
	listener := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		request := received{r, gjson.ParseBytes(body), len(s.requests)}
		s.requests = append(s.requests, request)
		s.mu.Unlock()
		reply := answer(request)
		for name, value := range reply.header {
			w.Header().Set(name, value)
		}
		w.WriteHeader(cmp.Or(reply.status, http.StatusOK))
		_, _ = io.WriteString(w, reply.body)
	}))
	t.Cleanup(listener.Close)
	return s, listener
}

func (s *server) client() *probes.Client {
	client, err := probes.NewClient(s.endpoint, nil, s.limits, s.window)
	require.NoError(s.t, err)
	return client
}

func (s *server) send(id probes.ID) probes.Observation {
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	observations, _ := s.client().Collect(ctx, []probes.ID{id})
	require.Len(s.t, observations, 1)
	return observations[0]
}

func (s *server) received() []received {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// noRetry spares a test the pauses between retries.
func noRetry(reply response) func(received) response {
	reply.header = map[string]string{"X-Should-Retry": "false"}
	return func(received) response { return reply }
}
