package probes

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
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
func requireStorable(t *testing.T, read func(*exchange, adapter) *setback) {
	client := &Client{redactor: newRedactor(Endpoint{Key: fuzzKey})}
	for _, a := range adapters() {
		x := &exchange{}
		if problem := read(x, a); problem != nil {
			require.NotEmpty(t, problem.Cause)
			continue
		}
		for _, id := range []ID{
			CountID(Hello), "items/s/0", "greedy/s/0", StrictJSON.Trial(0), Constraints.Trial(0), Code.Trial(0),
			ToolCall.Trial(0), StructuredOutput.Trial(0), LongOutput.Trial(0), Injection.Trial(0),
		} {
			probe, err := build(id, "window")
			require.NoError(t, err)
			var o Observation
			client.observe(&o, request{Probe: probe}, x)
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
		requireStorable(t, func(x *exchange, a adapter) *setback { return x.readBuffered(a, http.StatusOK, bytes.NewReader(body)) })
		if page, err := parseJSON(body); err == nil {
			names, _, _ := openAIListing().read(page)
			require.NotContains(t, names, "")
		}
	})
}

func FuzzStream(f *testing.F) {
	for _, body := range fuzzBodies {
		f.Add([]byte(": ping\r\n\r\nevent: x\ndata: " + body + "\n\ndata: " + body + "\n\ndata: [DONE]"))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		requireStorable(t, func(x *exchange, a adapter) *setback { return x.readStream(a, bytes.NewReader(body)) })
	})
}

func FuzzRefusal(f *testing.F) {
	for _, body := range fuzzBodies {
		f.Add(400, "1.5", []byte(body))
	}
	f.Fuzz(func(t *testing.T, status int, retryAfter string, body []byte) {
		problem := refusal(status, http.Header{"Retry-After": {retryAfter}}, body)
		require.NotEmpty(t, problem.Cause)
		require.GreaterOrEqual(t, problem.retryAfter.Seconds(), 0.0)
		r := fit(Probe{System: "s", Cap: 1, Logprobs: true, Stream: true}, "m", Dialect{}, "window")
		if next, learned := r.dialect.after(r, status, problem.complaint); learned {
			require.NotEqual(t, r.dialect, next, "a lesson that changes nothing repeats the request")
		}
	})
}

// FuzzAddress parses URLs and never connects to one.
func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"https://a.example/v1/", "http://[::1]:1/chat/completions?x=1#y", "https://a.example/openai/deployments/d", "https://a.example?api-version=2024"} {
		f.Add(seed, "models/m")
	}
	f.Fuzz(func(t *testing.T, baseURL, model string) {
		for _, a := range adapters() {
			address, err := Endpoint{BaseURL: baseURL, API: a.api, Model: model, Key: fuzzKey}.Address()
			if err != nil {
				continue
			}
			given, _ := url.Parse(strings.TrimSpace(baseURL))
			// A URL that does not parse is never sent.
			if sent, err := url.Parse(address.resolve(a.path(model, true))); err == nil {
				require.Equal(t, given.Scheme+given.Host, sent.Scheme+sent.Host)
				require.Nil(t, sent.User)
				suffix, _, _ := strings.Cut(a.path(model, true), "?")
				require.True(t, strings.HasSuffix(sent.EscapedPath(), suffix), "%s is not in the path of %s", suffix, sent)
			}
		}
	})
}

func FuzzRedaction(f *testing.F) {
	f.Add("bad key ", "\xff", uint8(40))
	f.Add(fuzzKey[:5]+"\xff"+fuzzKey[5:10]+"\xff"+fuzzKey[10:]+" ", "", uint8(200))
	f.Fuzz(func(t *testing.T, before, after string, limit uint8) {
		cleaned := newRedactor(Endpoint{Key: fuzzKey}).clean(before+fuzzKey+after, int(limit))
		require.NotContains(t, cleaned, fuzzKey[len(fuzzKey)-secretFragment:])
		require.True(t, utf8.ValidString(cleaned))
		require.LessOrEqual(t, len(cleaned), int(limit)+len("…"))
	})
}
