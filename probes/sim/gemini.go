package sim

import (
	"cmp"
	"net/http"
	"strconv"
)

// geminiAPI is Gemini's native generateContent.
type geminiAPI struct{}

func (geminiAPI) key(x *exchange) string { return x.http.Header.Get("X-Goog-Api-Key") }

func (geminiAPI) fields() string {
	return "model contents systemInstruction generationConfig safetySettings tools toolConfig cachedContent"
}

func (geminiAPI) identify() (prefix string, length int, snapshot string) { return "", 22, "" }

func (geminiAPI) parse(x *exchange) *failure {
	x.addSystem(x.json.Get("systemInstruction.parts"))
	x.addMessages(x.json.Get("contents"), "parts")
	x.addTools(x.json.Get("tools.#.functionDeclarations|@flatten"), "parameters", "parametersJsonSchema")
	calling := x.json.Get("toolConfig.functionCallingConfig")
	x.chooseTool(calling.Get("mode").Str, calling.Get("allowedFunctionNames.0").Str)
	config := x.json.Get("generationConfig")
	get := config.Get
	x.schema, x.wantsJSON = firstOf(config, "responseSchema", "responseJsonSchema"), get("responseMimeType").Str == "application/json"
	x.thinkingBudget = int(get("thinkingConfig.thinkingBudget").Int())
	x.limit, x.temperature, x.stops = get("maxOutputTokens"), get("temperature"), get("stopSequences").Array()
	x.logprobs, x.top = get("responseLogprobs").Bool(), int(get("logprobs").Int())
	x.effort, x.cacheable = get("thinkingConfig.thinkingLevel").Str, true
	switch {
	case x.stream && x.http.URL.Query().Get("alt") != "sse":
		return invalid("", "", "Only alt=sse streams are simulated.")
	case x.logprobs && (x.Reasoning || x.Logprobs == LogprobsRefused || x.Logprobs == LogprobsForbidden):
		return invalid("", "", "Logprobs is not enabled for this model")
	case x.Reasoning && !x.switchedOff() && get("thinkingConfig.thinkingBudget").Raw == "0":
		return invalid("", "", "Budget 0 is invalid. This model only works in thinking mode.")
	}
	return nil
}

func (g geminiAPI) body(x *exchange) object { return g.chunk(x, 0, len(x.tokens)) }

func (g geminiAPI) events(x *exchange) []object {
	events := make([]object, max(1, len(x.tokens)))
	for i := range events {
		events[i] = g.chunk(x, i, min(i+1, len(x.tokens)))
	}
	return events
}

// chunk renders a range of tokens. The one that holds the last token ends the reply.
func (g geminiAPI) chunk(x *exchange, from, to int) object {
	part := completion{tokens: x.tokens[from:to]}
	var parts []object
	if from < to {
		parts = append(parts, object{"text": part.text()})
	}
	content := object{"role": "model"}
	candidate, u := object{"index": 0, "content": content}, x.usageAfter(to)
	if to == len(x.tokens) {
		u = x.usage
		for range x.callIDs("") {
			parts = append(parts, object{"functionCall": object{"name": x.call.Tool, "args": x.call.arguments()}})
		}
		if !x.stream || !x.NoEndMark {
			candidate["finishReason"] = x.finishName("STOP", "MAX_TOKENS", "STOP", "STOP")
		}
	}
	if parts != nil {
		content["parts"] = parts
	}
	if x.scored && from < to {
		candidate["logprobsResult"] = g.logprobs(part.tokens)
	}
	counts := object{}
	for name, count := range map[string]int{"promptTokenCount": u.input, "candidatesTokenCount": u.output,
		"thoughtsTokenCount": u.reasoning, "cachedContentTokenCount": u.cached, "totalTokenCount": x.total(u)} {
		if count != 0 { // Protobuf's JSON leaves zeros out.
			counts[name] = count
		}
	}
	return x.withUsage(object{"candidates": []object{candidate}, "modelVersion": x.label, "responseId": x.id}, "usageMetadata", counts)
}

func (geminiAPI) logprobs(tokens []token) object {
	type entry struct {
		Token          string  `json:"token"`
		LogProbability float32 `json:"logProbability"`
	}
	var chosen []entry
	var tops []object
	for _, t := range tokens {
		rivals := make([]entry, len(t.top))
		for i, rival := range t.top {
			rivals[i] = entry{rival.text, float32(rival.logprob)}
		}
		chosen, tops = append(chosen, entry{t.text, float32(t.logprob)}), append(tops, object{"candidates": rivals})
	}
	return object{"chosenCandidates": chosen, "topCandidates": tops}
}

func (geminiAPI) failure(x *exchange, f *failure) object {
	const rpc = "type.googleapis.com/google.rpc."
	quota := func(period string) object {
		return object{"@type": rpc + "QuotaFailure", "violations": []object{{"quotaId": "GenerateRequestsPer" + period + "PerProjectPerModel"}}}
	}
	detail := object{"message": f.message}
	switch {
	case f.code == "invalid_api_key":
		f.status, detail["details"] = http.StatusBadRequest, []object{{"@type": rpc + "ErrorInfo", "reason": "API_KEY_INVALID"}}
	case f.status == http.StatusUnauthorized:
		f.status = http.StatusForbidden
	case f.code == quotaCode:
		detail["details"] = []object{quota("Day")}
	case f.status == http.StatusTooManyRequests:
		// A limit that lifts within the minute reads like one that is final.
		detail["message"] = "You exceeded your current quota. " + f.message
		details := []object{quota("Minute")}
		if x.RateLimit.Headers != NoLimitHeaders {
			details = append(details, object{"@type": rpc + "RetryInfo", "retryDelay": strconv.FormatFloat(x.retryAfter.Seconds(), 'f', -1, 64) + "s"})
		}
		detail["details"] = details
	}
	detail["code"], detail["status"] = f.status, cmp.Or(map[int]string{
		http.StatusBadRequest: "INVALID_ARGUMENT", http.StatusForbidden: "PERMISSION_DENIED", http.StatusNotFound: "NOT_FOUND",
		http.StatusTooManyRequests: "RESOURCE_EXHAUSTED", http.StatusInternalServerError: "INTERNAL",
	}[f.status], "UNAVAILABLE")
	return object{"error": detail}
}
