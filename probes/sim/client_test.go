package sim_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"driftgate/probes/sim"
)

const (
	chatPath      = "/v1/chat/completions"
	messagesPath  = "/v1/messages"
	responsesPath = "/v1/responses"
	geminiPath    = "/v1beta/models/gemini:generateContent"
	story         = "Story: brave fox"
	content       = "choices.0.message.content"
	topLogprobs   = "choices.0.logprobs.content.0.top_logprobs"
	greedy        = `,"temperature":0`
	scored        = `,"temperature":0,"max_tokens":1,"logprobs":true,"top_logprobs":20`
	streamed      = `,"stream":true,"stream_options":{"include_usage":true}`
)

type endpoint struct {
	*sim.Provider
	t      *testing.T
	url    string
	client *http.Client
}

type reply struct {
	status int
	header http.Header
	body   string
}

func serve(t *testing.T, config sim.Config) endpoint {
	t.Helper()
	provider := sim.New(config)
	url, stop, err := sim.Serve(provider)
	require.NoError(t, err)
	t.Cleanup(stop)
	return endpoint{provider, t, url, &http.Client{Transport: &http.Transport{}}}
}

// try posts body, or gets the path if there is none. Headers are name and value in turn.
func (e endpoint) try(path, body string, headers ...string) (reply, error) {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(e.t.Context(), method, e.url+path, strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	if path == messagesPath {
		request.Header.Set("Anthropic-Version", "2023-06-01")
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := e.client.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	return reply{response.StatusCode, response.Header, string(data)}, err
}

func (e endpoint) do(path, body string, headers ...string) reply {
	e.t.Helper()
	r, err := e.try(path, body, headers...)
	require.NoError(e.t, err)
	return r
}

func (e endpoint) chat(user, extra string, headers ...string) reply {
	e.t.Helper()
	return e.do(chatPath, chatBody(user, extra), headers...)
}

func chatBody(user, extra string) string {
	return fmt.Sprintf(`{"model":"m","messages":[{"role":"user","content":%q}]%s}`, user, extra)
}

// get queries the body. A stream reads as the array of its events.
func (r reply) get(path string) gjson.Result {
	if r.header.Get("Content-Type") != "text/event-stream" {
		return gjson.Get(r.body, path)
	}
	var events []string
	for line := range strings.Lines(r.body) {
		if data, ok := strings.CutPrefix(line, "data: {"); ok {
			events = append(events, "{"+data)
		}
	}
	return gjson.Get("["+strings.Join(events, ",")+"]", path)
}

func (r reply) joined(path string) string {
	var text strings.Builder
	for _, part := range r.get(path).Array() {
		text.WriteString(part.Str)
	}
	return text.String()
}

// tally counts the values that a call returns.
func tally(calls int, call func(i int) string) map[string]int {
	counts := map[string]int{}
	for i := range calls {
		counts[call(i)]++
	}
	return counts
}
