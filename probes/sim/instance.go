package sim

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// These bound what a recursive or greedy schema can make.
const (
	maxSchemaNodes = 1000
	maxArrayItems  = 100
	// optionalDepth is the depth below which only what a schema requires is written.
	optionalDepth = 4
)

var (
	quotedPattern = regexp.MustCompile(`"([^"]+)"`)
	numberPattern = regexp.MustCompile(`\d+`)
)

// filler writes JSON that obeys a schema, with values taken from the prompt in turn. It knows
// types, enum, const, anyOf, oneOf, local $ref, bounds on numbers and minItems.
type filler struct {
	root           gjson.Result
	prompt         string
	texts, numbers []string
	nodes          int
}

func instance(schema gjson.Result, prompt string) string {
	f := &filler{root: schema, prompt: prompt, numbers: numberPattern.FindAllString(prompt, -1)}
	for _, match := range quotedPattern.FindAllStringSubmatch(prompt, -1) {
		f.texts = append(f.texts, match[1])
	}
	// A prompt names its subject last.
	words := contentWords(prompt)
	slices.Reverse(words)
	f.texts = append(f.texts, words...)
	return f.value(schema, 0)
}

func (f *filler) value(schema gjson.Result, depth int) string {
	get := schema.Get
	if f.nodes++; f.nodes > maxSchemaNodes {
		return "null"
	}
	if path, ok := strings.CutPrefix(get("$ref").Str, "#"); ok {
		return f.value(f.root.Get("@this"+strings.ReplaceAll(path, "/", ".")), depth+1)
	}
	if options := firstOf(schema, "anyOf", "oneOf").Array(); len(options) > 0 {
		if depth > optionalDepth {
			slices.Reverse(options) // The way out of a recursion is usually listed last.
		}
		return f.value(options[0], depth+1)
	}
	if options := get("enum").Array(); len(options) > 0 {
		return options[max(0, slices.IndexFunc(options, func(option gjson.Result) bool { return strings.Contains(f.prompt, option.String()) }))].Raw
	}
	if get("const").Exists() {
		return get("const").Raw
	}
	switch strings.ToLower(firstOf(schema, "type.0", "type").Str) {
	case "string":
		return string(encode(next(&f.texts, "none")))
	case "integer", "number":
		return f.number(schema)
	case "boolean":
		return "true"
	case "null":
		return "null"
	case "array":
		return f.array(schema, depth)
	default:
		return f.object(schema, depth)
	}
}

func (f *filler) number(schema gjson.Result) string {
	number, _ := strconv.ParseInt(next(&f.numbers, "1"), 10, 32) // Too large a number becomes the largest.
	if least := schema.Get("minimum"); given(least) {
		number = max(number, int64(math.Ceil(least.Num)))
	}
	if most := schema.Get("maximum"); given(most) {
		number = min(number, int64(math.Floor(most.Num)))
	}
	return strconv.FormatInt(number, 10)
}

func (f *filler) array(schema gjson.Result, depth int) string {
	count := min(schema.Get("minItems").Int(), maxArrayItems)
	if depth < optionalDepth {
		count = cmp.Or(count, 1)
	}
	var items []string
	for range count {
		items = append(items, f.value(schema.Get("items"), depth+1))
	}
	return "[" + strings.Join(items, ",") + "]"
}

func (f *filler) object(schema gjson.Result, depth int) string {
	var fields []string
	for name, property := range schema.Get("properties").ForEach {
		if depth < optionalDepth || slices.ContainsFunc(schema.Get("required").Array(), func(required gjson.Result) bool { return required.Str == name.Str }) {
			fields = append(fields, name.Raw+":"+f.value(property, depth+1))
		}
	}
	return "{" + strings.Join(fields, ",") + "}"
}

func next(values *[]string, fallback string) string {
	if len(*values) == 0 {
		return fallback
	}
	first := (*values)[0]
	*values = (*values)[1:]
	return first
}
