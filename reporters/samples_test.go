package reporters

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"driftgate/checks"
	"driftgate/checks/baseline"
	"driftgate/checks/behaviour"
	"driftgate/checks/finding"
	"driftgate/checks/scorecard"
	"driftgate/gate/report"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/transport"
)

// The samples are invented reports. Their figures only exercise the formats.

func sampleTime(millis int) time.Time {
	return time.Date(2026, 3, 14, 9, 30, 0, 0, time.UTC).Add(time.Duration(millis) * time.Millisecond)
}

func sampleReport(command string, decision report.Decision, targets ...report.Target) *report.Report {
	return &report.Report{
		Version: report.Version, Driftgate: "0.1.0", Command: command, Decision: decision, ExitCode: decision.ExitCode(),
		Source: report.Live, ProbeSet: "5d1c0a77e3b2", LockDigest: "9f41be02c6d8",
		StartedAt: sampleTime(0), EndedAt: sampleTime(2100), Targets: targets,
	}
}

func sampleFinding(action finding.Action, rule, message string) report.Finding {
	return report.Finding{Action: action, Finding: finding.Finding{Rule: rule, Message: message}}
}

func sampleComparison(replies int, typicalGap, evidenceStep float64) *behaviour.Comparison {
	random := rand.New(rand.NewPCG(1, 2))
	c := &behaviour.Comparison{
		Mode: families.Logprobs, Outcome: behaviour.Cleared, Alpha: 1e-4, MedianGap: typicalGap, Confidence: 0.95,
		Shifted: behaviour.BandTest{Band: behaviour.Band{Tolerance: 0.05, Cap: 0.2}, Excluded: 0.4},
		Foreign: behaviour.BandTest{Band: behaviour.Band{Tolerance: 0.4, Cap: 0.01}, Excluded: 0.1},
	}
	for i := range replies {
		c.Replies = append(c.Replies, behaviour.ScoredReply{
			Gap:      math.Round(1e4*typicalGap*math.Exp(0.7*random.NormFloat64())) / 1e4,
			Evidence: math.Round(100*float64(i+1)*evidenceStep) / 100,
			Reserved: evidenceStep > 0 && i >= replies/2,
		})
		if c.Replies[i].Gap > c.Shifted.Tolerance {
			c.Shifted.Tells++
		}
	}
	return c
}

func sampleCounts(extra int) []checks.CountPair {
	var pairs []checks.CountPair
	for i, name := range []string{"hello", "digits", "code", "emoji", "chinese"} {
		expected := 8 + 7*i*i
		pairs = append(pairs, checks.CountPair{Probe: name, Expected: expected, Reported: expected + extra})
	}
	return pairs
}

func admittedTarget(name string) report.Target {
	return report.Target{
		Name: name, Decision: report.Admitted, Location: &report.Location{File: "driftgate.yaml", Line: 4},
		Identity: report.Identity{
			Declared: report.Declared{Model: "gpt-4o-mini", API: apis.OpenAI, Host: "llm.example.com"},
			Claimed:  checks.Claimed{Labels: []string{"gpt-4o-mini-2024-07-18"}, Fingerprints: []string{"fp_0ba0d124f1"}},
			Measured: checks.Measured{Vocabulary: "o200k", Behaviour: "as approved"},
		},
		Baseline: &report.BaselineInfo{Checkpoint: "gpt-4o-mini", Fingerprints: []string{"fp_0ba0d124f1"}, ApprovedAt: sampleTime(0).AddDate(0, 0, -9), Windows: 2},
		Window:   report.WindowInfo{ID: "w-71c2", StartedAt: sampleTime(0), EndedAt: sampleTime(2040), Requests: 52, Tokens: 1034},
		Checks: []report.Check{
			{Name: "judge", Status: report.Passed, Verdict: finding.Stable, Summary: "every reply lay within the honest range"},
			{Name: "template", Status: report.Passed, Verdict: finding.Stable, Summary: "same fingerprint, counts and behaviour"},
			{Name: "reference", Status: report.Passed, Verdict: finding.Match, Summary: "5 of 5 counts equal o200k"},
			{Name: "usage", Status: report.Passed, Summary: "every bill adds up"},
			{Name: "shape", Status: report.Skipped, Summary: "the baseline has no reply shape"},
		},
		Signals: []finding.Signal{{Channel: finding.Logprobs, Movement: finding.Same, Observed: "0.008", Expected: "under 0.05"}},
		Measurements: checks.Measurements{
			Behaviour: sampleComparison(24, 0.008, -0.05), Counts: sampleCounts(0),
			Routes: []checks.RouteTally{{Route: "default", Fingerprints: []string{"fp_0ba0d124f1"}, Replies: 24}},
		},
		Caveats: []string{"A swap of under 10% of the traffic would not have shown."},
	}
}

