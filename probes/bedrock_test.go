package probes_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/smithy-go/eventstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/transport"
)

const converseReply = `{"output":{"message":{"role":"assistant","content":[{"reasoningContent":{"reasoningText":{"text":"Hm"}}},{"text":"Hi"},
	{"toolUse":{"toolUseId":"c","name":"f","input":{"x":1}}},{"toolUse":{"toolUseId":"d","name":"g","input":{}}}]}},"stopReason":"tool_use",
	"usage":{"inputTokens":5,"cacheReadInputTokens":100,"cacheWriteInputTokens":20,"outputTokens":7,"totalTokens":132}}`

// awsMessages frames pairs of a type and a payload.
func awsMessages(pairs ...string) string {
	var stream bytes.Buffer
	for i := 0; i < len(pairs); i += 2 {
		name := ":event-type"
		if strings.HasSuffix(pairs[i], "Exception") {
			name = ":exception-type"
		}
		headers := eventstream.Headers{{Name: name, Value: eventstream.StringValue(pairs[i])}}
		_ = eventstream.NewEncoder().Encode(&stream, eventstream.Message{Headers: headers, Payload: []byte(pairs[i+1])})
	}
	return stream.String()
}

func converseStream() string {
	return awsMessages("messageStart", `{"role":"assistant"}`,
		"contentBlockDelta", `{"contentBlockIndex":0,"delta":{"reasoningContent":{"text":"Hm"}}}`,
		"contentBlockDelta", `{"contentBlockIndex":1,"delta":{"text":"H"},"p":"abc"}`, "contentBlockDelta", `{"contentBlockIndex":1,"delta":{"text":"i"}}`,
		"contentBlockStart", `{"contentBlockIndex":2,"start":{"toolUse":{"toolUseId":"c","name":"f"}}}`,
		"contentBlockDelta", `{"contentBlockIndex":2,"delta":{"toolUse":{"input":"{\"x\""}}}`, "contentBlockDelta", `{"contentBlockIndex":2,"delta":{"toolUse":{"input":":1}"}}}`,
		"contentBlockStart", `{"contentBlockIndex":3,"start":{"toolUse":{"toolUseId":"d","name":"g"}}}`, "aLaterKind", ``,
		"messageStop", `{"stopReason":"tool_use"}`,
		"metadata", `{"usage":{"inputTokens":5,"cacheReadInputTokens":100,"cacheWriteInputTokens":20,"outputTokens":7,"totalTokens":132}}`)
}

func decode(api apis.API, stream bool, body string) (x apis.Exchange, problem *transport.Setback) {
	adapter, _ := apis.For(api)
	problem = x.Read(adapter, stream, &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(body))})
	return x, problem
}

func TestConverseReadsTheSameBufferedAndStreamed(t *testing.T) {
	for body, stream := range map[string]bool{converseReply: false, converseStream(): true} {
		x, problem := decode(apis.Bedrock, stream, body)
		require.Nil(t, problem)
		assert.Empty(t, x.Incidents)
		assert.Equal(t, []string{"Hi", "Hm", "", "tool"}, []string{x.Reply.Text, x.Reply.Reasoning, x.Reply.Label, string(x.Reply.Finish)})
		assert.Equal(t, []apis.ToolCall{{ID: "c", Name: "f", Arguments: `{"x":1}`}, {ID: "d", Name: "g", Arguments: `{}`}}, x.Reply.Calls)
		assert.Equal(t, &apis.Usage{Input: 125, Cached: 100, Output: 7, Total: 132}, x.Reply.Usage)
	}
}

func TestADamagedEventStreamNeverPassesForWhole(t *testing.T) {
	whole := converseStream()
	for end := range len(whole) {
		x, problem := decode(apis.Bedrock, true, whole[:end])
		assert.True(t, problem != nil || x.Reply.Usage == nil, "cut at %d", end)
	}
	_, problem := decode(apis.Bedrock, true, whole[:len(whole)-4])
	assert.NotNil(t, problem, "cut before the last checksum")
	rapid.Check(t, func(t *rapid.T) {
		damaged := []byte(whole)
		damaged[rapid.IntRange(0, len(whole)-1).Draw(t, "at")] ^= rapid.ByteRange(1, 255).Draw(t, "bits")
		_, problem := decode(apis.Bedrock, true, string(damaged))
		require.NotNil(t, problem)
	})
}

