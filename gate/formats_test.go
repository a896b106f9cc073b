package gate_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"driftgate/checks/finding"
	"driftgate/gate"
	"driftgate/gate/lock"
	"driftgate/gate/record"
	"driftgate/gate/report"
	"driftgate/probes/apis"
	"driftgate/probes/reference"
	"driftgate/probes/sim"
	"driftgate/probes/sim/noise"
)

// These files come from llama-server, and stand for what users have stored. Never regenerate them.
const (
	stored      = "../testdata/formats/v1/"
	storedLog   = stored + "observations.jsonl"
	storedModel = "SmolLM2-135M-Instruct"
)

// assertWhole fails if anything in the file is missing from what was read of it.
func assertWhole(t *testing.T, file []byte, read any) {
	t.Helper()
	written, err := json.Marshal(read)
	require.NoError(t, err)
	assert.JSONEq(t, string(file), string(written))
}

func readStored(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(stored + name)
	require.NoError(t, err)
	return content
}

func TestAStoredLockOpensWhole(t *testing.T) {
	locked, err := lock.Load(stored + lock.DefaultName)
	require.NoError(t, err)
	entry, err := locked.Entry(storedModel)
	require.NoError(t, err)
	rewritten := writeTemp(t, lock.DefaultName, string(readStored(t, lock.DefaultName)))
	_, err = lock.Pin(rewritten, map[string]*lock.Entry{storedModel: entry})
	require.NoError(t, err)
	content, err := os.ReadFile(rewritten)
	require.NoError(t, err)
	path := "targets." + storedModel
	assertUpgraded(t, gjson.GetBytes(readStored(t, lock.DefaultName), path), gjson.GetBytes(content, path))
}

// assertUpgraded fails if a measurement of a version 1 entry is missing from its newer form.
func assertUpgraded(t *testing.T, old, upgraded gjson.Result) {
	t.Helper()
	places := []string{"", "families.counts.baseline.", "families.wire.baseline.", "families.glitches.baseline."}
	require.True(t, old.IsObject())
	for name, value := range old.Map() {
		if name == "probe_set" || name == "signature" {
			continue
		}
		place := slices.IndexFunc(places, func(place string) bool { return upgraded.Get(place + name).Exists() })
		require.GreaterOrEqual(t, place, 0, name)
		assert.JSONEq(t, value.Raw, upgraded.Get(places[place]+name).Raw, name)
	}
	for _, name := range []string{"seed", "mode", "system", "routes", "prompts"} {
		assert.JSONEq(t, old.Get("signature."+name).Raw, upgraded.Get("families.behaviour.baseline.0."+name).Raw, name)
	}
}

func TestAStoredTemplateOpensWhole(t *testing.T) {
	template, err := lock.LoadTemplate(stored + "template.json")
	require.NoError(t, err)
	written, err := json.Marshal(template)
	require.NoError(t, err)
	assertUpgraded(t, gjson.GetBytes(readStored(t, "template.json"), "checkpoint"), gjson.GetBytes(written, "checkpoint"))
}

// This lock is what the first release approved of the simulator, in each way that it measured behaviour.
func TestVersion1EntriesStillGate(t *testing.T) {
	locked, err := lock.Load("../testdata/formats/v1-simulated/" + lock.DefaultName)
	require.NoError(t, err)
	for name, honest := range map[string]change{
		"logprobs": unchanged, "greedy": noLogprobs, "items": reasoning,
		"hosted": func(c *sim.Config) { c.Noise, c.Host, c.Day = 0, noise.Profiles()[0], 1 },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := serve(t, apis.OpenAI, honest, func(c *sim.Config) { c.Seed = 1 })
			var err error
			e.target.Approved, err = locked.Entry(name)
			require.NoError(t, err)
			checked := e.check()
			assert.Equal(t, report.Admitted, checked.Decision, "%v", messages(checked))
			assert.Regexp(t, "Not covered: streams.*long input[^(]* .`driftgate approve --add` enrols them", checked.Caveats)
			assert.Equal(t, report.Rejected, e.set(otherModel).check().Decision)

			e.set(func(c *sim.Config) { c.Backend.Weights-- }).approve()
			assert.NotEmpty(t, e.target.Approved.Further, "--add enrols the families that the entry lacks")
			e.admits()
		})
	}
}

func TestAStoredReferenceOpensWhole(t *testing.T) {
	built, err := reference.Load(stored + "reference.json")
	require.NoError(t, err)
	assertWhole(t, readStored(t, "reference.json"), built)
}

func storedWindows(t *testing.T) []record.Window {
	t.Helper()
	var windows []record.Window
	require.NoError(t, record.Read(bytes.NewReader(readStored(t, "observations.jsonl")), record.Visitor{
		Window: func(header record.Window) error {
			whole, warnings, err := record.LoadWindows(storedLog, nil, header.Window.ID)
			assert.Empty(t, warnings)
			windows = append(windows, whole...)
			return err
		},
		Damaged: func(line []byte) { t.Errorf("damaged line %.60s", line) },
	}))
	return windows
}

func TestAStoredLogOpensWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "copy.jsonl")
	log, err := record.Open(path)
	require.NoError(t, err)
	for _, window := range storedWindows(t) {
		log.Append(window)
	}
	require.NoError(t, log.Close())
	copied, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(readStored(t, "observations.jsonl")), string(copied))
}

func TestWindowsFromARealEngineGetTheirDecisions(t *testing.T) {
	locked, err := lock.Load(stored + lock.DefaultName)
	require.NoError(t, err)
	runs := []struct {
		name          string
		decision      report.Decision
		rule, message string
	}{
		{name: "F16, restarted", decision: report.Admitted},
		{"Q4_K_M under the same alias", report.Rejected, "small-shift", "16 of 16 replies"},
		{"a hidden system prompt", report.Rejected, "input-count-changed", "16 input tokens that were not sent"},
		{"a stopped server", report.NotScored, finding.Incomplete.ID, "connection refused"},
	}
	windows := storedWindows(t)
	require.Len(t, windows, len(runs))
	for i, run := range runs {
		r, err := new(gate.Gate).Judge(windows[i:i+1], &gate.Config{}, locked)
		require.NoError(t, err, run.name)
		assert.Equal(t, run.decision, r.Decision, run.name)
		assert.Equal(t, windows[i].Decision, r.Decision, run.name)
		assert.Contains(t, messages(r.Targets[0])[run.rule], run.message, run.name)
	}
}
