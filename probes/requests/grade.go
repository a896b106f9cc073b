package requests

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"driftgate/probes/apis"
)

// grader gives 1 to a reply whose JSON and tool calls obey the request's schemas, and 0 to any other.
func (f form) grader(body gjson.Result) func(apis.Reply) float64 {
	wantsJSON, format := strings.Contains(firstOf(body, f.jsonModes...).Str, "json"), validator(firstOf(body, f.formats...))
	tools := map[string]func(string) bool{}
	for _, path := range f.functions {
		for _, tool := range body.Get(path).Array() {
			if schema := firstOf(tool, "parameters", "input_schema", "parametersJsonSchema", "parameters_json_schema"); schema.Exists() {
				tools[tool.Get("name").Str] = validator(schema)
			}
		}
	}
	return func(reply apis.Reply) float64 {
		broken := func(call apis.ToolCall) bool { return tools[call.Name] != nil && !tools[call.Name](call.Arguments) }
		if slices.ContainsFunc(reply.Calls, broken) || wantsJSON && len(reply.Calls) == 0 && !format(reply.Text) {
			return 0
		}
		return 1
	}
}

// validator asks only for JSON where the schema is absent or is no JSON Schema that stands alone. It fetches nothing.
func validator(document gjson.Result) func(text string) bool {
	var schema jsonschema.Schema
	var resolved *jsonschema.Resolved
	if json.Unmarshal([]byte(document.Raw), &schema) == nil && !circular(document, document, mostDepth) {
		schema.Schema = ""
		resolved, _ = schema.Resolve(nil)
	}
	// Gemini's own dialect writes types in capitals, which no value would match.
	if kind := document.Get("type").Str; kind != strings.ToLower(kind) {
		resolved = nil
	}
	return func(text string) bool {
		var value any
		return json.Unmarshal([]byte(text), &value) == nil && (resolved == nil || resolved.Validate(value) == nil)
	}
}

// circular reports whether some part of a schema may refer to itself without going into the value. Validating would never end.
func circular(root, part gjson.Result, steps int) bool {
	if part.Type != gjson.JSON {
		return false
	}
	if left := steps; loops(root, part, &left) {
		return true
	}
	for _, inner := range part.ForEach {
		if circular(root, inner, steps) {
			return true
		}
	}
	return false
}

// loops follows the keywords that apply to the same value, and gives up after the references that are left.
func loops(root, schema gjson.Result, left *int) bool {
	for keyword, value := range schema.ForEach {
		var next []gjson.Result
		switch keyword.Str {
		case "$ref", "$dynamicRef":
			pointer, local := strings.CutPrefix(value.Str+"/", "#/")
			if *left--; *left < 0 || !local {
				return true
			}
			target := root
			for name := range strings.FieldsFuncSeq(pointer, func(r rune) bool { return r == '/' }) {
				target = target.Get(gjson.Escape(name))
			}
			if next = append(next, target); !target.Exists() {
				return true
			}
		case "allOf", "anyOf", "oneOf", "not", "if", "then", "else":
			next = value.Array()
		case "dependentSchemas", "dependencies":
			next = value.Get("@values").Array()
		}
		if slices.ContainsFunc(next, func(inner gjson.Result) bool { return loops(root, inner, left) }) {
			return true
		}
	}
	return false
}
