package probes_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

// ask sends one probe of a family of its own.
func (s *server) ask(dialect *apis.Dialect, probe probes.Probe) probes.Observation {
	client, err := probes.NewClient(s.endpoint, dialect, s.limits, s.window)
	require.NoError(s.t, err)
	client.Families = append(client.Families, families.Family{
		Claims: []probes.ID{"own"}, Build: func(probes.ID, string) (probes.Probe, error) { return probe, nil },
	})
	observations, _ := client.Collect(s.t.Context(), []probes.ID{"own/0"})
	require.Len(s.t, observations, 1)
	return observations[0]
}

func TestAConversationIsSpelledAsEachAPIWantsIt(t *testing.T) {
	schema := json.RawMessage(`{"type":"object"}`)
	prompt := apis.Prompt{
		System: "S", Cap: 9, Tools: []apis.Schema{{Name: "f", Document: schema}, {Name: "g", Document: schema}},
		History: []apis.Turn{
			{Role: apis.User, Text: "U"}, {Role: apis.Assistant, Text: "A", Reasoning: "R"}, {Role: apis.User, Text: "V"},
			{Role: apis.Assistant, Calls: []apis.ToolCall{{ID: "c", Name: "f", Arguments: `{"x":1}`}}},
			{Role: apis.User, Results: []apis.ToolResult{{ID: "c", Name: "f", Content: "T"}}},
		},
	}
	for api, want := range map[apis.API]struct {
		field, turns, tools string
		bytes               int
	}{
		apis.OpenAI: {"messages", `[{"role":"system","content":"S"},{"role":"user","content":"U"},
			{"role":"assistant","content":"A","reasoning_content":"R"},{"role":"user","content":"V"},
			{"role":"assistant","content":"","tool_calls":[{"id":"c","type":"function","function":{"name":"f","arguments":"{\"x\":1}"}}]},
			{"role":"tool","tool_call_id":"c","content":"T"}]`, "tools.#.function.name", 13},
		apis.Responses: {"input", `[{"role":"system","content":"S"},{"role":"user","content":"U"},{"role":"assistant","content":"A"},
			{"role":"user","content":"V"},{"type":"function_call","call_id":"c","name":"f","arguments":"{\"x\":1}"},
			{"type":"function_call_output","call_id":"c","output":"T"}]`, "tools.#.name", 12},
		apis.Anthropic: {"messages", `[{"role":"user","content":"U"},{"role":"assistant","content":"A"},{"role":"user","content":"V"},
			{"role":"assistant","content":[{"type":"tool_use","id":"c","name":"f","input":{"x":1}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":"T"}]}]`, "tools.#.name", 12},
		apis.Gemini: {"contents", `[{"role":"user","parts":[{"text":"U"}]},{"role":"model","parts":[{"text":"A"}]},{"role":"user","parts":[{"text":"V"}]},
			{"role":"model","parts":[{"functionCall":{"name":"f","args":{"x":1}},"thoughtSignature":"skip_thought_signature_validator"}]},
			{"role":"user","parts":[{"functionResponse":{"name":"f","response":{"output":"T"}}}]}]`, "tools.0.functionDeclarations.#.name", 12},
	} {
		s := serve(t, api, noRetry(complaint(400, "near the letter V")))
		o := s.ask(nil, probes.Probe{Prompt: prompt, Private: true})
		body := s.received()[0].body
		assert.JSONEq(t, want.turns, body.Get(want.field).Raw, api)
		assert.Equal(t, `["f","g"]`, body.Get(want.tools).Raw, api)
		assert.Equal(t, []any{want.bytes, "HTTP 400"}, []any{o.Sent.Bytes, o.Failure.Message}, api)
	}
}

func TestAnEffortReplacesTheCurb(t *testing.T) {
	for _, test := range []struct {
		api               apis.API
		curb, field, high string
	}{
		{apis.OpenAI, "effort-none", "reasoning_effort", "high"}, {apis.OpenAI, "reasoning-none", "reasoning.effort", "high"},
		{apis.Responses, "effort-low", "reasoning.effort", "high"}, {apis.Anthropic, "thinking-disabled", "thinking.type", "adaptive"},
		{apis.Anthropic, "effort-low", "output_config.effort", "high"},
		{apis.Gemini, "budget-zero", "generationConfig.thinkingConfig.thinkingBudget", "24576"},
		{apis.Gemini, "level-low", "generationConfig.thinkingConfig.thinkingLevel", "HIGH"},
	} {
		s := serve(t, test.api, noRetry(response{status: 400}))
		for _, effort := range []apis.Effort{apis.Curbed, apis.AsConfigured, apis.HighEffort} {
			s.ask(&apis.Dialect{Thinking: test.curb}, probes.Probe{Prompt: apis.Prompt{User: "U", Cap: 9, Effort: effort}})
		}
		curbed, configured, high := s.received()[0], s.received()[1], s.received()[2]
		assert.Equal(t, []any{true, false, test.high}, []any{curbed.has(test.field), configured.has(test.field), high.body.Get(test.field).String()}, test)
		assert.NotContains(t, configured.body.Raw+high.body.Raw, "temperature")
	}
}

