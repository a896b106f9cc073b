package gate

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"driftgate/probes"
	"driftgate/probes/sim"
	"driftgate/probes/versioned"
)

// historyRig is an approved simulated endpoint.
type historyRig struct {
	provider *sim.Provider
	lock     *Lock
	targets  []Target
}

func newHistoryRig(t testing.TB) historyRig {
	rig := historyRig{provider: sim.New(sim.Config{Noise: 0.01})}
	url, stop, err := sim.Serve(rig.provider)
	require.NoError(t, err)
	t.Cleanup(func() { stop() })
	rig.targets = []Target{{Name: "main", Endpoint: probes.Endpoint{BaseURL: url, API: probes.OpenAI, Model: "gpt-4o-mini"}}}
	_, entries := new(Gate).Approve(t.Context(), rig.targets, Approval{})
	require.Len(t, entries, 1)
	rig.lock, err = Pin(filepath.Join(t.TempDir(), DefaultLock), entries)
	require.NoError(t, err)
	rig.targets[0].Approved, err = rig.lock.Entry("main")
	require.NoError(t, err)
	return rig
}

func (rig historyRig) check(t testing.TB, config sim.Config) (report *Report, saved Window) {
	rig.provider.Set(config)
	report = (&Gate{OnWindow: func(w Window) { saved = w }}).Check(t.Context(), rig.targets)
	return report, saved
}

func historyAppend(t testing.TB, path string, windows ...Window) {
	log, err := OpenLog(path)
	require.NoError(t, err)
	for _, window := range windows {
		log.Append(window)
	}
	require.NoError(t, log.Close())
}

