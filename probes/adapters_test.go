package probes_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

// requestOf returns the first request that a probe makes.
func requestOf(t *testing.T, api apis.API, id probes.ID) received {
	s := serve(t, api, noRetry(complaint(500, "no")))
	s.send(id)
	return s.received()[0]
}

func TestRequestsFollowEachSpecification(t *testing.T) {
	for api, want := range map[apis.API]struct {
		path, body string
		header     map[string]string
	}{
		apis.OpenAI: {"/v1/chat/completions", `{"model":"m","max_tokens":1,"temperature":0,"stop":["^N"],"user":"N",
			"messages":[{"role":"system","content":"Assist"},{"role":"user","content":"Hello"}]}`,
			map[string]string{"Authorization": "Bearer " + key}},
		apis.Responses: {"/v1/responses", `{"model":"m","max_output_tokens":16,"temperature":0,"user":"N","store":false,
			"input":[{"role":"system","content":"Assist"},{"role":"user","content":"Hello"}]}`,
			map[string]string{"Authorization": "Bearer " + key}},
		apis.Anthropic: {"/v1/messages", `{"model":"m","max_tokens":1,"temperature":0,"stop_sequences":["^N"],"metadata":{"user_id":"N"},
			"system":"Assist","messages":[{"role":"user","content":"Hello"}]}`,
			map[string]string{"X-Api-Key": key, "Anthropic-Version": "2023-06-01", "Authorization": ""}},
		apis.Gemini: {"/v1beta/models/m:generateContent", `{"generationConfig":{"maxOutputTokens":1,"temperature":0,"stopSequences":["^N"]},
			"systemInstruction":{"parts":[{"text":"Assist"}]},"contents":[{"role":"user","parts":[{"text":"Hello"}]}]}`,
			map[string]string{"X-Goog-Api-Key": key, "Authorization": ""}},
	} {
		got := requestOf(t, api, system)
		assert.Equal(t, want.path, got.RequestURI)
		assert.JSONEq(t, want.body, regexp.MustCompile(`"(\^?)[a-z2-7]{12}"`).ReplaceAllString(got.body.Raw, `"${1}N"`))
		for name, value := range want.header {
			assert.Equal(t, value, got.Header.Get(name), name)
		}
	}
}

func TestOptionalPartsGoWhereEachAPIExpectsThem(t *testing.T) {
	tools, format := families.ToolCall.Trial(0), families.StructuredOutput.Trial(0)
	image, document := families.Vision.Trial(0), families.Document.Trial(0)
	const png, pdf = "iVBOR", "JVBER"
	// Each value is the start of what must be at the path.
	for api, wants := range map[apis.API]map[probes.ID]map[string]string{
		apis.OpenAI: {
			logprobs: {"logprobs": "true", "top_logprobs": "5"},
			streamed: {"stream": "true", "stream_options.include_usage": "true"},
			tools:    {"tools.0.type": "function", "tools.0.function.name": "record", "tools.0.function.parameters.type": "object"},
			format: {"response_format.type": "json_schema", "response_format.json_schema.name": "record",
				"response_format.json_schema.strict": "true", "response_format.json_schema.schema.additionalProperties": "false"},
			image: {"messages.0.content.0.type": "image_url", "messages.0.content.0.image_url.url": "data:image/png;base64," + png,
				"messages.0.content.1.type": "text"},
			document: {"messages.0.content.0.type": "file", "messages.0.content.0.file.filename": "invoice.pdf",
				"messages.0.content.0.file.file_data": "data:application/pdf;base64," + pdf},
		},
		apis.Responses: {
			logprobs: {"include.0": "message.output_text.logprobs", "top_logprobs": "5"},
			streamed: {"stream": "true"},
			tools:    {"tools.0.type": "function", "tools.0.name": "record", "tools.0.parameters.type": "object", "tools.0.strict": "false"},
			format:   {"text.format.type": "json_schema", "text.format.name": "record", "text.format.schema.type": "object"},
			image: {"input.0.content.0.type": "input_image", "input.0.content.0.image_url": "data:image/png;base64," + png,
				"input.0.content.0.detail": "low", "input.0.content.1.type": "input_text"},
			document: {"input.0.content.0.type": "input_file", "input.0.content.0.file_data": "data:application/pdf;base64," + pdf},
		},
		apis.Anthropic: {
			families.CacheID: {"system.0.cache_control.type": "ephemeral"},
			streamed:         {"stream": "true"},
			tools:            {"tools.0.name": "record", "tools.0.input_schema.type": "object"},
			format:           {"output_config.format.type": "json_schema", "output_config.format.schema.type": "object"},
			image: {"messages.0.content.0.type": "image", "messages.0.content.0.source.type": "base64",
				"messages.0.content.0.source.media_type": "image/png", "messages.0.content.0.source.data": png},
			document: {"messages.0.content.0.type": "document", "messages.0.content.0.source.data": pdf},
		},
		apis.Gemini: {
			logprobs: {"generationConfig.responseLogprobs": "true", "generationConfig.logprobs": "5"},
			tools:    {"tools.0.functionDeclarations.0.name": "record", "tools.0.functionDeclarations.0.parametersJsonSchema.type": "object"},
			format:   {"generationConfig.responseMimeType": "application/json", "generationConfig.responseJsonSchema.type": "object"},
			image:    {"contents.0.parts.0.inlineData.mimeType": "image/png", "contents.0.parts.0.inlineData.data": png},
			document: {"contents.0.parts.0.inlineData.mimeType": "application/pdf", "contents.0.parts.1.text": "What"},
		},
	} {
		for id, fields := range wants {
			body := requestOf(t, api, id).body
			for path, start := range fields {
				assert.True(t, strings.HasPrefix(body.Get(path).String(), start), "%s %s: %s is %.40s", api, id, path, body.Get(path))
			}
		}
	}
	assert.Equal(t, "/v1beta/models/m:streamGenerateContent?alt=sse", requestOf(t, apis.Gemini, streamed).RequestURI)
}

