package apis

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"
	"unicode"

	"github.com/aws/smithy-go/encoding/httpbinding"
	"github.com/tidwall/gjson"

	"driftgate/probes/cloud"
)

func bedrockAdapter() Adapter {
	return Adapter{
		api:    Bedrock,
		cloud:  cloud.AWS,
		suffix: `/model/.+/converse(-stream)?$`,
		path: func(model string, stream bool) string {
			// A model may be an ARN, whose colons and slashes AWS's clients escape.
			path := "/model/" + httpbinding.EscapePath(model, true) + "/converse"
			if stream {
				return path + "-stream"
			}
			return path
		},
		authorize: bearer,
		listing:   Listing{instead: "`aws bedrock list-inference-profiles` and `aws bedrock list-foundation-models`"},
		encode:    encodeBedrock,
		decode:    decodeBedrock,
		fold:      foldBedrock,
		frames:    awsEvents,
		curbs: []Curb{
			{Name: "thinking-disabled", fields: modelFields("thinking", object{"type": "disabled"})},
			{Name: "between-tools", fields: modelFields("thinking", object{"type": "between_tools"})},
			{Name: "reasoning-low", Lowers: true, fields: modelFields("reasoning_effort", "low")},
			{Name: "effort-low", Lowers: true, fields: object{"outputConfig": object{"effort": "low"}}},
		},
		effort:   bedrockEffort,
		required: []string{"output.message.role", "output.message.content", "stopReason", "usage.inputTokens", "usage.outputTokens", "usage.totalTokens"},
	}
}

// modelFields holds a field that Converse passes to the model unread.
func modelFields(name string, value any) object {
	return object{"additionalModelRequestFields": object{name: value}}
}

// bedrockEffort asks in the words of the model's maker, as few models take Converse's own.
func bedrockEffort(r Request) object {
	fields := object{"outputConfig": object{"effort": r.Effort}}
	switch curb := r.Dialect.Thinking; {
	case strings.Contains(r.Model, "amazon.nova"):
		return modelFields("reasoningConfig", object{"type": "enabled", "maxReasoningEffort": r.Effort})
	case strings.Contains(r.Model, "qwen."):
		return modelFields("reasoning_config", r.Effort)
	case strings.Contains(r.Model, "anthropic."), curb == "thinking-disabled", curb == "between-tools":
		merge(fields, modelFields("thinking", object{"type": "adaptive"}))
	case strings.Contains(r.Model, "openai."), curb == "reasoning-low":
		return modelFields("reasoning_effort", r.Effort)
	}
	return fields
}

func encodeBedrock(r Request) object {
	config := object{}
	setIf(!r.Uncapped, config, "maxTokens", r.Cap)
	setIf(r.accepts(FeatureTemperature), config, "temperature", r.temperature())
	setIf(len(r.Stop) > 0, config, "stopSequences", r.Stop)
	body := object{"messages": alternating(r.messages(false, bedrockTurn)), "inferenceConfig": config}
	setIf(r.accepts(FeatureUser) && r.Caller != "", body, "requestMetadata", object{"user": r.Caller})
	system := []object{{"text": r.System}}
	if r.CachePrefix && r.accepts(FeatureCachePoint) {
		system = append(system, object{"cachePoint": object{"type": "default"}})
	}
	setIf(r.System != "", body, "system", system)
	var tools []object
	for _, tool := range r.Tools {
		spec := object{"name": tool.Name, "inputSchema": object{"json": tool.Document}}
		setIf(tool.Description != "", spec, "description", tool.Description)
		tools = append(tools, object{"toolSpec": spec})
	}
	setIf(len(tools) > 0, body, "toolConfig", object{"tools": tools})
	if r.Format != nil {
		schema := object{"name": r.Format.Name, "schema": string(r.Format.Document)}
		body["outputConfig"] = object{"textFormat": object{"type": "json_schema", "structure": object{"jsonSchema": schema}}}
	}
	return body
}

// alternating joins messages in a row from one role, which Converse refuses.
func alternating(messages []object) []object {
	joined := []object{}
	for _, message := range messages {
		if last := len(joined) - 1; last >= 0 && joined[last]["role"] == message["role"] {
			joined[last]["content"] = append(joined[last]["content"].([]object), message["content"].([]object)...)
		} else {
			joined = append(joined, message)
		}
	}
	return joined
}

