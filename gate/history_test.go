package gate

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"driftgate/checks"
	"driftgate/probes"
	"driftgate/probes/sim"
	"driftgate/probes/versioned"
)

// historyStory makes an hourly window from each letter: a admitted, r rejected,
// o an outage, and n admitted against a new baseline.
func historyStory(target, story string) []Window {
	var windows []Window
	baseline := &BaselineInfo{Checkpoint: "m", ApprovedAt: historyHour(-1), Windows: 1}
	for hour, letter := range story {
		w, movement := historyWindow(target, hour), checks.Same
		switch letter {
		case 'r':
			w.Decision, movement = Rejected, checks.Moved
			w.Findings = []Finding{{Finding: checks.Finding{Rule: "drift-confirmed", Message: fmt.Sprint("hour ", hour)}, Action: checks.Reject}}
		case 'o':
			w.Decision, movement, w.Window.Outage = NotScored, checks.Unmeasured, &probes.Failure{Cause: probes.CauseQuota}
			w.Findings = slices.Repeat([]Finding{{Finding: checks.Finding{Rule: "incomplete"}, Action: checks.NotScored}}, 3)
		case 'n':
			baseline = &BaselineInfo{Checkpoint: "m", ApprovedAt: historyHour(hour), Windows: 1}
		}
		w.Baseline, w.Signals = baseline, []checks.Signal{{Channel: checks.Logprobs, Movement: movement, Detail: fmt.Sprint("hour ", hour)}}
		windows = append(windows, w)
	}
	return windows
}

func historyOf(t testing.TB, filter HistoryFilter, windows ...Window) *History {
	h, err := ReadHistory(t.Context(), []string{historyFile(t, historyBytes(t, windows...))}, filter)
	require.NoError(t, err)
	return h
}

func historyRuns(timeline *Timeline) string {
	var runs []string
	for _, run := range timeline.Runs {
		runs = append(runs, fmt.Sprint(run.Windows, " ", run.Decision))
	}
	return strings.Join(runs, ", ")
}

func TestHistoryTellsWhenThingsChanged(t *testing.T) {
	timeline := historyOf(t, HistoryFilter{}, historyStory("a", "aaoorrrarnaan")...).Targets[0]
	assert.Equal(t, "2 admitted, 2 not-scored, 3 rejected, 1 admitted, 1 rejected, 3 admitted, 1 admitted", historyRuns(timeline))
	assert.Equal(t, Tally{Admitted: 7, Rejected: 4, NotScored: 2}, timeline.Decisions)
	assert.Equal(t, probes.CauseQuota, timeline.Runs[1].Outage)

	channel := timeline.Channels[0]
	assert.Equal(t, historyHour(1), channel.LastSame.StartedAt, "an outage measures nothing")
	assert.Equal(t, historyHour(4), channel.Moved.First.StartedAt)
	assert.Equal(t, historyHour(8), channel.LatestOnset.StartedAt)
	assert.Equal(t, "hour 4", channel.Detail)
	assert.Equal(t, 11, channel.Measured)

	require.Len(t, timeline.Findings, 2)
	assert.Equal(t, 2, timeline.Findings[0].Windows, "a finding counts once in a window")
	assert.Equal(t, 4, timeline.Findings[1].Windows)
	assert.Equal(t, "hour 8", timeline.Findings[1].Latest.Message)

	assert.Equal(t, 2, timeline.BaselineChanges)
	assert.Equal(t, historyHour(9), timeline.Baselines[1].First.StartedAt)
}

func TestHistoryFilters(t *testing.T) {
	windows := slices.Concat(historyStory("a", "aarraor"), historyStory("b", "aaa"), historyStory("c", "rr"))
	for want, filter := range map[string]HistoryFilter{
		"b: 3 admitted": {Targets: []string{"b"}},
		"a: 2 rejected, 1 rejected; c: 2 rejected": {Rules: []string{"drift-confirmed"}},
		"a: 1 not-scored":                          {Rules: []string{"insufficient"}},
		"a: 1 rejected, 1 admitted":                {Since: historyHour(3), Until: historyHour(5)},
		"a: 2 rejected; c: 2 rejected":             {ChangesOnly: true, Until: historyHour(4)},
		"":                                         {Since: historyHour(99)},
	} {
		var got []string
		for _, timeline := range historyOf(t, filter, windows...).Targets {
			got = append(got, timeline.Name+": "+historyRuns(timeline))
		}
		assert.Equal(t, want, strings.Join(got, "; "))
	}
}

