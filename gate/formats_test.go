package gate_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/checks"
	"driftgate/gate"
	"driftgate/gate/lock"
	"driftgate/gate/record"
	"driftgate/gate/report"
	"driftgate/probes/reference"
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
	_, err = gate.Pin(rewritten, map[string]*gate.Entry{storedModel: (*gate.Entry)(entry)})
	require.NoError(t, err)
	content, err := os.ReadFile(rewritten)
	require.NoError(t, err)
	assert.JSONEq(t, strings.Replace(string(readStored(t, lock.DefaultName)), `"version": 1`, `"version": 2`, 1), string(content))
}

func TestAStoredTemplateOpensWhole(t *testing.T) {
	template, err := lock.LoadTemplate(stored + "template.json")
	require.NoError(t, err)
	assertWhole(t, readStored(t, "template.json"), template)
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
		{"Q4_K_M under the same alias", report.Rejected, "drift-confirmed", "confirmed on reserved prompts"},
		{"a hidden system prompt", report.Rejected, "input-count-changed", "16 input tokens that were not sent"},
		{"a stopped server", report.NotScored, checks.Incomplete.ID, "connection refused"},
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
