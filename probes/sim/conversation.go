package sim

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// conversation is everything in a request that reaches the model.
type conversation struct {
	system []string
	turns  []turn
	tools  []tool
	// toolChoice is "", "none" or "required"; toolName narrows the last to one tool.
	toolChoice, toolName string
	// schema is what the reply must obey. wantsJSON asks for JSON without one.
	schema    gjson.Result
	wantsJSON bool
}

// turn is one message. Each part is plain text, as a chat template would render it.
type turn struct {
	byModel                         bool
	reasoning, text, calls, results string
}

type tool struct {
	name, description string
	parameters        gjson.Result
}

// addMessages takes a list of messages, in any API's form, that keep their parts under field.
func (c *conversation) addMessages(messages gjson.Result, field string) {
	for _, message := range messages.Array() {
		role, kind := message.Get("role").Str, message.Get("type").Str
		t := turn{byModel: role == "assistant" || role == "model" || kind == "function_call" || kind == "reasoning"}
		switch {
		case !message.IsObject():
			continue
		case role == "system" || role == "developer":
			c.addSystem(message.Get(field))
			continue
		case role == "tool":
			t.results = textOf(message.Get(field))
		case kind != "" && kind != "message":
			t.addPart(message)
		default:
			t.addContent(message, message.Get(field))
		}
		c.turns = append(c.turns, t)
	}
}

func (t *turn) addContent(message, content gjson.Result) {
	t.text, t.reasoning = content.Str, cmp.Or(message.Get("reasoning_content").Str, message.Get("reasoning").Str)
	for _, part := range slices.Concat(content.Array(), message.Get("tool_calls").Array()) {
		t.addPart(part)
	}
}

// addPart needs no dialect, as no two APIs give one name to different things.
func (t *turn) addPart(part gjson.Result) {
	get := part.Get
	switch kind := get("type").Str; {
	case kind == "thinking":
		t.reasoning += get("thinking").Str
	case kind == "reasoning":
		t.reasoning += textOf(get("summary")) + textOf(get("content"))
	case get("thought").Bool():
		t.reasoning += get("text").Str
	case kind == "tool_use":
		t.calls += get("name").Str + " " + compact(get("input"))
	case kind == "function_call":
		t.calls += get("name").Str + " " + get("arguments").Str
	case get("function").Exists():
		t.calls += get("function.name").Str + " " + get("function.arguments").Str
	case get("functionCall").Exists():
		t.calls += get("functionCall.name").Str + " " + compact(get("functionCall.args"))
	case kind == "tool_result":
		t.results += textOf(get("content"))
	case kind == "function_call_output":
		t.results += textOf(get("output"))
	case get("functionResponse").Exists():
		t.results += compact(get("functionResponse.response"))
	default:
		t.text += get("text").Str
	}
}

func (c *conversation) addSystem(content gjson.Result) {
	if text := textOf(content); text != "" {
		c.system = append(c.system, text)
	}
}

// addTools takes declarations that keep their arguments' schema under any of the given fields.
func (c *conversation) addTools(declarations gjson.Result, fields ...string) {
	for _, declared := range declarations.Array() {
		c.tools = append(c.tools, tool{declared.Get("name").Str, declared.Get("description").Str, firstOf(declared, fields...)})
	}
}

// chooseTool takes an API's mode, and the name of the one tool that it allows, if any.
func (c *conversation) chooseTool(mode, name string) {
	if mode = strings.ToLower(mode); mode == "none" {
		c.toolChoice = mode
	} else if mode == "required" || mode == "any" || name != "" {
		c.toolChoice, c.toolName = "required", name
	}
}

// texts returns the conversation as it is billed and cached: a text for each message.
// Tools and a schema make one more, which comes first.
func (c *conversation) texts() []string {
	var texts []string
	if preamble := c.preamble(); preamble != "" {
		texts = append(texts, preamble)
	}
	texts = append(texts, c.system...)
	for _, t := range c.turns {
		texts = append(texts, t.whole())
	}
	return texts
}

func (c *conversation) preamble() string {
	var text strings.Builder
	for _, t := range c.tools {
		text.WriteString(t.name + " " + t.description + " " + compact(t.parameters) + "\n")
	}
	return text.String() + compact(c.schema)
}

// parts returns the messages' texts in order, so that they can be edited.
func (c *conversation) parts() (parts []*string) {
	for i := range c.system {
		parts = append(parts, &c.system[i])
	}
	for i := range c.turns {
		t := &c.turns[i]
		parts = append(parts, &t.reasoning, &t.results, &t.text, &t.calls)
	}
	return parts
}

func (t turn) whole() string {
	return strings.Join(slices.DeleteFunc([]string{t.reasoning, t.results, t.text, t.calls}, func(part string) bool { return part == "" }), "\n")
}

// context hashes all but the system messages, which steer the logits without replacing them.
func (c *conversation) context() (hash uint64) {
	if preamble := c.preamble(); preamble != "" {
		hash = mixText(hash, preamble)
	}
	for _, t := range c.turns {
		if hash = mixText(hash, t.whole()); t.byModel {
			hash = mix(hash, 1)
		}
	}
	return hash
}

func (c *conversation) lastUserText() string {
	for _, t := range slices.Backward(c.turns) {
		if !t.byModel && t.text != "" {
			return t.text
		}
	}
	return ""
}

// hasStrayResult reports a tool result that follows no call, which every API refuses.
func (c *conversation) hasStrayResult() bool {
	first := slices.IndexFunc(c.turns, func(t turn) bool { return t.calls != "" || t.results != "" })
	return first >= 0 && c.turns[first].calls == ""
}

// textOf reads content that is a string or a list of parts.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var text strings.Builder
	for _, part := range content.Array() {
		text.WriteString(part.Get("text").Str)
	}
	return text.String()
}

// compact drops white space, which a server's JSON parser would not pass on to the model.
func compact(value gjson.Result) string {
	if !given(value) {
		return ""
	}
	return value.Get("@ugly").Raw
}

func firstOf(parent gjson.Result, paths ...string) gjson.Result {
	for _, path := range paths {
		if value := parent.Get(path); given(value) {
			return value
		}
	}
	return gjson.Result{}
}
