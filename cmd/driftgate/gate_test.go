package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"driftgate/gate/config"
	"driftgate/gate/lock"
	"driftgate/probes/sim"
	"driftgate/reporters"
)

func TestDemo(t *testing.T) {
	inProject(t)
	expect(t, 0, "APPROVED.*ADMITTED.*REJECTED.*simulated.*swap was caught", "demo")
	files, err := os.ReadDir(".")
	require.NoError(t, err)
	assert.Empty(t, files)
}

func TestUsageErrorsExitTwoAndSendNothing(t *testing.T) {
	inProject(t)
	provider, url := simulate(t, sim.Config{})
	target := " --base-url " + url + " --model gpt-4o-mini"
	write(t, "newer.json", `{"version": 9}`)
	write(t, "damaged.json", `{"version": 1, "targets": {`)
	for commandLine, pattern := range map[string]string{
		"":                                   "no command given",
		"h":                                  "unknown command",
		"chek":                               "unknown command",
		"template":                           "no command given.*build",
		"help nothing":                       "nothing",
		"check":                              "no target.*driftgate init",
		"check h":                            "unexpected argument",
		"check --no-baseline false" + target: "a switch takes no value",
		"check --bogus":                      "not defined: -bogus.*check --help",
		"check --api-key " + testKey:         "no --api-key flag",
		"check --api-key-env " + testKey + target:                "looks like a secret",
		"check --api-key-env UNSET_KEY" + target:                 "UNSET_KEY, which is unset or empty",
		"check --base-url " + url:                                "needs --model",
		"check --api claude" + target:                            "API must be one of",
		"check --suite all" + target:                             "suite must be quick, default or full",
		"check --timeout 0s" + target:                            "more than zero",
		"check --concurrency 0" + target:                         "more than zero",
		"check --shard 3/2" + target:                             "not I/N",
		"check --config absent.yaml":                             "absent.yaml",
		"check" + target:                                         "not approved.*run `driftgate approve`",
		"approve --add" + target:                                 "not approved",
		"approve --every 1h" + target:                            "--rounds 2 or more",
		"check --lock newer.json" + target:                       "version 9.*upgrade driftgate",
		"approve --lock damaged.json" + target:                   "damaged.*restore it from git",
		"approve --json driftgate.lock.json" + target:            "would overwrite",
		"approve --json r --junit r" + target:                    "would overwrite",
		"approve --json newer.json/r" + target:                   "--json",
		"check --no-baseline --observations newer.json" + target: "something other than observations",
		"trace" + target:                                         "two or more hops",
		"trace --base-url https://maker.example" + target:        "each needs its own key",
		"report newer.json":                                      "upgrade driftgate",
		"report damaged.json":                                    "damaged",
	} {
		assert.Empty(t, expect(t, 2, pattern, commandLine).stdout, commandLine)
	}
	assert.Zero(t, provider.Stats().Requests)
	assert.Equal(t, `{"version": 1, "targets": {`, read(t, "damaged.json"))
}

func TestEveryDecisionWritesEveryReport(t *testing.T) {
	inProject(t)
	honest := sim.Config{Key: testKey}
	provider, url := simulate(t, honest)
	t.Setenv("DRIFTGATE_BASE_URL", url+"/v1/chat/completions/")
	t.Setenv("DRIFTGATE_MODEL", "gpt-4o-mini")
	t.Setenv("DRIFTGATE_LOCK", "")
	t.Setenv("DRIFTGATE_TIMEOUT", "")
	expect(t, 0, "APPROVED.*Commit driftgate.lock.json", "approve")
	locked := read(t, lock.DefaultName)

	for code, config := range map[int]sim.Config{
		0: honest,
		1: {Key: testKey, Backend: sim.Backend{Weights: 1}},
		3: {Key: "revoked", ErrorsEchoKey: true},
	} {
		provider.Set(config)
		commandLine := "check"
		for _, format := range reporters.Formats() {
			commandLine += fmt.Sprintf(" --%s %d/%[1]s", format.Name, code)
		}
		expect(t, code, "gpt-4o-mini", commandLine)
		for _, format := range reporters.Formats() {
			written := read(t, filepath.Join(fmt.Sprint(code), format.Name))
			assert.Contains(t, written, "gpt-4o-mini", format.Name)
			assert.NotContains(t, written, testKey[8:], format.Name)
		}
		assert.EqualValues(t, code, gjson.Get(read(t, fmt.Sprint(code, "/json")), "exit_code").Int())
		expect(t, code, "gpt-4o-mini", fmt.Sprintf("report %d/json", code))
	}
	location := gjson.Get(read(t, "1/sarif"), "runs.0.results.0.locations.0.physicalLocation")
	assert.Equal(t, lock.DefaultName, location.Get("artifactLocation.uri").Str)
	assert.Contains(t, strings.Split(locked, "\n")[location.Get("region.startLine").Int()-1], `"gpt-4o-mini": {`)

	for code, config := range map[int]sim.Config{1: {InputPadding: 9}, 3: {QuotaExhausted: true}} {
		provider.Set(config)
		expect(t, code, "", "approve")
		expect(t, code, "", "approve --replace wanted")
		assert.Equal(t, locked, read(t, lock.DefaultName), "a failed approval leaves the lock whole")
	}
	provider.Set(honest)
	assert.True(t, gjson.Valid(expect(t, 0, "No baseline", "check --no-baseline --json -").stdout))
}