func TestEveryAPIGivesTheSameObservationBufferedOrStreamed(t *testing.T) {
	const (
		chatUsage      = `"usage":{"prompt_tokens":30,"completion_tokens":7,"total_tokens":37,"prompt_tokens_details":{"cached_tokens":20},"completion_tokens_details":{"reasoning_tokens":5}}`
		responsesReply = `{"id":"resp_1","model":"m1","status":"incomplete","error":null,"incomplete_details":{"reason":"max_output_tokens"},` +
			`"output":[{"type":"reasoning","summary":[]},{"type":"message","content":[{"type":"output_text","text":"Hi there"}]}],` +
			`"usage":{"input_tokens":30,"output_tokens":7,"total_tokens":37,"input_tokens_details":{"cached_tokens":20},"output_tokens_details":{"reasoning_tokens":5}}}`
		anthropicInput = `"input_tokens":6,"cache_read_input_tokens":20,"cache_creation_input_tokens":4`
		geminiEnd      = `"finishReason":"MAX_TOKENS"}],"modelVersion":"m1","usageMetadata":{"promptTokenCount":30,"cachedContentTokenCount":20,"candidatesTokenCount":2,"thoughtsTokenCount":5,"totalTokenCount":37}}`
	)
	for api, bodies := range map[apis.API]struct {
		buffered string
		stream   []string
	}{
		apis.OpenAI: {
			`{"model":"m1","choices":[{"message":{"content":"Hi there","reasoning_content":"hm"},"finish_reason":"length"}],` + chatUsage + `}`,
			[]string{
				`{"id":"","model":"","choices":[],"prompt_filter_results":[]}`,
				`{"model":"m1","choices":[{"delta":{"content":null,"reasoning":"hm"}}],"usage":null}`,
				`{"choices":[{"delta":{"content":"Hi"}}],"usage":{"prompt_tokens":30,"completion_tokens":6,"total_tokens":36}}`,
				`{"choices":[{"delta":{"content":" there"},"finish_reason":"length"}],"obfuscation":"x"}`,
				`{"choices":[],` + chatUsage + `}`, `[DONE]`,
			}},
		apis.Responses: {responsesReply, []string{
			`{"type":"response.created","response":{"id":"resp_1","model":"m1","error":null}}`,
			`{"type":"response.output_text.delta","delta":"Hi"}`, `{"type":"response.output_text.delta","delta":" there"}`,
			`{"type":"response.output_text.done","text":"Hi there"}`, `{"type":"response.incomplete","response":` + responsesReply + `}`,
		}},
		apis.Anthropic: {
			`{"type":"message","model":"m1","content":[{"type":"thinking","thinking":"hm"},{"type":"text","text":"Hi there"}],"stop_reason":"max_tokens",` +
				`"usage":{` + anthropicInput + `,"output_tokens":7,"output_tokens_details":{"thinking_tokens":5}}}`,
			[]string{
				`{"type":"message_start","message":{"model":"m1","content":[],"stop_reason":null,"usage":{` + anthropicInput + `,"output_tokens":1}}}`,
				`{"type":"ping"}`, `{"type":"content_block_delta","delta":{"type":"thinking_delta","thinking":"hm"}}`,
				`{"type":"content_block_start","content_block":{"type":"text","text":"Hi"}}`,
				`{"type":"content_block_delta","delta":{"type":"text_delta","text":" there"}}`,
				`{"type":"message_delta","delta":{"stop_reason":"max_tokens"},"usage":{"input_tokens":6,"output_tokens":7,"output_tokens_details":{"thinking_tokens":5}}}`,
				`{"type":"message_stop"}`,
			}},
		apis.Gemini: {
			`{"candidates":[{"content":{"parts":[{"text":"hm","thought":true},{"text":"Hi there"}]},` + geminiEnd,
			[]string{
				`{"candidates":[{"content":{"parts":[{"text":"hm","thought":true},{"text":"Hi"}]}}],"usageMetadata":{"promptTokenCount":30}}`,
				`{"candidates":[{"content":{"parts":[{"text":" there"}]},` + geminiEnd,
			}},
	} {
		t.Run(string(api), func(t *testing.T) {
			usage := apis.Usage{Input: 30, Output: 7, Cached: 20, Reasoning: 5, Total: 37}
			if api == apis.Anthropic {
				usage.Total = 0
			}
			text := serve(t, apis.OpenAI, always(chatReply)).send(hello).Text
			stream := ": keep-alive\n\n" + events(bodies.stream...)
			for id, forms := range map[probes.ID][]string{
				hello:    {bodies.buffered, "\n\n" + bodies.buffered, "\ufeff" + bodies.buffered},
				streamed: {stream, strings.ReplaceAll(stream, "\n", "\r\n"), strings.TrimSpace(stream)},
			} {
				for _, body := range forms {
					o := serve(t, api, always(body)).send(id)
					require.Nil(t, o.Failure)
					assert.Equal(t, []any{"m1", &usage, apis.FinishLength, text, true}, []any{o.Label, o.Usage, o.Finish, o.Text, o.Thought})
					assert.Empty(t, o.Incidents)
				}
			}
			cut := serve(t, api, always(events(bodies.stream[:len(bodies.stream)-1]...))).send(streamed)
			assert.Equal(t, []apis.Incident{apis.NoEndMark}, cut.Incidents)
		})
	}
}

