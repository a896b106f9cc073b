package checks

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"driftgate/checks/internal/list"
)

// modelName is a model's name without the parts that hosts add or leave out.
type modelName struct {
	// parts are its words and numbers in order.
	parts []string
	// snapshot is its date or revision, as digits.
	snapshot string
	// floating is set for an alias that moves to new versions.
	floating bool
}

var namePatterns = sync.OnceValue(func() (p struct{ wrapping, packaging, snapshot, part *regexp.Regexp }) {
	// Paths and vendors, Bedrock's region and version, and OpenRouter's variants.
	p.wrapping = regexp.MustCompile(`^.*[/\\]|^([a-z]{2,9}\.){1,2}(?:([a-z])|$)|-v\d+:\d+$|\.gguf$|:(free|nitro|floor|online|exacto|cloud)$`)
	// Number formats are for behaviour to judge: a label that admits to one is no other model's.
	p.packaging = regexp.MustCompile(`[-_.:](i?q\d(_[a-z0-9]+)*|b?fp?(4|8|16|32)|mxfp4|int[48]|awq|gptq|gguf|mlx|hf)\b`)
	p.snapshot = regexp.MustCompile(`[-_@.:](20\d\d-?\d\d-?\d\d|\d\d-20\d\d|[01]\d-[0-3]\d|[0-2]\d{3}|00\d)\b`)
	p.part = regexp.MustCompile(`\pL+|\d+`)
	return p
})

// fillers are words that one host adds to a model's name and another does not.
var fillers = []string{"latest", "preview", "instruct", "it", "meta", "v", "exp", "versatile", "instant"}

func parseModelName(name string) modelName {
	patterns := namePatterns()
	name = strings.ToLower(strings.TrimSpace(name))
	for range 2 {
		name = patterns.wrapping.ReplaceAllString(name, "$2")
	}
	name = patterns.packaging.ReplaceAllString(name, "")
	parsed := modelName{
		snapshot: strings.Join(patterns.part.FindAllString(patterns.snapshot.FindString(name), -1), ""),
		floating: strings.HasSuffix(name, "latest"),
	}
	name = patterns.snapshot.ReplaceAllString(name, "")
	// Azure and Fireworks cannot spell a dot.
	name = strings.Replace(name, "gpt-35", "gpt-3.5", 1)
	words := patterns.part.FindAllString(name, -1)
	for i, word := range words {
		pointZero := word == "0" && i > 0 && isNumber(words[i-1])
		point := word == "p" && i > 0 && isNumber(words[i-1])
		if !slices.Contains(fillers, word) && !pointZero && !point {
			parsed.parts = append(parsed.parts, word)
		}
	}
	return parsed
}

func isNumber(word string) bool { return word[0] <= '9' }

func (n modelName) numbers() []string { return list.Where(n.parts, isNumber) }

// words are sorted, because makers move them around the version: "claude-4-opus", "claude-opus-4".
func (n modelName) words() []string {
	return list.Set(list.Where(n.parts, func(word string) bool { return !isNumber(word) }))
}

// floatingAliases maps names that makers upgrade in place to the family that they stay within.
var floatingAliases = map[string]string{"deepseek-chat": "deepseek", "deepseek-reasoner": "deepseek"}

// sameModel reports whether a reply's label can be the declared model. Names are
// compared part by part and never by substring: gpt-4o-mini is not gpt-4o.
func sameModel(declared, label string) bool {
	want, got := parseModelName(declared), parseModelName(label)
	if strings.EqualFold(declared, label) {
		return true
	}
	if family, floats := floatingAliases[strings.ToLower(declared[strings.LastIndex(declared, "/")+1:])]; floats {
		return len(got.parts) > 0 && got.parts[0] == family
	}
	if want.snapshot != "" && len(want.snapshot) == len(got.snapshot) && want.snapshot != got.snapshot {
		return false
	}
	anyVersion := want.floating && len(want.numbers()) == 0
	return slices.Equal(want.words(), got.words()) && (anyVersion || slices.Equal(want.numbers(), got.numbers()))
}
