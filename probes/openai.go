package probes

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"
)

func openAIAdapter() adapter {
	return adapter{
		api:       OpenAI,
		version:   "/v1",
		suffix:    `/chat/completions$`,
		path:      func(string, bool) string { return "/chat/completions" },
		authorize: bearer,
		listing:   openAIListing(),
		encode:    encodeOpenAI,
		decode: func(body gjson.Result) Reply {
			var reply Reply
			readOpenAI(&reply, body, "message")
			reply.ended = body.Get("choices.0").Exists()
			return reply
		},
		fold: func(reply *Reply, chunk gjson.Result) { readOpenAI(reply, chunk, "delta") },
		thinking: []thinkingSwitch{
			{name: "effort-none", fields: object{"reasoning_effort": "none"}},
			{name: "thinking-disabled", fields: object{"thinking": object{"type": "disabled"}}},
			{name: "template-argument", fields: object{"chat_template_kwargs": object{"enable_thinking": false}}},
			{name: "reasoning-none", fields: object{"reasoning": object{"effort": "none"}}},
			{name: "reasoning-disabled", fields: object{"reasoning": object{"enabled": false}}},
			{name: "effort-minimal", lowers: true, fields: object{"reasoning_effort": "minimal"}},
			{name: "effort-low", lowers: true, fields: object{"reasoning_effort": "low"}},
		},
		required: []string{
			"id", "model", "choices", "choices[].message", "choices[].message.role", "choices[].finish_reason",
			"usage.prompt_tokens", "usage.completion_tokens", "usage.total_tokens",
		},
	}
}

func encodeOpenAI(r request) object {
	body := object{"model": r.model, "messages": r.messages(true, openAIParts), cmp.Or(r.dialect.CapField, capMaxTokens): r.Cap}
	setIf(r.accepts(featureTemperature), body, "temperature", r.temperature())
	setIf(len(r.Stop) > 0, body, "stop", r.Stop)
	setIf(r.accepts(featureUser), body, "user", r.user)
	setIf(r.Stream, body, "stream", true)
	setIf(r.Stream && r.accepts(featureStreamUsage), body, "stream_options", object{"include_usage": true})
	if r.Tool != nil {
		body["tools"] = []object{{"type": "function", "function": r.Tool.function("parameters")}}
	}
	if r.Format != nil {
		body["response_format"] = object{"type": "json_schema", "json_schema": r.Format.strict()}
	}
	switch {
	case r.Logprobs && r.dialect.IntegerLogprobs:
		body["logprobs"] = topLogprobs
	case r.Logprobs:
		body["logprobs"], body["top_logprobs"] = true, topLogprobs
	}
	return body
}

func openAIParts(file *Attachment, text string) []object {
	part := object{"type": "file", "file": object{"filename": documentName, "file_data": file.dataURL()}}
	if file.isImage() {
		part = object{"type": "image_url", "image_url": object{"url": file.dataURL(), "detail": "low"}}
	}
	return []object{part, {"type": "text", "text": text}}
}

// openAIAborts are the finish reasons of DeepSeek, OpenRouter and vLLM for a reply that the server cut off.
var openAIAborts = []string{"insufficient_system_resource", "error", "abort"}

var openAIFinishes = map[string]Finish{
	"stop": FinishStop, "eos": FinishStop, "eos_token": FinishStop, "stop_sequence": FinishStop,
	"length": FinishLength, "model_length": FinishLength,
	"tool_calls": FinishTool, "function_call": FinishTool,
	"content_filter": FinishFiltered,
}

// readOpenAI reads a whole reply or one chunk: they differ only in the name of the message.
func readOpenAI(reply *Reply, body gjson.Result, messageField string) {
	keepLast(&reply.id, body.Get("id").String())
	keepLast(&reply.label, body.Get("model").String())
	keepLast(&reply.fingerprint, body.Get("system_fingerprint").String())
	keepLast(&reply.provider, body.Get("provider").String())
	keepLast(&reply.created, body.Get("created").Int())
	keepLast(&reply.usage, cmp.Or(openAIUsage(body.Get("usage")), openAIUsage(body.Get("x_groq.usage"))))

	choice := body.Get("choices.0")
	keepLast(&reply.finish, finishFrom(choice.Get("finish_reason"), openAIFinishes))
	keepLast(&reply.aborted, slices.Contains(openAIAborts, choice.Get("finish_reason").Str))
	message := choice.Get(messageField)
	if content := message.Get("content"); content.IsArray() {
		readBlocks(reply, content)
	} else {
		reply.Text += content.String()
	}
	reply.decline(message.Get("refusal").Str)
	if call := choice.Get("message.tool_calls.0.function"); call.Exists() {
		reply.call(call, "arguments")
	}
	keepLast(&reply.thought, message.Get("reasoning_content").String()+message.Get("reasoning").String() != "")
	if reply.candidates == nil {
		readOpenAILogprobs(reply, choice.Get("logprobs"))
	}
}

func readOpenAILogprobs(reply *Reply, logprobs gjson.Result) {
	if first := logprobs.Get("content.0"); first.Exists() {
		reply.candidates = readCandidates(first.Get("top_logprobs"), "logprob")
		reply.chosenLogprob = first.Get("logprob").Float()
		return
	}
	// Together gives parallel arrays, and each position's candidates as one object.
	reply.parallelLogprobs = logprobs.Get("token_logprobs.0").Exists()
	reply.chosenLogprob = logprobs.Get("token_logprobs.0").Float()
	logprobs.Get("top_logprobs.0").ForEach(func(token, logprob gjson.Result) bool {
		reply.candidates = append(reply.candidates, Candidate{shortHash(token.String()), logprob.Float()})
		return true
	})
}

func openAIUsage(usage gjson.Result) *Usage {
	if !usage.Get("prompt_tokens").Exists() {
		return nil
	}
	hits := tokens(usage, "prompt_cache_hit_tokens")
	u := Usage{
		Input:      tokens(usage, "prompt_tokens"),
		Output:     tokens(usage, "completion_tokens"),
		Cached:     cmp.Or(tokens(usage, "prompt_tokens_details.cached_tokens"), hits),
		Reasoning:  cmp.Or(tokens(usage, "completion_tokens_details.reasoning_tokens"), tokens(usage, "reasoning_tokens")),
		Total:      tokens(usage, "total_tokens"),
		CacheSplit: hits + tokens(usage, "prompt_cache_miss_tokens"),
	}
	// Some hosts count reasoning or cached input beside the main figures. Their total shows which.
	switch u.Total - u.Input - u.Output {
	case 0:
	case u.Reasoning:
		u.Output += u.Reasoning
	case u.Cached:
		u.Input += u.Cached
	case u.Reasoning + u.Cached:
		u.Input, u.Output = u.Input+u.Cached, u.Output+u.Reasoning
	}
	return &u
}
