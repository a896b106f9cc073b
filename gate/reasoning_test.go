package gate_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"driftgate/checks/finding"
	"driftgate/gate/config"
	"driftgate/gate/record"
	"driftgate/gate/report"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/sim"
)

func breaking(faults ...sim.Fault) change { return func(c *sim.Config) { c.Faults = faults } }

// oneAtATime makes the simulator's draws the same on every run.
func (e *endpoint) oneAtATime() *endpoint {
	e.gate.Concurrency = 1
	return e
}

func (e *endpoint) countSent(kind families.Kind) (r report.Target, sent int) {
	e.gate.OnWindow = func(w record.Window) {
		for _, o := range w.Input.Observations {
			if o.Probe.Kind() == kind {
				sent++
			}
		}
	}
	r = e.check()
	return r, sent
}

func TestChangesOfEffortAreNamedAndAreNotPadding(t *testing.T) {
	for _, api := range []apis.API{apis.OpenAI, apis.Anthropic, apis.Responses, apis.Gemini} {
		t.Run(string(api), func(t *testing.T) {
			e := serve(t, api, reasoning).oneAtATime().approve()
			require.Equal(t, report.Admitted, e.check().Decision)
			for rule, fault := range map[string]sim.Fault{
				"effort-ignored": {Kind: sim.IgnoreEffort}, "effort-lowered": {Kind: sim.LowerEffort, Percent: -75}, "thinking-missing": {Kind: sim.DropThinking},
			} {
				r := e.set(breaking(fault)).check()
				rejecting := rulesWith(r, finding.Reject)
				if api == apis.Gemini && fault.Kind == sim.IgnoreEffort {
					// Its curb had made replies greedy, so they truly change too.
					rejecting = slices.DeleteFunc(rejecting, func(id string) bool {
						return slices.Contains([]string{"gray-routing", "drift-confirmed", "small-shift"}, id)
					})
				}
				assert.Equal(t, []string{rule}, rejecting, "%v", messages(r))
			}
		})
	}
}

func TestAModelThatDoesNotThinkCostsFewPuzzles(t *testing.T) {
	e := serve(t, apis.OpenAI).approve()
	assert.Len(t, e.target.Approved.Reasoning.Efforts, 1)
	assert.Len(t, e.target.Approved.Reasoning.Efforts[apis.AsConfigured], 3)
	_, sent := e.countSent(families.Puzzle)
	assert.Equal(t, 1, sent)
	e.gate.Suite = config.QuickSuite
	r, sent := e.countSent(families.Puzzle)
	assert.Zero(t, sent)
	assert.Contains(t, r.Coverage, finding.Coverage{Kind: "reasoning at your effort", Gap: "not in --suite quick"})
}

func TestTheFullSuiteAsksForThinking(t *testing.T) {
	e := serve(t, apis.OpenAI, func(c *sim.Config) { c.ThinksOnRequest = true })
	e.gate.Suite = config.FullSuite
	r := e.approve().set(breaking(sim.Fault{Kind: sim.DropThinking})).check()
	assert.Contains(t, messages(r)["thinking-missing"], "at high effort none of")
}

func TestAPinnedEffortIsKeptOffTheCheapProbes(t *testing.T) {
	var atHigh, all atomic.Int32
	e := serve(t, apis.OpenAI, reasoning, func(c *sim.Config) {
		c.Answer = func(_, _ string, request []byte) (sim.Reply, bool) {
			if all.Add(1); gjson.GetBytes(request, "reasoning_effort").Str == "high" {
				atHigh.Add(1)
			}
			return sim.Reply{}, false
		}
	}).oneAtATime()
	e.target.Endpoint.Body = map[string]any{"reasoning_effort": "high"}
	e.approve()
	assert.Equal(t, int32(16), atHigh.Load(), "12 puzzles as configured, and 4 at high effort")
	r := e.set(breaking(sim.Fault{Kind: sim.LowerEffort, Percent: -62.5})).check()
	assert.Contains(t, rulesWith(r, finding.Reject), "effort-lowered")

	// A dialect from before the mark sends the pin with everything, as its baseline was measured.
	e.set(breaking()).target.Approved = nil
	e.target.Endpoint.Body = nil
	entry := e.approve().target.Approved
	require.False(t, entry.Dialect.Unpinned)
	e.target.Endpoint.Body, e.gate.Suite = map[string]any{"reasoning_effort": "high"}, config.QuickSuite
	atHigh.Store(0)
	all.Store(0)
	e.check()
	assert.Equal(t, all.Load(), atHigh.Load())
}

// inventing adds reasoning to the bill of each nth buffered reply, and may show some.
func (e *endpoint) inventing(nth int32, tokens float64, visible bool) {
	var count atomic.Int32
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		e.provider.ServeHTTP(reply, r)
		body := reply.Body.Bytes()
		var document map[string]any
		if json.Unmarshal(body, &document) == nil && document["usage"] != nil && count.Add(1)%nth == 0 {
			usage := document["usage"].(map[string]any)
			usage["completion_tokens_details"] = map[string]any{"reasoning_tokens": tokens}
			usage["completion_tokens"], usage["total_tokens"] = usage["completion_tokens"].(float64)+tokens, usage["total_tokens"].(float64)+tokens
			if visible {
				document["choices"].([]any)[0].(map[string]any)["message"].(map[string]any)["reasoning_content"] = "Let me think."
			}
			body, _ = json.Marshal(document)
		}
		maps.Copy(w.Header(), reply.Header())
		w.Header().Del("Content-Length")
		w.WriteHeader(reply.Code)
		_, _ = w.Write(body)
	}))
	e.t.Cleanup(gateway.Close)
	e.target.Endpoint.BaseURL = gateway.URL
}

func TestInventedReasoningIsOverbilling(t *testing.T) {
	e := serve(t, apis.OpenAI).approve()
	for _, suite := range []config.Suite{config.QuickSuite, config.DefaultSuite} {
		for _, c := range []struct {
			nth     int32
			tokens  float64
			visible bool
		}{{1, 300, false}, {1, 300, true}, {10, 300, false}, {1, 5, true}, {5, 5, false}} {
			e.gate.Suite = suite
			e.inventing(c.nth, c.tokens, c.visible)
			r := e.check()
			assert.Contains(t, messages(r)["reasoning-invented"], "Overbilled", "%s %v: %v", suite, c, messages(r))
		}
	}
}

func TestAdaptiveThinkingIsAdmitted(t *testing.T) {
	for _, share := range [][2]float64{{0, 0.01}, {0.3, 0.3}} {
		e := serve(t, apis.OpenAI, func(c *sim.Config) { c.AdaptiveThinking = share[0] }).oneAtATime().approve()
		for seed := range uint64(3) {
			r := e.set(func(c *sim.Config) { c.AdaptiveThinking, c.Seed = share[1], seed }).check()
			assert.False(t, slices.Contains(rulesWith(r, finding.Reject), "reasoning-invented"))
			assert.Equal(t, report.Admitted, r.Decision, "%v: %v", share, messages(r))
		}
	}
}