func historyBytes(t testing.TB, windows ...Window) []byte {
	path := filepath.Join(t.TempDir(), "log.jsonl")
	historyAppend(t, path, windows...)
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

func historyFile(t testing.TB, parts ...[]byte) string {
	path := filepath.Join(t.TempDir(), "log.jsonl")
	require.NoError(t, os.WriteFile(path, slices.Concat(parts...), 0o644))
	return path
}

func historyHour(hour int) time.Time { return time.Date(2026, 1, 1, hour, 0, 0, 0, time.UTC) }

// historyWindow is a small admitted window, whose id is its target and hour.
func historyWindow(target string, hour int) Window {
	return Window{
		Version: logVersion, Target: target, Decision: Admitted, Source: Live,
		Window: WindowInfo{ID: target + historyHour(hour).Format("-060102-15"), StartedAt: historyHour(hour)},
	}
}

func historyObserved(window Window) Window {
	window.Input.Observations, window.Lines = []probes.Observation{{Attempts: 1}, {Attempts: 2}}, 2
	return window
}

func TestJudgeAgreesWithTheLiveCheck(t *testing.T) {
	rig := newHistoryRig(t)
	for want, config := range map[Decision]sim.Config{
		Admitted:  {Noise: 0.01},
		Rejected:  {Noise: 0.01, Backend: sim.Backend{Weights: 7}, InputPadding: 3},
		NotScored: {QuotaExhausted: true},
	} {
		t.Run(string(want), func(t *testing.T) {
			live, saved := rig.check(t, config)
			require.Equal(t, want, live.Decision)
			clean := historyBytes(t, saved)
			wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(clean)
			require.NoError(t, err)
			windows := append([]byte("\ufeff"), bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n"))...)
			for _, content := range [][]byte{clean, windows, wide, bytes.TrimSpace(clean), slices.Concat(windows, windows)} {
				loaded, warnings, err := LoadWindows(historyFile(t, content), nil, "")
				require.NoError(t, err)
				assert.Empty(t, warnings)
				replayed, err := new(Gate).Judge(loaded, &Config{}, rig.lock)
				require.NoError(t, err)
				assert.Equal(t, want, replayed.Decision)
				assert.Equal(t, Replayed, replayed.Source)
				assert.Empty(t, replayed.Gaps)
				replayed.Targets[0].Location = nil
				assert.Equal(t, live.Targets, replayed.Targets)
			}
		})
	}
}

func TestAWindowThatLostObservationsCannotPass(t *testing.T) {
	rig := newHistoryRig(t)
	live, saved := rig.check(t, sim.Config{Noise: 0.01})
	require.Equal(t, Admitted, live.Decision)
	// The lost line is one that no check would miss.
	saved.Input.Observations, saved.Lines = append(saved.Input.Observations, probes.Observation{}), saved.Lines+1
	content := historyBytes(t, saved)
	loaded, warnings, err := LoadWindows(historyFile(t, content[:len(content)-20]), nil, "")
	require.NoError(t, err)
	assert.Len(t, warnings, 1)
	report, err := new(Gate).Judge(loaded, &Config{}, rig.lock)
	require.NoError(t, err)
	assert.Equal(t, NotScored, report.Decision)
	require.Len(t, report.Gaps, 1)
	assert.Contains(t, report.Gaps[0], "has lost 1 of")
}

func TestATearAnywhereNeverPassesOffAnOlderWindow(t *testing.T) {
	older, latest, next := historyObserved(historyWindow("a", 0)), historyObserved(historyWindow("a", 1)), historyObserved(historyWindow("a", 2))
	whole, torn, joined := historyBytes(t, older), historyBytes(t, latest), historyBytes(t, next)
	path := historyFile(t)
	ids := func(window string) []string {
		loaded, _, err := LoadWindows(path, nil, window)
		if err != nil {
			assert.ErrorContains(t, err, "--window "+older.Window.ID)
			return nil
		}
		return []string{loaded[0].Window.ID}
	}
	for cut := 1; cut < len(torn); cut++ {
		require.NoError(t, os.WriteFile(path, slices.Concat(whole, torn[:cut]), 0o644))
		if cut < bytes.IndexByte(torn, '\n') {
			require.Nil(t, ids(""), "cut at %d", cut)
		} else {
			require.Equal(t, []string{latest.Window.ID}, ids(""), "cut at %d", cut)
		}
		require.Equal(t, []string{older.Window.ID}, ids(older.Window.ID))

		historyAppend(t, path, next)
		for range 2 {
			loaded, _, err := LoadWindows(path, nil, "")
			require.NoError(t, err, "cut at %d", cut)
			require.Equal(t, []Window{next}, loaded, "cut at %d", cut)
			// Joining files adds no line break after the tear.
			require.NoError(t, os.WriteFile(path, slices.Concat(whole, torn[:cut], joined), 0o644))
		}
	}
}

func TestADamagedHeaderConcernsOnlyItsTarget(t *testing.T) {
	a, b := historyBytes(t, historyWindow("a", 5)), historyBytes(t, historyObserved(historyWindow("b", 6)))
	path := historyFile(t, a, b[:40])
	_, _, err := LoadWindows(path, nil, "")
	assert.ErrorContains(t, err, `the only window of "b" is damaged`)
	loaded, warnings, err := LoadWindows(path, []string{"a"}, "")
	require.NoError(t, err)
	assert.Len(t, loaded, 1)
	assert.Len(t, warnings, 1)

	_, headless, _ := bytes.Cut(b, []byte("\n"))
	_, _, err = LoadWindows(historyFile(t, a, headless), nil, "")
	assert.ErrorContains(t, err, "may be one that is damaged")

	earlier := historyBytes(t, historyWindow("a", 4))
	_, _, err = LoadWindows(historyFile(t, a, earlier[:len(earlier)-9]), nil, "")
	assert.NoError(t, err, "the damaged window is known to be older")
}

func TestALogTornInItsFirstLineStaysALog(t *testing.T) {
	path := historyFile(t, []byte(`{"vers`))
	historyAppend(t, path, historyWindow("a", 0))
	historyAppend(t, path, historyWindow("a", 1))
	loaded, _, err := LoadWindows(path, nil, "")
	require.NoError(t, err)
	assert.Equal(t, historyHour(1), loaded[0].Window.StartedAt)
}

func TestOtherFilesAreNoLog(t *testing.T) {
	for _, content := range []string{"{\n \"version\": 1\n}\n", `{"version":1,"targets":{}}`, "targets:\n"} {
		_, err := OpenLog(historyFile(t, []byte(content)))
		assert.ErrorContains(t, err, "something other than observations")
	}
	_, _, err := LoadWindows(historyFile(t, []byte(`{"version":3,"target":"a"}`)), nil, "")
	assert.ErrorIs(t, err, versioned.ErrNewer)
	_, _, err = LoadWindows(historyFile(t, bytes.Repeat([]byte("x"), longestLineMiB<<20+1)), nil, "")
	assert.ErrorContains(t, err, "limit of 4 MiB")
}
