package sim

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// chatAPI is OpenAI Chat Completions, and what its imitators make of it.
type chatAPI struct{}

func (chatAPI) key(x *exchange) string {
	if key := x.http.Header.Get("Api-Key"); x.azure && key != "" {
		return key
	}
	if key, ok := strings.CutPrefix(x.http.Header.Get("Authorization"), "Bearer "); ok {
		return key
	}
	return ""
}

func (chatAPI) fields() string {
	return `model messages max_tokens max_completion_tokens temperature top_p n seed stop stream stream_options logprobs top_logprobs
		tools tool_choice parallel_tool_calls response_format frequency_penalty presence_penalty logit_bias store user metadata prompt_cache_key`
}

func (chatAPI) identify() (prefix string, length int, snapshot string) {
	return "chatcmpl-", 29, "-2024-07-18"
}

func (chatAPI) parse(x *exchange) *failure {
	get := x.json.Get
	x.addMessages(get("messages"), "content")
	x.addTools(get("tools.#.function"), "parameters")
	x.chooseTool(get("tool_choice").Str, get("tool_choice.function.name").Str)
	x.schema, x.wantsJSON = get("response_format.json_schema.schema"), get("response_format.type").Str == "json_object"
	x.asksToThink = get("thinking.type").Str == "enabled" || firstOf(x.json, "reasoning.enabled", "chat_template_kwargs.enable_thinking").Bool()
	x.temperature, x.stops, x.effort, x.cacheable = get("temperature"), get("stop").Array(), get("reasoning_effort").Str, true
	oldCap, newCap, logprobs := get("max_tokens"), get("max_completion_tokens"), get("logprobs")
	capName := "max_tokens"
	if x.limit = oldCap; given(newCap) && !x.IgnoreMaxCompletionTokens {
		x.limit, capName = newCap, "max_completion_tokens"
	}
	x.logprobs, x.top = logprobs.Bool(), int(get("top_logprobs").Int())
	together := x.Logprobs == LogprobsTogether
	if together {
		x.top = int(logprobs.Int()) // true counts as 1, and top_logprobs is ignored.
	}
	switch {
	case given(newCap) && x.RefuseMaxCompletionTokens:
		return &failure{http.StatusUnprocessableEntity, "extra_forbidden", "max_completion_tokens", "max_completion_tokens: Extra inputs are not permitted"}
	case logprobs.Type == gjson.Number && !together:
		return invalid("invalid_type", "logprobs", "Invalid type for 'logprobs': expected a boolean, but got an integer instead.")
	case x.top > 0 && !x.logprobs:
		return invalid("", "top_logprobs", "The 'top_logprobs' parameter is only allowed when 'logprobs' is enabled.")
	case !x.stream && given(get("stream_options")):
		return invalid("", "stream_options", "The 'stream_options' parameter is only allowed when 'stream' is enabled.")
	case given(x.limit) && x.limit.Int() < 1:
		return belowMinimum(capName, 1, x.limit)
	case x.Reasoning && given(oldCap):
		return unsupported("max_tokens", " Use 'max_completion_tokens' instead.")
	case x.Reasoning && len(x.stops) > 0:
		return unsupported("stop", "")
	}
	f := x.refuseSampling("reasoning_effort")
	if f == nil && x.Reasoning && given(x.limit) && x.limit.Int() < minimumCap {
		if x.swallowed = x.EmptyUnderSmallCap; x.swallowed {
			return nil
		}
		return invalid("", "", "Could not finish the message because max_tokens or model output limit was reached. Please try again with higher max_tokens.")
	}
	return f
}

func (c chatAPI) body(x *exchange) object {
	message := object{"role": "assistant", "content": c.content(x, x.text()), "refusal": nil}
	if x.call.Tool != "" {
		message["tool_calls"] = c.toolCalls(x, x.call.Arguments)
		if len(x.tokens) == 0 {
			message["content"] = nil
		}
	}
	reply := c.envelope(x, "chat.completion", object{"index": 0, "message": message, "logprobs": c.logprobs(x, x.tokens), "finish_reason": c.finish(x)})
	return x.withUsage(reply, "usage", c.usage(x, x.usage))
}

