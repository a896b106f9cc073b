package apis

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
)

func geminiAdapter() Adapter {
	thinking := func(field string, value any) object {
		return object{"generationConfig": object{"thinkingConfig": object{field: value}}}
	}
	return Adapter{
		api:       Gemini,
		version:   "/v1beta",
		publisher: "google",
		onVertex:  geminiOnVertex,
		suffix:    `/models/[^/]+:(generateContent|streamGenerateContent)$`,
		path: func(model string, stream bool) string {
			path := "/models/" + url.PathEscape(strings.TrimPrefix(model, "models/"))
			if stream {
				return path + ":streamGenerateContent?alt=sse"
			}
			return path + ":generateContent"
		},
		authorize: func(header http.Header, key string) { header.Set("X-Goog-Api-Key", key) },
		listing:   Listing{entries: "models", name: "name", size: url.Values{"pageSize": {"1000"}}, cursor: "pageToken"},
		encode:    encodeGemini,
		decode: func(body gjson.Result) Reply {
			var reply Reply
			foldGemini(&reply, body)
			// A reply whose cap went on thinking may have a bill and no candidate.
			reply.ended = reply.ended || body.Get("candidates").Exists() || reply.Usage != nil
			return reply
		},
		fold:   foldGemini,
		frames: serverSentEvents,
		curbs: []Curb{
			{Name: "budget-zero", fields: thinking("thinkingBudget", 0)},
			{Name: "level-minimal", Lowers: true, fields: thinking("thinkingLevel", "MINIMAL")},
			{Name: "level-low", Lowers: true, fields: thinking("thinkingLevel", "LOW")},
			{Name: "budget-least", Lowers: true, fields: thinking("thinkingBudget", 128)},
		},
		effort: func(r Request) object {
			if strings.HasPrefix(r.Dialect.Thinking, "budget-") {
				return thinking("thinkingBudget", geminiBudgets[r.Effort])
			}
			return thinking("thinkingLevel", strings.ToUpper(string(r.Effort)))
		},
		required: []string{
			"candidates", "candidates[].finishReason", "usageMetadata.promptTokenCount", "usageMetadata.totalTokenCount",
		},
	}
}

func encodeGemini(r Request) object {
	config := object{}
	setIf(!r.Uncapped, config, "maxOutputTokens", r.Cap)
	setIf(r.accepts(FeatureTemperature), config, "temperature", r.temperature())
	setIf(len(r.Stop) > 0, config, "stopSequences", r.Stop)
	if r.Logprobs > 0 {
		config["responseLogprobs"], config["logprobs"] = true, TopLogprobs
	}
	if r.Format != nil {
		config["responseMimeType"], config["responseJsonSchema"] = "application/json", r.Format.Document
	}
	body := object{"contents": r.messages(false, geminiTurn), "generationConfig": config}
	setIf(len(r.Tools) > 0, body, "tools", []object{{"functionDeclarations": functions(r.Tools, "parametersJsonSchema")}})
	setIf(r.System != "", body, "systemInstruction", object{"parts": []object{{"text": r.System}}})
	return body
}

// geminiBudgets are the budgets that Gemini's OpenAI-compatible API gives these efforts.
var geminiBudgets = map[Effort]int{LowEffort: 1024, MediumEffort: 8192, HighEffort: 24576}

// unsignedCall is Google's stand-in for the signature of a call that its model did not make.
const unsignedCall = "skip_thought_signature_validator"

func geminiTurn(turn Turn) []object {
	var parts []object
	for _, result := range turn.Results {
		parts = append(parts, object{"functionResponse": object{"name": result.Name, "response": object{"output": result.Content}}})
	}
	parts = append(parts, turn.parts(object{"text": turn.Text}, func(file Attachment) object {
		return object{"inlineData": object{"mimeType": file.MediaType, "data": file.base64()}}
	})...)
	for _, call := range turn.Calls {
		parts = append(parts, object{"functionCall": object{"name": call.Name, "args": json.RawMessage(call.Arguments)}, "thoughtSignature": unsignedCall})
	}
	content := object{"role": "user", "parts": parts}
	setIf(turn.Role == Assistant, content, "role", "model")
	return []object{content}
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
	keepLast(&reply.ID, chunk.Get("responseId").String())
	keepLast(&reply.Label, chunk.Get("modelVersion").String())
	candidate := chunk.Get("candidates.0")
	keepLast(&reply.Finish, finishFrom(candidate.Get("finishReason"), geminiFinishes))
	if chunk.Get("promptFeedback.blockReason").Exists() {
		reply.Finish = FinishFiltered
	}
	// The API has no end mark but the finish reason.
	reply.ended = reply.Finish != ""
	for _, part := range candidate.Get("content.parts").Array() {
		// A call without arguments leaves them out.
		arguments := gjson.Parse(cmp.Or(part.Get("functionCall.args").Raw, "{}"))
		reply.call(part.Get("functionCall.id"), part.Get("functionCall.name"), arguments)
		if part.Get("thought").Bool() {
			reply.think(part.Get("text").String())
		} else {
			reply.Text += part.Get("text").String()
		}
	}
	chosen, tops := candidate.Get("logprobsResult.chosenCandidates").Array(), candidate.Get("logprobsResult.topCandidates").Array()
	for i, top := range tops {
		var token gjson.Result
		if i < len(chosen) {
			token = chosen[i]
		}
		reply.position(token, top.Get("candidates"), "logProbability")
	}
	if usage := chunk.Get("usageMetadata"); usage.Get("promptTokenCount").Exists() || usage.Get("totalTokenCount").Exists() {
		thoughts := tokens(usage, "thoughtsTokenCount")
		reply.Usage = &Usage{
			Input:     tokens(usage, "promptTokenCount") + tokens(usage, "toolUsePromptTokenCount"),
			Output:    tokens(usage, "candidatesTokenCount") + thoughts,
			Cached:    tokens(usage, "cachedContentTokenCount"),
			Reasoning: thoughts,
			Total:     tokens(usage, "totalTokenCount"),
		}
		if !usage.Get("promptTokenCount").Exists() {
			reply.Usage.Input = max(0, reply.Usage.Total-reply.Usage.Output)
		}
	}
}
