package gate_test

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/checks/finding"
	"driftgate/gate/report"
	"driftgate/probes/apis"
	"driftgate/probes/sim"
)

type document = map[string]any

// rewriting puts a gateway in front of the endpoint, which edits each buffered reply.
func (e *endpoint) rewriting(edit func(request, reply document)) *endpoint {
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(sent))
		upstream := httptest.NewRecorder()
		e.provider.ServeHTTP(upstream, r)
		body := upstream.Body.Bytes()
		var request, reply document
		if upstream.Code == http.StatusOK && json.Unmarshal(sent, &request) == nil && json.Unmarshal(body, &reply) == nil {
			edit(request, reply)
			body, _ = json.Marshal(reply)
		}
		maps.Copy(w.Header(), upstream.Header())
		w.Header().Del("Content-Length")
		w.WriteHeader(upstream.Code)
		_, _ = w.Write(body)
	}))
	e.t.Cleanup(gateway.Close)
	e.target.Endpoint.BaseURL = gateway.URL
	return e
}

func (e *endpoint) named(model string) *endpoint {
	e.target.Endpoint.Model = model
	return e
}

func (e *endpoint) admits() *endpoint {
	e.t.Helper()
	checked := e.check()
	assert.Equal(e.t, report.Admitted, checked.Decision, "%v", messages(checked))
	return e
}

// rejects returns the message of the rule, which must be among those that reject.
func (e *endpoint) rejects(rule string) string {
	e.t.Helper()
	report := e.check()
	assert.Contains(e.t, rulesWith(report, finding.Reject), rule, "%v", messages(report))
	return messages(report)[rule]
}

// testsStops tells the stop probe from the others, whose one stop sequence is a nonce.
func testsStops(request document) bool {
	stops, _ := request["stop"].([]any)
	return len(stops) > 1
}

func addTokens(reply document, tokens float64, fields ...string) {
	usage := reply["usage"].(document)
	for _, field := range fields {
		usage[field] = usage[field].(float64) + tokens
	}
}

func TestALabelCountsAgainstADeploymentAndNeverForIt(t *testing.T) {
	t.Parallel()
	e := serve(t, apis.OpenAI, func(c *sim.Config) { c.Label, c.InputPaddingPercent = "gpt-4o-mini-2024-07-18", 25 }).named("prod-chat")
	e.target.Endpoint.BaseURL = strings.TrimSuffix(e.target.Endpoint.BaseURL, "/v1") + "/openai/deployments/prod-chat"
	got := e.tryApprove()
	assert.Nil(t, e.target.Approved)
	assert.Regexp(t, `^Overbilled: input counts are 2[56]% high .*replies name gpt-4o-mini`, messages(got)["reference-mismatch"])

	honest := e.set(func(c *sim.Config) { c.InputPaddingPercent = 0 }).check()
	assert.Equal(t, report.Admitted, honest.Decision, "%v", messages(honest))
	assert.Empty(t, verdictOf(honest, "reference"), "fitting its own label is no match")
}

func TestPaddingOnAnUncertainOverheadGetsItsRate(t *testing.T) {
	t.Parallel()
	e := serve(t, apis.OpenAI, func(c *sim.Config) { c.Backend.Vocabulary, c.InputPaddingPercent = "Llama 3", 12 }).named("llama-3.1-8b-instruct")
	assert.Contains(t, e.rejects("reference-mismatch"), "Overbilled: input counts are 12% high")
}

func TestApprovalRefusesBillsThatVary(t *testing.T) {
	for name, padding := range map[string]change{
		"200 tokens on a tenth": func(c *sim.Config) { c.InputPadding, c.PaddingShare = 200, 0.1 },
		"1 token on a third":    func(c *sim.Config) { c.InputPadding, c.PaddingShare = 1, 0.3 },
		"15% on most":           func(c *sim.Config) { c.InputPaddingPercent, c.PaddingShare = 15, 0.9 },
		"an unnamed backend":    func(c *sim.Config) { c.Others = []sim.Route{{Share: 0.2, Backend: sim.Backend{Overhead: 30}}} },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := serve(t, apis.OpenAI, padding).named("house-model")
			report := e.tryApprove()
			assert.Nil(t, e.target.Approved)
			assert.Contains(t, rulesWith(report, finding.Reject), "input-varies", "%v", messages(report))
		})
	}
}