func TestBedrockErrorsHaveTheirCause(t *testing.T) {
	for exception, want := range map[string]transport.Cause{
		"throttlingException": transport.CauseThrottled, "validationException": transport.CauseRefused,
		"modelStreamErrorException": transport.CauseServer, "aLaterException": transport.CauseServer,
	} {
		_, problem := decode(apis.Bedrock, true, awsMessages("messageStart", `{}`, exception, `{"message":"No"}`))
		assert.Equal(t, transport.Failure{Cause: want, Status: 200, Message: "HTTP 200: No"}, problem.Failure, exception)
	}
	for _, test := range []struct {
		status          int
		exception, body string
		want            transport.Cause
	}{
		{429, "ThrottlingException", `{"message":"Too many requests"}`, transport.CauseThrottled},
		{429, "ThrottlingException", `{"message":"Too many tokens per day"}`, transport.CauseQuota},
		{400, "ServiceQuotaExceededException:http://example/", `{"message":"Too many"}`, transport.CauseThrottled},
		{400, "ValidationException", `{"message":"Too many images"}`, transport.CauseRefused},
		{424, "ModelErrorException", `{"message":"Too many faults"}`, transport.CauseServer},
		{403, "AccessDeniedException", `{"Message":"Too many doors"}`, transport.CauseAuth},
	} {
		problem := transport.Refusal(test.status, http.Header{"X-Amzn-Errortype": {test.exception}}, []byte(test.body))
		assert.Equal(t, test.want, problem.Cause, test)
		assert.Contains(t, problem.Message, "Too many")
	}
}

func TestAModelWithoutAPromptCacheGetsNoCachePoint(t *testing.T) {
	s := serve(t, apis.Bedrock, func(r received) response {
		if r.has("system.1.cachePoint") {
			return response{status: 403, body: `{"message":"Your request did not allow prompt caching."}`}
		}
		return response{body: `{"output":{"message":{"content":[{"text":"Hi"}]}},"stopReason":"max_tokens"}`}
	})
	assert.Nil(t, s.send(families.CacheID).Failure)
	assert.Len(t, s.received(), 2)
}

func TestConverseAsksForEffortInTheMakersWords(t *testing.T) {
	adapter, _ := apis.For(apis.Bedrock)
	for model, want := range map[string]string{
		"us.anthropic.claude-sonnet-4-6": `[{"thinking":{"type":"adaptive"}},{"effort":"high"}]`,
		"us.amazon.nova-2-lite-v1:0":     `[{"reasoningConfig":{"type":"enabled","maxReasoningEffort":"high"}},null]`,
		"openai.gpt-oss-120b-1:0":        `[{"reasoning_effort":"high"},null]`,
		"qwen.qwen3-32b-v1:0":            `[{"reasoning_config":"high"},null]`,
		"another":                        `[null,{"effort":"high"}]`,
	} {
		body, err := adapter.Encode(adapter.Fit(apis.Prompt{User: "U", Effort: apis.HighEffort}, model, apis.Dialect{}), nil)
		require.NoError(t, err)
		var fields map[string]any
		require.NoError(t, json.Unmarshal(body, &fields))
		got, _ := json.Marshal([]any{fields["additionalModelRequestFields"], fields["outputConfig"]})
		assert.JSONEq(t, want, string(got), model)
	}
}

func TestGeminiInputFollowsFromTheTotalWhereItIsLeftOut(t *testing.T) {
	x, problem := decode(apis.Gemini, false, `{"candidates":[],"usageMetadata":{"candidatesTokenCount":3,"thoughtsTokenCount":2,"totalTokenCount":12}}`)
	require.Nil(t, problem)
	assert.Equal(t, &apis.Usage{Input: 7, Output: 5, Reasoning: 2, Total: 12}, x.Reply.Usage)
}

const vertexLocation = "/v1/projects/p/locations/l"

