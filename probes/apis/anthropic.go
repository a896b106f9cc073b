package apis

import (
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/tidwall/gjson"
)

func anthropicAdapter() Adapter {
	return Adapter{
		api:       Anthropic,
		version:   "/v1",
		suffix:    `/messages$|/models/[^/]+:(rawPredict|streamRawPredict)$`,
		publisher: "anthropic",
		onVertex:  anthropicOnVertex,
		path:      func(string, bool) string { return "/messages" },
		authorize: func(header http.Header, key string) {
			header.Set("X-Api-Key", key)
		},
		headers: map[string]string{"Anthropic-Version": "2023-06-01"},
		listing: Listing{entries: "data", name: "id", size: url.Values{"limit": {"1000"}}, cursor: "after_id"},
		encode:  encodeAnthropic,
		decode: func(body gjson.Result) Reply {
			var reply Reply
			readAnthropic(&reply, body)
			reply.ended = body.Get("content").Exists()
			return reply
		},
		fold:   foldAnthropic,
		frames: serverSentEvents,
		curbs: []Curb{
			{Name: "thinking-disabled", fields: object{"thinking": object{"type": "disabled"}}},
			{Name: "between-tools", fields: object{"thinking": object{"type": "between_tools"}}},
			{Name: "effort-low", Lowers: true, fields: object{"output_config": object{"effort": "low"}}},
		},
		effort: func(r Request) object {
			return object{"thinking": object{"type": "adaptive"}, "output_config": object{"effort": r.Effort}}
		},
		required: []string{
			"id", "type", "role", "model", "content", "content[].type", "stop_reason",
			"usage.input_tokens", "usage.output_tokens",
		},
	}
}

func encodeAnthropic(r Request) object {
	body := object{"model": r.Model, "messages": r.messages(false, anthropicTurn), "max_tokens": r.Cap}
	setIf(r.System != "", body, "system", r.System)
	if r.CachePrefix {
		body["system"] = []object{{"type": "text", "text": r.System, "cache_control": object{"type": "ephemeral"}}}
	}
	setIf(r.accepts(FeatureTemperature), body, "temperature", r.temperature())
	setIf(len(r.Stop) > 0, body, "stop_sequences", r.Stop)
	setIf(r.accepts(FeatureUser), body, "metadata", object{"user_id": r.Caller})
	setIf(r.Stream, body, "stream", true)
	setIf(len(r.Tools) > 0, body, "tools", functions(r.Tools, "input_schema"))
	if r.Format != nil {
		body["output_config"] = object{"format": object{"type": "json_schema", "schema": r.Format.Document}}
	}
	return body
}

func anthropicTurn(turn Turn) []object {
	if len(turn.Calls)+len(turn.Results) == 0 {
		return []object{{"role": turn.Role, "content": turn.content("text", anthropicFile)}}
	}
	var blocks []object
	for _, result := range turn.Results {
		blocks = append(blocks, object{"type": "tool_result", "tool_use_id": result.ID, "content": result.Content})
	}
	blocks = append(blocks, turn.parts(object{"type": "text", "text": turn.Text}, anthropicFile)...)
	for _, call := range turn.Calls {
		blocks = append(blocks, object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": json.RawMessage(call.Arguments)})
	}
	return []object{{"role": turn.Role, "content": blocks}}
}

func anthropicFile(file Attachment) object {
	part := object{"type": "document", "source": object{"type": "base64", "media_type": file.MediaType, "data": file.base64()}}
	setIf(file.isImage(), part, "type", "image")
	return part
}

var anthropicFinishes = map[string]Finish{
	"end_turn": FinishStop, "stop_sequence": FinishStop, "pause_turn": FinishStop,
	"max_tokens": FinishLength, "model_context_window_exceeded": FinishLength,
	"tool_use": FinishTool, "refusal": FinishFiltered, "schema_enforcement_failed": FinishFiltered,
}

func readAnthropic(reply *Reply, message gjson.Result) {
	reply.ID, reply.Label = message.Get("id").String(), message.Get("model").String()
	reply.Provider = message.Get("provider").String()
	reply.Finish = finishFrom(message.Get("stop_reason"), anthropicFinishes)
	readBlocks(reply, message.Get("content"))
	readAnthropicUsage(reply, message.Get("usage"))
}

// readBlocks reads typed content blocks, which some OpenAI-style hosts use too.
func readBlocks(reply *Reply, blocks gjson.Result) {
	for _, block := range blocks.Array() {
		switch block.Get("type").String() {
		case "text", "text_delta":
			reply.Text += block.Get("text").String()
		case "tool_use":
			reply.call(block.Get("id"), block.Get("name"), block.Get("input"))
		case "thinking", "thinking_delta", "redacted_thinking":
			// Mistral nests text blocks in its thinking.
			if thinking := block.Get("thinking"); thinking.IsArray() {
				for _, text := range thinking.Get("#.text").Array() {
					reply.Reasoning += text.String()
				}
			}
			reply.think(block.Get("thinking").Str)
		}
	}
}

func foldAnthropic(reply *Reply, event gjson.Result) {
	number := event.Get("index").Int()
	switch event.Get("type").String() {
	case "message_start":
		readAnthropic(reply, event.Get("message"))
	case "content_block_start":
		if block := event.Get("content_block"); block.Get("type").Str == "tool_use" {
			reply.callPiece(number, ToolCall{block.Get("id").String(), block.Get("name").String(), block.Get("input").Raw})
		} else {
			readBlocks(reply, block)
		}
	case "content_block_delta":
		readBlocks(reply, event.Get("delta"))
		reply.argumentsPiece(number, event.Get("delta.partial_json").Str)
	case "message_delta":
		keepLast(&reply.Finish, finishFrom(event.Get("delta.stop_reason"), anthropicFinishes))
		readAnthropicUsage(reply, event.Get("usage"))
	case "message_stop":
		reply.ended = true
	}
}

// readAnthropicUsage keeps the last value of each field, as streams repeat some and omit others.
func readAnthropicUsage(reply *Reply, usage gjson.Result) {
	if !usage.IsObject() {
		return
	}
	if reply.Usage == nil {
		reply.Usage = &Usage{}
	}
	u := reply.Usage
	uncached := u.Input - u.Cached - reply.cacheWrites
	keepLast(&uncached, tokens(usage, "input_tokens"))
	keepLast(&u.Cached, tokens(usage, "cache_read_input_tokens"))
	keepLast(&reply.cacheWrites, tokens(usage, "cache_creation_input_tokens"))
	keepLast(&u.Output, tokens(usage, "output_tokens"))
	keepLast(&u.Reasoning, tokens(usage, "output_tokens_details.thinking_tokens"))
	u.Input = uncached + u.Cached + reply.cacheWrites
}