func TestStreamedToolCallsComeBackWhole(t *testing.T) {
	for api, stream := range map[apis.API][]string{
		apis.OpenAI: {
			`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"1","function":{"name":"f","arguments":""}}]}}]}`,
			`{"choices":[{"delta":{"tool_calls":[{"index":1,"id":"2","function":{"name":"g","arguments":"{}"}}]}}]}`,
			`{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"{\"x\""}}]}}]}`,
			`{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":":1}"}}]}}]}`,
		},
		apis.Anthropic: {
			`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"1","name":"f","input":{}}}`,
			`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"2","name":"g","input":{}}}`,
			`{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{\"x\""}}`,
			`{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":":1}"}}`,
		},
		apis.Responses: {
			`{"type":"response.output_item.added","output_index":1,"item":{"type":"function_call","call_id":"1","name":"f"}}`,
			`{"type":"response.function_call_arguments.delta","output_index":1,"delta":"{\"x\""}`,
			`{"type":"response.function_call_arguments.delta","output_index":1,"delta":":1}"}`,
			`{"type":"response.completed","response":{"output":[{"type":"function_call","call_id":"1","name":"f","arguments":"{\"x\":1}"},` +
				`{"type":"function_call","call_id":"2","name":"g","arguments":"{}"}]}}`,
		},
		apis.Gemini: {
			`{"candidates":[{"content":{"parts":[{"functionCall":{"id":"1","name":"f","args":{"x":1}}}]}}]}`,
			`{"candidates":[{"content":{"parts":[{"functionCall":{"id":"2","name":"g"}}]}}]}`,
		},
	} {
		var calls []apis.ToolCall
		probe := probes.Probe{Prompt: apis.Prompt{Stream: true}, Grade: func(reply apis.Reply) float64 { calls = reply.Calls; return 0 }}
		o := serve(t, api, always(events(stream...))).ask(nil, probe)
		assert.Equal(t, []apis.ToolCall{{ID: "1", Name: "f", Arguments: `{"x":1}`}, {ID: "2", Name: "g", Arguments: "{}"}}, calls, api)
		assert.Equal(t, []probes.Call{{Tool: families.ShortHash("f"), Parses: true}, {Tool: families.ShortHash("g"), Parses: true}}, o.Calls, api)
		if api != apis.Gemini {
			lossy := slices.DeleteFunc(stream, func(event string) bool {
				return strings.Contains(event, `":1}"`) && !strings.Contains(event, "completed")
			})
			assert.False(t, serve(t, api, always(events(lossy...))).ask(nil, probe).Calls[0].Parses, api)
		}
	}
}

func TestFactsOfTheTextAreKeptWithoutIt(t *testing.T) {
	o := serve(t, apis.OpenAI, always(`{"choices":[{"message":{"content":" <think>abc</think>\ufffd\ufffd","reasoning":"de"}}]}`)).send(hello)
	assert.Equal(t, []any{true, 5, 2}, []any{o.ThinkTag, o.ReasoningBytes, o.Garbled})
	o = serve(t, apis.OpenAI, always(chatReply)).send(hello)
	assert.Equal(t, []any{false, 0, 0}, []any{o.ThinkTag, o.ReasoningBytes, o.Garbled})
}

func TestLaterLogprobsShareHashesOnlyAfterTheSameText(t *testing.T) {
	top := func(first string, positions int) []probes.Candidate {
		const entry = `{"token":%q,"logprob":-1,"top_logprobs":[{"token":"a","logprob":-1},{"token":"b","logprob":-2},{"token":"c","logprob":-3}]}`
		body := fmt.Sprintf(`{"choices":[{"logprobs":{"content":[`+entry+`,`+entry+`,`+entry+`]}}]}`, first, "a", "a")
		return serve(t, apis.OpenAI, always(body)).ask(nil, probes.Probe{Prompt: apis.Prompt{Logprobs: positions}}).Top
	}
	afterA, afterB := top("a", 2), top("b", 2)
	require.Len(t, afterA, 6)
	assert.Equal(t, top("a", 1), afterB[:3])
	assert.Equal(t, probes.Candidate{Token: families.ShortHash("a"), Logprob: -1}, afterA[0])
	assert.Equal(t, afterA, top("a", 3)[:6])
	assert.Equal(t, 1, afterA[3].Position)
	assert.NotEqual(t, afterA[3].Token, afterB[3].Token)
}
