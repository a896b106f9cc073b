package main

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"driftgate/probes/sim"
)

const collectLog, judgeSaved = "collect --observations log ", "judge --observations log "

func TestAWindowCountsOnlyForItsEndpoint(t *testing.T) {
	p, prod := approvedProject(t)
	other := p.serve(sim.Config{Seed: 1})
	const asProd = collectLog + "--name prod --model gpt-4o-mini --base-url "
	p.expect(0, "saved", asProd+other.url)
	p.expect(3, `no window of "prod"`, judgeSaved)

	prod.Set(swapped)
	p.expect(0, "saved", collectLog)
	prod.Set(sim.Config{})
	for _, url := range []string{other.url, prod.url + "/v1?route=b"} {
		p.expect(0, "saved", asProd+url)
		p.expect(1, "REJECTED.*left out", judgeSaved)
	}
	p.write("none.yaml", "concurrency: 4\n")
	p.expect(1, "3 targets: 1 rejected, 2 admitted", judgeSaved+"--config none.yaml --json r.json")
	assert.Contains(t, p.get("r.json", "targets.#.name").Raw, "prod at "+strings.TrimPrefix(other.url, "http://"))

	p.expect(0, "saved", collectLog)
	p.expect(0, "saved", asProd+other.url)
	p.expect(0, "ADMITTED", judgeSaved)
	config := p.read("driftgate.yaml")
	for _, change := range [][2]string{{"gpt-4o-mini", "gpt-4o"}, {prod.url, p.serve(sim.Config{}).url}, {prod.url, prod.url + "/b"}, {"{", "{body: {provider: b}, "}} {
		p.write("driftgate.yaml", strings.Replace(config, change[0], change[1], 1))
		p.expect(3, `no window of "prod"`, judgeSaved)
	}

	p.write("driftgate.yaml", strings.Replace(config, "{", "{header-env: {X-Session: SESSION}, headers: {X-Team: a}, ", 1))
	p.env = append(p.env, "SESSION=a-session-secret")
	p.expect(0, "saved", collectLog)
	p.env = nil
	p.expect(0, "ADMITTED", judgeSaved)
}

func TestAWindowCountsOnlyUpToItsSuite(t *testing.T) {
	p, _ := approvedProject(t)
	p.expect(0, "saved", collectLog+"--suite quick")
	p.expect(3, "less than the default suite", judgeSaved)
	p.expect(0, "ADMITTED", judgeSaved+"--suite quick")
	p.expect(0, "saved", collectLog)
	p.expect(0, "ADMITTED", judgeSaved+"--suite quick")
	p.backdate("log")
	p.expect(0, "saved", collectLog+"--suite quick")
	p.expect(3, "measured on 2020-", judgeSaved)
	p.expect(0, "saved", collectLog)
	p.expect(0, "ADMITTED", judgeSaved)
	config := p.read("driftgate.yaml")
	for _, setting := range []string{"suite: full\n", "min-score: 50\n"} {
		p.write("driftgate.yaml", config+setting)
		p.expect(3, "less than the full suite", judgeSaved)
	}
}

func TestWeakerEvidenceHidesNoFinding(t *testing.T) {
	p, prod := approvedProject(t)
	prod.Set(sim.Config{Backend: swapped.Backend, Logprobs: sim.LogprobsAbsent})
	p.expect(3, "why suspicious", "check --observations log")
	prod.failAfter(0, http.StatusTooManyRequests)
	p.expect(3, "429", collectLog)
	p.expect(3, "why suspicious", judgeSaved+"--allow-outage")
	prod.intercept(nil)

	prod.Set(swapped)
	p.expect(0, "saved", collectLog)
	p.expect(0, "saved", collectLog+"--no-baseline")
	p.expect(1, "REJECTED", judgeSaved+"--no-baseline")
	p.expect(0, "was rejected, against a baseline", judgeSaved+"--lock absent.json")

	prod.Set(sim.Config{})
	p.expect(0, "saved", collectLog)
	p.expect(0, "ADMITTED", judgeSaved)
	prod.failAfter(0, http.StatusTooManyRequests)
	p.expect(3, "429", collectLog)
	p.expect(0, "why outage", judgeSaved+"--allow-outage")
}

func TestAMergeRefusesWeakerAndFutureParts(t *testing.T) {
	p := newProject(t)
	e := p.serve(sim.Config{})
	p.configure("a", e.url, "b", e.url)
	p.expect(0, "APPROVED", "approve")
	p.expect(0, "", "check --target a --no-baseline --json weak.json")
	p.expect(0, "", "check --target a --json a.json --observations log")
	p.expect(0, "", "check --target b --json b.json")
	p.expect(3, `"a" was compared with no baseline`, "report weak.json b.json")
	p.expect(0, "No baseline", "report --no-baseline weak.json b.json")
	p.expect(0, "2 admitted", "report weak.json a.json b.json")

	for _, name := range []string{"a.json", "log"} {
		p.write(name, regexp.MustCompile(`"\d{4}(-\d\d-\d\dT)`).ReplaceAllString(p.read(name), `"2200$1`))
	}
	p.expect(3, "in the future", "report a.json b.json")
	p.expect(3, "in the future", judgeSaved+"--target a")
	p.expect(0, "saved", collectLog+"--target a")
	p.expect(0, "ADMITTED", judgeSaved+"--target a")
}

func TestNoUsageErrorLeavesAPassStanding(t *testing.T) {
	p, _ := approvedProject(t)
	p.expect(0, "", "check --json first.json --observations log")
	pass, log := p.read("first.json"), p.read("log")
	for _, commandLine := range []string{
		"check --json g.json --html driftgate.yaml", "check --json g.json --html g.json", judgeSaved + "--json g.json --html log",
		"report --json g.json first.json missing.json", "approve --json g.json --bogus", "--json g.json check",
	} {
		p.write("g.json", pass)
		p.expect(2, "", commandLine)
		p.expect(3, "not current", "report g.json")
	}
	for _, commandLine := range []string{"report --json first.json --allow-outage first.json", "report --html first.json g.json", "history --json first.json log"} {
		p.expect(2, "would overwrite", commandLine)
		assert.Equal(t, pass, p.read("first.json"), commandLine)
	}
	assert.Equal(t, log, p.read("log"))
	p.expect(2, "would overwrite", "check --observations log --html driftgate.yaml")
	p.expect(3, "saved no window", judgeSaved)
}
