package main

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes/sim"
)

const lockName = "driftgate.lock.json"

var swapped = sim.Config{Backend: sim.Backend{Weights: 2}}

// approvedProject has the one target prod, approved.
func approvedProject(t *testing.T) (*project, *gatedEndpoint) {
	p := newProject(t)
	prod := p.serve(sim.Config{})
	p.configure("prod", prod.url)
	p.expect(0, "APPROVED", "approve")
	return p, prod
}

func TestApprovingANewTargetNeverPinsASwap(t *testing.T) {
	p, prod := approvedProject(t)
	// As an editor on Windows would save it.
	p.write(lockName, strings.NewReplacer("\n", "\r\n", `"model": `, `"model":	`).Replace(p.read(lockName)))
	entry := p.get(lockName, "targets.prod").Raw
	p.configure("prod", prod.url, "new", p.serve(sim.Config{}).url)
	prod.Set(swapped)
	p.expect(2, "not approved", "check")
	p.expect(1, "REJECTED prod.*entry is kept.*--replace REASON.*1 rejected, 1 approved", "approve")
	assert.Equal(t, entry, p.get(lockName, "targets.prod").Raw)
	assert.NotRegexp(t, "[^\r]\n", p.read(lockName))
	p.expect(0, "ADMITTED", "check --target new")
	p.expect(1, "REJECTED prod", "check")
	p.expect(2, "give that entry's name with --name", "check --name other --model gpt-4o-mini --base-url "+prod.url)

	prod.Set(sim.Config{Backend: swapped.Backend, Logprobs: sim.LogprobsAbsent})
	p.expect(3, "entry is kept", "approve")
	p.expect(3, "entry is kept", "approve --no-logprobs --target prod")
	assert.Equal(t, entry, p.get(lockName, "targets.prod").Raw)
}

func TestReplacingKeepsEveryReasonAndItsFindings(t *testing.T) {
	p, prod := approvedProject(t)
	prod.Set(swapped)
	p.expect(2, "needs a reason", "approve --replace --add")
	p.expect(2, "give one of them", "approve --add --replace wanted")
	p.expect(3, "cap of 3000 tokens", "approve --replace wanted --max-tokens 3000")
	p.expect(0, "which this replaces, the endpoint is rejected", "approve --replace first")
	first := p.get(lockName, "targets.prod.replaces")
	assert.Equal(t, "first", first.Get("reason").Str)
	assert.Contains(t, first.Get("findings").Raw, "drift-confirmed")
	for _, later := range []string{"approve", "approve --add", "approve --no-logprobs"} {
		p.expect(0, "APPROVED", later)
		assert.Equal(t, first.Raw, p.get(lockName, "targets.prod.replaces").Raw, later)
	}

	p.write(lockName, strings.Replace(p.read(lockName), `"openai"`, `"damaged"`, 1))
	damaged := p.read(lockName)
	p.expect(3, "cannot be used", "approve")
	assert.Equal(t, damaged, p.read(lockName))
	p.expect(0, "APPROVED", "approve --replace second")
	p.expect(0, "APPROVED", "approve --replace third")
	assert.Equal(t, "third admitted", p.get(lockName, "targets.prod.replaces.reason").Str+" "+p.get(lockName, "targets.prod.replaces.decision").Str)
	assert.Equal(t, `["second","first"]`, p.get(lockName, "targets.prod.replaced_earlier.#.reason").Raw)
	assert.JSONEq(t, first.Raw, p.get(lockName, "targets.prod.replaced_earlier.1").Raw)
}

func TestAnEntryThatPassesStaysUnlessTheSuiteOrModeChanged(t *testing.T) {
	p, prod := approvedProject(t)
	lock, enrolment := p.read(lockName), prod.Stats().Requests
	p.expect(0, "still passes, and is unchanged", "approve")
	assert.Less(t, prod.Stats().Requests-enrolment, enrolment/2, "only the check is sent")

	prod.Set(sim.Config{Backend: sim.Backend{IDPrefix: "gen-"}})
	p.expect(0, "approve --add.*--replace REASON", "approve")
	p.expect(0, "keeps its suite and mode", "approve --no-logprobs")
	assert.Equal(t, lock, p.read(lockName))

	prod.Set(sim.Config{Key: testKey})
	for _, step := range []struct {
		flags   string
		changes bool
	}{{"--no-logprobs", true}, {"--no-logprobs", false}, {"", true}, {"--suite full", true}, {"", false}, {"--suite default", true}} {
		lock = p.read(lockName)
		p.expect(0, "APPROVED", "approve "+step.flags)
		assert.Equal(t, step.changes, lock != p.read(lockName), step.flags)
	}
}

func TestApprovalsSideBySideLoseNothing(t *testing.T) {
	for _, meanwhile := range []string{"approve --replace wanted", "approve --add"} {
		t.Run(meanwhile, func(t *testing.T) {
			p, prod := approvedProject(t)
			arrived, release := prod.holdNext()
			slow := p.start("approve --add --rounds 2")
			<-arrived
			p.expect(0, "APPROVED", meanwhile)
			lock := p.read(lockName)
			release()
			slow.wait().require(t, 3, "changed while this approval ran", "the slow approval")
			assert.Equal(t, lock, p.read(lockName))
		})
	}
	t.Run("each success is a window", func(t *testing.T) {
		p, _ := approvedProject(t)
		windows := 1
		for _, running := range []*process{p.start("approve --add"), p.start("approve --add"), p.start("approve --add")} {
			if running.wait().code == 0 {
				windows++
			}
		}
		assert.Greater(t, windows, 1)
		assert.EqualValues(t, windows, p.get(lockName, "targets.prod.windows").Int())
	})
}

func TestTheLockKeepsItsPermissionsAndIsTriedFirst(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no umask")
	}
	p := newProject(t)
	prod := p.serve(sim.Config{})
	p.configure("prod", prod.url)
	require.NoError(t, os.Symlink("absent/lock.json", p.path("dangling.json")))
	p.expect(2, "lock cannot be written", "approve --lock dangling.json")
	if os.Getuid() != 0 {
		require.NoError(t, os.Mkdir(p.path("sealed"), 0o755))
		p.write("sealed/lock.json", `{"version": 1, "targets": {}}`)
		require.NoError(t, os.Chmod(p.path("sealed"), 0o555))
		p.expect(2, "lock cannot be written", "approve --lock sealed/lock.json")
		require.NoError(t, os.Chmod(p.path("sealed"), 0o755))
	}
	assert.Zero(t, prod.Stats().Requests)

	mode := func() os.FileMode {
		info, err := os.Stat(p.path(lockName))
		require.NoError(t, err)
		return info.Mode().Perm()
	}
	command, _ := builtCommand()
	masked := exec.Command("sh", "-c", `umask 027 && exec "$0" approve`, command)
	masked.Dir, masked.Env = p.folder, p.env
	require.NoError(t, masked.Run())
	assert.EqualValues(t, 0o640, mode())
	require.NoError(t, os.Chmod(p.path(lockName), 0o600))
	p.expect(0, "APPROVED", "approve --add")
	assert.EqualValues(t, 0o600, mode())
}