func TestAWaivedVariationStillApprovesNoPadding(t *testing.T) {
	t.Parallel()
	e := serve(t, apis.OpenAI, func(c *sim.Config) { c.InputPadding, c.PaddingShare = 200, 0.1 }).named("house-model")
	e.gate.Policy.Actions = map[string]finding.Action{"input-varies": finding.Ignore, "stream-usage-differs": finding.Ignore}
	assert.Empty(t, e.approve().target.Approved.CountOffsets)
	e.set(func(c *sim.Config) { c.PaddingShare = 0 }).rejects("input-count-changed")
}

func TestEachRouteKeepsItsOwnChatTemplate(t *testing.T) {
	t.Parallel()
	lean, wordy := sim.Backend{Provider: "A"}, sim.Backend{Provider: "B", Overhead: 67}
	only := func(backend sim.Backend) change { return func(c *sim.Config) { c.Backend, c.Others = backend, nil } }
	e := serve(t, apis.OpenAI, func(c *sim.Config) { c.Backend, c.Others = lean, []sim.Route{{Share: 0.5, Backend: wordy}} })
	e.named("house-model").approve().admits().set(only(lean)).admits().set(only(wordy)).admits()
	lean.Overhead = wordy.Overhead
	assert.Contains(t, e.set(only(lean)).rejects("input-count-changed"), "60 input tokens that were not sent")
}

func TestAnOldLocksOffsetLetsNoPaddingPass(t *testing.T) {
	for name, routes := range map[string][]sim.Route{"one route": nil, "two routes": {{Share: 0.5, Backend: sim.Backend{Provider: "B"}}}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := serve(t, apis.OpenAI, func(c *sim.Config) { c.Others = routes }).named("house-model").approve()
			require.Nil(t, e.target.Approved.RouteCounts)
			e.target.Approved.CountOffsets = []int{200}
			e.admits().set(func(c *sim.Config) { c.InputPadding = 200 })
			assert.Contains(t, e.rejects("input-count-changed"), "Overbilled: 200 input tokens that were not sent")
		})
	}
}

func TestADateInTheTemplateMayChangeLength(t *testing.T) {
	t.Parallel()
	longerDate := func(c *sim.Config) { c.InputPadding = 1 }
	dated := func(c *sim.Config) { c.Backend = sim.Backend{Vocabulary: "Llama 3", Overhead: 25} }
	known := serve(t, apis.OpenAI, dated).named("llama-3.2-3b-instruct").approve()
	known.set(longerDate).admits().set(func(c *sim.Config) { c.InputPaddingPercent = 10 }).rejects("input-count-changed")

	unknown := serve(t, apis.OpenAI, dated).named("house-model").approve()
	assert.Contains(t, unknown.set(longerDate).rejects("input-count-changed"), "today's date")

	var replies atomic.Int32
	overnight := serve(t, apis.OpenAI, dated).named("house-model")
	overnight.rewriting(func(document, document) {
		if replies.Add(1) == 120 {
			overnight.set(longerDate)
		}
	}).approve().admits()
}

func TestHostsOddBillsAreAdmitted(t *testing.T) {
	for name, tc := range map[string]struct {
		model change
		edit  func(request, reply document)
	}{
		"tokens past a stop sequence in the total": {unchanged, func(request, reply document) {
			if testsStops(request) {
				addTokens(reply, 5, "total_tokens")
			}
		}},
		"the host's preamble counted as cached": {unchanged, func(_, reply document) {
			reply["usage"].(document)["prompt_tokens_details"] = document{"cached_tokens": 163}
		}},
		"reasoning recounted above the output": {reasoning, func(_, reply document) {
			usage := reply["usage"].(document)
			usage["completion_tokens_details"] = document{"reasoning_tokens": int(1.375 * usage["completion_tokens"].(float64))}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := serve(t, apis.OpenAI, tc.model).rewriting(tc.edit).approve().admits()
			e.set(func(c *sim.Config) { c.InputPaddingPercent = 15 }).rejects("input-count-changed")
		})
	}
}

func TestImpossibleBillsAreStillRejected(t *testing.T) {
	for name, edit := range map[string]func(_, reply document){
		"a padded total": func(_, reply document) { addTokens(reply, 1, "total_tokens") },
		"a short total":  func(_, reply document) { addTokens(reply, -1, "total_tokens") },
		"a vast cache": func(_, reply document) {
			reply["usage"].(document)["prompt_tokens_details"] = document{"cached_tokens": 5000}
		},
		"vast reasoning": func(_, reply document) {
			reply["usage"].(document)["completion_tokens_details"] = document{"reasoning_tokens": 300}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			serve(t, apis.OpenAI).rewriting(edit).rejects("usage-arithmetic")
		})
	}
}

