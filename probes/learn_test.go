package probes_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

const (
	rankedReply = `{"choices":[{"message":{"content":"a"},"finish_reason":"length","logprobs":{"content":[{"token":"a","logprob":-0.5,
		"top_logprobs":[{"token":"a","logprob":-0.5},{"token":"b","logprob":-1},{"token":"c","logprob":-2}]}]}}]}`
	thinkingReply = `{"choices":[{"message":{"content":"","reasoning_content":"hm"},"finish_reason":"length"}]}`
)

func refuses(features ...apis.Feature) apis.Dialect { return apis.Dialect{Refuses: features} }

func TestEachDocumentedRefusalTeachesItsLesson(t *testing.T) {
	replies := map[apis.API]string{
		apis.OpenAI: chatReply, apis.Anthropic: `{"content":[]}`, apis.Gemini: `{"candidates":[]}`, apis.Responses: `{"output":[]}`,
	}
	for name, test := range map[string]struct {
		api   apis.API
		probe probes.ID
		// refused is a query that matches the requests to refuse.
		refused string
		refusal response
		want    apis.Dialect
	}{
		"cap field": {apis.OpenAI, hello, "max_tokens",
			complaint(400, "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
			apis.Dialect{CapField: "max_completion_tokens"}},
		"cap of one": {apis.OpenAI, hello, "[max_tokens].#(<16)",
			complaint(400, "Could not finish the message because max_tokens or model output limit was reached."), apis.Dialect{MinCap: 16}},
		"upstream minimum behind OpenRouter": {apis.OpenAI, hello, "[max_tokens].#(<16)",
			response{status: 400, body: `{"error":{"code":400,"message":"Provider returned error","metadata":{"raw":"Invalid 'max_output_tokens': integer below minimum value."}}}`},
			apis.Dialect{MinCap: 16}},
		"temperature": {apis.OpenAI, hello, "temperature",
			response{status: 400, body: `{"error":{"message":"Only the default (1) value is supported.","param":"temperature","code":"unsupported_value"}}`},
			refuses("temperature")},
		"stop":            {apis.OpenAI, hello, "stop", complaint(400, "Unsupported parameter: 'stop'"), refuses("stop")},
		"logprobs":        {apis.OpenAI, logprobs, "logprobs", complaint(400, "`logprobs` is not supported with this model"), refuses("logprobs")},
		"logprobs by 403": {apis.OpenAI, logprobs, "logprobs", complaint(403, "You are not allowed to request logprobs from this model"), refuses("logprobs")},
		"logprobs in an array": {apis.OpenAI, logprobs, "logprobs",
			response{status: 400, body: `[{"error":{"code":400,"message":"Unknown name \"logprobs\": Cannot find field."}}]`}, refuses("logprobs")},
		"integer logprobs": {apis.OpenAI, logprobs, "top_logprobs", complaint(400, "logprobs: expected an integer"), apis.Dialect{IntegerLogprobs: true}},
		"user by 422": {apis.OpenAI, hello, "user",
			response{status: 422, body: `{"object":"error","message":{"detail":[{"type":"extra_forbidden","loc":["body","user"]}]}}`}, refuses("user")},
		"stream options": {apis.OpenAI, streamed, "stream_options", complaint(400, "Unrecognized request argument: stream_options"), refuses("stream_options")},
		"template without a system role": {apis.OpenAI, system, `messages.#(role=="system")`,
			complaint(400, "Conversation roles must alternate user/assistant"), refuses("system")},
		"Anthropic temperature": {apis.Anthropic, hello, "temperature",
			response{status: 400, body: "{\"type\":\"error\",\"error\":{\"type\":\"invalid_request_error\",\"message\":\"`temperature` is deprecated for this model.\"}}"},
			refuses("temperature")},
		"Gemini logprobs": {apis.Gemini, logprobs, "generationConfig.logprobs", complaint(400, "Logprobs is not enabled for this model"), refuses("logprobs")},
		"Gemini system":   {apis.Gemini, system, "systemInstruction", complaint(400, "Developer instruction is not enabled for this model"), refuses("system")},
		"Responses logprobs": {apis.Responses, logprobs, "top_logprobs", complaint(400, "top_logprobs requires logprobs to be set to true"),
			apis.Dialect{MinCap: 16, Refuses: []apis.Feature{"logprobs", "stop"}}},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, test.api, func(r received) response {
				if r.has(test.refused) {
					return test.refusal
				}
				return response{body: replies[test.api], header: map[string]string{"Content-Type": "application/json"}}
			})
			client := s.client()
			observations, outage := client.CollectSerially(t.Context(), []probes.ID{test.probe, test.probe})
			require.Nil(t, cmp.Or(outage, observations[0].Failure))
			assert.Equal(t, test.want, client.Dialect())
			assert.Equal(t, []int{2, 1}, []int{observations[0].Attempts, observations[1].Attempts})
		})
	}
}

