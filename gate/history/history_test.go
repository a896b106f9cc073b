package history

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

	"driftgate/checks/finding"
	"driftgate/gate"
	"driftgate/gate/internal/logtest"
	"driftgate/gate/record"
	"driftgate/gate/report"
	"driftgate/probes/sim"
	"driftgate/probes/transport"
	"driftgate/probes/versioned"
)

// historyStory makes an hourly window from each letter: a admitted, r rejected,
// o an outage, and n admitted against a new baseline.
func historyStory(target, story string) []record.Window {
	var windows []record.Window
	baseline := &report.BaselineInfo{Checkpoint: "m", ApprovedAt: logtest.Hour(-1), Windows: 1}
	for hour, letter := range story {
		w, movement := logtest.Window(target, hour), finding.Same
		switch letter {
		case 'r':
			w.Decision, movement = report.Rejected, finding.Moved
			w.Findings = []report.Finding{{Finding: finding.Finding{Rule: "drift-confirmed", Message: fmt.Sprint("hour ", hour)}, Action: finding.Reject}}
		case 'o':
			w.Decision, movement, w.Window.Outage = report.NotScored, finding.Unmeasured, &transport.Failure{Cause: transport.CauseQuota}
			w.Findings = slices.Repeat([]report.Finding{{Finding: finding.Finding{Rule: "incomplete"}, Action: finding.NotScored}}, 3)
		case 'n':
			baseline = &report.BaselineInfo{Checkpoint: "m", ApprovedAt: logtest.Hour(hour), Windows: 1}
		}
		w.Baseline, w.Signals = baseline, []finding.Signal{{Channel: finding.Logprobs, Movement: movement, Detail: fmt.Sprint("hour ", hour)}}
		windows = append(windows, w)
	}
	return windows
}

func historyOf(t testing.TB, filter Filter, windows ...record.Window) *History {
	h, err := Read(t.Context(), []string{logtest.File(t, logtest.Bytes(t, windows...))}, filter)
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
	timeline := historyOf(t, Filter{}, historyStory("a", "aaoorrrarnaan")...).Targets[0]
	assert.Equal(t, "2 admitted, 2 not-scored, 3 rejected, 1 admitted, 1 rejected, 3 admitted, 1 admitted", historyRuns(timeline))
	assert.Equal(t, Tally{report.Admitted: 7, report.Rejected: 4, report.NotScored: 2}, timeline.Decisions)
	assert.Equal(t, transport.CauseQuota, timeline.Runs[1].Outage)

	channel := timeline.Channels[0]
	assert.Equal(t, logtest.Hour(1), channel.LastSame.StartedAt, "an outage measures nothing")
	assert.Equal(t, logtest.Hour(4), channel.Moved.First.StartedAt)
	assert.Equal(t, logtest.Hour(8), channel.LatestOnset.StartedAt)
	assert.Equal(t, "hour 4", channel.Detail)
	assert.Equal(t, 11, channel.Measured)

	require.Len(t, timeline.Findings, 2)
	assert.Equal(t, 2, timeline.Findings[0].Windows, "a finding counts once in a window")
	assert.Equal(t, 4, timeline.Findings[1].Windows)
	assert.Equal(t, "hour 8", timeline.Findings[1].Latest.Message)

	assert.Equal(t, 2, timeline.BaselineChanges)
	assert.Equal(t, logtest.Hour(9), timeline.Baselines[1].First.StartedAt)
}

func TestHistoryFilters(t *testing.T) {
	windows := slices.Concat(historyStory("a", "aarraor"), historyStory("b", "aaa"), historyStory("c", "rr"))
	for want, filter := range map[string]Filter{
		"b: 3 admitted": {Targets: []string{"b"}},
		"a: 2 rejected, 1 rejected; c: 2 rejected": {Rules: []string{"drift-confirmed"}},
		"a: 1 not-scored":                          {Rules: []string{"insufficient"}},
		"a: 1 rejected, 1 admitted":                {Since: logtest.Hour(3), Until: logtest.Hour(5)},
		"a: 2 rejected; c: 2 rejected":             {ChangesOnly: true, Until: logtest.Hour(4)},
		"":                                         {Since: logtest.Hour(99)},
	} {
		var got []string
		for _, timeline := range historyOf(t, filter, windows...).Targets {
			got = append(got, timeline.Name+": "+historyRuns(timeline))
		}
		assert.Equal(t, want, strings.Join(got, "; "))
	}
}

