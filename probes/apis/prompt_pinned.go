package apis

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// thinkingFields are where the APIs and their hosts take a switch, an effort or a budget for thinking.
var thinkingFields = [][]string{
	{"reasoning_effort"}, {"reasoning"}, {"thinking"}, {"enable_thinking"}, {"thinking_budget"}, {"output_config", "effort"},
	{"chat_template_kwargs", "enable_thinking"}, {"chat_template_kwargs", "thinking"}, {"chat_template_kwargs", "reasoning_effort"},
	{"generationConfig", "thinkingConfig"}, {"extra_body", "google", "thinking_config"},
	{"additionalModelRequestFields", "thinking"}, {"additionalModelRequestFields", "output_config", "effort"}, {"outputConfig", "effort"},
	{"additionalModelRequestFields", "reasoning_effort"}, {"additionalModelRequestFields", "reasoning_config"}, {"additionalModelRequestFields", "reasoningConfig"},
}

// PinsThinking reports whether a target's extra fields ask for thinking. Fields that turn it off do not.
func PinsThinking(extra map[string]any) bool {
	return slices.ContainsFunc(thinkingFields, func(path []string) bool { return asksToThink(valueAt(extra, path)) })
}

func valueAt(value any, path []string) any {
	for _, name := range path {
		parent, _ := value.(object)
		value = parent[name]
	}
	return value
}

func asksToThink(value any) bool {
	settings, isObject := value.(object)
	if !isObject {
		return value != nil && !slices.Contains([]string{"none", "disabled", "between_tools", "false", "0"}, strings.ToLower(fmt.Sprint(value)))
	}
	// The other settings say what to show of the thinking.
	return slices.ContainsFunc([]string{"type", "effort", "enabled", "max_tokens", "thinkingBudget", "thinkingLevel", "thinking_budget", "thinking_level"},
		func(name string) bool { return asksToThink(settings[name]) })
}

// extraFields returns the target's extra fields that go with the request.
func (r Request) extraFields(extra object) object {
	if r.Dialect.Unpinned && r.Effort != AsConfigured {
		for _, path := range thinkingFields {
			if asksToThink(valueAt(extra, path)) {
				extra = without(extra, path)
			}
		}
	}
	return extra
}

// without returns a copy that lacks the field at path, and any object that this leaves empty.
func without(fields object, path []string) object {
	fields = maps.Clone(fields)
	if inner, isObject := fields[path[0]].(object); isObject && len(path) > 1 {
		if inner = without(inner, path[1:]); len(inner) > 0 {
			fields[path[0]] = inner
			return fields
		}
	}
	delete(fields, path[0])
	return fields
}

// fitBudget lowers a thinking budget to under the cap, as Anthropic's API refuses any other.
func (r Request) fitBudget(body object) {
	const leastBudget = 1024
	var budget int
	_, err := fmt.Sscan(fmt.Sprintf("%v", valueAt(body, []string{"thinking", "budget_tokens"})), &budget)
	if err == nil && r.Effort == AsConfigured && budget >= r.Cap && r.Cap > leastBudget {
		merge(body, object{"thinking": object{"budget_tokens": r.Cap - 1}})
	}
}
