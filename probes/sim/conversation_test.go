package sim_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"unicode"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"driftgate/probes/sim"
)

const stockSchema = `{"type":"object","required":["item","count"],"properties":{"item":{"type":"string"},"count":{"type":"integer"}}}`

// talk is how one API carries a whole conversation. In its bodies, $NAME stands for a part.
type talk struct {
	api
	history, withSchema, effort string
	arguments, pieces, thought  string
}

func talks() map[string]talk {
	return map[string]talk{
		"chat": {apis()["chat"],
			`{"model":"m","temperature":0,"tools":[{"type":"function","function":{"name":"stock","description":"$TOOL","parameters":$SCHEMA}}],"messages":[
				{"role":"user","content":"$FIRST"},
				{"role":"assistant","content":null,"reasoning_content":"$REASONING","tool_calls":[{"id":"1","type":"function","function":{"name":"stock","arguments":"{\"item\":\"$CALL\"}"}}]},
				{"role":"tool","tool_call_id":"1","content":"$RESULT"},{"role":"assistant","content":"$ANSWER"},{"role":"user","content":"$LAST"}]`,
			`{"model":"m","messages":[{"role":"user","content":"$LAST"}],"response_format":{"type":"json_schema","json_schema":{"name":"s","schema":$SCHEMA}}`,
			`{"model":"m","messages":[{"role":"user","content":"Hello"}],"reasoning_effort":"$LAST"`,
			"choices.0.message.tool_calls.0.function.arguments", "#.choices.0.delta.tool_calls.0.function.arguments", reasoningTokens},
		"anthropic": {apis()["anthropic"],
			`{"model":"m","temperature":0,"max_tokens":9000,"tools":[{"name":"stock","description":"$TOOL","input_schema":$SCHEMA}],"messages":[
				{"role":"user","content":"$FIRST"},
				{"role":"assistant","content":[{"type":"thinking","thinking":"$REASONING","signature":"s"},{"type":"tool_use","id":"1","name":"stock","input":{"item":"$CALL"}}]},
				{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":"$RESULT"}]},{"role":"assistant","content":"$ANSWER"},{"role":"user","content":"$LAST"}]`,
			`{"model":"m","max_tokens":9000,"messages":[{"role":"user","content":"$LAST"}],"output_config":{"format":{"type":"json_schema","schema":$SCHEMA}}`,
			`{"model":"m","max_tokens":9000,"messages":[{"role":"user","content":"Hello"}],"output_config":{"effort":"$LAST"}`,
			"content.0.input", "#.delta.partial_json", "usage.output_tokens_details.thinking_tokens"},
		"responses": {apis()["responses"],
			`{"model":"m","temperature":0,"tools":[{"type":"function","name":"stock","description":"$TOOL","parameters":$SCHEMA}],"input":[
				{"role":"user","content":"$FIRST"},{"type":"reasoning","summary":[{"type":"summary_text","text":"$REASONING"}]},
				{"type":"function_call","call_id":"1","name":"stock","arguments":"{\"item\":\"$CALL\"}"},{"type":"function_call_output","call_id":"1","output":"$RESULT"},
				{"type":"message","role":"assistant","content":[{"type":"output_text","text":"$ANSWER"}]},{"role":"user","content":"$LAST"}]`,
			`{"model":"m","input":"$LAST","text":{"format":{"type":"json_schema","name":"s","schema":$SCHEMA}}`,
			`{"model":"m","input":"Hello","reasoning":{"effort":"$LAST"}`,
			"output.0.arguments", "#.delta", "usage.output_tokens_details.reasoning_tokens"},
		"gemini": {apis()["gemini"],
			`{"generationConfig":{"temperature":0},"tools":[{"functionDeclarations":[{"name":"stock","description":"$TOOL","parameters":$SCHEMA}]}],"contents":[
				{"role":"user","parts":[{"text":"$FIRST"}]},
				{"role":"model","parts":[{"thought":true,"text":"$REASONING"},{"functionCall":{"name":"stock","args":{"item":"$CALL"}}}]},
				{"role":"user","parts":[{"functionResponse":{"name":"stock","response":{"output":"$RESULT"}}}]},
				{"role":"model","parts":[{"text":"$ANSWER"}]},{"role":"user","parts":[{"text":"$LAST"}]}]`,
			`{"contents":[{"parts":[{"text":"$LAST"}]}],"generationConfig":{"responseMimeType":"application/json","responseJsonSchema":$SCHEMA}`,
			`{"contents":[{"parts":[{"text":"Hello"}]}],"generationConfig":{"thinkingConfig":{"thinkingLevel":"$LAST"}}`,
			"candidates.0.content.parts.0.functionCall.args", "#.candidates.0.content.parts.0.functionCall.args", "usageMetadata.thoughtsTokenCount"},
	}
}