func TestHistoryCountsAWindowOnceAcrossLogsAndReports(t *testing.T) {
	rig, folder := logtest.NewRig(t), t.TempDir()
	admitted, first := rig.Check(t, sim.Config{Noise: 0.01})
	rejected, second := rig.Check(t, sim.Config{Backend: sim.Backend{Weights: 7}})
	outage, _ := rig.Check(t, sim.Config{QuotaExhausted: true})
	rejudged, err := (&gate.Gate{Policy: gate.Policy{Actions: map[string]finding.Action{"drift-confirmed": finding.Ignore, "gray-candidate": finding.Ignore}}}).
		Judge([]record.Window{second}, &gate.Config{}, rig.Locked)
	require.NoError(t, err)
	require.NotEqual(t, report.Rejected, rejudged.Decision)
	approval := *admitted
	approval.Command = "approve"
	for name, value := range map[string]any{"0": rejudged, "1": outage, "2": rejected, "3": admitted, "4": approval, "lock": map[string]any{"version": 1, "targets": struct{}{}}} {
		document, err := versioned.Encode(value, "")
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(folder, name+".json"), document, 0o644))
	}
	require.NoError(t, os.Mkdir(filepath.Join(folder, "logs"), 0o755))
	logtest.Append(t, filepath.Join(folder, "logs", "log"), second, first)

	files, err := Files([]string{folder})
	require.NoError(t, err)
	assert.Len(t, files, 6)
	h, err := Read(t.Context(), files, Filter{})
	require.NoError(t, err)
	assert.Equal(t, "1 admitted, 1 rejected, 1 not-scored", historyRuns(h.Targets[0]))
	assert.Zero(t, h.Targets[0].BaselineChanges)
	assert.Len(t, h.Warnings, 1)
}

func TestHistoryLosesOnlyATornLine(t *testing.T) {
	windows := historyStory("a", "aarr")
	torn := logtest.Bytes(t, windows[:2]...)
	path := logtest.File(t, torn[:len(torn)-30])
	logtest.Append(t, path, windows[2:]...)
	h, err := Read(t.Context(), []string{path}, Filter{})
	require.NoError(t, err)
	assert.Equal(t, "1 admitted, 2 rejected", historyRuns(h.Targets[0]))
	assert.Equal(t, []string{record.DamageWarning(path, 1)}, h.Warnings)
}

func TestALongHistoryIsBoundedExactAndIndifferentToOrder(t *testing.T) {
	const hours = 3000
	windows := historyStory("a", strings.Repeat("rn", hours/2))
	for hour := 0; hour < hours; hour += 2 {
		windows[hour].Findings[0].Subject = fmt.Sprint(hour)
	}
	jumbled := slices.Concat(windows, windows[:500])
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(jumbled), func(i, j int) { jumbled[i], jumbled[j] = jumbled[j], jumbled[i] })
	path := logtest.File(t, logtest.Bytes(t, jumbled...))
	inOrder := historyOf(t, Filter{}, windows...)
	h, err := Read(t.Context(), []string{path}, Filter{})
	require.NoError(t, err)
	assert.Equal(t, inOrder, h)

	timeline := h.Targets[0]
	require.Len(t, timeline.Runs, earliestRuns+1+latestRuns)
	folded := hours - earliestRuns - latestRuns
	assert.Equal(t, folded, timeline.Runs[earliestRuns].Folded)
	assert.Equal(t, Tally{report.Admitted: folded / 2, report.Rejected: folded / 2}, timeline.Runs[earliestRuns].Decisions)
	require.Len(t, timeline.Findings, mostSubjects+1)
	assert.Equal(t, hours/2-mostSubjects, timeline.Findings[mostSubjects].Windows)
	assert.Len(t, timeline.Baselines, mostBaselines)
	assert.Equal(t, hours/2, timeline.BaselineChanges)
	assert.Len(t, timeline.Periods, 32)
}

func TestHistoryStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Read(ctx, []string{logtest.File(t, logtest.Bytes(t, logtest.Window("a", 0)))}, Filter{})
	assert.ErrorIs(t, err, context.Canceled)
}

// BenchmarkHistoryYear reads 8,760 whole windows from the simulator, whose decision flaps every hour.
func BenchmarkHistoryYear(b *testing.B) {
	const hours = 365 * 24
	_, whole := logtest.NewRig(b).Check(b, sim.Config{Noise: 0.01})
	windows := historyStory("main", strings.Repeat("ar", hours/2))
	for i := range windows {
		windows[i].Input, windows[i].Lines = whole.Input, whole.Lines
	}
	path := filepath.Join(b.TempDir(), "year.jsonl")
	logtest.Append(b, path, windows...)
	info, err := os.Stat(path)
	require.NoError(b, err)
	b.SetBytes(info.Size())
	for b.Loop() {
		h, err := Read(b.Context(), []string{path}, Filter{})
		require.NoError(b, err)
		require.Equal(b, hours, h.Targets[0].Windows)
	}
}
