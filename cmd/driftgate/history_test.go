package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/checks/finding"
	"driftgate/gate/history"
	"driftgate/gate/record"
	"driftgate/gate/report"
)

func historyRun(t *testing.T, args ...string) (code int, stdout, stderr string) {
	var out, errOut strings.Builder
	code = run(t.Context(), append([]string{"driftgate"}, args...), strings.NewReader(""), &out, &errOut)
	return code, out.String(), errOut.String()
}

// historyLog enters a new folder and writes saved/log.jsonl: an admitted hour, then two rejected ones.
func historyLog(t *testing.T, text string) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("saved", 0o755))
	log, err := record.Open("saved/log.jsonl")
	require.NoError(t, err)
	for hour := range 3 {
		w := record.Window{
			Version: 1, Target: text, Decision: report.Admitted, Source: report.Simulated, Baseline: &report.BaselineInfo{Checkpoint: text},
			Window:  report.WindowInfo{ID: text, StartedAt: time.Date(2026, 3, 1, hour, 0, 0, 0, time.UTC)},
			Signals: []finding.Signal{{Channel: finding.Logprobs, Movement: finding.Same, Detail: text}},
		}
		if hour > 0 {
			w.Decision, w.Signals[0].Movement = report.Rejected, finding.Moved
			w.Findings = []report.Finding{{Finding: finding.Finding{Rule: "drift-confirmed", Subject: text, Message: text}, Action: finding.Reject}}
		}
		log.Append(w)
	}
	require.NoError(t, log.Close())
}

func TestHistoryShowsRejectionsAndExitsZero(t *testing.T) {
	historyLog(t, "main")
	// The second run finds the first one's outputs in the folder.
	for range 2 {
		code, stdout, stderr := historyRun(t, "history", "--json", "saved/history.json", "--html", "saved/history.html", "saved")
		require.Equal(t, 0, code, stderr)
		for _, want := range []string{
			"main: 3 windows, 2026-03-01 00:00 to 2026-03-01 02:00 (2 rejected, 1 admitted)",
			"2026-03-01 01:00  rejected    2 windows to 2026-03-01 02:00; logprobs moved; drift-confirmed",
			"first moved 2026-03-01 01:00 (window main), still the same at 2026-03-01 00:00",
			"simulated",
		} {
			assert.Contains(t, stdout, want)
		}
	}
	page, err := os.ReadFile("saved/history.html")
	require.NoError(t, err)
	assert.Equal(t, 4, strings.Count(string(page), `<circle class="bad"`), "two rejections, in each of two plots")

	code, stdout, _ := historyRun(t, "history", "--json", "-", "--since", "2026-03-01 02:00", "--until", "2026-03-01", "saved")
	require.Equal(t, 0, code)
	var past history.History
	require.NoError(t, json.Unmarshal([]byte(stdout), &past))
	assert.Equal(t, history.Tally{report.Rejected: 1}, past.Targets[0].Decisions)
}

func TestHistoryKeepsSavedTextAsText(t *testing.T) {
	historyLog(t, "<script>\x1b[2J\n::error::")
	code, page, text := historyRun(t, "history", "--html", "-", "saved")
	require.Equal(t, 0, code)
	assert.Contains(t, page, "&lt;script&gt;")
	assert.NotContains(t, page, "<script")
	assert.NotContains(t, page+text, "\x1b")
	assert.NotRegexp(t, `(?m)^\s*::`, text)
}

func TestHistoryRefusesBadInput(t *testing.T) {
	historyLog(t, "main")
	require.NoError(t, os.Mkdir("empty", 0o755))
	require.NoError(t, os.WriteFile("notes.txt", []byte("notes"), 0o644))
	before, _ := os.ReadFile("saved/log.jsonl")
	for args, want := range map[string]string{
		"":                             "history needs logs",
		"missing.jsonl":                "missing.jsonl",
		"empty":                        "holds no log or JSON report",
		"notes.txt":                    "neither a log nor a JSON report",
		"saved --since 7d":             "flags go before the files",
		"--since yesterday saved":      "is no time",
		"--since 1d --until 2d saved":  "earlier than --until",
		"--target mian saved":          `the files have ["main"]`,
		"--rule drift saved":           "no rule or verdict",
		"--json saved/log.jsonl saved": "would overwrite",
		"--json out --html out saved":  "would overwrite",
	} {
		code, stdout, stderr := historyRun(t, append([]string{"history"}, strings.Fields(args)...)...)
		assert.Equal(t, exitUsage, code, args)
		assert.Empty(t, stdout, args)
		assert.Contains(t, stderr, want, args)
	}
	after, _ := os.ReadFile("saved/log.jsonl")
	assert.Equal(t, before, after)
}

func TestHistoryReadsTimes(t *testing.T) {
	now := time.Date(2026, 3, 15, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"2026-03-01": "2026-03-01 00:00:00", "2026-03-01T14:00:00+02:00": "2026-03-01 12:00:00", "2026-03-01 14:30": "2026-03-01 14:30:00",
		"90m": "2026-03-15 10:30:00", "7d": "2026-03-08 12:00:00", "2w": "2026-03-01 12:00:00",
	} {
		at, err := parseMoment(text, now, 0)
		require.NoError(t, err)
		assert.Equal(t, want, at.Format(time.DateTime))
	}
	for _, text := range []string{"d", "7", "-7d", "-1h", "2026-13-01", "99999999999d"} {
		_, err := parseMoment(text, now, 0)
		assert.Error(t, err, text)
	}
}
