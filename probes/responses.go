package probes

import (
	"github.com/tidwall/gjson"
)

// responsesMinCap is the API's documented minimum for max_output_tokens.
const responsesMinCap = 16

func responsesAdapter() adapter {
	return adapter{
		api:       Responses,
		version:   "/v1",
		suffix:    `/responses$`,
		path:      func(string, bool) string { return "/responses" },
		authorize: bearer,
		dialect:   Dialect{MinCap: responsesMinCap, Refuses: []Feature{featureStop}},
		listing:   openAIListing(),
		encode:    encodeResponses,
		decode:    decodeResponses,
		fold:      foldResponses,
		thinking: []thinkingSwitch{
			{name: "effort-none", fields: object{"reasoning": object{"effort": "none"}}},
			{name: "effort-minimal", lowers: true, fields: object{"reasoning": object{"effort": "minimal"}}},
			{name: "effort-low", lowers: true, fields: object{"reasoning": object{"effort": "low"}}},
		},
		required: []string{
			"id", "model", "status", "output", "output[].type",
			"usage.input_tokens", "usage.output_tokens", "usage.total_tokens",
		},
	}
}

func encodeResponses(r request) object {
	body := object{"model": r.model, "input": r.messages(true, responsesParts), "max_output_tokens": r.Cap, "store": false}
	setIf(r.accepts(featureTemperature), body, "temperature", r.temperature())
	setIf(r.accepts(featureUser), body, "user", r.user)
	setIf(r.Stream, body, "stream", true)
	if r.Logprobs {
		body["include"], body["top_logprobs"] = []string{"message.output_text.logprobs"}, topLogprobs
	}
	if r.Tool != nil {
		tool := r.Tool.function("parameters")
		tool["type"], tool["strict"] = "function", false
		body["tools"] = []object{tool}
	}
	if r.Format != nil {
		format := r.Format.strict()
		format["type"] = "json_schema"
		body["text"] = object{"format": format}
	}
	return body
}

func responsesParts(file *Attachment, text string) []object {
	part := object{"type": "input_file", "filename": documentName, "file_data": file.dataURL()}
	if file.isImage() {
		part = object{"type": "input_image", "image_url": file.dataURL(), "detail": "low"}
	}
	return []object{part, {"type": "input_text", "text": text}}
}

var responsesFinishes = map[string]Finish{
	"completed": FinishStop, "incomplete": FinishLength,
	"max_output_tokens": FinishLength, "content_filter": FinishFiltered,
}

func decodeResponses(body gjson.Result) Reply {
	reply := Reply{
		id:       body.Get("id").String(),
		label:    body.Get("model").String(),
		provider: body.Get("provider").String(),
		created:  body.Get("created_at").Int(),
		finish:   finishFrom(body.Get("status"), responsesFinishes),
		ended:    body.Get("output").Exists(),
	}
	keepLast(&reply.finish, finishFrom(body.Get("incomplete_details.reason"), responsesFinishes))
	for _, item := range body.Get("output").Array() {
		switch item.Get("type").String() {
		case "reasoning":
			reply.thought = true
			continue
		case "function_call":
			reply.call(item, "arguments")
		}
		for _, part := range item.Get("content").Array() {
			reply.Text += part.Get("text").String()
			reply.decline(part.Get("refusal").Str)
			if first := part.Get("logprobs.0"); first.Exists() && reply.candidates == nil {
				reply.candidates = readCandidates(first.Get("top_logprobs"), "logprob")
				reply.chosenLogprob = first.Get("logprob").Float()
			}
		}
	}
	if usage := body.Get("usage"); usage.IsObject() {
		reply.usage = &Usage{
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
		reply.id, reply.label = event.Get("response.id").String(), event.Get("response.model").String()
	case "response.output_text.delta", "response.refusal.delta":
		reply.Text += event.Get("delta").String()
	case "response.completed", "response.incomplete":
		// The deltas are what a streaming client shows, so they count and the summary does not.
		streamed := reply.Text
		*reply = decodeResponses(event.Get("response"))
		reply.Text, reply.ended = streamed, true
	}
}
