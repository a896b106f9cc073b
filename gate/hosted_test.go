package gate_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/gate"
	"driftgate/gate/config"
	"driftgate/gate/lock"
	"driftgate/gate/report"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/sim"
	"driftgate/probes/sim/noise"
	"driftgate/probes/transport"
)

// inFakeTime runs a subtest on an endpoint in memory, where minutes cost nothing.
func inFakeTime(t *testing.T, name string, test func(*testing.T, *endpoint)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		synctest.Test(t, func(t *testing.T) {
			e := &endpoint{t: t, config: sim.Config{Key: secretKey, Noise: 0.004, Latency: time.Second}}
			e.provider = sim.New(e.config)
			inMemory, stop := sim.ServeInMemory(e.provider)
			defer stop()
			e.target = gate.Target{Name: "chat", Endpoint: probes.Endpoint{
				BaseURL: "http://localhost", API: apis.OpenAI, Model: "gpt-4o-mini", Key: secretKey, Transport: inMemory,
			}}
			test(t, e)
		})
	})
}

func (e *endpoint) copies(count int) []gate.Target {
	targets := make([]gate.Target, count)
	for i := range targets {
		targets[i] = e.target
		targets[i].Name = fmt.Sprint(i)
	}
	return targets
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestSlowEndpointsFitTheDefaults(t *testing.T) {
	inFakeTime(t, "a fleet under one rate limit", func(t *testing.T, e *endpoint) {
		var left time.Duration
		var enrolling time.Time
		e.gate.OnProgress = func(step gate.Progress) {
			if step.Stage == "enrolling" && left == 0 {
				left, enrolling = step.Left, time.Now()
			}
		}
		e.set(func(c *sim.Config) { c.RateLimit.PerMinute = 15 }).approve()
		assert.InEpsilon(t, time.Since(enrolling), left, 0.25)
		assert.Equal(t, lock.Pace{LatencyMS: 1000, SlowestMS: 1000, RequestsPerMinute: 15}, e.target.Approved.Pace)
		time.Sleep(time.Hour)
		e.set(func(c *sim.Config) { c.RateLimit.Headers = sim.NoLimitHeaders })
		assert.Equal(t, report.Admitted, e.gate.Check(t.Context(), e.copies(12)).Decision)
		assert.Zero(t, e.provider.Stats().Throttled)
	})
	inFakeTime(t, "an entry without a pace", func(t *testing.T, e *endpoint) {
		e.set(func(c *sim.Config) { c.Latency = 25 * time.Second }).approve().target.Approved.Pace = lock.Pace{}
		assert.Equal(t, report.Admitted, e.check().Decision)
	})
	inFakeTime(t, "a long context, read slowly", func(t *testing.T, e *endpoint) {
		inner := e.target.Endpoint.Transport
		e.target.Context, e.target.Endpoint.Transport = 100_000, roundTripper(func(r *http.Request) (*http.Response, error) {
			time.Sleep(time.Duration(r.ContentLength) * time.Millisecond / 2)
			return inner.RoundTrip(r)
		})
		r := e.approve().check()
		assert.Equal(t, report.Admitted, r.Decision)
		assert.Greater(t, r.Window.Tokens, config.DefaultCheckTokens)
	})
	inFakeTime(t, "long thinking", func(t *testing.T, e *endpoint) {
		inner := e.set(reasoning).target.Endpoint.Transport
		e.target.Endpoint.Transport = roundTripper(func(r *http.Request) (*http.Response, error) { return thinkLonger(t, inner, r) })
		r := e.tryApprove()
		require.Equal(t, report.Admitted, r.Decision, "%v", messages(r))
		assert.Greater(t, r.Window.Tokens, config.DefaultApproveTokens)
		assert.Equal(t, report.Admitted, e.check().Decision)
	})
	inFakeTime(t, "a target's own settings", func(t *testing.T, e *endpoint) {
		e.gate.Settings = config.Settings{Concurrency: 16, Timeout: time.Second, MaxTokens: 10, Suite: config.FullSuite}
		e.target.Overrides = config.Overrides{Concurrency: 2, Timeout: time.Hour, MaxTokens: 20_000, Suite: config.QuickSuite, RequestsPerMinute: 20}
		r := e.tryApprove()
		require.Equal(t, report.Admitted, r.Decision)
		assert.Equal(t, 2, e.provider.Stats().PeakConcurrency)
		assert.InDelta(t, float64(r.Window.Requests)/20, r.Window.EndedAt.Sub(r.Window.StartedAt).Minutes(), 1)
	})
}

// thinkLonger bills 1,000 reasoning tokens in each reply that is not streamed and has room for them.
func thinkLonger(t *testing.T, inner http.RoundTripper, r *http.Request) (*http.Response, error) {
	const thinking = 1000
	var request struct {
		Cap    int `json:"max_completion_tokens"`
		Stream bool
	}
	sent, _ := r.GetBody()
	assert.NoError(t, json.NewDecoder(sent).Decode(&request))
	response, err := inner.RoundTrip(r)
	if err != nil || response.StatusCode != http.StatusOK || request.Stream || request.Cap <= thinking {
		return response, err
	}
	defer response.Body.Close()
	var reply map[string]any
	assert.NoError(t, json.NewDecoder(response.Body).Decode(&reply))
	usage := reply["usage"].(map[string]any)
	details := usage["completion_tokens_details"].(map[string]any)
	more := thinking - details["reasoning_tokens"].(float64)
	details["reasoning_tokens"], usage["completion_tokens"], usage["total_tokens"] = thinking, usage["completion_tokens"].(float64)+more, usage["total_tokens"].(float64)+more
	body, err := json.Marshal(reply)
	response.Body = io.NopCloser(strings.NewReader(string(body)))
	return response, err
}

func down(c *sim.Config) { c.Outages = []sim.Outage{{For: 24 * time.Hour}} }

func TestADeadEndpointEndsInAboutTwoMinutes(t *testing.T) {
	for name, outage := range map[string]change{"silent": func(c *sim.Config) { c.Latency = time.Hour }, "overloaded": down} {
		inFakeTime(t, name, func(t *testing.T, e *endpoint) {
			e.gate.HostConcurrency = 16
			e.approve().set(outage)
			approval := func() *report.Report {
				e.target.Approved = nil
				r, _ := e.gate.Approve(t.Context(), e.copies(20), gate.Approval{})
				return r
			}
			for _, r := range []*report.Report{e.gate.Check(t.Context(), e.copies(1)), approval()} {
				assert.Equal(t, report.Outage, r.Doubt)
				assert.Less(t, r.EndedAt.Sub(r.StartedAt), 150*time.Second, r.Command)
			}
		})
	}
}

func TestATimeoutIsAnOutageOnlyIfTheEndpointAils(t *testing.T) {
	inFakeTime(t, "", func(t *testing.T, e *endpoint) {
		honest := e.set(func(c *sim.Config) { c.Latency = 10 * time.Second }).approve().config
		for name, tc := range map[string]struct {
			settings config.Settings
			change   change
			want     report.Doubt
		}{
			"before any reply":     {config.Settings{Timeout: time.Millisecond}, unchanged, report.Blocked},
			"shorter than replies": {config.Settings{Timeout: 9 * time.Second}, unchanged, report.Blocked},
			"between replies":      {config.Settings{Timeout: 25 * time.Second}, unchanged, report.Blocked},
			"our own pacing":       {config.Settings{Timeout: 55 * time.Second, RequestsPerMinute: 1}, unchanged, report.Blocked},
			"a usual rate limit":   {config.Settings{Timeout: 45 * time.Second}, func(c *sim.Config) { c.RateLimit = sim.RateLimit{PerMinute: 10, Kind: sim.FixedWindow} }, report.Blocked},
			"errors":               {config.Settings{Timeout: 25 * time.Second}, down, report.Outage},
			"silence":              {config.Settings{Timeout: time.Minute}, func(c *sim.Config) { c.Latency = time.Hour }, report.Outage},
		} {
			e.config, e.gate.Settings = honest, tc.settings
			r := e.set(tc.change).gate.Check(t.Context(), e.copies(1))
			assert.Equal(t, tc.want, r.Doubt, "%s: %v", name, r.Targets[0].Window.Outage)
			assert.LessOrEqual(t, r.EndedAt.Sub(r.StartedAt), tc.settings.Timeout, name)
			assert.Contains(t, r.Targets[0].Next, "--timeout", name)
		}
	})
}

// interruptAfter runs an approval up to a number of replies, and returns its journal.
func (e *endpoint) interruptAfter(replies int64) string {
	ctx, interrupt := context.WithCancel(e.t.Context())
	defer interrupt()
	var count atomic.Int64
	e.gate.Journals = e.t.TempDir()
	g := e.gate
	g.OnProgress = func(step gate.Progress) {
		if step.Stage == "" && count.Add(1) == replies {
			interrupt()
		}
	}
	r, entries := g.Approve(ctx, []gate.Target{e.target}, gate.Approval{Seed: "test"})
	require.Empty(e.t, entries)
	require.Contains(e.t, fmt.Sprint(r.Targets[0].Caveats), "are saved")
	paths, _ := filepath.Glob(filepath.Join(g.Journals, "*.jsonl"))
	require.Len(e.t, paths, 1)
	return paths[0]
}

func resumed(r report.Target) bool { return strings.Contains(fmt.Sprint(r.Caveats), "went on from") }

func TestAnApprovalResumes(t *testing.T) {
	hosted := func(c *sim.Config) { c.Host = noise.Profiles()[0] }
	for name, kind := range map[string]change{"logprobs": hosted, "lists": noLogprobs, "greedy": noLists, "reasoning": reasoning} {
		inFakeTime(t, name, func(t *testing.T, e *endpoint) {
			whole := e.set(kind).tryApprove().Window
			e.target.Approved = nil
			path := e.interruptAfter(int64(whole.Requests * 9 / 10))
			saved, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.NotContains(t, string(saved), secretKey[8:])
			if info, err := os.Stat(path); assert.NoError(t, err) && runtime.GOOS != "windows" {
				assert.EqualValues(t, 0o600, info.Mode().Perm())
			}
			// A kill can cut the last line.
			require.NoError(t, os.WriteFile(path, saved[:len(saved)-20], 0o600))

			r := e.tryApprove()
			require.Equal(t, report.Admitted, r.Decision)
			assert.Less(t, r.Window.Requests, whole.Requests/5, r.Caveats)
			assert.Equal(t, report.Admitted, e.check().Decision)
			e.gate.Forget(e.target)
			left, _ := os.ReadDir(e.gate.Journals)
			assert.Empty(t, left)
		})
		inFakeTime(t, name+", but not across a swap", func(t *testing.T, e *endpoint) {
			e.set(kind).interruptAfter(150)
			r := e.set(otherModel).tryApprove()
			assert.Contains(t, fmt.Sprint(r.Caveats), "started afresh")
			assert.Equal(t, report.Admitted, e.check().Decision)
			assert.Equal(t, report.Rejected, e.set(func(c *sim.Config) { c.Backend.Weights-- }).check().Decision)
		})
	}
	inFakeTime(t, "after its cap, and through an outage", func(t *testing.T, e *endpoint) {
		e.gate.Journals, e.gate.MaxTokens = t.TempDir(), 25_000
		require.Equal(t, transport.CauseBudget, e.tryApprove().Window.Outage.Cause)
		require.Equal(t, report.NotScored, e.set(down).tryApprove().Decision)
		r := e.set(func(c *sim.Config) { c.Outages = nil }).tryApprove()
		assert.True(t, resumed(r))
		assert.Equal(t, report.Admitted, r.Decision)
	})
}

func TestAnApprovalDoesNotResumeAfterAChange(t *testing.T) {
	for name, happens := range map[string]func(*endpoint){
		"a night":      func(*endpoint) { time.Sleep(7 * time.Hour) },
		"URL":          func(e *endpoint) { e.target.Endpoint.BaseURL += ":81" },
		"body":         func(e *endpoint) { e.target.Endpoint.Body = map[string]any{"seed": 1} },
		"model":        func(e *endpoint) { e.target.Endpoint.Model = "gpt-4o" },
		"suite":        func(e *endpoint) { e.gate.Suite = config.QuickSuite },
		"quantization": func(e *endpoint) { e.set(func(c *sim.Config) { c.Backend.Quantization = 0.05 }) },
		"fingerprint":  func(e *endpoint) { e.set(func(c *sim.Config) { c.Backend.Fingerprints = []string{"fp_new"} }) },
		"padding":      func(e *endpoint) { e.set(func(c *sim.Config) { c.InputPadding = 3 }) },
	} {
		inFakeTime(t, name, func(t *testing.T, e *endpoint) {
			e.interruptAfter(100)
			happens(e)
			assert.False(t, resumed(e.tryApprove()))
		})
	}
	inFakeTime(t, "a rejection", func(t *testing.T, e *endpoint) {
		e.gate.Journals = t.TempDir()
		require.Equal(t, report.Rejected, e.set(func(c *sim.Config) { c.Label = "gpt-3.5-turbo" }).tryApprove().Decision)
		left, _ := os.ReadDir(e.gate.Journals)
		assert.Empty(t, left)
	})
}
