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

// listing is an entry of either index, ready to be searched.
type listing struct {
	names       func() *regexp.Regexp
	expectation func() Expectation
}

// listings compiles a pattern only when a search gets as far as it.
var listings = sync.OnceValue(func() (all []listing) {
	add := func(names string, expectation func() Expectation) {
		all = append(all, listing{sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + names + `)$`) }), expectation})
	}
	for _, e := range index() {
		add(e.names, e.expectation)
	}
	for _, e := range closedIndex() {
		add(e.names, e.expectation)
	}
	return all
})

// ForModel returns the expectation for a declared model name, however a host
// spells it. It reports false whenever the name
// leaves doubt, because a wrong family would reject an honest endpoint.
func ForModel(model string) (Expectation, bool) {
	name := modelname.Parse(model).WithoutEffort()
	// A router's web search adds text to every prompt.
	if strings.Contains(name.Routing, ":online") {
		return Expectation{}, false
	}
	// Under DeepSeek's own name, R1 is the full model.
	if name.Model == "deepseek-r1" && strings.HasPrefix(name.Owner, "deepseek") {
		name.Model += "-671b"
	}
	for _, e := range listings() {
		if name.Model != "" && e.names().MatchString(name.Model) {
			return e.expectation(), true
		}
	}
	return Expectation{}, false
}

// Families returns one expectation for each vocabulary that the probes can tell apart.
func Families() []Expectation {
	var families []Expectation
	for _, e := range listings() {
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