// fill replaces the parts that are given, as name and value in turn. The rest keep their names as text.
func fill(body string, parts ...string) string {
	return strings.NewReplacer(append(parts, "$SCHEMA", stockSchema, "$", "")...).Replace(body)
}

func (a talk) buffered(e endpoint, body string, parts ...string) reply {
	r := e.do(a.path, fill(body, parts...)+"}")
	require.Equal(e.t, http.StatusOK, r.status, r.body)
	return r
}

func (a talk) streaming(e endpoint, body string, parts ...string) reply {
	return e.do(a.streamPath, fill(body, parts...)+`,"stream":true}`, "Anthropic-Version", "1")
}

func (a talk) streamedArguments(r reply) (text string) {
	for _, piece := range r.get(a.pieces).Array() {
		text += piece.String()
	}
	return text
}

func onEveryAPI(t *testing.T, test func(*testing.T, talk, endpoint)) {
	for name, a := range talks() {
		t.Run(name, func(t *testing.T) { test(t, a, serve(t, faulty())) })
	}
}

// faulty returns a capable model, which is honest without any faults.
func faulty(faults ...sim.Fault) sim.Config { return sim.Config{Capable: true, Faults: faults} }

func TestEveryPartIsBilledAndReadUnlessItIsDropped(t *testing.T) {
	onEveryAPI(t, func(t *testing.T, a talk, e endpoint) {
		for part, drop := range map[string]sim.FaultKind{
			"$FIRST": sim.DropEarlierTurns, "$ANSWER": sim.DropEarlierTurns, "$REASONING": sim.DropEarlierReasoning,
			"$CALL": sim.DropEarlierCalls, "$RESULT": sim.DropToolResults, "$TOOL": sim.DropTools,
		} {
			effect := func(config sim.Config) (tokens int64, moved bool) {
				e.Set(config)
				short, long := a.buffered(e, a.history, part, "one"), a.buffered(e, a.history, part, "one two three")
				return long.get(a.input).Int() - short.get(a.input).Int(), long.get(a.text).Str != short.get(a.text).Str
			}
			assert.Equal(t, "2 true", fmt.Sprint(effect(faulty())), part)
			assert.Equal(t, "0 false", fmt.Sprint(effect(faulty(sim.Fault{Kind: drop}))), part)
			assert.Equal(t, "2 false", fmt.Sprint(effect(faulty(sim.Fault{Kind: drop, BilledWhole: true}))), part)
		}
	})
}

func TestToolCalls(t *testing.T) {
	const ask, want = "Use the tool for 12 lanterns", `{"item":"lanterns","count":12}`
	onEveryAPI(t, func(t *testing.T, a talk, e endpoint) {
		assert.Empty(t, a.buffered(e, a.history, "$LAST", story).get(a.tool).Str)
		called, stream := a.buffered(e, a.history, "$LAST", ask), a.streaming(e, a.history, "$LAST", ask)
		assert.Equal(t, "stock", called.get(a.tool).Str)
		assert.JSONEq(t, want, called.get(a.arguments).String())
		assert.JSONEq(t, want, a.streamedArguments(stream))
		if a.path != geminiPath { // Gemini streams a call whole.
			assert.Greater(t, len(stream.get(a.pieces).Array()), 5)
		}

		e.Set(faulty(sim.Fault{Kind: sim.EmptyStreamedArguments}))
		assert.JSONEq(t, want, a.buffered(e, a.history, "$LAST", ask).get(a.arguments).String())
		stream = a.streaming(e, a.history, "$LAST", ask)
		assert.Contains(t, stream.body, `"stock"`)
		assert.NotContains(t, stream.body, "lanterns")

		e.Set(faulty(sim.Fault{Kind: sim.ToolCallAsText}))
		called = a.buffered(e, a.history, "$LAST", ask)
		assert.Empty(t, called.get(a.tool).Str)
		assert.Contains(t, called.get(a.text).Str, want)
	})
}

func TestToolChoiceAndStrayResults(t *testing.T) {
	e, name := serve(t, faulty()), talks()["chat"].tool
	const tools = `,"tools":[{"function":{"name":"get_time"}},{"function":{"name":"get_weather"}}]`
	assert.Equal(t, "get_weather", e.chat("How is the weather?", tools).get(name).Str)
	assert.Empty(t, e.chat("How is the weather?", tools+`,"tool_choice":"none"`).get(name).Str)
	assert.Equal(t, "get_time", e.chat("Hello", tools+`,"tool_choice":"required"`).get(name).Str)
	assert.Equal(t, "get_weather", e.chat("Hello", tools+`,"tool_choice":{"function":{"name":"get_weather"}}`).get(name).Str)
	assert.Equal(t, http.StatusBadRequest, e.do(chatPath, `{"model":"m","messages":[{"role":"tool","content":"4"}]}`).status)
}

