package gate_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"driftgate/checks/bank/banktest"
	"driftgate/checks/finding"
	"driftgate/gate"
	"driftgate/gate/config"
	"driftgate/gate/record"
	"driftgate/gate/report"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/sim"
)

func reseller(t *testing.T, declared, vocabulary string) *endpoint {
	e := serve(t, apis.OpenAI, func(c *sim.Config) { c.Backend.Vocabulary, c.Capable = vocabulary, true })
	e.target.Endpoint.Model = declared
	return e
}

// writingLike answers requests for numbers with a listed model's habits.
func (e *endpoint) writingLike(model string) *endpoint {
	var replies atomic.Uint64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); !bytes.Contains(body, []byte("A number may recur")) {
			e.provider.ServeHTTP(w, r)
			return
		}
		recorded := httptest.NewRecorder()
		e.provider.ServeHTTP(recorded, r)
		numbers, _ := json.Marshal(banktest.Like(model, rand.New(rand.NewPCG(replies.Add(1), 0))))
		reply := gjson.ParseBytes(recorded.Body.Bytes())
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"id":%s,"model":%s,"choices":[{"message":{"role":"assistant","content":%q},"finish_reason":"stop"}],"usage":{"prompt_tokens":%s,"completion_tokens":%d}}`,
			reply.Get("id").Raw, reply.Get("model").Raw, numbers, reply.Get("usage.prompt_tokens").Raw, len(numbers)/2)
	}))
	e.t.Cleanup(server.Close)
	e.target.Endpoint.BaseURL = server.URL + "/v1"
	return e
}

func (e *endpoint) identified() report.Target {
	return e.gate.Identify(e.t.Context(), []gate.Target{e.target}).Targets[0]
}

func (e *endpoint) vetted(suite config.Suite) report.Target {
	e.gate.Suite = suite
	return e.check()
}

func TestAClosedModelMustCountLikeItsMakers(t *testing.T) {
	for declared, vocabulary := range map[string]string{"claude-sonnet-4-5": "Claude 3", "claude-opus-5": "Claude 4.7", "gpt-5.1": "o200k", "gemini-2.5-flash": "Gemma 3"} {
		got := reseller(t, declared, vocabulary).vetted(config.QuickSuite)
		assert.Equal(t, report.Admitted, got.Decision, "%s: %v", declared, messages(got))
		assert.Equal(t, finding.Match, verdictOf(got, "reference"), declared)
	}
	for declared, vocabulary := range map[string]string{
		"claude-sonnet-4-5": "Qwen 3", "claude-opus-5": "o200k", "claude-opus-9": "o200k", "gemini-4-argon": "Qwen 3", "gpt-7": "Claude 3", "grok-4": "DeepSeek V3",
	} {
		got := reseller(t, declared, vocabulary).tryApprove()
		assert.Equal(t, report.Rejected, got.Decision, declared)
		assert.Contains(t, messages(got)["reference-mismatch"], "Another model or a made-up bill: it counts like "+vocabulary, declared)
	}
}

func TestUnknownCountsAreNeverCalledVerified(t *testing.T) {
	for declared, vocabulary := range map[string]string{"claude-opus-9": "Claude 4.7", "gpt-7": "o200k", "house-model": "Qwen 3"} {
		got := reseller(t, declared, vocabulary).vetted(config.QuickSuite)
		assert.Equal(t, report.Admitted, got.Decision, declared)
		assert.Empty(t, verdictOf(got, "reference"), declared)
		assert.Contains(t, fmt.Sprint(got.Caveats), "billing not verified", declared)
	}
}

func TestIdentifyConsultsTheBank(t *testing.T) {
	const date = " (bank of 2026-12-30)"
	for declared, want := range map[string]string{
		"claude-opus-5":     "consistent with claude-opus-5",
		"claude-opus-4-8":   "looks like claude-opus-5, and unlike claude-opus-4-8",
		"claude-sonnet-4-5": "looks like claude-opus-5; claude-sonnet-4-5 is not in the bank",
	} {
		got := reseller(t, declared, "Claude 4.7").writingLike("claude-opus-5").identified()
		assert.Equal(t, want+date, got.Checks[0].Summary)
		assert.Equal(t, report.Admitted, got.Decision)
	}
	prose := reseller(t, "claude-opus-5", "Claude 4.7").identified()
	assert.Regexp(t, "^undecided: [0-2] of 3 replies held a list of numbers", prose.Checks[0].Summary)
}

func TestTheBankRejectsOnlyWithADeterministicSignOrByPolicy(t *testing.T) {
	honest := reseller(t, "claude-opus-5", "Claude 4.7").writingLike("claude-opus-5").vetted(config.FullSuite)
	assert.Equal(t, report.Admitted, honest.Decision, "%v", messages(honest))
	assert.NotContains(t, messages(honest), "bank-mismatch")

	e := reseller(t, "claude-opus-5", "Claude 4.7").writingLike("claude-opus-4.8")
	sibling := e.vetted(config.FullSuite)
	assert.Equal(t, report.Admitted, sibling.Decision, "%v", messages(sibling))
	assert.Contains(t, messages(sibling)["bank-mismatch"], "claude-opus-4.8, and unlike claude-opus-5")
	assert.Empty(t, e.vetted(config.QuickSuite).Identity.Measured.Bank)

	e.gate.Policy.Actions = map[string]finding.Action{"bank-mismatch": finding.Reject}
	assert.Equal(t, []string{"bank-mismatch"}, rulesWith(e.vetted(config.FullSuite), finding.Reject))

	for sign, backend := range map[string]sim.Backend{"it counts like Qwen 3": {Vocabulary: "Qwen 3"}, "replies name glm-5.3": {Vocabulary: "Claude 4.7", Label: "glm-5.3"}} {
		got := e.set(func(c *sim.Config) { c.Backend = backend }).vetted(config.FullSuite)
		assert.Contains(t, rulesWith(got, finding.Reject), "bank-corroborated")
		assert.Contains(t, messages(got)["bank-corroborated"], sign)
	}
}

func TestALookupCostsAtMost6000TokensEvenIfEveryListRunsToItsCap(t *testing.T) {
	for _, thinks := range []bool{false, true} {
		e := reseller(t, "claude-opus-5", "Claude 4.7").set(func(c *sim.Config) { c.Reasoning = thinks })
		tokens := 0
		e.gate.Suite = config.FullSuite
		e.gate.OnWindow = func(w record.Window) {
			for _, o := range w.Input.Observations {
				switch o.Probe.Kind() {
				case families.NumberList:
					tokens += o.Usage.Input + o.Sent.Cap
				case families.Count:
					tokens += o.Tokens()
				}
			}
		}
		e.check()
		assert.Greater(t, tokens, 5000)
		assert.LessOrEqual(t, tokens, 6000)
	}
}