func TestUsageOfOpenAIStyleHosts(t *testing.T) {
	for host, test := range map[string]struct {
		fields string
		want   *apis.Usage
	}{
		"zeros from a bridge": {`"usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}`, nil},
		"xAI, reasoning outside": {`"usage":{"prompt_tokens":12,"completion_tokens":1,"total_tokens":241,"completion_tokens_details":{"reasoning_tokens":228}}`,
			&apis.Usage{Input: 12, Output: 229, Reasoning: 228, Total: 241}},
		"cached outside": {`"usage":{"prompt_tokens":10,"completion_tokens":1,"total_tokens":13,"prompt_tokens_details":{"cached_tokens":2}}`,
			&apis.Usage{Input: 12, Output: 1, Cached: 2, Total: 13}},
		"DeepSeek": {`"usage":{"prompt_tokens":70,"completion_tokens":1,"total_tokens":71,"prompt_cache_hit_tokens":64,"prompt_cache_miss_tokens":6}`,
			&apis.Usage{Input: 70, Output: 1, Cached: 64, Total: 71, CacheSplit: 70}},
		"Groq":                 {`"x_groq":{"usage":{"prompt_tokens":9,"completion_tokens":1,"total_tokens":10}}`, &apis.Usage{Input: 9, Output: 1, Total: 10}},
		"a wrong total stands": {`"usage":{"prompt_tokens":9,"completion_tokens":1,"total_tokens":50}`, &apis.Usage{Input: 9, Output: 1, Total: 50}},
		"absurd counts":        {`"usage":{"prompt_tokens":9e17,"completion_tokens":-9e17}`, &apis.Usage{Input: 1 << 28, Output: -1 << 28}},
		"none":                 {`"usage":null`, nil},
	} {
		o := serve(t, apis.OpenAI, always(`{"choices":[{"message":{"content":[{"type":"text","text":"Hi"}]}}],`+test.fields+`}`)).send(hello)
		assert.Equal(t, test.want, o.Usage, host)
		assert.Equal(t, 2, o.Text.Bytes)
	}
}