func TestSomeRefusalsTeachNothing(t *testing.T) {
	for id, refusal := range map[probes.ID]response{
		families.CacheID:           complaint(400, "'max_tokens' is too large: this model's maximum context length is 4096 tokens"),
		families.ToolCall.Trial(0): complaint(400, "temperature cannot be combined with tools"),
		hello:                      complaint(403, "this user may not use the model"),
	} {
		client := serve(t, apis.OpenAI, func(received) response { return refusal }).client()
		observations, _ := client.Collect(t.Context(), []probes.ID{id})
		assert.Equal(t, 1, observations[0].Attempts, id)
		assert.Zero(t, client.Dialect(), id)
	}
}

func TestLearnFindsTheBestDialect(t *testing.T) {
	all := []families.Kind{families.Logprobs, families.Greedy, families.Items}
	either := func(query, yes, no string) func(received) response {
		return func(r received) response {
			if r.has(query) {
				return response{body: yes}
			}
			return response{body: no}
		}
	}
	parallel := func(top string) string {
		return `{"choices":[{"message":{"content":"a"},"finish_reason":"eos","logprobs":{"token_logprobs":[-1],"top_logprobs":[{` + top + `}]}}]}`
	}
	for name, test := range map[string]struct {
		answer func(received) response
		want   apis.Dialect
		modes  []families.Kind
	}{
		"plain":           {always(rankedReply), apis.Dialect{}, all},
		"DeepSeek":        {either("thinking", rankedReply, thinkingReply), apis.Dialect{Thinking: "thinking-disabled"}, all},
		"chat template":   {either("chat_template_kwargs", rankedReply, thinkingReply), apis.Dialect{Thinking: "template-argument"}, all},
		"always thinking": {always(thinkingReply), apis.Dialect{Thinking: "effort-minimal", Reasoning: true}, all[2:]},
		"Together":        {either("top_logprobs", parallel(`"a":-1`), parallel(`"a":-1,"b":-2,"c":-3`)), apis.Dialect{IntegerLogprobs: true}, all},
		"ignored cap field": {either("max_tokens", strings.Replace(chatReply, "Hi", strings.Repeat("Hi ", 40), 1), chatReply),
			apis.Dialect{CapField: "max_completion_tokens"}, all[1:]},
		"effort none restores sampling": {func(r received) response {
			if r.has("temperature") && r.body.Get("reasoning_effort").Str != "none" {
				return complaint(400, "Unsupported value: 'temperature'")
			}
			return response{body: rankedReply}
		}, apis.Dialect{Thinking: "effort-none", Refuses: []apis.Feature{}}, all},
		"an error that names nothing": {func(r received) response {
			if r.has("stop") {
				return complaint(400, "Bad request")
			}
			return response{body: rankedReply}
		}, apis.Dialect{MinCap: 16, Refuses: []apis.Feature{"stop"}}, all},
	} {
		t.Run(name, func(t *testing.T) {
			client := serve(t, apis.OpenAI, test.answer).client()
			_, modes, outage := client.Learn(t.Context())
			require.Nil(t, outage)
			assert.Equal(t, test.want, client.Dialect())
			assert.Equal(t, test.modes, modes)
		})
	}
}
