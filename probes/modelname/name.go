// Package modelname reads a model's name however a host spells it.
package modelname

import (
	"regexp"
	"strings"
	"sync"
)

// Name is a model's name, apart from what hosts put around it.
type Name struct {
	// Owner is the last element of the path before the model, such as "meta-llama".
	Owner string
	// Model is in lower case, with hyphens between its words. It keeps its
	// date, and has no maker, number format, speed tier or routing suffix.
	Model string
	// Routing is what asks a router for a provider or a variant, such as ":nitro".
	Routing string
}

var patterns = sync.OnceValue(func() (p struct {
	anyRouting, knownRouting, ending, maker, packaging, spelledPoint, size, tier, effort, snapshot, part *regexp.Regexp
}) {
	// After an owner, a colon starts a provider or a variant. Without one it is an Ollama tag, which names a model.
	p.anyRouting = regexp.MustCompile(`(:[a-z][a-z-]*)+$`)
	p.knownRouting = regexp.MustCompile(`(:(free|nitro|floor|online|exacto|cloud|thinking|extended|fastest|cheapest))+$`)
	// Bedrock's version and context size, and a file's shard and type.
	p.ending = regexp.MustCompile(`-v?\d+:\d+(:\d+k)?$|(-\d{5}-of-\d{5})?\.gguf$`)
	// Bedrock joins a region and a maker with dots, and GGUF files the maker with an underscore.
	p.maker = regexp.MustCompile(`^(?:[a-z][a-z-]{1,9}\.){1,2}([a-z])|^(?:(?:meta|openai|google|mistralai|moonshotai|deepseek-ai|microsoft|huggingfacetb)[-_])+|^qwen[-_](q)`)
	// Number formats are for behaviour to judge: a label that admits to one is no other model's.
	p.packaging = regexp.MustCompile(`[-_.:](i?q\d(_[a-z0-9]+)*|(b?fp?|mxfp|nvfp|int)(4|8|16|32)|\dbit|awq|gptq|gguf|mlx|qat|ud|dynamic|hf)\b`)
	// Fireworks cannot spell a dot: "v3p1".
	p.spelledPoint = regexp.MustCompile(`(\d)p(\d)`)
	p.size = regexp.MustCompile(`\d[bm]\b`)
	p.tier = regexp.MustCompile(`-(fast|turbo|instant|versatile|tput|maas|free)\b`)
	// Only in these families: mistral-medium and kimi-k2-thinking are models of their own.
	p.effort = regexp.MustCompile(`^((?:gpt-[5-9]|gpt-oss|o\d|claude-|gemini-).*?)(?:-(?:x?high|medium|low|minimal|none|(?:no-?|non-)?(?:think|thinking|reasoning)(?:-\d+k?)?))+$`)
	p.snapshot = regexp.MustCompile(`[-.](20\d\d-?\d\d-?\d\d|\d\d-20\d\d|[01]\d-[0-3]\d|[0-2]\d{3}|00\d)\b`)
	p.part = regexp.MustCompile(`\pL+|\d+`)
	return p
})

// Parse takes any text, and drops only what it knows hosts to add.
func Parse(text string) Name {
	p := patterns()
	path := strings.Split(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text)), `\`, "/"), "/")
	model, routing := path[len(path)-1], p.knownRouting
	var name Name
	if len(path) > 1 {
		name.Owner, routing = path[len(path)-2], p.anyRouting
	}
	name.Routing = routing.FindString(model)
	model = p.ending.ReplaceAllString(strings.TrimSuffix(model, name.Routing), "")
	// Bedrock's "deepseek.r1" has the maker as part of the model, and Azure cannot spell a dot.
	model = strings.NewReplacer("deepseek.r", "deepseek-r", "deepseek.v", "deepseek-v", "gpt-35", "gpt-3.5").Replace(model)
	model = p.packaging.ReplaceAllString(p.maker.ReplaceAllString(model, "$1$2"), "")
	model = strings.NewReplacer("_", "-", ":", "-", " ", "-", "@", "-").Replace(model)
	name.Model = withoutHostTiers(p.spelledPoint.ReplaceAllString(model, "$1.$2"))
	return name
}

// WithoutEffort drops the ending by which resellers offer one model at a set effort, as in gpt-5.1-high.
func (n Name) WithoutEffort() Name {
	n.Model = patterns().effort.ReplaceAllString(n.Model, "$1")
	return n
}

// withoutHostTiers drops the words by which hosts sell the same open weights at another speed or price.
// Makers use two of them for other models: gpt-4-turbo and qwen-turbo, and grok-4-fast.
func withoutHostTiers(model string) string {
	sized := patterns().size.MatchString(model)
	return patterns().tier.ReplaceAllStringFunc(model, func(tier string) string {
		if !sized && (tier == "-turbo" || tier == "-instant" || tier == "-fast" && strings.HasPrefix(model, "grok")) {
			return tier
		}
		return ""
	})
}