func bedrockTurn(turn Turn) []object {
	blocks := []object{}
	for _, result := range turn.Results {
		blocks = append(blocks, object{"toolResult": object{"toolUseId": result.ID, "content": []object{{"text": result.Content}}}})
	}
	blocks = append(blocks, turn.parts(object{"text": turn.Text}, bedrockFile)...)
	for _, call := range turn.Calls {
		blocks = append(blocks, object{"toolUse": object{"toolUseId": call.ID, "name": call.Name, "input": json.RawMessage(call.Arguments)}})
	}
	return []object{{"role": turn.Role, "content": blocks}}
}

func bedrockFile(file Attachment) object {
	subtype := path.Base(file.MediaType)
	part := object{"format": cmp.Or(map[string]string{"plain": "txt", "markdown": "md"}[subtype], subtype), "source": object{"bytes": file.base64()}}
	if file.isImage() {
		return object{"image": part}
	}
	// A name may hold little but letters, digits and single spaces: not even the dot of a file's ending.
	words := strings.FieldsFunc(file.Name, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	part["name"] = cmp.Or(strings.Join(words, " "), "document")
	return object{"document": part}
}

var bedrockFinishes = map[string]Finish{
	"end_turn": FinishStop, "stop_sequence": FinishStop, "malformed_model_output": FinishStop,
	"max_tokens": FinishLength, "model_context_window_exceeded": FinishLength,
	"tool_use": FinishTool, "malformed_tool_use": FinishTool,
	"guardrail_intervened": FinishFiltered, "content_filtered": FinishFiltered, "refusal": FinishFiltered,
}

// decodeBedrock gives no label and no id, as Converse has neither.
func decodeBedrock(body gjson.Result) Reply {
	reply := Reply{Finish: finishFrom(body.Get("stopReason"), bedrockFinishes), ended: body.Get("output.message").IsObject()}
	for _, block := range body.Get("output.message.content").Array() {
		readBedrockBlock(&reply, block)
		reply.call(block.Get("toolUse.toolUseId"), block.Get("toolUse.name"), block.Get("toolUse.input"))
	}
	readBedrockUsage(&reply, body.Get("usage"))
	return reply
}

// readBedrockBlock reads the text and the reasoning of a whole block, or of a piece of one.
func readBedrockBlock(reply *Reply, block gjson.Result) {
	reply.Text += block.Get("text").String()
	for _, cited := range block.Get("citationsContent.content.#.text").Array() {
		reply.Text += cited.String()
	}
	if reasoning := block.Get("reasoningContent"); reasoning.IsObject() {
		reply.think(reasoning.Get("reasoningText.text").Str + reasoning.Get("text").Str)
	}
}

func foldBedrock(reply *Reply, event gjson.Result) {
	for kind, content := range event.ForEach {
		number := content.Get("contentBlockIndex").Int()
		switch kind.Str {
		case "contentBlockStart":
			if use := content.Get("start.toolUse"); use.IsObject() {
				reply.callPiece(number, ToolCall{use.Get("toolUseId").String(), use.Get("name").String(), "{}"})
			}
		case "contentBlockDelta":
			readBedrockBlock(reply, content.Get("delta"))
			reply.argumentsPiece(number, content.Get("delta.toolUse.input").Str)
		case "messageStop":
			reply.Finish, reply.ended = finishFrom(content.Get("stopReason"), bedrockFinishes), true
		case "metadata":
			readBedrockUsage(reply, content.Get("usage"))
		}
	}
}

// readBedrockUsage adds the cache's reads and writes, which inputTokens leaves out.
func readBedrockUsage(reply *Reply, usage gjson.Result) {
	if usage.IsObject() {
		cached := tokens(usage, "cacheReadInputTokens")
		reply.Usage = &Usage{
			Input:  tokens(usage, "inputTokens") + cached + tokens(usage, "cacheWriteInputTokens"),
			Output: tokens(usage, "outputTokens"), Cached: cached, Total: tokens(usage, "totalTokens"),
		}
	}
}
