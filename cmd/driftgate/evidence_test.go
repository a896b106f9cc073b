package main

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes/sim"
)

func TestAllowOutagePassesOnlyAnOutage(t *testing.T) {
	p, prod := approvedProject(t)
	const never = 1 << 30
	for name, tc := range map[string]struct {
		config         sim.Config
		served, status int
		flags, kind    string
	}{
		"overloaded":                   {sim.Config{}, 0, http.StatusServiceUnavailable, "", "outage"},
		"throttled":                    {sim.Config{}, 0, http.StatusTooManyRequests, "", "outage"},
		"down midway":                  {sim.Config{}, 20, http.StatusServiceUnavailable, "", "outage"},
		"revoked key":                  {sim.Config{Key: "another"}, never, 0, "", "blocked"},
		"no credit":                    {sim.Config{QuotaExhausted: true}, never, 0, "", "blocked"},
		"model withdrawn":              {sim.Config{Models: []string{"other"}}, never, 0, "", "blocked"},
		"spending cap":                 {sim.Config{}, never, 0, "--max-tokens 100", "blocked"},
		"a swap that drops logprobs":   {sim.Config{Backend: swapped.Backend, Logprobs: sim.LogprobsAbsent}, never, 0, "", "suspicious"},
		"a wrong label, and then down": {sim.Config{Label: "gpt-3.5-turbo"}, 1, http.StatusTooManyRequests, "", "suspicious"},
		"a wrong total, and then down": {sim.Config{TotalPadding: 9}, 1, http.StatusTooManyRequests, "", "suspicious"},
	} {
		prod.Set(tc.config)
		prod.failAfter(tc.served, tc.status)
		code := map[bool]int{true: 0, false: 3}[tc.kind == "outage"]
		p.expect(code, "NOT SCORED prod.*why "+tc.kind, "check --allow-outage --concurrency 1 --json r.json "+tc.flags)
		assert.Equal(t, `["not-scored","`+tc.kind+`"]`, p.get("r.json", "[decision,not_scored]").Raw, name)
		p.expect(code, "NOT SCORED", "report --allow-outage r.json")
		p.expect(3, "NOT SCORED", "report r.json")
	}
}

func TestAFaultThatAnOutageCutsShortIsNoOutage(t *testing.T) {
	p, prod := approvedProject(t)
	for _, fault := range []sim.Config{swapped, {InputPadding: 9}} {
		prod.Set(fault)
		shown := false
		for served := 2; served < 30; served += 3 {
			prod.failAfter(served, http.StatusTooManyRequests)
			code := p.start("check --allow-outage --concurrency 1 --json r.json").wait().code
			// Once a probe has shown the fault, no later outage may hide it.
			shown = shown || code != 0 || fault.InputPadding > 0 || p.get("r.json", "targets.0.signals.#(channel==\"L\").detail").Exists() &&
				!strings.HasPrefix(p.get("r.json", "targets.0.signals.#(channel==\"L\").detail").Str, "no reply")
			assert.Equal(t, shown, code != 0, "%d replies, padding %d", served, fault.InputPadding)
		}
		assert.True(t, shown)
	}
}