func TestHistoryCountsAWindowOnceAcrossLogsAndReports(t *testing.T) {
	rig, folder := newHistoryRig(t), t.TempDir()
	admitted, first := rig.check(t, sim.Config{Noise: 0.01})
	rejected, second := rig.check(t, sim.Config{Backend: sim.Backend{Weights: 7}})
	outage, _ := rig.check(t, sim.Config{QuotaExhausted: true})
	rejudged, err := (&Gate{Policy: Policy{Actions: map[string]checks.Action{"drift-confirmed": checks.Ignore, "gray-candidate": checks.Ignore}}}).
		Judge([]Window{second}, &Config{}, rig.lock)
	require.NoError(t, err)
	require.NotEqual(t, Rejected, rejudged.Decision)
	approval := *admitted
	approval.Command = "approve"
	for name, value := range map[string]any{"0": rejudged, "1": outage, "2": rejected, "3": admitted, "4": approval, "lock": map[string]any{"version": 1, "targets": struct{}{}}} {
		document, err := versioned.Encode(value, "")
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(folder, name+".json"), document, 0o644))
	}
	require.NoError(t, os.Mkdir(filepath.Join(folder, "logs"), 0o755))
	historyAppend(t, filepath.Join(folder, "logs", "log"), second, first)

	files, err := HistoryFiles([]string{folder})
	require.NoError(t, err)
	assert.Len(t, files, 6)
	h, err := ReadHistory(t.Context(), files, HistoryFilter{})
	require.NoError(t, err)
	assert.Equal(t, "1 admitted, 1 rejected, 1 not-scored", historyRuns(h.Targets[0]))
	assert.Zero(t, h.Targets[0].BaselineChanges)
	assert.Len(t, h.Warnings, 1)
}

func TestHistoryLosesOnlyATornLine(t *testing.T) {
	windows := historyStory("a", "aarr")
	torn := historyBytes(t, windows[:2]...)
	path := historyFile(t, torn[:len(torn)-30])
	historyAppend(t, path, windows[2:]...)
	h, err := ReadHistory(t.Context(), []string{path}, HistoryFilter{})
	require.NoError(t, err)
	assert.Equal(t, "1 admitted, 2 rejected", historyRuns(h.Targets[0]))
	assert.Equal(t, []string{damageWarning(path, 1)}, h.Warnings)
}

func TestALongHistoryIsBoundedExactAndIndifferentToOrder(t *testing.T) {
	const hours = 3000
	windows := historyStory("a", strings.Repeat("rn", hours/2))
	for hour := 0; hour < hours; hour += 2 {
		windows[hour].Findings[0].Subject = fmt.Sprint(hour)
	}
	jumbled := slices.Concat(windows, windows[:500])
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(jumbled), func(i, j int) { jumbled[i], jumbled[j] = jumbled[j], jumbled[i] })
	path, scratch := historyFile(t, historyBytes(t, jumbled...)), t.TempDir()
	inOrder := historyOf(t, HistoryFilter{}, windows...)
	t.Setenv("TMPDIR", scratch)
	h, err := ReadHistory(t.Context(), []string{path}, HistoryFilter{})
	require.NoError(t, err)
	assert.Equal(t, inOrder, h)
	left, _ := os.ReadDir(scratch)
	assert.Empty(t, left)

	timeline := h.Targets[0]
	require.Len(t, timeline.Runs, earliestRuns+1+latestRuns)
	folded := hours - earliestRuns - latestRuns
	assert.Equal(t, folded, timeline.Runs[earliestRuns].Folded)
	assert.Equal(t, Tally{Admitted: folded / 2, Rejected: folded / 2}, timeline.Runs[earliestRuns].Decisions)
	require.Len(t, timeline.Findings, mostSubjects+1)
	assert.Equal(t, hours/2-mostSubjects, timeline.Findings[mostSubjects].Windows)
	assert.Len(t, timeline.Baselines, mostBaselines)
	assert.Equal(t, hours/2, timeline.BaselineChanges)
	assert.Len(t, timeline.Periods, 32)
}

func TestLineSorterSorts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sorter lineSorter
		defer sorter.close()
		lines := rapid.SliceOf(rapid.StringMatching(`[a-c]{0,3}\n`)).Draw(t, "lines")
		for _, line := range lines {
			require.NoError(t, sorter.add(line))
			if rapid.Bool().Draw(t, "spill") {
				require.NoError(t, sorter.spill())
			}
		}
		var sorted []string
		require.NoError(t, sorter.drain(func(line string) error { sorted = append(sorted, line); return nil }))
		require.Equal(t, slices.Sorted(slices.Values(lines)), sorted)
	})
}

func TestHistoryStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := ReadHistory(ctx, []string{historyFile(t, historyBytes(t, historyWindow("a", 0)))}, HistoryFilter{})
	assert.ErrorIs(t, err, context.Canceled)
}

// BenchmarkHistoryYear reads 8,760 whole windows from the simulator, whose decision flaps every hour.
func BenchmarkHistoryYear(b *testing.B) {
	const hours = 365 * 24
	_, whole := newHistoryRig(b).check(b, sim.Config{Noise: 0.01})
	windows := historyStory("main", strings.Repeat("ar", hours/2))
	for i := range windows {
		windows[i].Input, windows[i].Lines = whole.Input, whole.Lines
	}
	path := filepath.Join(b.TempDir(), "year.jsonl")
	historyAppend(b, path, windows...)
	info, err := os.Stat(path)
	require.NoError(b, err)
	b.SetBytes(info.Size())
	for b.Loop() {
		h, err := ReadHistory(b.Context(), []string{path}, HistoryFilter{})
		require.NoError(b, err)
		require.Equal(b, hours, h.Targets[0].Windows)
	}
}
