package reference

import (
	"embed"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"driftgate/probes/modelname"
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
	name := modelname.Parse(model)
	// A router's web search adds text to every prompt.
	if strings.Contains(name.Routing, ":online") {
		return Expectation{}, false
	}
	// Under DeepSeek's own name, R1 is the full model.
	if name.Model == "deepseek-r1" && strings.HasPrefix(name.Owner, "deepseek") {
		name.Model += "-671b"
	}
	for i, e := range index() {
		if e.names != "" && namePatterns()[i].MatchString(name.Model) {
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
	var r Reference
	if err := r.decode(data); err != nil {
		panic(fmt.Errorf("built-in reference %s: %w", e.artifact, err))
	}
	expected := r.Expectation()
	expected.AnyTemplate = true
	if e.hello != (Range{}) {
		expected.Hello, expected.ShortSystem, expected.EmbedsDate, expected.Exact = e.hello, e.shortSystem, e.embedsDate, nil
	}
	return expected
}
