package probes

import (
	"net/http"
	"net/url"

	"github.com/tidwall/gjson"
)

func anthropicAdapter() adapter {
	return adapter{
		api:     Anthropic,
		version: "/v1",
		suffix:  `/messages$`,
		path:    func(string, bool) string { return "/messages" },
		authorize: func(header http.Header, key string) {
			header.Set("X-Api-Key", key)
		},
		headers: map[string]string{"Anthropic-Version": "2023-06-01"},
		listing: listing{entries: "data", name: "id", size: url.Values{"limit": {"1000"}}, cursor: "after_id"},
		encode:  encodeAnthropic,
		decode: func(body gjson.Result) Reply {
			var reply Reply
			readAnthropic(&reply, body)
			reply.ended = body.Get("content").Exists()
			return reply
		},
		fold: foldAnthropic,
		thinking: []thinkingSwitch{
			{name: "thinking-disabled", fields: object{"thinking": object{"type": "disabled"}}},
			{name: "between-tools", fields: object{"thinking": object{"type": "between_tools"}}},
			{name: "effort-low", lowers: true, fields: object{"output_config": object{"effort": "low"}}},
		},
		required: []string{
			"id", "type", "role", "model", "content", "content[].type", "stop_reason",
			"usage.input_tokens", "usage.output_tokens",
		},
	}
}

func encodeAnthropic(r request) object {
	body := object{"model": r.model, "messages": r.messages(false, anthropicParts), "max_tokens": r.Cap}
	setIf(r.System != "", body, "system", r.System)
	if r.CachePrefix {
		body["system"] = []object{{"type": "text", "text": r.System, "cache_control": object{"type": "ephemeral"}}}
	}
	setIf(r.accepts(featureTemperature), body, "temperature", r.temperature())
	setIf(len(r.Stop) > 0, body, "stop_sequences", r.Stop)
	setIf(r.accepts(featureUser), body, "metadata", object{"user_id": r.user})
	setIf(r.Stream, body, "stream", true)
	if r.Tool != nil {
		body["tools"] = []object{r.Tool.function("input_schema")}
	}
	if r.Format != nil {
		body["output_config"] = object{"format": object{"type": "json_schema", "schema": r.Format.document()}}
	}
	return body
}

func anthropicParts(file *Attachment, text string) []object {
	part := object{"type": "document", "source": object{"type": "base64", "media_type": file.MediaType, "data": file.base64()}}
	setIf(file.isImage(), part, "type", "image")
	return []object{part, {"type": "text", "text": text}}
}

var anthropicFinishes = map[string]Finish{
	"end_turn": FinishStop, "stop_sequence": FinishStop, "pause_turn": FinishStop,
	"max_tokens": FinishLength, "model_context_window_exceeded": FinishLength,
	"tool_use": FinishTool, "refusal": FinishFiltered, "schema_enforcement_failed": FinishFiltered,
}

func readAnthropic(reply *Reply, message gjson.Result) {
	reply.id, reply.label = message.Get("id").String(), message.Get("model").String()
	reply.provider = message.Get("provider").String()
	reply.finish = finishFrom(message.Get("stop_reason"), anthropicFinishes)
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
			reply.call(block, "input")
		case "thinking", "thinking_delta", "redacted_thinking":
			reply.thought = true
		}
	}
}

func foldAnthropic(reply *Reply, event gjson.Result) {
	switch event.Get("type").String() {
	case "message_start":
		readAnthropic(reply, event.Get("message"))
	case "content_block_start":
		readBlocks(reply, event.Get("content_block"))
	case "content_block_delta":
		readBlocks(reply, event.Get("delta"))
	case "message_delta":
		keepLast(&reply.finish, finishFrom(event.Get("delta.stop_reason"), anthropicFinishes))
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
	if reply.usage == nil {
		reply.usage = &Usage{}
	}
	u := reply.usage
	uncached := u.Input - u.Cached - reply.cacheWrites
	keepLast(&uncached, tokens(usage, "input_tokens"))
	keepLast(&u.Cached, tokens(usage, "cache_read_input_tokens"))
	keepLast(&reply.cacheWrites, tokens(usage, "cache_creation_input_tokens"))
	keepLast(&u.Output, tokens(usage, "output_tokens"))
	keepLast(&u.Reasoning, tokens(usage, "output_tokens_details.thinking_tokens"))
	u.Input = uncached + u.Cached + reply.cacheWrites
}