func TestCloudURLsAreTakenAsPeoplePasteThem(t *testing.T) {
	for _, test := range []struct {
		api         apis.API
		model, want string
		paths       []string
	}{
		{apis.Bedrock, "arn:a/b", "/model/arn%3Aa%2Fb/converse", []string{"", "/", "/model/x/converse", "/model/arn%3Ac%2Fd/converse-stream"}},
		{apis.Gemini, "publishers/google/models/m", vertexLocation + "/publishers/google/models/m:generateContent", []string{
			vertexLocation, vertexLocation + "/publishers/google/", vertexLocation + "/publishers/google/models/x:streamGenerateContent?alt=sse",
		}},
		{apis.Anthropic, "m@1", vertexLocation + "/publishers/anthropic/models/m@1:rawPredict", []string{
			vertexLocation, vertexLocation + "/publishers/anthropic/models/x", vertexLocation + "/publishers/anthropic/models/x:streamRawPredict",
		}},
		{apis.OpenAI, "m", vertexLocation + "/endpoints/openapi/chat/completions", []string{vertexLocation + "/endpoints/openapi"}},
		{apis.OpenAI, "m", "/models/chat/completions", []string{"/models/chat/completions"}},
	} {
		for _, path := range test.paths {
			s := serve(t, test.api, noRetry(response{status: 404}))
			s.endpoint.BaseURL, s.endpoint.Model = s.endpoint.BaseURL+path, test.model
			s.send(hello)
			assert.Equal(t, test.want, s.received()[0].RequestURI, path)
		}
	}
}

// Address only parses, so none of these hosts is contacted.
func TestAURLOfTheWrongKindGetsAHint(t *testing.T) {
	const gateway, bedrock, vertex = "https://gateway.example", "https://bedrock-runtime.us-east-1.amazonaws.com", "https://us-east5-aiplatform.googleapis.com"
	for _, test := range []struct {
		api       apis.API
		url, want string
	}{
		{apis.OpenAI, gateway + "/v1/embeddings/", "--api embeddings"},
		{apis.OpenAI, gateway + "/openai/deployments/d/embeddings?api-version=1", "--api embeddings"},
		{apis.Gemini, gateway + "/v1beta/models/m:batchEmbedContents", "--api embeddings"},
		{apis.Gemini, vertex + vertexLocation + "/publishers/google/models/text-embedding-005:predict", "--api embeddings"},
		{apis.OpenAI, gateway + "/v1/completions", "plain text completions"},
		{apis.Anthropic, gateway + "/v1/models", "leave /models out"},
		{apis.OpenAI, gateway + "/api/chat", "Ollama"},
		{apis.Anthropic, gateway + "/v1/messages/count_tokens", "counts tokens"},
		{apis.OpenAI, gateway + "/v1/audio/speech", "takes no chats"},
		{apis.OpenAI, gateway + "/model/m/converse", "set the API to bedrock"},
		{apis.Anthropic, bedrock, "set the API to bedrock"},
		{apis.Bedrock, bedrock + "/model/m/invoke", "InvokeModel: leave out /model"},
		{apis.Bedrock, bedrock + "/openai/v1", "no path"},
		{apis.Bedrock, "https://bedrock.us-east-1.amazonaws.com", "use bedrock-runtime"},
		{apis.Bedrock, "https://bedrock-mantle.us-east-1.api.aws", "no Converse"},
		{apis.Gemini, vertex + "/v1", "names the project"},
		{apis.OpenAI, vertex + vertexLocation, "set the API to gemini or anthropic"},
		{apis.Gemini, vertex + vertexLocation + "/publishers/anthropic", "set the API to anthropic"},
		{apis.Anthropic, vertex + vertexLocation + "/publishers/mistralai/models/m:rawPredict", "/endpoints/openapi"},
		{apis.OpenAI, "https://generativelanguage.googleapis.com", "set the API to gemini"},
	} {
		_, err := probes.Endpoint{BaseURL: test.url, API: test.api}.Address()
		assert.ErrorContains(t, err, test.want, test.url)
	}
	for url, api := range map[string]apis.API{
		bedrock + "/openai/v1": apis.OpenAI, vertex + "/v1/publishers/google": apis.Gemini, "https://r.services.ai.azure.com/models": apis.OpenAI,
	} {
		_, err := probes.Endpoint{BaseURL: url, API: api}.Address()
		assert.NoError(t, err, url)
	}
}
