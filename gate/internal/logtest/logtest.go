// Package logtest makes windows and logs for tests.
package logtest

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"driftgate/gate"
	"driftgate/gate/lock"
	"driftgate/gate/record"
	"driftgate/gate/report"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/sim"
)

// Rig is an approved simulated endpoint.
type Rig struct {
	provider *sim.Provider
	Locked   *lock.Lock
	targets  []gate.Target
}

// NewRig serves and approves one.
func NewRig(t testing.TB) Rig {
	rig := Rig{provider: sim.New(sim.Config{Noise: 0.01})}
	url, stop, err := sim.Serve(rig.provider)
	require.NoError(t, err)
	t.Cleanup(func() { stop() })
	rig.targets = []gate.Target{{Name: "main", Endpoint: probes.Endpoint{BaseURL: url, API: apis.OpenAI, Model: "gpt-4o-mini"}}}
	_, entries := new(gate.Gate).Approve(t.Context(), rig.targets, gate.Approval{})
	require.Len(t, entries, 1)
	rig.Locked, err = lock.Pin(filepath.Join(t.TempDir(), lock.DefaultName), entries)
	require.NoError(t, err)
	entry, err := rig.Locked.Entry("main")
	require.NoError(t, err)
	rig.targets[0].Approved = entry
	return rig
}

// Check gives the endpoint another config, and checks it.
func (rig Rig) Check(t testing.TB, config sim.Config) (r *report.Report, saved record.Window) {
	rig.provider.Set(config)
	r = (&gate.Gate{OnWindow: func(w record.Window) { saved = w }}).Check(t.Context(), rig.targets)
	return r, saved
}

// Append adds windows to a log.
func Append(t testing.TB, path string, windows ...record.Window) {
	log, err := record.Open(path)
	require.NoError(t, err)
	for _, window := range windows {
		log.Append(window)
	}
	require.NoError(t, log.Close())
}

// Bytes is the log of some windows.
func Bytes(t testing.TB, windows ...record.Window) []byte {
	path := filepath.Join(t.TempDir(), "log.jsonl")
	Append(t, path, windows...)
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

// File writes the parts to a new file.
func File(t testing.TB, parts ...[]byte) string {
	path := filepath.Join(t.TempDir(), "log.jsonl")
	require.NoError(t, os.WriteFile(path, slices.Concat(parts...), 0o644))
	return path
}

// Hour counts from a fixed day.
func Hour(hour int) time.Time { return time.Date(2026, 1, 1, hour, 0, 0, 0, time.UTC) }

// Window is a small admitted window, whose id is its target and hour.
func Window(target string, hour int) record.Window {
	return record.Window{
		Version: record.Version, Target: target, Decision: report.Admitted, Source: report.Live,
		Window: report.WindowInfo{ID: target + Hour(hour).Format("-060102-15"), StartedAt: Hour(hour)},
	}
}

// Observed gives a window two observations.
func Observed(window record.Window) record.Window {
	window.Input.Observations, window.Lines = []probes.Observation{{Attempts: 1}, {Attempts: 2}}, 2
	return window
}
