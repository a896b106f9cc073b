package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/gate/config"
	"driftgate/gate/lock"
	"driftgate/gate/report"
	"driftgate/probes/sim"
)

const mcpKey = "sk-mcp-test-0123456789abcdef"

func mcpHonest() sim.Config {
	return sim.Config{Key: mcpKey, Noise: 0.01, Models: []string{"gpt-4o-mini", "gpt-4o"}}
}

// mcpProject enters a new folder whose config has the targets "one" and "two", both served by handler.
func mcpProject(t *testing.T, handler http.Handler) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	t.Chdir(t.TempDir())
	t.Setenv(config.DefaultKeyVariable, mcpKey)
	cfg := fmt.Sprintf("targets:\n  one: {base-url: %[1]q, model: gpt-4o-mini}\n  two: {base-url: %[1]q, model: gpt-4o-mini}\n", server.URL+"/v1")
	require.NoError(t, os.WriteFile(config.DefaultName, []byte(cfg), 0o644))
}

// mcpConnect runs the command under ctx, with the official client on its streams.
// Anything but the protocol on stdout would end the session.
func mcpConnect(ctx context.Context, t *testing.T, flags ...string) (session *mcp.ClientSession, exitCode func() int) {
	stdin, toServer := io.Pipe()
	fromServer, stdout := io.Pipe()
	exited := make(chan int, 1)
	go func() {
		defer stdout.Close()
		defer stdin.Close()
		exited <- run(ctx, append([]string{"driftgate", "mcp"}, flags...), stdin, stdout, t.Output())
	}()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: fromServer, Writer: toServer}, nil)
	require.NoError(t, err)
	exitCode = sync.OnceValue(func() int { return <-exited })
	t.Cleanup(func() { session.Close(); exitCode() })
	return session, exitCode
}

func mcpCall(t *testing.T, session *mcp.ClientSession, tool, arguments string) (text string, failed bool) {
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if !assert.NoError(t, err) {
		return "", true
	}
	text = result.Content[0].(*mcp.TextContent).Text
	assert.NotContains(t, text, mcpKey)
	if !result.IsError {
		structured, _ := json.Marshal(result.StructuredContent)
		if !strings.HasPrefix(tool, "check_") {
			assert.JSONEq(t, text, string(structured))
			return text, false
		}
		assert.Regexp(t, `^(ADMITTED|REJECTED|NOT SCORED) `, text)
		assert.Less(t, len(text), len(structured))
		assert.NotContains(t, string(structured), mcpKey)
		text = string(structured)
	}
	return text, result.IsError
}

func mcpReport(t *testing.T, session *mcp.ClientSession, tool, arguments string) *report.Report {
	text, failed := mcpCall(t, session, tool, arguments)
	require.False(t, failed, text)
	require.NoError(t, os.WriteFile("report.json", []byte(text), 0o644))
	_, asCommand, _ := historyRun(t, "report", "--json", "-", "report.json")
	assert.JSONEq(t, asCommand, text, "the result is what --json writes")
	r, err := report.Load("report.json")
	require.NoError(t, err)
	return r
}

func TestMCPClientDrivesEveryTool(t *testing.T) {
	provider := sim.New(mcpHonest())
	mcpProject(t, provider)
	session, exitCode := mcpConnect(t.Context(), t)

	var names []string
	for tool, err := range session.Tools(t.Context(), nil) {
		require.NoError(t, err)
		names = append(names, tool.Name)
	}
	assert.ElementsMatch(t, []string{"list_targets", "discover_models", "check_target", "check_targets"}, names)

	text, _ := mcpCall(t, session, "list_targets", `{}`)
	assert.Contains(t, text, `"name":"two"`)
	assert.NotContains(t, text, "baseline")
	text, _ = mcpCall(t, session, "discover_models", `{"target":"one"}`)
	assert.JSONEq(t, `{"target":"one","models":["gpt-4o","gpt-4o-mini"]}`, text)
	text, failed := mcpCall(t, session, "check_target", `{"target":"one"}`)
	assert.True(t, failed)
	assert.Contains(t, text, "ask a person to run `driftgate approve`")
	assert.Equal(t, report.Admitted, mcpReport(t, session, "check_target", `{"target":"one","no_baseline":true}`).Decision)
	assert.NoFileExists(t, lock.DefaultName)

	code, _, stderr := historyRun(t, "approve")
	require.Equal(t, 0, code, stderr)
	text, _ = mcpCall(t, session, "list_targets", `{}`)
	assert.Contains(t, text, "baseline")
	all := mcpReport(t, session, "check_targets", `{}`)
	assert.Equal(t, report.Admitted, all.Decision)
	assert.Len(t, all.Targets, 2)

	swapped := mcpHonest()
	swapped.Backend.Weights = 7
	provider.Set(swapped)
	assert.Equal(t, report.Rejected, mcpReport(t, session, "check_target", `{"target":"two"}`).Decision)
	provider.Set(sim.Config{QuotaExhausted: true})
	outage := mcpReport(t, session, "check_targets", `{"targets":["one","one"]}`)
	assert.Equal(t, report.NotScored, outage.Decision)
	assert.Len(t, outage.Targets, 1)

	require.NoError(t, os.WriteFile(config.DefaultName, []byte("tragets: {}"), 0o644))
	text, failed = mcpCall(t, session, "list_targets", `{}`)
	assert.True(t, failed)
	assert.Contains(t, text, "tragets")

	require.NoError(t, session.Close())
	assert.Equal(t, 0, exitCode())
}