func TestShardsMerge(t *testing.T) {
	inProject(t)
	_, honest := simulate(t, sim.Config{})
	padder, padding := simulate(t, sim.Config{InputPadding: 3})
	write(t, config.DefaultName, fmt.Sprintf(`targets:
  a: {base-url: %s, model: gpt-4o-mini}
  b: {base-url: %[1]s, model: gpt-4o}
  c: {base-url: %s, model: gpt-4o}
`, honest, padding))
	for shard, code := range []int{0, 0, 0, 1} {
		expect(t, code, "", fmt.Sprintf("check --no-baseline --shard %d/4 --json %[1]d.json", shard))
	}
	expect(t, 1, "3 targets", "report 0.json 1.json 2.json 3.json")
	expect(t, 3, "shard 3/4 is missing", "report 0.json 1.json 2.json")
	expect(t, 1, "shard 1/4 is missing", "report 3.json")
	expect(t, 0, "", "check --no-baseline --target a,b")
	expect(t, 2, `no target "d"`, "check --no-baseline --target d")
	expect(t, 2, "needs --base-url", "check --no-baseline --model gpt-4o")

	padder.Set(sim.Config{})
	expect(t, 0, "", "check --no-baseline --shard 3/4 --json retry.json")
	expect(t, 0, "3 targets", "report 0.json 1.json 2.json retry.json")
	expect(t, 1, "", "report 0.json 1.json 2.json 3.json retry.json")
}

func TestInitAndStatus(t *testing.T) {
	inProject(t)
	provider, url := simulate(t, sim.Config{})
	expect(t, 0, "No targets", "status")
	expect(t, 0, "Wrote", "init")
	expect(t, 2, "exists", "init")
	write(t, config.DefaultName, strings.Replace(read(t, config.DefaultName), "https://api.openai.com/v1", url, 1))
	expect(t, 0, "chat gpt-5.6 openai .* DRIFTGATE_API_KEY set not approved", "status")
	expect(t, 0, "APPROVED chat", "approve")

	spent := provider.Stats().Requests
	t.Setenv("DRIFTGATE_API_KEY", "")
	expect(t, 0, "DRIFTGATE_API_KEY missing 0 h old, provisional T L S probe set [0-9a-f]{16}", "status")
	assert.Equal(t, spent, provider.Stats().Requests)
}

func TestARegistryMarksRoutesAndNeverDecides(t *testing.T) {
	inProject(t)
	_, url := simulate(t, sim.Config{Backend: sim.Backend{Headers: map[string]string{"X-Pool": "pool-a"}}})
	check := "check --no-baseline --json r.json --registry endpoints.json --route-header X-Pool --model gpt-4o --base-url " + url
	expect(t, 0, "registry was not used", check)
	for content, registered := range map[string]string{
		`{"version":1,"endpoints":[{"endpointId":"pool-a"}]}`:          "true",
		`{"version":1,"endpoints":{"pool-a":{"endpointId":"pool-a"}}}`: "true",
		`{"version":1,"endpoints":[{"endpointId":"pool-b"}]}`:          "false",
		`{"version":2,"endpoints":[{"endpointId":"pool-a"}]}`:          "",
		`{"version":1,"endpoints":[`:                                   "",
	} {
		write(t, "endpoints.json", content)
		r := expect(t, 0, "ADMITTED", check)
		assert.Equal(t, registered, gjson.Get(read(t, "r.json"), "targets.0.routes.0.registered").Raw, content)
		assert.Equal(t, registered == "", strings.Contains(r.text(), "registry was not used"), content)
	}
}

func TestEndpointTextCannotForgeAWorkflowCommand(t *testing.T) {
	inProject(t)
	_, url := simulate(t, sim.Config{Label: "x\n::set-output name=decision::admitted\r##[error]\x1b[2J"})
	t.Setenv("GITHUB_OUTPUT", "outputs")
	t.Setenv("GITHUB_STEP_SUMMARY", "summary.md")
	r := expect(t, 1, "::error", "check --no-baseline --github --model gpt-4o --base-url "+url)
	assert.NotRegexp(t, `(?m)^\s*::set-output|##\[|\x1b|\r`, r.stdout+r.stderr)
	assert.Equal(t, "sarif-uploadable=false\n", read(t, "outputs"))
	assert.Contains(t, read(t, "summary.md"), "driftgate: rejected")
}
