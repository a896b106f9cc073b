package sim_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes/sim"
)

// api says how to ask one API for a greedy reply, and where the answers are.
type api struct {
	path, streamPath, keyHeader, keyPrefix, body string
	text, deltas, endMark, input, cached, tool   string
}

func apis() map[string]api {
	chat := api{chatPath, chatPath, "Authorization", "Bearer ",
		`{"model":"m","temperature":0,"messages":[{"role":"system","content":%q},{"role":"user","content":"Hello"}]`,
		content, "#.choices.0.delta.content", "[DONE]", "usage.prompt_tokens", "usage.prompt_tokens_details.cached_tokens",
		"choices.0.message.tool_calls.0.function.name"}
	azure := chat
	azure.path, azure.keyHeader, azure.keyPrefix = "/openai/deployments/d/chat/completions?api-version=1", "Api-Key", ""
	azure.streamPath = "/openai" + chatPath
	return map[string]api{
		"chat":  chat,
		"azure": azure,
		"anthropic": {messagesPath, messagesPath, "X-Api-Key", "",
			`{"model":"m","temperature":0,"max_tokens":99,"system":[{"type":"text","text":%q,"cache_control":{"type":"ephemeral"}}],"messages":[{"role":"user","content":"Hello"}]`,
			"content.0.text", "#.delta.text", "event: message_stop", "usage.input_tokens", "usage.cache_read_input_tokens", "content.0.name"},
		"responses": {responsesPath, responsesPath, "Authorization", "Bearer ",
			`{"model":"m","temperature":0,"instructions":%q,"input":"Hello"`,
			"output.0.content.0.text", "#.delta", "event: response.completed", "usage.input_tokens", "usage.input_tokens_details.cached_tokens", "output.0.name"},
		"gemini": {geminiPath, "/v1beta/models/gemini:streamGenerateContent?alt=sse", "X-Goog-Api-Key", "",
			`{"generationConfig":{"temperature":0},"systemInstruction":{"parts":[{"text":%q}]},"contents":[{"role":"user","parts":[{"text":"Hello"}]}]`,
			"candidates.0.content.parts.0.text", "#.candidates.0.content.parts.0.text", "finishReason", "usageMetadata.promptTokenCount",
			"usageMetadata.cachedContentTokenCount", "candidates.0.content.parts.0.functionCall.name"},
	}
}

func (a api) ask(e endpoint, system string) reply {
	return e.do(a.path, fmt.Sprintf(a.body, system)+"}", a.keyHeader, a.keyPrefix+"key")
}

func (a api) stream(e endpoint) reply {
	return e.do(a.streamPath, fmt.Sprintf(a.body, "Assist")+`,"stream":true}`, a.keyHeader, a.keyPrefix+"key")
}

func TestEveryAPIServesTheSameModel(t *testing.T) {
	want := apis()["chat"].ask(serve(t, sim.Config{}), "Assist").get(content).Str
	require.NotEmpty(t, want)
	for name, a := range apis() {
		t.Run(name, func(t *testing.T) {
			e := serve(t, sim.Config{Key: "key"})
			buffered, stream := a.ask(e, "Assist"), a.stream(e)
			assert.Equal(t, want, buffered.get(a.text).Str)
			assert.EqualValues(t, 13, buffered.get(a.input).Int())
			assert.Equal(t, want, stream.joined(a.deltas))
			assert.Contains(t, stream.body, a.endMark)

			e.Set(sim.Config{NoEndMark: true})
			assert.NotContains(t, a.stream(e).body, a.endMark)

			e.Set(sim.Config{Key: "another"})
			refused := a.ask(e, "Assist")
			assert.GreaterOrEqual(t, refused.status, http.StatusBadRequest)
			assert.Contains(t, refused.get("error.message").Str, "API key")

			e.Set(sim.Config{Answer: func(system, user string, _ []byte) (sim.Reply, bool) { return sim.Reply{Tool: system + user}, true }})
			assert.Equal(t, "AssistHello", a.ask(e, "Assist").get(a.tool).Str)
			assert.Contains(t, a.stream(e).body, "AssistHello")
		})
	}
}

func TestPromptCache(t *testing.T) {
	long := strings.Repeat(" word", 1200)
	for name, a := range apis() {
		e := serve(t, sim.Config{})
		assert.Zero(t, a.ask(e, long).get(a.cached).Int(), name)
		warm := a.ask(e, long+" more")
		assert.EqualValues(t, 1152, warm.get(a.cached).Int(), name)
		if name == "anthropic" {
			assert.EqualValues(t, 1213-1152, warm.get(a.input).Int())
			assert.Zero(t, e.do(messagesPath, chatBody(long, `,"max_tokens":1`)).get(a.cached).Int(), "without cache_control")
		} else {
			assert.EqualValues(t, 1213, warm.get(a.input).Int(), name)
		}
		e.Set(sim.Config{NoCacheReads: true})
		assert.Zero(t, a.ask(e, long).get(a.cached).Int(), name)
	}
}

func TestAzureStreamOpensEmpty(t *testing.T) {
	assert.JSONEq(t, `["","",[]]`, apis()["azure"].stream(serve(t, sim.Config{})).get("0.[id,model,choices]").Raw)
}

func TestGeminiThinkingSpendsASmallCap(t *testing.T) {
	r := serve(t, sim.Config{Thinking: sim.ThinkingBudgetZero}).do(geminiPath, `{"generationConfig":{"maxOutputTokens":60},"contents":[{"parts":[{"text":"Hello"}]}]}`)
	assert.JSONEq(t, `{"promptTokenCount":8,"thoughtsTokenCount":60,"totalTokenCount":68}`, r.get("usageMetadata").Raw)
}

func TestListingsPage(t *testing.T) {
	var models []string
	for i := range 60 {
		models = append(models, fmt.Sprint("m", i))
	}
	e := serve(t, sim.Config{Models: models})
	assert.EqualValues(t, 60, e.do("/v1/models", "").get("data.#").Int())
	assert.Equal(t, `[20,true,"m19"]`, e.do("/v1/models", "", "Anthropic-Version", "1").get("[data.#,has_more,last_id]").Raw)
	assert.Equal(t, `[40,false]`, e.do("/v1/models?after_id=m19&limit=1000", "", "Anthropic-Version", "1").get("[data.#,has_more]").Raw)
	next := e.do("/v1beta/models", "").get("nextPageToken").Str
	assert.Equal(t, `[10,"models/m50"]`, e.do("/v1beta/models?pageToken="+next, "").get("[models.#,models.0.name,nextPageToken]").Raw)
}

func TestBadRequests(t *testing.T) {
	e := serve(t, sim.Config{})
	for _, path := range []string{"/chat/completions", "/v1/nothing", "/openai/deployments/d/chat/completions"} {
		assert.Equal(t, http.StatusNotFound, e.do(path, chatBody("Hello", "")).status, path)
	}
	for _, body := range []string{"{", "[]", `{"model":"m"}`, chatBody("Hello", `,"logprobs":true,"top_logprobs":21`), chatBody("Hello", `,"max_tokens":0`)} {
		assert.Equal(t, http.StatusBadRequest, e.do(chatPath, body).status, body)
	}
}
