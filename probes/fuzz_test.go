package probes

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/transport"
)

const fuzzKey = "fuzz-key-0123456789"

var fuzzBodies = []string{
	`{"id":"chatcmpl-1","model":"m","choices":[{"message":{"content":"12","tool_calls":[{"function":{"name":"f","arguments":"{}"}}]},"delta":{"content":"a"},` +
		`"logprobs":{"content":[{"logprob":-1,"top_logprobs":[{"token":"a","logprob":-1},{"bytes":[98],"logprob":-2},{"token":"c","logprob":-3}]}]}}],` +
		`"usage":{"prompt_tokens":1,"completion_tokens":1,"total_tokens":2}}`,
	`{"type":"message_start","content":[{"type":"text","text":"<think>a</think>{\"a\":1}"}],"message":{"usage":{"input_tokens":1}}}`,
	`{"type":"response.completed","output":[{"type":"message","content":[{"text":"a","refusal":"b"}]}],"response":{"usage":{"input_tokens":1}}}`,
	`{"candidates":[{"content":{"parts":[{"text":"a"}]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":1}}`,
	`[{"error":{"code":429,"message":"max_tokens","param":"stop","details":[{"retryDelay":"1s"}]}}]`,
	`{"data":[{"id":"a"}],"has_more":true}`,
}

// requireStorable reads a body with every adapter, and reduces it with every kind of grader.
func requireStorable(t *testing.T, body []byte, stream bool) {
	client := &Client{redactor: transport.NewRedactor(Endpoint{Key: fuzzKey}.secrets(), "")}
	for _, api := range apis.All() {
		a, _ := apis.For(api)
		var x exchange
		if problem := x.Read(a, stream, &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(body))}); problem != nil {
			require.NotEmpty(t, problem.Cause)
			continue
		}
		for _, id := range []ID{
			families.CountID(families.Hello), "items/s/0", "greedy/s/0", families.StrictJSON.Trial(0), families.Constraints.Trial(0), families.Code.Trial(0),
			families.ToolCall.Trial(0), families.StructuredOutput.Trial(0), families.LongOutput.Trial(0), families.Injection.Trial(0),
		} {
			probe, err := families.All().Build(id, "window")
			require.NoError(t, err)
			var o Observation
			client.observe(&o, probe, x)
			stored, err := json.Marshal(o)
			require.NoError(t, err)
			require.NotContains(t, string(stored), fuzzKey)
			require.True(t, o.Score == nil || *o.Score >= 0 && *o.Score <= 1)
			require.GreaterOrEqual(t, o.Tokens(), 0)
		}
	}
}

func FuzzBody(f *testing.F) {
	for _, body := range fuzzBodies {
		f.Add([]byte(body))
	}
	f.Add([]byte(`{"model":"` + fuzzKey + `","choices":[{"logprobs":{"token_logprobs":[1e999],"top_logprobs":[{"a":-1e999,"b":"NaN"}]}}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		requireStorable(t, body, false)
		if page, err := transport.ParseJSON(body); err == nil {
			a, _ := apis.For(apis.OpenAI)
			names, _, _ := a.Listing().Read(page)
			require.NotContains(t, names, "")
		}
	})
}

func FuzzStream(f *testing.F) {
	for _, body := range fuzzBodies {
		f.Add([]byte(": ping\r\n\r\nevent: x\ndata: " + body + "\n\ndata: " + body + "\n\ndata: [DONE]"))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		requireStorable(t, body, true)
	})
}

func FuzzRefusal(f *testing.F) {
	for _, body := range fuzzBodies {
		f.Add(400, "1.5", []byte(body))
	}
	f.Fuzz(func(t *testing.T, status int, retryAfter string, body []byte) {
		problem := transport.Refusal(status, http.Header{"Retry-After": {retryAfter}}, body)
		require.NotEmpty(t, problem.Cause)
		require.GreaterOrEqual(t, problem.RetryAfter.Seconds(), 0.0)
		r := apis.Request{Prompt: apis.Prompt{System: "s", Cap: 1, Logprobs: 1, Stream: true, Stop: []string{"^"}}}
		if next, learned := r.Dialect.After(r, status, problem.Complaint); learned {
			require.NotEqual(t, r.Dialect, next, "a lesson that changes nothing repeats the request")
		}
	})
}

// FuzzAddress parses URLs and never connects to one.
func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"https://a.example/v1/", "http://[::1]:1/chat/completions?x=1#y", "https://a.example/openai/deployments/d", "https://a.example?api-version=2024"} {
		f.Add(seed, "models/m")
	}
	f.Fuzz(func(t *testing.T, baseURL, model string) {
		for _, api := range apis.All() {
			a, _ := apis.For(api)
			r := apis.Request{Model: model, Prompt: apis.Prompt{Stream: true}}
			address, err := Endpoint{BaseURL: baseURL, API: api, Model: model, Key: fuzzKey}.Address()
			if err != nil {
				continue
			}
			given, _ := url.Parse(strings.TrimSpace(baseURL))
			// A URL that does not parse is never sent.
			if sent, err := url.Parse(a.URL(address, r)); err == nil {
				require.Equal(t, given.Scheme+given.Host, sent.Scheme+sent.Host)
				require.Nil(t, sent.User)
				suffix, _, _ := strings.Cut(a.URL(apis.Address{}, r), "?")
				require.True(t, strings.HasSuffix(sent.EscapedPath(), suffix), "%s is not in the path of %s", suffix, sent)
			}
		}
	})
}
