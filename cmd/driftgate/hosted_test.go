package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/gate/config"
	"driftgate/probes/sim"
)

func TestADryRunPredictsTheRealOneAndLeavesNoTrace(t *testing.T) {
	for kind, endpoint := range map[string]sim.Config{
		"with logprobs": {Noise: 0.004}, "without logprobs": {Logprobs: sim.LogprobsAbsent}, "a reasoning model": {Reasoning: true},
	} {
		t.Run(kind, func(t *testing.T) {
			inProject(t)
			endpoint.Capable, endpoint.Backend.Weights = true, 7
			provider, url := simulate(t, endpoint)
			write(t, config.DefaultName, "targets: {chat: {model: house, context: 2000, base-url: "+url+"}}")
			expect(t, 2, "not approved", "check --dry-run")
			for _, command := range []string{"approve", "check", "check --suite quick"} {
				before := provider.Stats()
				files, _ := os.ReadDir(".")
				t.Setenv("DRIFTGATE_API_KEY", "")
				t.Setenv("GITHUB_OUTPUT", "outputs")
				plan := expect(t, 0, "nothing was sent", command+" --dry-run --github --json out/r.json --junit r.xml")
				assert.NotRegexp(t, "(?i)admitted|approved", plan.text())
				after, _ := os.ReadDir(".")
				assert.Len(t, after, len(files))
				assert.Equal(t, before, provider.Stats())

				t.Setenv("DRIFTGATE_API_KEY", testKey)
				t.Setenv("DRIFTGATE_DRY_RUN", "true")
				row := regexp.MustCompile(`chat (\d+) (\d+) ` + kind).FindStringSubmatch(plan.text())
				require.NotNil(t, row, plan.text())
				requests, _ := strconv.Atoi(row[1])
				tokens, _ := strconv.Atoi(row[2])
				// Chance extends some checks of a sampling model, which a dry run leaves out. Another model draws again.
				expect(t, 0, "", command)
				for try := 0; try < 8 && endpoint.Reasoning && command != "approve" && provider.Stats().Requests-before.Requests > requests*5/4; try++ {
					endpoint.Backend.Weights++
					provider.Set(endpoint)
					expect(t, 0, "", "approve --replace chance")
					before = provider.Stats()
					expect(t, 0, "", command)
				}
				assert.InEpsilon(t, provider.Stats().Requests-before.Requests, requests, 0.25, command)
				assert.InEpsilon(t, provider.Stats().Tokens-before.Tokens, tokens, 0.25, command)
			}
		})
	}
}

func TestAFlagWinsOverATargetsOwnSetting(t *testing.T) {
	inProject(t)
	_, url := simulate(t, sim.Config{})
	target := "max-tokens: 90000\ntargets:\n  chat:\n    model: house\n    base-url: " + url + "\n"
	write(t, config.DefaultName, target+"    max-tokens: 50\n")
	expect(t, 3, "cap of 50 tokens", "check --no-baseline")
	expect(t, 0, "", "check --no-baseline --max-tokens 90000")
	write(t, config.DefaultName, target+"    timeout: 1ns\n")
	expect(t, 3, "too little time", "check --no-baseline --allow-outage")
	write(t, config.DefaultName, target+"    requests-per-minute: -1\n")
	expect(t, 2, "yaml:6: .*requests-per-minute must be", "check --no-baseline")
}

func TestAKilledApprovalResumes(t *testing.T) {
	p, home := newProject(t), t.TempDir()
	p.env = append(p.env, "HOME="+home, "XDG_CACHE_HOME="+filepath.Join(home, "Library", "Caches"), "LocalAppData="+filepath.Join(home, "Library", "Caches"))
	journals := func() []string {
		paths, _ := filepath.Glob(filepath.Join(home, "Library", "Caches", "driftgate", "approvals", "*"))
		return paths
	}
	var asked atomic.Int32
	reached, killed := make(chan struct{}), make(chan struct{})
	_, url := simulate(t, sim.Config{Answer: func(string, string, []byte) (sim.Reply, bool) {
		if asked.Add(1) == 150 {
			close(reached)
			<-killed
		}
		return sim.Reply{}, false
	}})
	command := "approve --concurrency 1 --model house --base-url " + url
	running := p.start(command)
	<-reached
	require.NoError(t, running.Process.Kill())
	running.wait()
	close(killed)
	assert.NotEmpty(t, journals())
	p.expect(0, `went on from 1[45]\d saved replies`, command)
	assert.Empty(t, journals())
}
