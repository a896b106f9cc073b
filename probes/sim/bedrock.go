package sim

import (
	"bytes"
	"cmp"
	"net/http"
	"strings"

	"github.com/aws/smithy-go/eventstream"
	"github.com/tidwall/gjson"
)

// bedrockAPI is Bedrock's Converse.
type bedrockAPI struct{}

// locateBedrock reports whether the path is one of Converse.
func (x *exchange) locateBedrock() bool {
	rest, found := strings.CutPrefix(x.http.URL.Path, "/model/")
	rest, stream := strings.CutSuffix(rest, "-stream")
	model, converse := strings.CutSuffix(rest, "/converse")
	if found && converse {
		x.api, x.model, x.stream = bedrockAPI{}, model, stream
	}
	return found && converse
}

// key is an API key, or the id of the access key that signed the request. The signature is not verified.
func (bedrockAPI) key(x *exchange) string {
	authorization := x.http.Header.Get("Authorization")
	if scope, signed := strings.CutPrefix(authorization, "AWS4-HMAC-SHA256 Credential="); signed {
		id, _, _ := strings.Cut(scope, "/")
		return id
	}
	return strings.TrimPrefix(authorization, "Bearer ")
}

func (bedrockAPI) fields() string {
	return "messages system inferenceConfig toolConfig outputConfig guardrailConfig additionalModelRequestFields " +
		"additionalModelResponseFieldPaths requestMetadata performanceConfig serviceTier promptVariables"
}

func (bedrockAPI) identify() (prefix string, length int, snapshot string) { return "", 22, "" }

// listing is never asked for, as Bedrock lists its models on another host.
func (bedrockAPI) listing(*exchange) object { return nil }

func (bedrockAPI) parse(x *exchange) *failure {
	get := x.json.Get
	x.addSystem(get("system"))
	for i, message := range get("messages").Array() {
		t := turn{byModel: message.Get("role").Str == "assistant"}
		if i == 0 && t.byModel || i > 0 && x.turns[i-1].byModel == t.byModel {
			return invalid("", "", "A conversation must start with a user message, and alternate between user and assistant roles.")
		}
		for _, block := range message.Get("content").Array() {
			if strings.Contains(block.Get("document.name").Str, ".") {
				return invalid("", "", "The document file name can only contain alphanumeric characters, whitespace characters, hyphens, parentheses, and square brackets.")
			}
			t.text += block.Get("text").Str
			t.reasoning += block.Get("reasoningContent.reasoningText.text").Str
			t.results += textOf(block.Get("toolResult.content"))
			if use := block.Get("toolUse"); use.Exists() {
				t.calls += use.Get("name").Str + " " + compact(use.Get("input"))
			}
		}
		if t.calls+t.results != "" && !get("toolConfig").Exists() {
			return invalid("", "", "The toolConfig field must be defined when using toolUse and toolResult content blocks.")
		}
		x.turns = append(x.turns, t)
	}
	x.addTools(get("toolConfig.tools.#.toolSpec"), "inputSchema.json")
	x.chooseTool(get("toolConfig.toolChoice.@keys.0").Str, get("toolConfig.toolChoice.tool.name").Str)
	x.schema = gjson.Parse(get("outputConfig.textFormat.structure.jsonSchema.schema").Str)
	x.limit, x.temperature, x.stops = get("inferenceConfig.maxTokens"), get("inferenceConfig.temperature"), get("inferenceConfig.stopSequences").Array()
	x.cacheable = bytes.Contains(x.raw, []byte(`"cachePoint"`))
	effort := get("outputConfig.effort").Str
	// From here on the request is what Converse passes to the model, where its switches for thinking are.
	x.json = get("additionalModelRequestFields")
	x.effort = cmp.Or(effort, firstOf(x.json, "reasoning_effort", "reasoning_config", "reasoningConfig.maxReasoningEffort", "output_config.effort").Str)
	thinking := x.json.Get("thinking.type").Str
	x.asksToThink, x.thinkingBudget = thinking == "adaptive", int(x.json.Get("thinking.budget_tokens").Int())
	return x.refuseAsClaude(thinking)
}

