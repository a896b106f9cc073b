package requests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"driftgate/probes/apis"
)

const hello = `"messages":[{"role":"user","content":"héllo"}]`

func load(t *testing.T, api apis.API, text string) (File, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "requests.jsonl")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return Load(path, api)
}

func one(t *testing.T, api apis.API, text string) Request {
	t.Helper()
	file, err := load(t, api, text)
	require.NoError(t, err)
	require.Len(t, file, 1)
	return file[0]
}

func TestARequestIsTheSameHoweverItWasSaved(t *testing.T) {
	line := `{"temperature":0,` + hello + `}`
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(line + "\r\n")
	require.NoError(t, err)
	for text, name := range map[string]string{
		"\ufeff" + line: "line 1", "\r\n \r\n" + line + "\r\n\r\n": "line 3", wide: "line 1", "\r" + line + "\r": "line 2", line + "\n\ufeff" + line: "line 1 and line 2",
		`{"model":"other", "messages": [{"content": "h\u00e9llo", "role": "user"}], "temperature": 0.0}`: "line 1",
		`{"custom_id":"a\nb","method":"POST","url":"/v1/chat/completions","body":` + line + `}`:          `"a\nb"`,
	} {
		request := one(t, apis.OpenAI, text)
		assert.Equal(t, one(t, apis.OpenAI, line).ID, request.ID, text)
		assert.Equal(t, name, request.Name)
	}
	assert.NotEqual(t, one(t, apis.Responses, `{"input":"a"}`).ID, one(t, apis.Responses, `{"input":"b"}`).ID)
	assert.NotEqual(t, one(t, apis.OpenAI, line).ID, one(t, apis.OpenAI, `{"temperature":1,`+hello+`}`).ID)
}

func TestABadLineIsRefusedWithItsNumber(t *testing.T) {
	good := map[apis.API]string{apis.OpenAI: hello, apis.Anthropic: hello, apis.Responses: `"input":"hi"`, apis.Gemini: `"contents":[{"parts":[{"text":"hi"}]}]`}
	for _, c := range []struct {
		api          apis.API
		fields, want string
	}{
		{apis.OpenAI, `"secret"`, "not JSON"},
		{apis.OpenAI, "\"a\":\"secret\xe9\"", "not UTF-8"},
		{apis.OpenAI, `"a":` + strings.Repeat("[", 99) + strings.Repeat("]", 99), "nested"},
		{apis.OpenAI, `"web_search_options":{}`, "run a tool"},
		{apis.OpenAI, `"tools":[{"googleSearch":{}}]`, "tool 1"},
		{apis.Responses, `"tools":[{"type":"function","name":"a"},{"type":"mcp","server_url":"secret"}]`, "tool 2"},
		{apis.Responses, `"previous_response_id":"secret"`, "has stored"},
		{apis.Anthropic, `"tools":[{"type":"code_execution_20250825","name":"a"}]`, "tool 1"},
		{apis.Anthropic, `"mcp_servers":[{"url":"secret"}]`, "run a tool"},
		{apis.Gemini, `"tools":[{"functionDeclarations":[],"codeExecution":{}}]`, "tool 1"},
	} {
		_, err := load(t, c.api, "{"+good[c.api]+"}\n\n{"+good[c.api]+","+c.fields+"}")
		require.ErrorContains(t, err, "requests.jsonl:3: ", c.fields)
		assert.ErrorContains(t, err, c.want)
		assert.NotContains(t, err.Error(), "secret")
	}
	for text, want := range map[string]string{
		"\n": "no request", "[{" + hello + "}]": "not a JSON object", `{"input":"hi"}`: `no "messages"`,
		`{"url":"/v1/embeddings","body":{"input":"hi"}}`: "its url",
		strings.Repeat("{"+hello+"}\n", MostRequests+1):  ":101: there are more than the limit",
		strings.Repeat(" ", MostMiB<<20+1):               "limit of 8 MiB",
	} {
		_, err := load(t, apis.OpenAI, text)
		assert.ErrorContains(t, err, want)
	}
}

func TestWhatIsSentIsBoundedAndStoresNothing(t *testing.T) {
	for _, c := range []struct {
		api        apis.API
		line, want string
	}{
		{apis.OpenAI, `{"model":"x","store":true,"n":9,"user":"ann","max_completion_tokens":99999,"stream":true,` + hello + `}`,
			`{"model":"m","user":"c","max_tokens":2048,"stream":true,"stream_options":{"include_usage":true},` + hello + `}`},
		{apis.Responses, `{"input":"hi","store":true,"background":true,"max_output_tokens":50}`,
			`{"model":"m","user":"c","input":"hi","store":false,"max_output_tokens":50}`},
		{apis.Anthropic, `{"custom_id":"a","params":{"max_tokens":32000,"thinking":{"type":"enabled","budget_tokens":20000},` + hello + `}}`,
			`{"model":"m","metadata":{"user_id":"c"},"max_tokens":2048,"thinking":{"type":"enabled","budget_tokens":2047},` + hello + `}`},
		{apis.Gemini, `{"contents":[{"parts":[]}],"generation_config":{"max_output_tokens":9000,"candidateCount":8,"topK":3}}`,
			`{"contents":[{"parts":[]}],"generationConfig":{"maxOutputTokens":2048,"topK":3}}`},
	} {
		adapter, _ := apis.For(c.api)
		request := adapter.Fit(one(t, c.api, c.line).probe.Prompt, "m", adapter.Dialect())
		request.Caller = "c"
		body, err := adapter.Encode(request, map[string]any{"store": true})
		require.NoError(t, err)
		assert.JSONEq(t, c.want, string(body))
	}
}

func TestRepliesAreHeldToTheRequestsSchemas(t *testing.T) {
	const schema = `{"type":"object","properties":{"z":{"$ref":"#/$defs/n"},"a":{"$ref":"#"}},"required":["z"],"$defs":{"n":{"type":"integer"}}}`
	request := func(schema string) Request {
		return one(t, apis.OpenAI, `{`+hello+`,"tools":[{"type":"function","function":{"name":"f","parameters":`+schema+`}}],`+
			`"response_format":{"type":"json_schema","json_schema":{"schema":`+schema+`}}}`)
	}
	probe := request(schema).probe
	for text, want := range map[string]float64{`{"z":1}`: 1, `{"z":"1"}`: 0, `{}`: 0, "prose": 0} {
		assert.Equal(t, want, probe.Grade(apis.Reply{Text: text}), text)
		assert.Equal(t, want, probe.Grade(apis.Reply{Calls: []apis.ToolCall{{Name: "f", Arguments: text}}}), text)
	}
	adapter, _ := apis.For(apis.OpenAI)
	body, err := adapter.Encode(adapter.Fit(probe.Prompt, "m", apis.Dialect{}), nil)
	require.NoError(t, err)
	assert.Contains(t, string(body), schema, "the order of properties is kept")
	assert.Equal(t, 1.0, request(`{"allOf":[{"$ref":"#"}]}`).probe.Grade(apis.Reply{Text: "{}"}), "a circular schema asks only for JSON")
}
