package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes/sim"
)

// approvedFleet approves one simulated endpoint for each name, and leaves output at its default length.
func approvedFleet(t *testing.T, names ...string) map[string]*sim.Provider {
	t.Helper()
	inProject(t)
	t.Setenv("DRIFTGATE_VERBOSE", "")
	providers, config := map[string]*sim.Provider{}, "suite: quick\ntargets:\n"
	for _, name := range names {
		provider, url := simulate(t, sim.Config{})
		providers[name], config = provider, config+fmt.Sprintf("  %s: {base-url: %q, model: gpt-4o-mini}\n", name, url)
	}
	write(t, "driftgate.yaml", config)
	expect(t, 0, "^APPROVED", "approve")
	return providers
}

func TestAPassIsShortAndKeepsItsLimits(t *testing.T) {
	approvedFleet(t, "chat")
	short := expect(t, 0, "^ADMITTED .*rule out another model.*not covered .*--suite quick", "check --junit j.xml --sarif s.sarif --csv c.csv --markdown m.md --html h.html --watch w.json")
	assert.Less(t, strings.Count(short.stdout, "\n"), 16, short.stdout)
	assert.NotRegexp(t, `judge|stable|freshness`, short.stdout)
	for _, file := range []string{"j.xml", "s.sarif", "c.csv", "m.md", "h.html", "w.json"} {
		assert.Regexp(t, `(?s)Covered.*short prompts.*Not covered.*--suite quick`, read(t, file), file)
	}
	expect(t, 0, "^ADMITTED .*passed judge stable.* covered .*short prompts", "check --verbose")
}

func TestAPaddedBillSaysOverbilledOnce(t *testing.T) {
	approvedFleet(t, "chat")["chat"].Set(sim.Config{InputPaddingPercent: 15})
	for _, command := range []string{"check", "approve"} {
		out := expect(t, 1, `^REJECTED chat \([^)]*\) cause Overbilled: input counts are 15% high.*next Dispute`, command+" --markdown m.md").text()
		assert.NotContains(t, out, "config-change")
		for _, text := range []string{out, read(t, "m.md")} {
			assert.Equal(t, 1, strings.Count(text, "Overbilled"), text)
			assert.NotRegexp(t, "driftgate approve|add up|measured nothing", text)
		}
	}
}

func TestTheAdvisedCommandReplacesOnlyItsTarget(t *testing.T) {
	providers := approvedFleet(t, "a", "b", "c", "d")
	for _, name := range []string{"c", "d"} {
		providers[name].Set(sim.Config{Backend: sim.Backend{Quantization: 0.3}})
	}
	out := expect(t, 1, "2 rejected", "check").text()
	assert.Equal(t, 1, strings.Count(out, "not in --suite quick"), "the passes share their coverage")
	command := regexp.MustCompile("`driftgate (approve --replace REASON --target c)`").FindStringSubmatch(out)
	require.NotNil(t, command, out)
	expect(t, 0, "^APPROVED c ", command[1])
	expect(t, 1, "REJECTED d .*1 rejected, 3 admitted", "check")
}