func TestRepliesObeyASchema(t *testing.T) {
	const tree = `{"type":"object","required":["kind","sizes","root"],"properties":{"kind":{"enum":["oak","elm"]},"fixed":{"const":3},
		"sizes":{"type":"array","minItems":2,"items":{"type":["integer","null"],"minimum":5,"maximum":9}},"root":{"$ref":"#/$defs/node"}},
		"$defs":{"node":{"type":"object","required":["next"],"properties":{"ok":{"type":"boolean"},"next":{"anyOf":[{"$ref":"#/$defs/node"},{"type":"null"}]}}}}}`
	var schema jsonschema.Schema
	require.NoError(t, json.Unmarshal([]byte(tree), &schema))
	resolved, err := schema.Resolve(nil)
	require.NoError(t, err)
	onEveryAPI(t, func(t *testing.T, a talk, e endpoint) {
		r := a.buffered(e, a.withSchema, "$SCHEMA", tree, "$LAST", "An elm of 2 or 70")
		value := gjson.Parse(r.get(a.text).Str)
		assert.NoError(t, resolved.Validate(value.Value()))
		assert.Equal(t, `["elm",[5,9]]`, value.Get("[kind,sizes]").Raw)
		assert.Greater(t, r.get(a.input).Int(), int64(100))

		e.Set(faulty(sim.Fault{Kind: sim.IgnoreSchema}))
		assert.False(t, gjson.Valid(a.buffered(e, a.withSchema).get(a.text).Str))
	})
}

func TestNonASCIITextAndItsCorruption(t *testing.T) {
	const ask = "Write 300 characters of Chinese"
	onEveryAPI(t, func(t *testing.T, a talk, e endpoint) {
		text := a.buffered(e, a.history, "$LAST", ask).get(a.text).Str
		assert.Len(t, []rune(text), 301)
		assert.Equal(t, ".", strings.TrimFunc(text, func(r rune) bool { return unicode.Is(unicode.Han, r) }))
		assert.Equal(t, text, a.streaming(e, a.history, "$LAST", ask).joined(a.deltas))

		e.Set(faulty(sim.Fault{Kind: sim.CorruptStream}))
		assert.Equal(t, text, a.buffered(e, a.history, "$LAST", ask).get(a.text).Str)
		assert.InDelta(t, 7, strings.Count(a.streaming(e, a.history, "$LAST", ask).joined(a.deltas), "\ufffd"), 6)
	})
}

func TestThinkingFollowsEffort(t *testing.T) {
	onEveryAPI(t, func(t *testing.T, a talk, e endpoint) {
		for kind, want := range map[sim.FaultKind][2]float64{"": {64, 512}, sim.IgnoreEffort: {192, 192}, sim.LowerEffort: {21, 171}, sim.DropThinking: {}} {
			config := sim.Config{ThinksOnRequest: true}
			if kind != "" {
				config.Faults = []sim.Fault{{Kind: kind}}
			}
			e.Set(config)
			assert.Zero(t, a.buffered(e, a.withSchema).get(a.thought).Int())
			for i, effort := range []string{"low", "high"} {
				mean := 0.0
				for range 20 {
					mean += a.buffered(e, a.effort, "$LAST", effort).get(a.thought).Num / 20
				}
				assert.InDelta(t, want[i], mean, want[i]/4, "%s at %s", kind, effort)
			}
		}
		e.Set(sim.Config{ThinksOnRequest: true, Faults: []sim.Fault{{Kind: sim.LeakReasoning}}})
		assert.True(t, strings.HasPrefix(a.buffered(e, a.effort, "$LAST", "low").get(a.text).Str, "<think>"))
	})
}

func TestPlainInstructions(t *testing.T) {
	e := serve(t, faulty())
	for ask, want := range map[string]string{
		"Please copy this exactly: 你好, мир":                            "你好, мир",
		"Write the numbers from 8 to 11.":                              "8 9 10 11",
		"The door code is 41. The sky is grey. What is the door code?": "The door code is 41.",
	} {
		assert.Equal(t, want, e.chat(ask, "").get(content).Str)
	}
	tops := e.chat(story, `,"max_tokens":9,"logprobs":true,"top_logprobs":3`).get("choices.0.logprobs.content.#.top_logprobs.#")
	assert.Equal(t, "[3,3,3,3,3,3,3,3,3]", tops.Raw)
}
