package requests

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"driftgate/probes/apis"
)

// form is where one API keeps the parts of a request. Paths are gjson's.
type form struct {
	api apis.API
	// conversation is the field without which a body is no request, and url how a batch line's url ends.
	conversation, url string
	// formats lead to the JSON Schema of the reply, and jsonModes to a value that holds "json" if the reply must be that.
	formats, jsonModes []string
	// functions lead to lists of tools that the caller runs.
	functions []string
}

var forms = map[apis.API]form{
	apis.OpenAI: {
		apis.OpenAI, "messages", "/chat/completions",
		[]string{"response_format.json_schema.schema"}, []string{"response_format.type"}, []string{"tools.#.function"},
	},
	apis.Responses: {
		apis.Responses, "input", "/responses", []string{"text.format.schema"}, []string{"text.format.type"}, []string{"tools"},
	},
	apis.Anthropic: {
		apis.Anthropic, "messages", "/messages",
		[]string{"output_config.format.schema", "output_format.schema"}, []string{"output_config.format.type", "output_format.type"}, []string{"tools"},
	},
	apis.Gemini: {
		apis.Gemini, "contents", "enerateContent",
		[]string{"generationConfig.responseJsonSchema", "generationConfig.response_json_schema", "generationConfig.responseSchema", "generationConfig.response_schema"},
		[]string{"generationConfig.responseMimeType", "generationConfig.response_mime_type"},
		[]string{"tools.#.functionDeclarations|@flatten", "tools.#.function_declarations|@flatten"},
	},
}

var (
	// capFields are replaced by the one that the endpoint is known to obey.
	capFields = []string{"max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens", "n_predict"}
	// strippedFields choose the model, store something, name an end user or multiply the reply. None changes what a model reads.
	strippedFields = slices.Concat(capFields, []string{
		"model", "models", "fallbacks", "store", "background", "metadata", "user", "safety_identifier", "prompt_cache_retention",
		"n", "best_of", "candidateCount", "candidate_count", "logprobs", "top_logprobs", "responseLogprobs", "response_logprobs",
		"stream", "stream_options",
	})
	// hostedFields make the provider run a tool. Leaving one out would make another request of it.
	hostedFields = []string{
		"web_search_options", "search_parameters", "enable_search", "plugins", "mcp_servers", "container", "data_sources",
		"connectors", "compound_custom", "search_settings", "vector_store_ids",
	}
	// storedFields continue what the provider holds, which can change, expire or bring tools of its own.
	storedFields = []string{"previous_response_id", "conversation", "prompt", "cachedContent", "cached_content", "preset"}
	// callerRuns matches the types of tool that a provider only asks for. Any other is taken for a hosted one.
	callerRuns = regexp.MustCompile(`^(|function|custom|local_shell|apply_patch|(bash|text_editor|computer|memory)_\d{8})$`)
)

// refuse says why a body must not be sent, if it must not.
func (f form) refuse(body gjson.Result) error {
	if turns := body.Get(f.conversation); turns.Str == "" && !turns.Get("0").IsObject() && !turns.Get("parts").Exists() {
		return fmt.Errorf("it has no %q, so it is no request of the target's API, %s", f.conversation, f.api)
	}
	var problem error
	// Each of two fields with one name is looked at, as servers differ in which they take.
	for name, value := range body.ForEach {
		switch {
		case value.Type == gjson.Null || value.Type == gjson.False:
		case slices.Contains(hostedFields, name.Str):
			problem = fmt.Errorf("%q would make the provider run a tool: remove it", name.Str)
		case slices.Contains(storedFields, name.Str):
			problem = fmt.Errorf("%q refers to what the provider has stored: write the whole conversation in its place", name.Str)
		case name.Str == "extra_body":
			problem = fmt.Errorf("%q is an argument of a client library: move its fields into the body", name.Str)
		case name.Str == "tools":
			if hosted := slices.IndexFunc(value.Array(), f.isHosted); hosted >= 0 {
				problem = fmt.Errorf("tool %d is one that the provider would run, such as web search, MCP or code execution: remove it", hosted+1)
			}
		}
	}
	return problem
}

func (f form) isHosted(tool gjson.Result) bool {
	for name, value := range tool.ForEach {
		if f.api == apis.Gemini && name.Str != "functionDeclarations" && name.Str != "function_declarations" ||
			name.Str == "type" && !callerRuns.MatchString(value.String()) {
			return true
		}
	}
	// Gateways pass Gemini's hosted tools on from other APIs, as objects with no type and no name.
	return f.api != apis.Gemini && !tool.Get("type").Exists() && !tool.Get("name").Exists() && !tool.Get("function").Exists()
}

func firstOf(parent gjson.Result, paths ...string) gjson.Result {
	for _, path := range paths {
		if value := parent.Get(path); value.Type != gjson.Null {
			return value
		}
	}
	return gjson.Result{}
}
