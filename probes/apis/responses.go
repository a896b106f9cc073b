package apis

import (
	"slices"

	"github.com/tidwall/gjson"
)

// responsesMinCap is the API's documented minimum for max_output_tokens.
const responsesMinCap = 16

func responsesAdapter() Adapter {
	return Adapter{
		api:       Responses,
		version:   "/v1",
		suffix:    `/responses$`,
		path:      func(string, bool) string { return "/responses" },
		authorize: bearer,
		dialect:   Dialect{MinCap: responsesMinCap, Refuses: []Feature{FeatureStop}},
		listing:   openAIListing(),
		encode:    encodeResponses,
		decode:    decodeResponses,
		fold:      foldResponses,
		frames:    serverSentEvents,
		curbs: []Curb{
			{Name: "effort-none", fields: object{"reasoning": object{"effort": "none"}}},
			{Name: "effort-minimal", Lowers: true, fields: object{"reasoning": object{"effort": "minimal"}}},
			{Name: "effort-low", Lowers: true, fields: object{"reasoning": object{"effort": "low"}}},
		},
		effort: func(r Request) object { return object{"reasoning": object{"effort": r.Effort}} },
		required: []string{
			"id", "model", "status", "output", "output[].type",
			"usage.input_tokens", "usage.output_tokens", "usage.total_tokens",
		},
	}
}

func encodeResponses(r Request) object {
	body := object{"model": r.Model, "input": r.messages(true, responsesTurn), "store": false}
	setIf(!r.Uncapped, body, "max_output_tokens", r.Cap)
	setIf(r.accepts(FeatureTemperature), body, "temperature", r.temperature())
	setIf(r.accepts(FeatureUser), body, "user", r.Caller)
	setIf(r.Stream, body, "stream", true)
	if r.Logprobs > 0 {
		body["include"], body["top_logprobs"] = []string{"message.output_text.logprobs"}, TopLogprobs
	}
	tools := functions(r.Tools, "parameters")
	for _, tool := range tools {
		tool["type"], tool["strict"] = "function", false
	}
	setIf(len(tools) > 0, body, "tools", tools)
	if r.Format != nil {
		format := r.Format.format()
		format["type"] = "json_schema"
		body["text"] = object{"format": format}
	}
	return body
}

func responsesTurn(turn Turn) []object {
	var items []object
	for _, result := range turn.Results {
		items = append(items, object{"type": "function_call_output", "call_id": result.ID, "output": result.Content})
	}
	if turn.speaks() {
		items = append(items, object{"role": turn.Role, "content": turn.content("input_text", responsesFile)})
	}
	for _, call := range turn.Calls {
		items = append(items, object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Arguments})
	}
	return items
}

func responsesFile(file Attachment) object {
	if file.isImage() {
		return object{"type": "input_image", "image_url": file.dataURL(), "detail": "low"}
	}
	return object{"type": "input_file", "filename": file.Name, "file_data": file.dataURL()}
}

var responsesFinishes = map[string]Finish{
	"completed": FinishStop, "incomplete": FinishLength,
	"max_output_tokens": FinishLength, "content_filter": FinishFiltered,
}

func decodeResponses(body gjson.Result) Reply {
	reply := Reply{
		ID:       body.Get("id").String(),
		Label:    body.Get("model").String(),
		Provider: body.Get("provider").String(),
		Created:  body.Get("created_at").Int(),
		Finish:   finishFrom(body.Get("status"), responsesFinishes),
		ended:    body.Get("output").Exists(),
	}
	keepLast(&reply.Finish, finishFrom(body.Get("incomplete_details.reason"), responsesFinishes))
	for _, item := range body.Get("output").Array() {
		switch item.Get("type").String() {
		case "reasoning":
			reply.Thought = true
			for _, part := range slices.Concat(item.Get("summary").Array(), item.Get("content").Array()) {
				reply.think(part.Get("text").String())
			}
			continue
		case "function_call":
			reply.call(item.Get("call_id"), item.Get("name"), item.Get("arguments"))
		}
		for _, part := range item.Get("content").Array() {
			reply.Text += part.Get("text").String()
			reply.decline(part.Get("refusal").Str)
			reply.positions(part.Get("logprobs"))
		}
	}
	if usage := body.Get("usage"); usage.IsObject() {
		reply.Usage = &Usage{
			Input:     tokens(usage, "input_tokens"),
			Output:    tokens(usage, "output_tokens"),
			Cached:    tokens(usage, "input_tokens_details.cached_tokens"),
			Reasoning: tokens(usage, "output_tokens_details.reasoning_tokens"),
			Total:     tokens(usage, "total_tokens"),
		}
	}
	return reply
}

func foldResponses(reply *Reply, event gjson.Result) {
	switch event.Get("type").String() {
	case "response.created":
		reply.ID, reply.Label = event.Get("response.id").String(), event.Get("response.model").String()
	case "response.output_text.delta", "response.refusal.delta":
		reply.Text += event.Get("delta").String()
	case "response.output_item.added":
		if item := event.Get("item"); item.Get("type").Str == "function_call" {
			reply.callPiece(event.Get("output_index").Int(), ToolCall{ID: item.Get("call_id").String(), Name: item.Get("name").String()})
		}
	case "response.function_call_arguments.delta":
		reply.callPiece(event.Get("output_index").Int(), ToolCall{Arguments: event.Get("delta").String()})
	case "response.completed", "response.incomplete":
		// The deltas are what a streaming client shows, so they count and the summary does not.
		streamed := *reply
		*reply = decodeResponses(event.Get("response"))
		reply.Text, reply.ended = streamed.Text, true
		// Clients take a call that came in no pieces from the summary.
		for i, call := range streamed.Calls[:min(len(streamed.Calls), len(reply.Calls))] {
			keepLast(&reply.Calls[i].Arguments, call.Arguments)
		}
		if len(reply.Calls) == 0 {
			reply.Calls = streamed.Calls
		}
	}
}