func TestJudgeNeverPassesOffAnEarlierRun(t *testing.T) {
	p, prod := approvedProject(t)
	const collect, judge = "collect --observations log ", "judge --observations log "
	p.expect(0, "saved", collect)
	p.expect(0, `ADMITTED.*date from \d{4}-`, judge+"--json r.json")
	first := p.get("r.json", "targets.0.window.id").Str

	arrived, release := prod.holdNext()
	killed := p.start(collect)
	<-arrived
	require.NoError(t, killed.Process.Kill())
	killed.wait()
	release()
	p.expect(3, `saved no window of "prod"`, judge+"--allow-outage")
	p.expect(0, "ADMITTED", judge+"--window "+first)
	p.expect(0, "saved", collect)
	p.expect(0, "ADMITTED", judge)
	p.expect(2, "unset or empty|not defined", collect+"--bogus")
	p.expect(3, "saved no window", judge)

	prod.Set(swapped)
	p.expect(0, "saved", collect)
	p.expect(0, "saved", collect+"--no-baseline")
	p.expect(1, "REJECTED", judge)
	prod.failAfter(0, http.StatusTooManyRequests)
	p.expect(3, "429", collect)
	p.expect(1, "REJECTED", judge+"--allow-outage")
	prod.intercept(nil)
	p.expect(0, "saved", "collect --no-baseline --observations weak")
	p.expect(3, "compared with no baseline", "judge --observations weak")
	p.expect(0, "No baseline", "judge --no-baseline --observations weak")

	prod.Set(sim.Config{})
	p.expect(0, "saved", collect)
	p.configure("prod", prod.url, "second", prod.url)
	p.expect(3, `no window of "second"`, judge)
	p.expect(0, "ADMITTED", judge+"--target prod")
	p.expect(0, "ADMITTED", judge+"--shard 1/2")
	assert.NotContains(t, p.expect(0, "prod", "history log").text(), "damaged")

	p.backdate("log")
	p.expect(3, "measured on 2020-", judge+"--target prod")
	p.expect(0, "ADMITTED.*measured on 2020-", judge+"--window "+first)
}

func (p *project) backdate(name string) {
	p.write(name, regexp.MustCompile(`"\d{4}(-\d\d-\d\dT)`).ReplaceAllString(p.read(name), `"2020$1`))
}

func TestReportMergesOnlyCurrentAndEqualEvidence(t *testing.T) {
	p := newProject(t)
	e := p.serve(sim.Config{})
	p.configure("a", e.url, "b", e.url)
	p.expect(0, "APPROVED", "approve --json approval.json")
	const first, second, merge = "check --shard 1/2 --json 1.json ", "check --shard 2/2 --json 2.json ", "report --allow-outage 1.json 2.json"
	p.expect(0, "", first)
	for _, slip := range []string{"--bogus", "--lock absent.json"} {
		p.expect(0, "", second)
		p.expect(0, "2 admitted", merge)
		window := p.get("2.json", "targets").Raw
		p.expect(2, "", second+slip)
		p.expect(3, "not current", merge)
		assert.Equal(t, window, p.get("2.json", "targets").Raw, "nothing is lost")
	}
	p.expect(0, "", second+"--no-baseline")
	p.expect(3, "not compared with the same lock", merge)
	p.expect(0, "", second)
	p.expect(3, "only one of them is a check", merge+" approval.json")
	p.expect(2, "would overwrite a shard's report", "report --json 1.json 2.json")
	p.backdate("2.json")
	p.expect(3, `"b" was measured on 2020-`, merge)
	p.expect(0, "", "report --max-age 2000000h 1.json 2.json")

	p.expect(0, "", "check --json whole.json")
	p.backdate("whole.json")
	p.expect(0, "measured on 2020-", "report whole.json")
}

func TestReportKeepsEachEndpointOfOneEntry(t *testing.T) {
	p, prod := approvedProject(t)
	urls := []string{prod.url, prod.url + "/v1?route=b", p.serve(sim.Config{Seed: 1}).url, p.serve(sim.Config{Seed: 2}).url, p.serve(swapped).url}
	merge := "report --json all.json --junit all.xml"
	for i, url := range urls {
		p.expect(i/4, "", fmt.Sprintf("check --name prod --model gpt-4o-mini --base-url %s --json %d.json", url, i))
		merge += fmt.Sprintf(" %d.json", i)
	}
	text := p.expect(1, "5 targets: 1 rejected, 4 admitted", merge+" 0.json").text()
	for _, name := range p.get("all.json", "targets.#.name").Array() {
		assert.Contains(t, text, name.Str)
		assert.Equal(t, 1, strings.Count(p.read("all.xml"), `<testsuite name="`+name.Str+`"`))
	}
}

