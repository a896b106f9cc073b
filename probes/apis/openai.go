package apis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

func openAIAdapter() Adapter {
	return Adapter{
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
		fold:   func(reply *Reply, chunk gjson.Result) { readOpenAI(reply, chunk, "delta") },
		frames: serverSentEvents,
		curbs: []Curb{
			{Name: "effort-none", fields: object{"reasoning_effort": "none"}},
			{Name: "thinking-disabled", fields: object{"thinking": object{"type": "disabled"}}},
			{Name: "template-argument", fields: object{"chat_template_kwargs": object{"enable_thinking": false}}},
			{Name: "reasoning-none", fields: object{"reasoning": object{"effort": "none"}}},
			{Name: "reasoning-disabled", fields: object{"reasoning": object{"enabled": false}}},
			{Name: "effort-minimal", Lowers: true, fields: object{"reasoning_effort": "minimal"}},
			{Name: "effort-low", Lowers: true, fields: object{"reasoning_effort": "low"}},
		},
		effort:         openAIEffort,
		takesReasoning: true,
		required: []string{
			"id", "model", "choices", "choices[].message", "choices[].message.role", "choices[].finish_reason",
			"usage.prompt_tokens", "usage.completion_tokens", "usage.total_tokens",
		},
	}
}

func encodeOpenAI(r Request) object {
	body := object{"model": r.Model, "messages": r.messages(true, openAITurn)}
	setIf(!r.Uncapped, body, cmp.Or(r.Dialect.CapField, capMaxTokens), r.Cap)
	setIf(r.accepts(FeatureTemperature), body, "temperature", r.temperature())
	setIf(len(r.Stop) > 0, body, "stop", r.Stop)
	setIf(r.accepts(FeatureUser), body, "user", r.Caller)
	setIf(r.Stream, body, "stream", true)
	setIf(r.Stream && r.accepts(FeatureStreamUsage), body, "stream_options", object{"include_usage": true})
	var tools []object
	for _, function := range functions(r.Tools, "parameters") {
		tools = append(tools, object{"type": "function", "function": function})
	}
	setIf(len(tools) > 0, body, "tools", tools)
	if r.Format != nil {
		body["response_format"] = object{"type": "json_schema", "json_schema": r.Format.format()}
	}
	switch {
	case r.Logprobs > 0 && r.Dialect.IntegerLogprobs:
		body["logprobs"] = TopLogprobs
	case r.Logprobs > 0:
		body["logprobs"], body["top_logprobs"] = true, TopLogprobs
	}
	return body
}

func openAITurn(turn Turn) []object {
	var messages, calls []object
	for _, result := range turn.Results {
		messages = append(messages, object{"role": "tool", "tool_call_id": result.ID, "content": result.Content})
	}
	for _, call := range turn.Calls {
		calls = append(calls, object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": call.Arguments}})
	}
	if !turn.speaks() && len(calls) == 0 {
		return messages
	}
	message := object{"role": turn.Role, "content": turn.content("text", openAIFile)}
	setIf(len(calls) > 0, message, "tool_calls", calls)
	setIf(turn.Reasoning != "", message, "reasoning_content", turn.Reasoning)
	return append(messages, message)
}

func openAIFile(file Attachment) object {
	if file.isImage() {
		return object{"type": "image_url", "image_url": object{"url": file.dataURL(), "detail": "low"}}
	}
	return object{"type": "file", "file": object{"filename": file.Name, "file_data": file.dataURL()}}
}

func openAIEffort(r Request) object {
	level, curb := r.Effort, r.Dialect.Thinking
	if strings.HasPrefix(curb, "reasoning-") {
		return object{"reasoning": object{"effort": level}}
	}
	return object{"reasoning_effort": level}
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
	keepLast(&reply.ID, body.Get("id").String())
	keepLast(&reply.Label, body.Get("model").String())
	keepLast(&reply.Fingerprint, body.Get("system_fingerprint").String())
	keepLast(&reply.Provider, body.Get("provider").String())
	keepLast(&reply.Created, body.Get("created").Int())
	keepLast(&reply.Usage, cmp.Or(openAIUsage(body.Get("usage")), openAIUsage(body.Get("x_groq.usage"))))

	choice := body.Get("choices.0")
	keepLast(&reply.Finish, finishFrom(choice.Get("finish_reason"), openAIFinishes))
	keepLast(&reply.aborted, slices.Contains(openAIAborts, choice.Get("finish_reason").Str))
	message := choice.Get(messageField)
	if content := message.Get("content"); content.IsArray() {
		readBlocks(reply, content)
	} else {
		reply.Text += content.String()
	}
	reply.decline(message.Get("refusal").Str)
	for _, call := range message.Get("tool_calls").Array() {
		id, name, arguments := call.Get("id"), call.Get("function.name"), call.Get("function.arguments")
		if messageField == "delta" {
			reply.callPiece(call.Get("index").Int(), ToolCall{id.String(), name.String(), arguments.String()})
		} else {
			reply.call(id, name, arguments)
		}
	}
	// Some servers send the same reasoning under both names.
	if reasoning := cmp.Or(message.Get("reasoning_content").String(), message.Get("reasoning").String()); reasoning != "" {
		reply.think(reasoning)
	}
	readOpenAILogprobs(reply, choice.Get("logprobs"))
}

func readOpenAILogprobs(reply *Reply, logprobs gjson.Result) {
	if logprobs.Get("content.0").Exists() {
		reply.positions(logprobs.Get("content"))
		return
	}
	// Together gives parallel arrays, and each position's candidates as one object.
	texts, tops := logprobs.Get("tokens").Array(), logprobs.Get("top_logprobs").Array()
	for i, logprob := range logprobs.Get("token_logprobs").Array() {
		position := Position{Chosen: Token{Logprob: logprob.Float()}}
		if i < len(texts) {
			position.Chosen.Text = texts[i].String()
		}
		if i < len(tops) {
			tops[i].ForEach(func(token, logprob gjson.Result) bool {
				position.Top = append(position.Top, Token{token.String(), logprob.Float()})
				return true
			})
		}
		reply.Tokens, reply.ParallelLogprobs = append(reply.Tokens, position), true
	}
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
