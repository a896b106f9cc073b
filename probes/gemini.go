package probes

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
)

func geminiAdapter() adapter {
	thinking := func(field string, value any) object {
		return object{"generationConfig": object{"thinkingConfig": object{field: value}}}
	}
	return adapter{
		api:     Gemini,
		version: "/v1beta",
		suffix:  `/models/[^/]+:(generateContent|streamGenerateContent)$`,
		path: func(model string, stream bool) string {
			path := "/models/" + url.PathEscape(strings.TrimPrefix(model, "models/"))
			if stream {
				return path + ":streamGenerateContent?alt=sse"
			}
			return path + ":generateContent"
		},
		authorize: func(header http.Header, key string) { header.Set("X-Goog-Api-Key", key) },
		listing:   listing{entries: "models", name: "name", size: url.Values{"pageSize": {"1000"}}, cursor: "pageToken"},
		encode:    encodeGemini,
		decode: func(body gjson.Result) Reply {
			var reply Reply
			foldGemini(&reply, body)
			// A reply whose cap went on thinking may have a bill and no candidate.
			reply.ended = reply.ended || body.Get("candidates").Exists() || reply.usage != nil
			return reply
		},
		fold: foldGemini,
		thinking: []thinkingSwitch{
			{name: "budget-zero", fields: thinking("thinkingBudget", 0)},
			{name: "level-minimal", lowers: true, fields: thinking("thinkingLevel", "MINIMAL")},
			{name: "level-low", lowers: true, fields: thinking("thinkingLevel", "LOW")},
			{name: "budget-least", lowers: true, fields: thinking("thinkingBudget", 128)},
		},
		required: []string{
			"candidates", "candidates[].finishReason", "usageMetadata.promptTokenCount", "usageMetadata.totalTokenCount",
		},
	}
}

func encodeGemini(r request) object {
	config := object{"maxOutputTokens": r.Cap}
	setIf(r.accepts(featureTemperature), config, "temperature", r.temperature())
	setIf(len(r.Stop) > 0, config, "stopSequences", r.Stop)
	if r.Logprobs {
		config["responseLogprobs"], config["logprobs"] = true, topLogprobs
	}
	if r.Format != nil {
		config["responseMimeType"], config["responseJsonSchema"] = "application/json", r.Format.document()
	}
	parts := []object{{"text": r.User}}
	if file := r.Attachment; file != nil {
		parts = []object{{"inlineData": object{"mimeType": file.MediaType, "data": file.base64()}}, parts[0]}
	}
	body := object{"contents": []object{}, "generationConfig": config}
	setIf(!r.Malformed, body, "contents", []object{{"role": "user", "parts": parts}})
	if r.Tool != nil {
		body["tools"] = []object{{"functionDeclarations": []object{r.Tool.function("parametersJsonSchema")}}}
	}
	setIf(r.System != "", body, "systemInstruction", object{"parts": []object{{"text": r.System}}})
	return body
}

var geminiFinishes = map[string]Finish{
	"STOP": FinishStop, "MAX_TOKENS": FinishLength,
	"SAFETY": FinishFiltered, "RECITATION": FinishFiltered, "LANGUAGE": FinishFiltered,
	"BLOCKLIST": FinishFiltered, "PROHIBITED_CONTENT": FinishFiltered, "SPII": FinishFiltered,
	"IMAGE_SAFETY": FinishFiltered, "MODEL_ARMOR": FinishFiltered,
	"MALFORMED_FUNCTION_CALL": FinishTool, "UNEXPECTED_TOOL_CALL": FinishTool, "TOO_MANY_TOOL_CALLS": FinishTool,
}

// foldGemini reads a chunk, which has the form of a whole reply.
func foldGemini(reply *Reply, chunk gjson.Result) {
	keepLast(&reply.id, chunk.Get("responseId").String())
	keepLast(&reply.label, chunk.Get("modelVersion").String())
	candidate := chunk.Get("candidates.0")
	keepLast(&reply.finish, finishFrom(candidate.Get("finishReason"), geminiFinishes))
	if chunk.Get("promptFeedback.blockReason").Exists() {
		reply.finish = FinishFiltered
	}
	// The API has no end mark but the finish reason.
	reply.ended = reply.finish != ""
	for _, part := range candidate.Get("content.parts").Array() {
		reply.call(part.Get("functionCall"), "args")
		if part.Get("thought").Bool() {
			reply.thought = true
		} else {
			reply.Text += part.Get("text").String()
		}
	}
	if logprobs := candidate.Get("logprobsResult"); reply.candidates == nil {
		reply.candidates = readCandidates(logprobs.Get("topCandidates.0.candidates"), "logProbability")
		reply.chosenLogprob = logprobs.Get("chosenCandidates.0.logProbability").Float()
	}
	if usage := chunk.Get("usageMetadata"); usage.Get("promptTokenCount").Exists() {
		thoughts := tokens(usage, "thoughtsTokenCount")
		reply.usage = &Usage{
			Input:     tokens(usage, "promptTokenCount") + tokens(usage, "toolUsePromptTokenCount"),
			Output:    tokens(usage, "candidatesTokenCount") + thoughts,
			Cached:    tokens(usage, "cachedContentTokenCount"),
			Reasoning: thoughts,
			Total:     tokens(usage, "totalTokenCount"),
		}
	}
}