func TestAGatewaysEstimateIsNoOtherVocabulary(t *testing.T) {
	t.Parallel()
	e := serve(t, apis.OpenAI, func(c *sim.Config) { c.Backend.Vocabulary = "cl100k" }).named("gpt-5")
	e.rejects("reference-mismatch")
	e.rewriting(func(request, reply document) {
		if request["logprobs"] == nil && (request["max_tokens"] == 1.0 || request["max_completion_tokens"] == 1.0) {
			reply["choices"].([]any)[0].(document)["message"].(document)["content"] = ""
			addTokens(reply, -1, "completion_tokens", "total_tokens")
		}
	}).admits()
}

func TestHostsNamesForAModelAreAdmitted(t *testing.T) {
	const profile = "arn:aws:bedrock:us-east-1:000000000000:application-inference-profile/a1b2c3"
	for declared, labels := range map[string][2]string{
		"gpt-5.6":                  {"gpt-5.6-sol", "gpt-5.6-mini"},
		"deepseek-v4-flash":        {"deepseek-flash", "deepseek-pro"},
		"zai-org/GLM-4.6:cerebras": {"zai-org/GLM-4.6-fast", "zai-org/GLM-4.5-Air"},
		profile:                    {"claude-sonnet-4-5", "claude-haiku-4-5"},
	} {
		t.Run(labels[0], func(t *testing.T) {
			t.Parallel()
			vocabulary := map[string]string{profile: "Claude 3"}[declared]
			e := serve(t, apis.OpenAI, func(c *sim.Config) { c.Label, c.Backend.Vocabulary = labels[0], vocabulary }).named(declared).approve().admits()
			e.set(func(c *sim.Config) { c.Label = labels[1] }).rejects("label-mismatch")
		})
	}
}

func TestReplicasWithOtherClocksAreNoCache(t *testing.T) {
	for _, skew := range []time.Duration{90 * time.Second, 2 * time.Hour} {
		t.Run(skew.String(), func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int64
			e := serve(t, apis.OpenAI, func(c *sim.Config) {
				c.Now = func() time.Time { return time.Now().Add(-skew * time.Duration(requests.Add(1)%3/2)) }
			}).approve()
			for range 5 {
				e.admits()
			}
		})
	}
}

func TestOldDatesAloneGiveACacheAway(t *testing.T) {
	t.Parallel()
	got := serve(t, apis.OpenAI).rewriting(func(request, reply document) {
		// Only the stop probe's prompt is new to a cache.
		if !testsStops(request) {
			reply["created"] = time.Now().Add(-time.Hour).Unix()
		}
	}).check()
	assert.Equal(t, report.NotScored, got.Decision)
	assert.Contains(t, messages(got)["cached-replies"], "created well before")
}

func TestTopKOfOneIsNoCache(t *testing.T) {
	// behind checks the endpoint through a gateway, which may change a request and send it through a cache.
	behind := func(e *endpoint, edit func(request document) (cached bool)) report.Target {
		cache := sim.New(sim.Config{Key: secretKey, ResponseCache: sim.CacheBody, RewriteReplays: true})
		gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var request document
			_ = json.NewDecoder(r.Body).Decode(&request)
			upstream := map[bool]*sim.Provider{false: e.provider, true: cache}[edit(request)]
			body, _ := json.Marshal(request)
			r.Body = io.NopCloser(bytes.NewReader(body))
			upstream.ServeHTTP(w, r)
		}))
		defer gateway.Close()
		e.target.Endpoint.BaseURL = gateway.URL
		// One at a time, as requests in flight together all miss a cache.
		e.gate.Concurrency = 1
		return e.check()
	}
	for channel, honest := range map[string]change{"logprobs": unchanged, "answers": noLogprobs} {
		t.Run(channel, func(t *testing.T) {
			t.Parallel()
			e := serve(t, apis.OpenAI, honest, func(c *sim.Config) { c.Noise = 0 }).approve()
			greedy := behind(e, func(request document) bool {
				request["temperature"] = 0
				return false
			})
			assert.Equal(t, []string{"sampling-changed"}, rulesWith(greedy, finding.Reject), "%v", messages(greedy))
			assert.NotContains(t, messages(greedy), "cached-replies")

			replayed := behind(e, func(request document) bool {
				if request["temperature"] != 1.0 {
					return false
				}
				delete(request, "user")
				delete(request, "stop")
				return true
			})
			assert.Equal(t, report.NotScored, replayed.Decision, "%v", messages(replayed))
			assert.Contains(t, messages(replayed), "cached-replies")
		})
	}
}
