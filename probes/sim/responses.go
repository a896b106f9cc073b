package sim

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"
)

// responsesAPI is OpenAI Responses, which has Chat's auth, errors and listing.
type responsesAPI struct{ chatAPI }

func (responsesAPI) fields() string {
	return `model input instructions max_output_tokens temperature top_p stream include top_logprobs reasoning text
		tools tool_choice parallel_tool_calls truncation store user metadata prompt_cache_key`
}

func (responsesAPI) identify() (prefix string, length int, snapshot string) {
	return "resp_", 48, "-2024-07-18"
}

func (responsesAPI) parse(x *exchange) *failure {
	get := x.json.Get
	x.addSystem(get("instructions"))
	if input := get("input"); input.Type == gjson.String {
		x.turns = []turn{{text: input.Str}}
	} else {
		x.addMessages(input, "content")
	}
	x.addTools(get("tools"), "parameters")
	x.chooseTool(get("tool_choice").Str, get("tool_choice.name").Str)
	x.schema, x.wantsJSON = get("text.format.schema"), get("text.format.type").Str == "json_object"
	x.limit, x.temperature, x.effort, x.cacheable = get("max_output_tokens"), get("temperature"), get("reasoning.effort").Str, true
	x.logprobs = slices.ContainsFunc(get("include").Array(), func(part gjson.Result) bool { return part.Str == "message.output_text.logprobs" })
	x.top = int(get("top_logprobs").Int())
	switch {
	case given(get("stop")):
		return invalid("unknown_parameter", "stop", "Unknown parameter: 'stop'.")
	case given(x.limit) && x.limit.Int() < minimumCap:
		return belowMinimum("max_output_tokens", minimumCap, x.limit)
	}
	return x.refuseSampling("reasoning.effort")
}

func (r responsesAPI) body(x *exchange) object {
	status := x.finishName("completed", "incomplete", "completed", "completed")
	output := []object{}
	if x.thought {
		output = append(output, object{"id": "rs_" + x.randomText(48), "type": "reasoning", "summary": []object{}})
	}
	if len(x.tokens) > 0 {
		output = append(output, object{"id": "msg_" + x.randomText(48), "type": "message", "role": "assistant", "status": status,
			"content": []object{r.part(x, x.text(), x.tokens)}})
	}
	for _, id := range x.callIDs("call_") {
		output = append(output, object{"id": "fc_" + x.randomText(48), "type": "function_call", "status": status,
			"call_id": id, "name": x.call.Tool, "arguments": x.call.Arguments})
	}
	reply, u := r.response(x, status, output), x.usage
	if x.finish == finishLength {
		reply["incomplete_details"] = object{"reason": cmp.Or(x.FinishReason, "max_output_tokens")}
	}
	return x.withUsage(reply, "usage", object{"input_tokens": u.input, "output_tokens": u.output + u.reasoning, "total_tokens": x.total(u),
		"input_tokens_details": object{"cached_tokens": u.cached + x.PhantomCached}, "output_tokens_details": object{"reasoning_tokens": x.reasoningDetail(u)}})
}

func (r responsesAPI) events(x *exchange) []object {
	var events []object
	add := func(kind string, event object) {
		event["type"], event["sequence_number"] = "response."+kind, len(events)
		events = append(events, event)
	}
	add("created", object{"response": r.response(x, "in_progress", []object{})})
	final := r.body(x)
	output, _ := final["output"].([]object)
	for index, item := range output {
		within := func(kind string, event object) {
			event["item_id"], event["output_index"] = item["id"], index
			add(kind, event)
		}
		opened := object{"id": item["id"], "type": item["type"], "status": "in_progress"}
		if item["type"] == "function_call" {
			opened["call_id"], opened["name"], opened["arguments"] = item["call_id"], item["name"], ""
		}
		add("output_item.added", object{"output_index": index, "item": opened})
		switch item["type"] {
		case "message":
			within("content_part.added", object{"content_index": 0, "part": r.part(x, "", nil)})
			for i, t := range x.tokens {
				within("output_text.delta", object{"content_index": 0, "delta": t.text, "logprobs": r.entries(x, x.tokens[i:i+1])})
			}
			within("output_text.done", object{"content_index": 0, "text": x.text(), "logprobs": r.entries(x, x.tokens)})
			within("content_part.done", object{"content_index": 0, "part": r.part(x, x.text(), x.tokens)})
		case "function_call":
			for piece := range pieces(x.call.Arguments) {
				within("function_call_arguments.delta", object{"delta": piece})
			}
			within("function_call_arguments.done", object{"name": x.call.Tool, "arguments": x.call.Arguments})
		}
		add("output_item.done", object{"output_index": index, "item": item})
	}
	switch {
	case x.NoEndMark:
	case x.finish == finishLength:
		add("incomplete", object{"response": final})
	default:
		add("completed", object{"response": final})
	}
	return events
}

func (responsesAPI) response(x *exchange, status string, output []object) object {
	return object{"id": x.id, "object": "response", "created_at": x.created, "model": x.label, "status": status,
		"output": output, "error": nil, "incomplete_details": nil, "usage": nil}
}

func (r responsesAPI) part(x *exchange, text string, tokens []token) object {
	return object{"type": "output_text", "text": text, "annotations": []object{}, "logprobs": r.entries(x, tokens)}
}

func (responsesAPI) entries(x *exchange, tokens []token) []logprobEntry {
	if !x.scored {
		tokens = nil
	}
	return logprobEntries(tokens)
}