func (c chatAPI) events(x *exchange) []object {
	const kind = "chat.completion.chunk"
	var events []object
	if x.azure {
		events = append(events, object{"id": "", "object": "", "created": 0, "model": "", "choices": []object{},
			"prompt_filter_results": []object{{"prompt_index": 0, "content_filter_results": object{}}}})
	}
	add := func(delta object, logprobs, finish any, sofar usage) {
		chunk := c.envelope(x, kind, object{"index": 0, "delta": delta, "logprobs": logprobs, "finish_reason": finish})
		if x.UsageEveryChunk {
			x.withUsage(chunk, "usage", c.usage(x, sofar))
		}
		events = append(events, chunk)
	}
	add(object{"role": "assistant", "content": ""}, nil, nil, x.usageAfter(0))
	for i, t := range x.tokens {
		add(object{"content": c.content(x, t.text)}, c.logprobs(x, x.tokens[i:i+1]), nil, x.usageAfter(i+1))
	}
	for index, call := range c.toolCalls(x, "") {
		call["index"] = index
		add(object{"tool_calls": []object{call}}, nil, nil, x.usageAfter(len(x.tokens)))
		for piece := range pieces(x.call.Arguments) {
			add(object{"tool_calls": []object{{"index": index, "function": object{"arguments": piece}}}}, nil, nil, x.usage)
		}
	}
	add(object{}, nil, c.finish(x), x.usage)
	if x.json.Get("stream_options.include_usage").Bool() && !x.NoUsage {
		events = append(events, x.withUsage(c.envelope(x, kind), "usage", c.usage(x, x.usage)))
	}
	return events
}

func (chatAPI) envelope(x *exchange, kind string, choices ...object) object {
	reply := object{"id": x.id, "object": kind, "created": x.created, "model": x.label,
		"system_fingerprint": x.fingerprint, "choices": append([]object{}, choices...)}
	if x.backend.Provider != "" {
		reply["provider"] = x.backend.Provider
	}
	return reply
}

func (chatAPI) content(x *exchange, text string) any {
	if x.ContentArray {
		return []object{{"type": "text", "text": text}}
	}
	return text
}

func (chatAPI) toolCalls(x *exchange, arguments string) (calls []object) {
	for _, id := range x.callIDs("call_") {
		calls = append(calls, object{"id": nullable(id), "type": "function", "function": object{"name": x.call.Tool, "arguments": arguments}})
	}
	return calls
}

func (chatAPI) finish(x *exchange) string {
	return x.finishName("stop", "length", "stop", "tool_calls")
}

func (chatAPI) usage(x *exchange, u usage) object {
	output := u.output
	if !x.ReasoningOutside {
		output += u.reasoning
	}
	return object{"prompt_tokens": u.input, "completion_tokens": output, "total_tokens": x.total(u),
		"prompt_tokens_details": object{"cached_tokens": u.cached + x.PhantomCached}, "completion_tokens_details": object{"reasoning_tokens": x.reasoningDetail(u)}}
}

func (chatAPI) logprobs(x *exchange, tokens []token) any {
	if !x.scored {
		return nil
	}
	if x.Logprobs != LogprobsTogether {
		return object{"content": logprobEntries(tokens), "refusal": nil}
	}
	texts, values, tops := []string{}, []float32{}, []map[string]float32{}
	for _, t := range tokens {
		top := map[string]float32{}
		for _, rival := range t.top {
			top[rival.text] = float32(rival.logprob)
		}
		texts, values, tops = append(texts, t.text), append(values, float32(t.logprob)), append(tops, top)
	}
	return object{"tokens": texts, "token_logprobs": values, "top_logprobs": tops}
}

// logprobEntry is a struct, unlike the rest of a reply, because there are so many.
type logprobEntry struct {
	Token   string         `json:"token"`
	Logprob float32        `json:"logprob"`
	Bytes   []int          `json:"bytes"`
	Top     []logprobEntry `json:"top_logprobs,omitzero"`
}

func logprobEntries(tokens []token) []logprobEntry {
	entry := func(c choice) logprobEntry {
		codes := make([]int, len(c.text))
		for i := range codes {
			codes[i] = int(c.text[i])
		}
		return logprobEntry{Token: c.text, Logprob: float32(c.logprob), Bytes: codes}
	}
	entries := make([]logprobEntry, len(tokens))
	for i, t := range tokens {
		entries[i] = entry(t.choice)
		entries[i].Top = make([]logprobEntry, len(t.top))
		for j, rival := range t.top {
			entries[i].Top[j] = entry(rival)
		}
	}
	return entries
}

func (chatAPI) failure(_ *exchange, f *failure) object {
	kind := "invalid_request_error"
	switch {
	case f.code == quotaCode:
		kind = quotaCode
	case f.status == http.StatusTooManyRequests:
		kind = "requests"
	case f.status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	return object{"error": object{"message": f.message, "type": kind, "param": nullable(f.param), "code": nullable(f.code)}}
}
