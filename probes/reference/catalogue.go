package reference

import (
	"embed"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The catalogue's files are artifacts exactly as Build and Save write them.
//
//go:embed catalogue/*.json
var catalogue embed.FS

// namePatterns holds the compiled names of index, in its order.
var namePatterns = sync.OnceValue(func() []*regexp.Regexp {
	var patterns []*regexp.Regexp
	for _, e := range index() {
		patterns = append(patterns, regexp.MustCompile(`^(?:`+e.names+`)$`))
	}
	return patterns
})

// ForModel returns the expectation for a declared model name, however a host
// spells it. It reports false for closed vocabularies and whenever the name
// leaves doubt, because a wrong family would reject an honest endpoint.
func ForModel(model string) (Expectation, bool) {
	name := normalizeName(model)
	for i, e := range index() {
		if e.names != "" && namePatterns()[i].MatchString(name) {
			return e.expectation(), true
		}
	}
	return Expectation{}, false
}

// Families returns one expectation for each vocabulary that the probes can tell apart.
func Families() []Expectation {
	var families []Expectation
	for _, e := range index() {
		family := e.expectation()
		if !slices.ContainsFunc(families, func(known Expectation) bool { return maps.Equal(known.Deltas, family.Deltas) }) {
			families = append(families, family)
		}
	}
	return families
}

func (e entry) expectation() Expectation {
	data, err := catalogue.ReadFile("catalogue/" + e.artifact + ".json")
	if err != nil {
		panic(err)
	}
	r, err := parse(data)
	if err != nil {
		panic(fmt.Errorf("built-in reference %s: %w", e.artifact, err))
	}
	expected := r.Expectation()
	if e.hello != (Range{}) {
		expected.Hello, expected.ShortSystem, expected.EmbedsDate, expected.Exact = e.hello, e.shortSystem, e.embedsDate, nil
	}
	return expected
}

var (
	// makerPrefix matches a maker's name joined to the model's, as in Bedrock
	// ids ("us.meta.llama3-1") and GGUF files ("google_gemma-3").
	makerPrefix = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^((us|eu|apac|global)\.)?(mistral\.|(meta|openai|google|mistralai|moonshotai|deepseek-ai|microsoft|huggingfacetb)[-.])*`)
	})
	// spelledPoint matches the decimal point as Fireworks writes it: "v3p1".
	spelledPoint = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\d)p(\d)`) })
)

// normalizeName lowers the case, joins words with hyphens, and drops paths and
// makers. Under DeepSeek's own name, R1 is the full model.
func normalizeName(model string) string {
	name := strings.NewReplacer(`\`, "/", "_", "-", ":", "-", " ", "-", "@", "-").Replace(strings.ToLower(strings.TrimSpace(model)))
	cut := strings.LastIndexByte(name, '/') + 1
	owner, name := name[:cut], makerPrefix().ReplaceAllString(name[cut:], "")
	byDeepSeek := strings.HasSuffix(owner, "deepseek/") || strings.HasSuffix(owner, "deepseek-ai/")
	if byDeepSeek && strings.TrimSuffix(name, "-free") == "deepseek-r1" {
		return "deepseek-r1-671b"
	}
	return spelledPoint().ReplaceAllString(name, "$1.$2")
}