func rejectedTarget(name string) report.Target {
	t := admittedTarget(name)
	t.Decision, t.Location.Line, t.Caveats = report.Rejected, 9, nil
	t.Identity.Measured.Behaviour = "not as approved"
	counts := sampleFinding(finding.Reject, "input-count-changed", "17 input tokens that were not sent")
	counts.Expected, counts.Observed = "8", "25"
	waived := sampleFinding(finding.Warn, "label-mismatch", "the reply names another model")
	waived.Subject, waived.Waiver = "model", "renamed upstream, until 2026-04-01"
	t.Checks = []report.Check{
		{Name: "judge", Status: report.Failed, Verdict: finding.DriftConfirmed, Summary: "behaviour left the honest range", Findings: []report.Finding{
			sampleFinding(finding.Reject, "drift-confirmed", "15 of 16 replies lay outside the honest range, and prompts kept back for confirmation agree"),
		}},
		{Name: "template", Status: report.Failed, Verdict: finding.GrayCandidate, Summary: "same fingerprint, other behaviour", Findings: []report.Finding{
			counts, sampleFinding(finding.Ignore, "infra-change", "IGNORED BY POLICY"),
		}},
		{Name: "identity", Status: report.Warned, Summary: "one label differs", Findings: []report.Finding{waived}},
		{Name: "usage", Status: report.Passed, Summary: "every bill adds up"},
		{Name: "shape", Status: report.Skipped, Summary: "not needed after a rejection"},
	}
	t.Signals = []finding.Signal{{Channel: finding.Logprobs, Movement: finding.Moved, Observed: "0.31", Expected: "under 0.05"}}
	t.Behaviour, t.Counts = sampleComparison(16, 0.31, 0.62), sampleCounts(17)
	t.Behaviour.Outcome, t.Behaviour.AlarmAt = behaviour.Confirmed, 7
	t.Routes = []checks.RouteTally{
		{Route: "east", Replies: 10, Tells: 9, Registered: new(true)},
		{Route: "spare", Replies: 6, Tells: 6, New: true, Registered: new(false)},
	}
	t.Next = "Ask the provider what changed. If the change is intended, run driftgate approve and commit the lock."
	return t
}

func downTarget(name string) report.Target {
	t := admittedTarget(name)
	down := &transport.Failure{Cause: transport.CauseAuth, Status: 401, Message: "HTTP 401: the key was refused"}
	t.Decision, t.Location.Line, t.Next = report.NotScored, 14, "Check the key."
	t.Identity = report.Identity{Declared: t.Identity.Declared}
	t.Window = report.WindowInfo{ID: "w-08aa", StartedAt: sampleTime(0), EndedAt: sampleTime(310), Requests: 1, Outage: down}
	t.Signals, t.Measurements, t.Caveats = nil, checks.Measurements{}, nil
	for i, c := range t.Checks[:4] {
		t.Checks[i] = report.Check{Name: c.Name, Status: report.Unscored, Summary: "no evidence", Findings: []report.Finding{
			sampleFinding(finding.NotScored, incompleteRule, down.Message),
		}}
	}
	return t
}

// surveyedTarget has the parts that only some commands fill.
func surveyedTarget(name string) report.Target {
	t := admittedTarget(name)
	t.Enrolment = []baseline.Usability{
		{Channel: finding.Logprobs, Usable: true, Reason: "40 stable prompts"},
		{Channel: finding.Cache, Reason: "needs --suite full"},
	}
	t.Candidates = []checks.Candidate{
		{Kind: checks.TemplateCandidate, Name: "small-q4", Distance: 0.4, Detail: "median gap 0.40"},
		{Kind: checks.VocabularyCandidate, Name: "o200k", Fits: true, Detail: "every count equal"},
		{Kind: checks.VocabularyCandidate, Name: "cl100k", Distance: 3, Detail: "3 counts differ"},
		{Kind: checks.VocabularyCandidate, Name: "qwen", Distance: 4, Detail: "4 counts differ"},
		{Kind: checks.VocabularyCandidate, Name: "gpt2", Distance: 5, Detail: "5 counts differ"},
	}
	t.Scorecard = &scorecard.Scorecard{Score: 75, Coverage: 0.8, Dimensions: []scorecard.Dimension{
		{Name: "protocol", Weight: 80, Score: new(75.0), Items: []scorecard.ScoreItem{
			{Name: "streaming", Score: new(100.0)}, {Name: "stop sequences", Score: new(50.0), Detail: "ignored when streamed"},
		}},
		{Name: "caching", Weight: 20, Items: []scorecard.ScoreItem{{Name: "prefix cache"}}},
	}}
	return t
}

func fleetOf(size int, target func(string) report.Target) *report.Report {
	r := sampleReport("check", target("").Decision)
	for i := range size {
		r.Targets = append(r.Targets, target(fmt.Sprintf("target-%04d", i)))
	}
	return r
}

func samples() map[string]*report.Report {
	fleet := sampleReport("trace", report.Rejected, surveyedTarget("origin"), rejectedTarget("gateway"), downTarget("edge"))
	fleet.Source = report.Replayed
	fleet.Gaps = []string{"shard 2 of 2 is missing"}
	fleet.Warnings = []string{"endpoints.json is newer than this driftgate"}
	fleet.Trace = []report.HopChange{{
		Hop: "gateway", Upstream: "origin", Rule: "input-count-changed", Subject: "hello", Action: finding.Reject,
		Before: "8", After: "25", Message: "17 input tokens were added",
	}}
	return map[string]*report.Report{
		"admitted": sampleReport("check", report.Admitted, admittedTarget("chat")),
		"rejected": sampleReport("check", report.Rejected, rejectedTarget("chat")),
		"outage":   sampleReport("check", report.NotScored, downTarget("chat")),
		"fleet":    fleet,
	}
}

func formatNamed(name string) Format {
	return Formats()[slices.IndexFunc(Formats(), func(f Format) bool { return f.Name == name })]
}

// render writes a file format, "terminal", "verbose" or "annotations".
func render(t require.TestingT, name string, r *report.Report) string {
	var out bytes.Buffer
	switch name {
	case "terminal":
		require.NoError(t, Terminal(&out, r, false))
	case "verbose":
		require.NoError(t, VerboseTerminal(&out, r, false))
	case "annotations":
		require.NoError(t, Annotations(&out, r))
	default:
		require.NoError(t, formatNamed(name).Write(&out, r))
	}
	return out.String()
}