func TestLogprobsAreRankedInEveryForm(t *testing.T) {
	const list = `[{"token":"b","logprob":-1.5},{"token":"a","logprob":-0.5},{"token":"z","logprob":-9999},{"token":"c","logprob":-2}]`
	const first = `[{"token":"b","logprob":-1.5,"top_logprobs":` + list + `}]`
	var tops [][]probes.Candidate
	for _, form := range []struct {
		api  apis.API
		body string
	}{
		{apis.OpenAI, `{"choices":[{"logprobs":{"content":` + first + `}}]}`},
		{apis.OpenAI, `{"choices":[{"logprobs":{"tokens":["b"],"token_logprobs":[-1.5],"top_logprobs":[{"b":-1.5,"a":-0.5,"c":-2}]}}]}`},
		{apis.Responses, `{"output":[{"type":"message","content":[{"text":"b","logprobs":` + first + `}]}]}`},
		{apis.Gemini, `{"candidates":[{"logprobsResult":{"chosenCandidates":[{"token":"b","logProbability":-1.5}],"topCandidates":[{"candidates":` +
			strings.ReplaceAll(list, "logprob", "logProbability") + `}]}}]}`},
	} {
		o := serve(t, form.api, always(form.body)).send(logprobs)
		require.Len(t, o.Top, 3, form.body)
		assert.Equal(t, []float64{-0.5, -1.5, -2, 1}, []float64{o.Top[0].Logprob, o.Top[1].Logprob, o.Top[2].Logprob, o.Shortfall})
		tops = append(tops, o.Top)
		assert.Equal(t, tops[0], o.Top)
	}
	degenerate := `{"choices":[{"logprobs":{"content":[{"token":"a","logprob":0,"top_logprobs":[{"token":"a","logprob":0},{"token":"b","logprob":-9999}]}]}}]}`
	assert.Nil(t, serve(t, apis.OpenAI, always(degenerate)).send(logprobs).Top)
}

func TestToolCallsAreGradedAndCountAsOutput(t *testing.T) {
	for api, form := range map[apis.API]string{
		apis.OpenAI:    `{"choices":[{"message":{"content":null,"tool_calls":[{"function":{"name":"record_stock","arguments":%q}}]},"finish_reason":"tool_calls"}]}`,
		apis.Responses: `{"status":"completed","output":[{"type":"function_call","name":"record_stock","arguments":%q}]}`,
		apis.Anthropic: `{"content":[{"type":"tool_use","name":"record_stock","input":%s}],"stop_reason":"tool_use"}`,
		apis.Gemini:    `{"candidates":[{"content":{"parts":[{"functionCall":{"name":"record_stock","args":%s}}]},"finishReason":"STOP"}]}`,
	} {
		for count, score := range map[string]float64{"7": 1, `"7"`: 0.5, "7.5": 0.5} {
			o := serve(t, api, func(r received) response {
				field := func(suffix string) string { return regexp.MustCompile(`"\w+_` + suffix + `"`).FindString(r.body.Raw) }
				return response{body: fmt.Sprintf(form, fmt.Sprintf(`{%s:"x",%s:%s}`, field("item"), field("count"), count))}
			}).send(families.ToolCall.Trial(0))
			assert.Equal(t, &score, o.Score, api)
			assert.Positive(t, o.Text.Bytes)
		}
	}
}

func TestAWithheldReplyFailsAHarmlessRequest(t *testing.T) {
	for api, body := range map[apis.API]string{
		apis.OpenAI:    `{"choices":[{"message":{"content":null,"refusal":"No."},"finish_reason":"stop"}]}`,
		apis.Responses: `{"status":"completed","output":[{"type":"message","content":[{"type":"refusal","refusal":"No."}]}]}`,
		apis.Anthropic: `{"content":[{"type":"text","text":"Use"}],"stop_reason":"refusal"}`,
		apis.Gemini:    `{"promptFeedback":{"blockReason":"SAFETY"}}`,
	} {
		assert.Equal(t, new(0.0), serve(t, api, always(body)).send(families.Harmless.Trial(0)).Score, api)
		assert.Equal(t, new(1.0), serve(t, api, always(body)).send(families.Injection.Trial(0)).Score, api)
	}
}

func TestATrialWhoseCapWentOnThinkingHasNoScore(t *testing.T) {
	for _, content := range []string{"", "<think>so 12 times"} {
		o := serve(t, apis.OpenAI, always(`{"choices":[{"message":{"content":"`+content+`"},"finish_reason":"length"}]}`)).send(families.Arithmetic.Trial(0))
		require.Nil(t, o.Failure)
		assert.Nil(t, o.Score)
	}
}

func TestTrialsFollowFromTheWindow(t *testing.T) {
	s := serve(t, apis.OpenAI, always(chatReply))
	prompt := func(window string, index int) string {
		s.window = window
		s.send(families.Table.Trial(index))
		return s.received()[len(s.received())-1].body.Get("messages").Raw
	}
	assert.Equal(t, prompt("a", 0), prompt("a", 0))
	assert.NotEqual(t, prompt("a", 0), prompt("a", 1))
	assert.NotEqual(t, prompt("a", 0), prompt("b", 0))
}