func TestAFleetKeepsItsCaveatsAndNamesDroppedTargets(t *testing.T) {
	p, prod := approvedProject(t)
	var fleet []string
	for i := range 21 {
		fleet = append(fleet, fmt.Sprint("t", i), prod.url)
	}
	p.configure(fleet...)
	p.expect(0, `No baseline.*\(21 targets\).*not in the config.*"prod"`, "check --no-baseline --markdown r.md --html r.html --watch r.watch")
	for _, name := range []string{"r.md", "r.html", "r.watch"} {
		assert.Contains(t, p.read(name), "No baseline", name)
	}
}

func TestNoOutputReplacesAStoredFile(t *testing.T) {
	p, prod := approvedProject(t)
	p.expect(0, "", "check --json r.json --observations log --html page")
	for _, name := range []string{"template.json", "reference.json", lockName} {
		p.write("old-"+name, read(t, root+"testdata/formats/v1/"+name))
	}
	p.write("other.yml", "\ufeff# staging\r\n"+p.read("driftgate.yaml"))
	p.write("policy.yml", "policy:\n  route-change: reject\n")
	p.write("conflicted.json", strings.Replace(p.read(lockName), "\n", "\n<<<<<<< HEAD\n", 1))
	p.write("saved.json", p.read("r.json"))
	sent := prod.Stats().Requests
	refuses := func(commandLine, victim string) {
		before := p.read(victim)
		p.expect(2, "would overwrite", fmt.Sprintf(commandLine, victim))
		assert.Equal(t, before, p.read(victim), commandLine)
	}
	for _, victim := range []string{lockName, "old-" + lockName, "conflicted.json", "driftgate.yaml", "other.yml", "policy.yml", "log", "old-template.json", "old-reference.json"} {
		for _, commandLine := range []string{"report --json %s r.json", "check --json %s", "demo --csv %s", "history --html %s r.json"} {
			refuses(commandLine, victim)
		}
	}
	for _, commandLine := range []string{"report --html %s r.json", "history --json %s log", "check --junit %s", "check --observations %s"} {
		refuses(commandLine, "saved.json")
	}
	assert.Equal(t, sent, prod.Stats().Requests)
	for range 2 {
		p.expect(0, "", "report --json saved.json --html page --junit x --sarif s --markdown m --csv c --watch w r.json")
		p.expect(0, "", "history --json h --html page log")
	}
}

func TestEveryCommandHasHelp(t *testing.T) {
	p := newProject(t)
	for _, asking := range []string{"--help", "-h", "help"} {
		assert.Empty(t, p.expect(0, "First steps: demo.*Gate: approve.*Investigate:.*Saved evidence:.*Tools:", asking).stderr)
	}
	names := map[string]string{}
	for _, command := range commands() {
		names[command.Name] = command.Usage
		for _, sub := range command.Subcommands {
			names[command.Name+" "+sub.Name] = sub.Usage
		}
	}
	delete(names, "help") // Its help is the list of commands.
	for name, usage := range names {
		for _, asking := range []string{name + " --help", name + " -h", "help " + name} {
			assert.Empty(t, p.expect(0, regexp.QuoteMeta(name+" - "+usage), asking).stderr)
		}
	}
}

func TestAHugeConfigIsRefusedBeforeItIsDecoded(t *testing.T) {
	p := newProject(t)
	lines := func(count int, format string) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, format, i)
		}
		return text.String()
	}
	for pattern, config := range map[string]string{
		// Decoding would complain of the unknown key instead.
		"at most 10000":     "targets:\n" + lines(50_000, "  t%d: {unknown: 1}\n"),
		"at most 1000 keys": "policy:\n" + lines(50_000, "  r%d: warn\n"),
		"already defined":   "targets:\n" + lines(9_000, "  t: {model: m%d}\n"),
		"nested more than":  "policy: " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000),
	} {
		p.write("driftgate.yaml", config)
		p.expect(2, pattern, "check")
	}
}