func (b bedrockAPI) body(x *exchange) object {
	blocks := []object{}
	if x.thought {
		blocks = append(blocks, object{"reasoningContent": object{"reasoningText": object{"text": "", "signature": x.randomText(32)}}})
	}
	if len(x.tokens) > 0 {
		blocks = append(blocks, object{"text": x.text()})
	}
	for _, id := range x.callIDs("tooluse_") {
		blocks = append(blocks, object{"toolUse": object{"toolUseId": id, "name": x.call.Tool, "input": x.call.arguments()}})
	}
	reply := b.metadata(x)
	reply["output"], reply["stopReason"] = object{"message": object{"role": "assistant", "content": blocks}}, anthropicAPI{}.finish(x)
	return reply
}

func (b bedrockAPI) events(x *exchange) []object {
	events, index := []object{{"type": "messageStart", "role": "assistant"}}, 0
	delta := func(delta object) {
		events = append(events, object{"type": "contentBlockDelta", "contentBlockIndex": index, "delta": delta})
	}
	stop := func() {
		events, index = append(events, object{"type": "contentBlockStop", "contentBlockIndex": index}), index+1
	}
	if x.thought {
		delta(object{"reasoningContent": object{"signature": x.randomText(32)}})
		stop()
	}
	for _, t := range x.tokens {
		delta(object{"text": t.text})
	}
	if len(x.tokens) > 0 {
		stop()
	}
	for _, id := range x.callIDs("tooluse_") {
		start := object{"toolUse": object{"toolUseId": id, "name": x.call.Tool}}
		events = append(events, object{"type": "contentBlockStart", "contentBlockIndex": index, "start": start})
		for piece := range pieces(x.call.Arguments) {
			delta(object{"toolUse": object{"input": piece}})
		}
		stop()
	}
	if !x.NoEndMark {
		events = append(events, object{"type": "messageStop", "stopReason": anthropicAPI{}.finish(x)})
	}
	closing := b.metadata(x)
	closing["type"] = "metadata"
	return append(events, closing)
}

func (bedrockAPI) metadata(x *exchange) object {
	u := x.usage
	return x.withUsage(object{"metrics": object{"latencyMs": x.Latency.Milliseconds()}}, "usage", object{
		"inputTokens": max(0, u.input-u.cached-u.written), "cacheReadInputTokens": u.cached, "cacheWriteInputTokens": u.written,
		"outputTokens": u.output + u.reasoning, "totalTokens": x.total(u),
	})
}

// frame renders an event as a binary message. One without a type is an error.
func (bedrockAPI) frame(event object) []byte {
	var headers eventstream.Headers
	headers.Set(":content-type", eventstream.StringValue("application/json"))
	if kind, ok := event["type"].(string); ok {
		delete(event, "type")
		headers.Set(":message-type", eventstream.StringValue("event"))
		headers.Set(":event-type", eventstream.StringValue(kind))
	} else {
		headers.Set(":message-type", eventstream.StringValue("exception"))
		headers.Set(":exception-type", eventstream.StringValue("internalServerException"))
	}
	var frame bytes.Buffer
	_ = eventstream.NewEncoder().Encode(&frame, eventstream.Message{Headers: headers, Payload: encode(event)}) // A buffer takes every write.
	return frame.Bytes()
}

func (bedrockAPI) failure(_ *exchange, f *failure) object {
	switch {
	case f.status == http.StatusUnauthorized:
		f.status = http.StatusForbidden
	case f.status == statusOverloaded:
		f.status = http.StatusServiceUnavailable
	case f.code == quotaCode:
		f.message = "Too many tokens per day, please wait before trying again."
	}
	return object{"message": f.message, "__type": cmp.Or(map[int]string{
		http.StatusBadRequest: "Validation", http.StatusForbidden: "AccessDenied", http.StatusNotFound: "ResourceNotFound",
		http.StatusTooManyRequests: "Throttling", http.StatusServiceUnavailable: "ServiceUnavailable",
	}[f.status], "InternalServer") + "Exception"}
}