func TestMCPRefusesBeforeItSends(t *testing.T) {
	mcpProject(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") }))
	session, _ := mcpConnect(t.Context(), t, "--checks-per-hour", "1")
	for _, call := range []struct{ tool, arguments, want string }{
		{"check_target", `{"target":"one","no_baseline":true,"base_url":"x"}`, "base_url"},
		{"check_targets", `{"no_baseline":true,"api_key":"x"}`, "api_key"},
		{"discover_models", `{"target":"one","url":"x"}`, "url"},
		{"list_targets", `{"config":"x"}`, "config"},
		{"check_target", `{}`, "target"},
		{"discover_models", `{"target":"three"}`, `there is no target "three"`},
		{"check_targets", `{"targets":[]}`, "targets is empty"},
		{"check_targets", `{"no_baseline":true}`, "--checks-per-hour"},
	} {
		text, failed := mcpCall(t, session, call.tool, call.arguments)
		assert.True(t, failed, call)
		assert.Contains(t, text, call.want)
	}
}

func TestMCPCallsShareTheLimits(t *testing.T) {
	config := mcpHonest()
	config.Latency = 2 * time.Millisecond
	provider := sim.New(config)
	var inFlight atomic.Int32
	mcpProject(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The reply is held back, so that the count has dropped before the client can send again.
		reply := httptest.NewRecorder()
		assert.LessOrEqual(t, inFlight.Add(1), int32(2))
		provider.ServeHTTP(reply, r)
		inFlight.Add(-1)
		w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	}))
	session, _ := mcpConnect(t.Context(), t, "--host-concurrency", "2", "--checks-per-hour", "3")
	var calls sync.WaitGroup
	var served atomic.Int32
	for range 5 {
		calls.Go(func() {
			if _, failed := mcpCall(t, session, "check_target", `{"target":"one","no_baseline":true}`); !failed {
				served.Add(1)
			}
		})
	}
	calls.Wait()
	assert.EqualValues(t, 3, served.Load())
}

// mcpHanging never answers. It tells when a request has arrived, and when one was given up.
func mcpHanging(t *testing.T) (arrived, abandoned chan struct{}) {
	arrived, abandoned = make(chan struct{}, 64), make(chan struct{}, 64)
	mcpProject(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		arrived <- struct{}{}
		<-r.Context().Done()
		abandoned <- struct{}{}
	}))
	return arrived, abandoned
}

func mcpStart(ctx context.Context, session *mcp.ClientSession, results chan<- *mcp.CallToolResult) {
	go func() {
		result, _ := session.CallTool(ctx, &mcp.CallToolParams{Name: "check_target", Arguments: map[string]any{"target": "one", "no_baseline": true}})
		results <- result
	}()
}

func TestMCPCancellationEndsRequestsAndFreesTheTurn(t *testing.T) {
	arrived, abandoned := mcpHanging(t)
	serving, stop := context.WithCancel(t.Context())
	defer stop()
	// Only cancellation can end a request within the test's own deadline.
	session, exitCode := mcpConnect(serving, t, "--timeout", "24h")
	results := make(chan *mcp.CallToolResult, 2*mostPendingCalls)
	ctx, cancel := context.WithCancel(t.Context())
	mcpStart(ctx, session, results)
	<-arrived
	for range mostPendingCalls {
		mcpStart(t.Context(), session, results)
	}
	assert.Contains(t, (<-results).Content[0].(*mcp.TextContent).Text, "already under way")
	_, failed := mcpCall(t, session, "list_targets", `{}`)
	assert.False(t, failed, "a call that sends nothing does not wait")

	cancel()
	<-abandoned
	<-arrived
	stop()
	<-abandoned
	assert.Equal(t, 0, exitCode())
}

func TestMCPNeedsAConfigAndAClient(t *testing.T) {
	t.Chdir(t.TempDir())
	code, stdout, stderr := historyRun(t, "mcp")
	assert.Equal(t, exitUsage, code)
	assert.Empty(t, stdout)
	assert.Contains(t, stderr, "driftgate init")

	mcpProject(t, http.NotFoundHandler())
	assert.Equal(t, exitUsage, run(t.Context(), []string{"driftgate", "mcp"}, strings.NewReader("hello\n"), io.Discard, io.Discard))
}

func TestMCPObeysAllowHost(t *testing.T) {
	provider := sim.New(mcpHonest())
	mcpProject(t, provider)
	session, _ := mcpConnect(t.Context(), t, "--allow-host", "allowed.example")
	for tool, arguments := range map[string]string{"discover_models": `{"target": "one"}`, "check_targets": `{"no_baseline": true}`} {
		text, failed := mcpCall(t, session, tool, arguments)
		assert.True(t, failed)
		assert.Contains(t, text, "--allow-host does not allow")
	}
	assert.Zero(t, provider.Stats().Requests)
}
