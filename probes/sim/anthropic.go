package sim

import (
	"bytes"
	"cmp"
	"net/http"
)

const leastThinkingBudget = 1024

// anthropicAPI is Anthropic Messages.
type anthropicAPI struct{}

func (anthropicAPI) key(x *exchange) string { return x.http.Header.Get("X-Api-Key") }

func (anthropicAPI) fields() string {
	return "model messages system max_tokens temperature top_p top_k stop_sequences stream thinking output_config tools tool_choice metadata cache_control"
}

func (anthropicAPI) identify() (prefix string, length int, snapshot string) {
	return "msg_", 24, "-20251001"
}

func (anthropicAPI) parse(x *exchange) *failure {
	get := x.json.Get
	x.addSystem(get("system"))
	x.addMessages(get("messages"), "content")
	x.limit, x.temperature, x.stops, x.effort = get("max_tokens"), get("temperature"), get("stop_sequences").Array(), get("output_config.effort").Str
	x.cacheable = bytes.Contains(x.raw, []byte(`"cache_control"`))
	x.addTools(get("tools"), "input_schema")
	x.chooseTool(get("tool_choice.type").Str, get("tool_choice.name").Str)
	x.schema = firstOf(x.json, "output_config.format.schema", "output_format.schema")
	thinking := get("thinking.type").Str
	x.asksToThink, x.thinkingBudget = thinking == "adaptive", int(get("thinking.budget_tokens").Int())
	switch {
	case x.api == (anthropicAPI{}) && x.http.Header.Get("Anthropic-Version") == "":
		return invalid("", "", "anthropic-version: header is required")
	case !given(x.limit):
		return invalid("", "", "max_tokens: Field required")
	}
	return x.refuseAsClaude(thinking)
}

// refuseAsClaude holds what the model refuses, whichever API brings the request.
func (x *exchange) refuseAsClaude(thinking string) *failure {
	switch {
	case thinking == "enabled" && (x.thinkingBudget < leastThinkingBudget || x.thinkingBudget >= int(x.limit.Int())):
		return invalid("", "", "thinking.budget_tokens: must be at least %d, and less than max_tokens", leastThinkingBudget)
	case x.Reasoning && x.refusesTemperature():
		return invalid("", "", "`temperature` is deprecated for this model.")
	case (x.Reasoning || x.Thinking != "") && !x.switchedOff() && (thinking == "disabled" || thinking == "between_tools"):
		return invalid("", "", `"thinking.type.%s" is not supported for this model.`, thinking)
	}
	return nil
}

func (a anthropicAPI) body(x *exchange) object {
	reply := a.message(x, a.blocks(x), x.usage)
	reply["stop_reason"], reply["stop_sequence"] = a.finish(x), nullable(x.stoppedAt)
	return reply
}

func (a anthropicAPI) events(x *exchange) []object {
	opening := x.usageAfter(1)
	opening.reasoning = 0
	events := []object{{"type": "message_start", "message": a.message(x, []object{}, opening)}, {"type": "ping"}}
	for index, block := range a.blocks(x) {
		delta := func(delta object) {
			events = append(events, object{"type": "content_block_delta", "index": index, "delta": delta})
		}
		events = append(events, object{"type": "content_block_start", "index": index, "content_block": block})
		switch block["type"] {
		case "text":
			block["text"] = ""
			for _, t := range x.tokens {
				delta(object{"type": "text_delta", "text": t.text})
			}
		case "tool_use":
			block["input"] = object{}
			for piece := range pieces(x.call.Arguments) {
				delta(object{"type": "input_json_delta", "partial_json": piece})
			}
		}
		events = append(events, object{"type": "content_block_stop", "index": index})
	}
	closing := object{"type": "message_delta", "delta": object{"stop_reason": a.finish(x), "stop_sequence": nullable(x.stoppedAt)}}
	events = append(events, x.withUsage(closing, "usage", a.usage(x.usage)))
	if !x.NoEndMark {
		events = append(events, object{"type": "message_stop"})
	}
	return events
}

func (a anthropicAPI) message(x *exchange, content []object, u usage) object {
	return x.withUsage(object{"id": x.id, "type": "message", "role": "assistant", "model": x.label,
		"content": content, "stop_reason": nil, "stop_sequence": nil}, "usage", a.usage(u))
}

func (anthropicAPI) blocks(x *exchange) []object {
	blocks := []object{}
	if x.thought {
		blocks = append(blocks, object{"type": "thinking", "thinking": "", "signature": x.randomText(32)})
	}
	if len(x.tokens) > 0 {
		blocks = append(blocks, object{"type": "text", "text": x.text()})
	}
	for _, id := range x.callIDs("toolu_") {
		blocks = append(blocks, object{"type": "tool_use", "id": id, "name": x.call.Tool, "input": x.call.arguments()})
	}
	return blocks
}

func (anthropicAPI) finish(x *exchange) string {
	return x.finishName("end_turn", "max_tokens", "stop_sequence", "tool_use")
}

func (anthropicAPI) usage(u usage) object {
	return object{"input_tokens": max(0, u.input-u.cached-u.written), "cache_read_input_tokens": u.cached, "cache_creation_input_tokens": u.written,
		"output_tokens": u.output + u.reasoning, "output_tokens_details": object{"thinking_tokens": u.reasoning}}
}

func (anthropicAPI) failure(_ *exchange, f *failure) object {
	kind := map[int]string{
		http.StatusBadRequest: "invalid_request_error", http.StatusUnauthorized: "authentication_error",
		http.StatusNotFound: "not_found_error", http.StatusTooManyRequests: "rate_limit_error", statusOverloaded: "overloaded_error",
	}[f.status]
	detail := object{"type": cmp.Or(kind, "api_error"), "message": f.message}
	if f.code == quotaCode {
		detail["details"] = object{"error_code": "enforced_spend_limit_reached"}
	}
	return object{"type": "error", "error": detail}
}
