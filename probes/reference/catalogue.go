package reference

import (
	"regexp"
	"strings"

	"driftgate/probes"
)

type entry struct {
	pattern, family    string
	hello, shortSystem Range
	deltas             [8]int
}

func entries() []entry {
	return []entry{
		{`^gpt-4(o|\.1)`, "o200k", Range{8, 8}, Range{13, 13}, [8]int{11, 16, 9, 7, 12, 8, 7, 13}},
		{`^gpt-(4($|-)|3\.5-turbo)`, "cl100k", Range{8, 8}, Range{13, 13}, [8]int{11, 24, 17, 27, 22, 13, 32, 17}},
		{`^qwen-?(3|2\.5)[-:]`, "Qwen 3", Range{9, 30}, Range{15, 19}, [8]int{22, 12, 17, 26, 14, 8, 17, 8}},
		{`^deepseek-v3`, "DeepSeek V3", Range{4, 7}, Range{5, 9}, [8]int{11, 11, 14, 15, 14, 14, 14, 13}},
		{`^(meta-)?llama-?3`, "Llama 3", Range{10, 37}, Range{16, 38}, [8]int{11, 17, 13, 14, 11, 8, 32, 17}},
		{`^gemma-?3`, "Gemma 3", Range{9, 11}, Range{11, 17}, [8]int{22, 10, 10, 6, 10, 7, 9, 10}},
	}
}

func (e entry) expectation() Expectation {
	deltas := map[string]int{}
	for _, probe := range probes.CountProbes() {
		if probe.Separates {
			deltas[probe.Name] = e.deltas[len(deltas)]
		}
	}
	return Expectation{Family: e.family, Source: "built-in catalogue", Deltas: deltas, Hello: e.hello, ShortSystem: e.shortSystem}
}

// ForModel returns the expectation for a declared model name. It reports false
// for closed vocabularies and whenever the name leaves doubt.
func ForModel(model string) (Expectation, bool) {
	name := strings.ToLower(model[strings.LastIndex(model, "/")+1:])
	for _, e := range entries() {
		if regexp.MustCompile(e.pattern).MatchString(name) {
			return e.expectation(), true
		}
	}
	return Expectation{}, false
}

// Families returns one expectation per distinct vocabulary.
func Families() []Expectation {
	var families []Expectation
	for _, e := range entries() {
		families = append(families, e.expectation())
	}
	return families
}
