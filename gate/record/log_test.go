package record_test

import (
	"bytes"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"driftgate/gate"
	"driftgate/gate/internal/logtest"
	"driftgate/gate/record"
	"driftgate/gate/report"
	"driftgate/probes"
	"driftgate/probes/sim"
	"driftgate/probes/versioned"
)

func TestJudgeAgreesWithTheLiveCheck(t *testing.T) {
	rig := logtest.NewRig(t)
	for want, config := range map[report.Decision]sim.Config{
		report.Admitted:  {Noise: 0.01},
		report.Rejected:  {Noise: 0.01, Backend: sim.Backend{Weights: 7}, InputPadding: 3},
		report.NotScored: {QuotaExhausted: true},
	} {
		t.Run(string(want), func(t *testing.T) {
			live, saved := rig.Check(t, config)
			require.Equal(t, want, live.Decision)
			clean := logtest.Bytes(t, saved)
			wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(clean)
			require.NoError(t, err)
			windows := append([]byte("\ufeff"), bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n"))...)
			for _, content := range [][]byte{clean, windows, wide, bytes.TrimSpace(clean), slices.Concat(windows, windows)} {
				loaded, warnings, err := record.LoadWindows(logtest.File(t, content), nil, "")
				require.NoError(t, err)
				assert.Empty(t, warnings)
				replayed, err := new(gate.Gate).Judge(loaded, &gate.Config{}, rig.Locked)
				require.NoError(t, err)
				assert.Equal(t, want, replayed.Decision)
				assert.Equal(t, report.Replayed, replayed.Source)
				assert.Empty(t, replayed.Gaps)
				replayed.Targets[0].Location = nil
				assert.Equal(t, live.Targets, replayed.Targets)
			}
		})
	}
}

func TestAWindowThatLostObservationsCannotPass(t *testing.T) {
	rig := logtest.NewRig(t)
	live, saved := rig.Check(t, sim.Config{Noise: 0.01})
	require.Equal(t, report.Admitted, live.Decision)
	// The lost line is one that no check would miss.
	saved.Input.Observations, saved.Lines = append(saved.Input.Observations, probes.Observation{}), saved.Lines+1
	content := logtest.Bytes(t, saved)
	loaded, warnings, err := record.LoadWindows(logtest.File(t, content[:len(content)-20]), nil, "")
	require.NoError(t, err)
	assert.Len(t, warnings, 1)
	r, err := new(gate.Gate).Judge(loaded, &gate.Config{}, rig.Locked)
	require.NoError(t, err)
	assert.Equal(t, report.NotScored, r.Decision)
	require.Len(t, r.Gaps, 1)
	assert.Contains(t, r.Gaps[0], "has lost 1 of")
}

func TestATearAnywhereNeverPassesOffAnOlderWindow(t *testing.T) {
	older, latest, next := logtest.Observed(logtest.Window("a", 0)), logtest.Observed(logtest.Window("a", 1)), logtest.Observed(logtest.Window("a", 2))
	whole, torn, joined := logtest.Bytes(t, older), logtest.Bytes(t, latest), logtest.Bytes(t, next)
	path := logtest.File(t)
	ids := func(window string) []string {
		loaded, _, err := record.LoadWindows(path, nil, window)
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

		logtest.Append(t, path, next)
		for range 2 {
			loaded, _, err := record.LoadWindows(path, nil, "")
			require.NoError(t, err, "cut at %d", cut)
			require.Equal(t, []record.Window{next}, loaded, "cut at %d", cut)
			// Joining files adds no line break after the tear.
			require.NoError(t, os.WriteFile(path, slices.Concat(whole, torn[:cut], joined), 0o644))
		}
	}
}

func TestADamagedHeaderConcernsOnlyItsTarget(t *testing.T) {
	a, b := logtest.Bytes(t, logtest.Window("a", 5)), logtest.Bytes(t, logtest.Observed(logtest.Window("b", 6)))
	path := logtest.File(t, a, b[:40])
	_, _, err := record.LoadWindows(path, nil, "")
	assert.ErrorContains(t, err, `the only window of "b" is damaged`)
	loaded, warnings, err := record.LoadWindows(path, []string{"a"}, "")
	require.NoError(t, err)
	assert.Len(t, loaded, 1)
	assert.Len(t, warnings, 1)

	_, headless, _ := bytes.Cut(b, []byte("\n"))
	_, _, err = record.LoadWindows(logtest.File(t, a, headless), nil, "")
	assert.ErrorContains(t, err, "may be one that is damaged")

	earlier := logtest.Bytes(t, logtest.Window("a", 4))
	_, _, err = record.LoadWindows(logtest.File(t, a, earlier[:len(earlier)-9]), nil, "")
	assert.NoError(t, err, "the damaged window is known to be older")
}

func TestALogTornInItsFirstLineStaysALog(t *testing.T) {
	path := logtest.File(t, []byte(`{"vers`))
	logtest.Append(t, path, logtest.Window("a", 0))
	logtest.Append(t, path, logtest.Window("a", 1))
	loaded, _, err := record.LoadWindows(path, nil, "")
	require.NoError(t, err)
	assert.Equal(t, logtest.Hour(1), loaded[0].Window.StartedAt)
}

func TestOtherFilesAreNoLog(t *testing.T) {
	for _, content := range []string{"{\n \"version\": 1\n}\n", `{"version":1,"targets":{}}`, "targets:\n"} {
		_, err := record.Open(logtest.File(t, []byte(content)))
		assert.ErrorContains(t, err, "something other than observations")
	}
	_, _, err := record.LoadWindows(logtest.File(t, []byte(`{"version":3,"target":"a"}`)), nil, "")
	assert.ErrorIs(t, err, versioned.ErrNewer)
	_, _, err = record.LoadWindows(logtest.File(t, bytes.Repeat([]byte("x"), 4<<20+1)), nil, "")
	assert.ErrorContains(t, err, "limit of 4 MiB")
}
