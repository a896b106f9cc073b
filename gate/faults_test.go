package gate_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"driftgate/checks/finding"
	"driftgate/gate/config"
	"driftgate/gate/report"
	"driftgate/probes/apis"
	"driftgate/probes/sim"
)

// faults appear after approval. rules are all that decide, and the first must say message.
var faults = []struct {
	name     string
	honest   change
	fault    change
	decision report.Decision
	rules    []string
	message  string
	// blind is a rule that must reject without a baseline too.
	blind string
	suite config.Suite
}{
	{name: "another model", fault: otherModel, rules: []string{"drift-confirmed"}, message: "Another model answers:"},
	{name: "another model, answers", honest: noLogprobs, fault: otherModel, rules: []string{"drift-confirmed"}},
	{name: "another model, reasoning", honest: reasoning, fault: otherModel, rules: []string{"drift-confirmed"}},
	{name: "quantized", fault: func(c *sim.Config) { c.Backend.Quantization = 0.1 }, rules: []string{"small-shift"}},
	{name: "quantized, answers", honest: noLogprobs, fault: func(c *sim.Config) { c.Backend.Quantization = 0.3 }, rules: []string{"small-shift"}},
	{name: "another model, continuations", honest: noLists, fault: otherModel, rules: []string{"drift-confirmed"}},
	{name: "another model, announced", fault: func(c *sim.Config) { c.Backend = sim.Backend{Weights: 9, Fingerprints: []string{"fp_new"}} },
		rules: []string{"drift-confirmed"}},
	{name: "a third of traffic", fault: func(c *sim.Config) { c.Others = []sim.Route{{Share: 0.33, Backend: sim.Backend{Weights: 9}}} },
		rules: []string{"gray-routing"}, message: "95% interval"},
	{name: "a third of connections", fault: func(c *sim.Config) {
		c.BindConnection, c.Others = true, []sim.Route{{Share: 0.33, Backend: sim.Backend{Weights: 9}}}
	}, rules: []string{"gray-routing"}},
	{name: "a foreign new route", fault: func(c *sim.Config) {
		c.Others = []sim.Route{{Share: 0.33, Backend: sim.Backend{Weights: 9, Provider: "Cheap"}}}
	}, rules: []string{"gray-routing"}, message: "provider=Cheap"},
	{name: "another vocabulary", fault: func(c *sim.Config) { c.Backend.Vocabulary = "Qwen 3" },
		rules: []string{"reference-mismatch", "input-count-changed"}, message: "counts like Qwen 3, not o200k", blind: "reference-mismatch"},
	{name: "default model's label", fault: func(c *sim.Config) { c.Label = "gpt-4o" },
		rules: []string{"label-mismatch"}, message: "asked for gpt-4o-mini", blind: "label-mismatch"},

	{name: "hidden prompt", fault: func(c *sim.Config) { c.HiddenSystem = 17 },
		rules: []string{"input-count-changed", "reference-mismatch", "small-shift"}, message: "17 input tokens that were not sent", blind: "reference-mismatch"},
	{name: "huge prompt without a system message", fault: func(c *sim.Config) { c.HiddenSystem, c.HiddenOnlyWithoutSystem = 7568, true },
		rules: []string{"input-count-changed", "small-shift"}, message: "without a system message, 7568 input tokens that were not sent", blind: "reference-mismatch", suite: config.QuickSuite},
	{name: "huge prompt, which uses up the budget", fault: func(c *sim.Config) { c.HiddenSystem, c.HiddenOnlyWithoutSystem = 7568, true },
		rules: []string{"input-count-changed", "small-shift"}, message: "7568 input tokens that were not sent"},
	{name: "constant padding", fault: func(c *sim.Config) { c.InputPadding = 2000 },
		rules: []string{"input-count-changed", "reference-mismatch"}, message: "a hidden prompt or padding", blind: "reference-mismatch"},
	{name: "one extra token", fault: func(c *sim.Config) { c.InputPadding = 1 },
		rules: []string{"input-count-changed", "reference-mismatch"}, message: "1 input token that was not sent", blind: "reference-mismatch"},
	{name: "one missing token", fault: func(c *sim.Config) { c.InputPadding = -1 },
		rules: []string{"input-count-changed"}, message: "1 input token that was sent was not counted"},
	{name: "5% input padding", fault: func(c *sim.Config) { c.InputPaddingPercent = 5 },
		rules: []string{"input-count-changed", "reference-mismatch"}, message: "Overbilled: input counts are 5% high", blind: "reference-mismatch"},
	{name: "doubled input", fault: func(c *sim.Config) { c.InputPaddingPercent = 100 },
		rules: []string{"reference-mismatch", "input-count-changed"}, message: "counts are 100% high", blind: "reference-mismatch"},
	{name: "constant input", fault: func(c *sim.Config) { c.ConstantInput = 25 },
		rules: []string{"input-constant", "input-count-changed", "reference-mismatch"}, blind: "input-constant"},
	{name: "20% output padding", fault: func(c *sim.Config) { c.OutputPaddingPercent = 20 }, rules: []string{"output-padded"}, message: "+19%", blind: "output-padded"},
	{name: "20% output padding, answers", honest: noLogprobs, fault: func(c *sim.Config) { c.OutputPaddingPercent = 20 }, rules: []string{"output-padded"}, blind: "output-padded"},
	{name: "20% output padding, reasoning", honest: reasoning, fault: func(c *sim.Config) { c.OutputPaddingPercent = 20 }, rules: []string{"output-padded"}},
	{name: "no usage", fault: func(c *sim.Config) { c.NoUsage = true }, rules: []string{"usage-missing", "field-required-removed"}, blind: "usage-missing"},
	{name: "wrong total", fault: func(c *sim.Config) { c.TotalPadding = 3 }, rules: []string{"usage-arithmetic"}, message: "a total of", blind: "usage-arithmetic"},
	{name: "streams recounted", fault: func(c *sim.Config) { c.StreamInputPadding = 4 }, rules: []string{"stream-usage-differs"}, message: "+4 tokens", blind: "stream-usage-differs"},

	{name: "system prompt dropped", fault: func(c *sim.Config) { c.DropSystem = true },
		rules: []string{"system-prompt-dropped", "input-count-changed"}, message: "adds no input tokens", blind: "system-prompt-dropped", suite: config.QuickSuite},
	{name: "system prompt dropped from conversations", fault: func(c *sim.Config) { c.DropSystem = true },
		rules: []string{"system-prompt-dropped", "input-count-changed", "gray-routing"}, message: "adds no input tokens"},
	{name: "stream cut", fault: func(c *sim.Config) { c.CutStream = true }, rules: []string{"stream-cut"}, message: "ends before", blind: "stream-cut"},
	{name: "stream cut, reasoning", honest: reasoning, fault: func(c *sim.Config) { c.CutStream = true }, rules: []string{"stream-cut"}, blind: "stream-cut"},
	{name: "temperature dropped", fault: func(c *sim.Config) { c.DropTemperature = true }, rules: []string{"temperature-ignored"}, blind: "temperature-ignored"},
	{name: "temperature dropped, answers", honest: noLogprobs, fault: func(c *sim.Config) { c.DropTemperature = true }, rules: []string{"temperature-ignored"}},
	{name: "cap dropped", fault: func(c *sim.Config) { c.DropCap = true }, rules: []string{"cap-ignored"}},
	{name: "stop dropped", fault: func(c *sim.Config) { c.DropStop = true }, rules: []string{"stop-ignored"}},
	{name: "no end mark", fault: func(c *sim.Config) { c.NoEndMark = true }, rules: []string{"stream-unterminated"}},
	{name: "odd finish reason", fault: func(c *sim.Config) { c.FinishReason = "done" }, rules: []string{"finish-reason-wrong"}},
	{name: "invented stop", fault: func(c *sim.Config) { c.FinishReason = "stop" }, rules: []string{"finish-reason-wrong"}},
	{name: "errors echo the key", fault: func(c *sim.Config) { c.ErrorsEchoKey = true }, rules: []string{"error-leaks-key"}, blind: "error-leaks-key"},
	{name: "required field removed", fault: func(c *sim.Config) { c.RemoveFields = []string{"usage.total_tokens"} },
		rules: []string{"field-required-removed"}, message: "usage.total_tokens"},
	{name: "field retyped", fault: func(c *sim.Config) { c.RetypeFields = []string{"created"} }, rules: []string{"field-retyped"}, message: "created (number to string)"},

	{name: "logprobs vanish", fault: noLogprobs, decision: report.NotScored, rules: []string{"behaviour-unmeasured"}, message: "logprobs are absent"},
	{name: "logprobs refused", fault: func(c *sim.Config) { c.Logprobs = sim.LogprobsRefused }, decision: report.NotScored, rules: []string{"behaviour-unmeasured"}},
	{name: "logprobs vanish under a new fingerprint", fault: func(c *sim.Config) {
		c.Logprobs, c.Backend.Fingerprints = sim.LogprobsAbsent, []string{"fp_new"}
	}, rules: []string{"checkpoint-changed"}},
	{name: "temperature refused, answers", honest: noLogprobs, fault: func(c *sim.Config) { c.RefuseFields = []string{"temperature"} },
		decision: report.NotScored, rules: []string{"behaviour-unmeasured"}},

	{name: "new fingerprint", fault: func(c *sim.Config) { c.Backend.Fingerprints = []string{"fp_new"} }, decision: report.Admitted, rules: []string{"fingerprint-changed"}},
	{name: "new route", fault: func(c *sim.Config) { c.Backend.IDPrefix = "gen-" }, decision: report.Admitted, rules: []string{"route-change"}, message: "id=gen-"},
	{name: "field added", fault: func(c *sim.Config) { c.AddFields = map[string]any{"extra": map[string]int{"deep": 1}} },
		decision: report.Admitted, rules: []string{"field-added"}, message: "added: extra"},
	{name: "optional field removed", fault: func(c *sim.Config) { c.RemoveFields = []string{"object"} }, decision: report.Admitted, rules: []string{"field-removed"}},
	{name: "slower", fault: func(c *sim.Config) { c.Latency = 250 * time.Millisecond }, decision: report.Admitted, rules: []string{"speed-changed"}},
}

func TestFaultsAreCaughtByTheirKind(t *testing.T) {
	actions := map[report.Decision]finding.Action{report.Rejected: finding.Reject, report.NotScored: finding.NotScored, report.Admitted: finding.Warn}
	for _, tc := range faults {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			e := serve(t, apis.OpenAI)
			if tc.honest != nil {
				e.set(tc.honest)
			}
			e.approve().gate.Suite = tc.suite
			got := e.set(tc.fault).check()
			e.gate.Suite = ""
			decision := tc.decision
			if decision == "" {
				decision = report.Rejected
			}
			assert.Equal(t, decision, got.Decision)
			assert.ElementsMatch(t, tc.rules, withoutSpeed(rulesWith(got, actions[decision]), tc.rules), "%v", messages(got))
			assert.Contains(t, messages(got)[tc.rules[0]], tc.message)

			if tc.blind != "" {
				e.target.Approved = nil
				assert.Contains(t, rulesWith(e.check(), finding.Reject), tc.blind, "without a baseline")
				assert.Equal(t, report.Rejected, e.tryApprove().Decision)
				assert.Nil(t, e.target.Approved, "a rejected endpoint must not be pinned")
			}
		})
	}
}

// withoutSpeed drops the warning that a busy test machine can cause, unless it is wanted.
func withoutSpeed(rules, wanted []string) []string {
	return slices.DeleteFunc(rules, func(rule string) bool { return rule == "speed-changed" && !slices.Contains(wanted, rule) })
}

func TestEveryAPICatchesTheCommonFaults(t *testing.T) {
	for _, api := range apis.All() {
		t.Run(string(api), func(t *testing.T) {
			t.Parallel()
			e := serve(t, api).approve()
			honest := e.config
			for rule, fault := range map[string]change{
				"drift-confirmed":      otherModel,
				"input-count-changed":  func(c *sim.Config) { c.InputPadding = 1 },
				"output-padded":        func(c *sim.Config) { c.OutputPaddingPercent = 20 },
				"stream-cut":           func(c *sim.Config) { c.CutStream = true },
				"stream-unterminated":  func(c *sim.Config) { c.NoEndMark = true },
				"stream-usage-differs": func(c *sim.Config) { c.StreamInputPadding = 2 },
				"label-mismatch":       func(c *sim.Config) { c.Label = "gpt-4o" },
			} {
				if api == apis.Bedrock && rule == "label-mismatch" {
					continue // Converse names no model.
				}
				e.config = honest
				report := e.set(fault).check()
				assert.Contains(t, rulesWith(report, finding.Reject), rule, "%v", messages(report))
			}
		})
	}
}

func TestAnUnknownModelStillCannotHideThousandsOfTokens(t *testing.T) {
	e := serve(t, apis.OpenAI, func(c *sim.Config) { c.HiddenSystem, c.HiddenOnlyWithoutSystem = 7568, true })
	e.target.Endpoint.Model = "house-model"
	got := e.check()
	assert.Equal(t, report.Rejected, got.Decision)
	assert.Regexp(t, `without a system message, about 75\d\d input tokens that were not sent`, messages(got)["input-implausible"])
}

func TestTheFullSuiteWatchesGlitchesAndTheCache(t *testing.T) {
	e := serve(t, apis.OpenAI)
	e.gate.Suite = config.FullSuite
	clean := e.approve().check()
	assert.Equal(t, report.Admitted, clean.Decision)
	for _, signal := range clean.Signals {
		assert.True(t, signal.Movement == finding.Same || signal.Channel == finding.Speed, "%v", signal)
	}

	bridged := e.set(func(c *sim.Config) { c.NoCacheReads = true }).check()
	assert.Equal(t, report.Admitted, bridged.Decision)
	assert.Contains(t, rulesWith(bridged, finding.Warn), "cache-changed")

	// With the logprobs' verdict set aside, the glitch strings alone give the swap away.
	e.gate.Policy.Actions = map[string]finding.Action{"drift-confirmed": finding.Ignore, "gray-routing": finding.Ignore, "glitches-changed": finding.Reject}
	assert.Equal(t, []string{"glitches-changed"}, rulesWith(e.set(otherModel).check(), finding.Reject))
}

func TestAResponseCacheNeverHidesASwap(t *testing.T) {
	for name, tc := range map[string]struct {
		cache change
		want  report.Decision
	}{
		"defeated by the nonce":  {func(c *sim.Config) { c.ResponseCache = sim.CacheBody }, report.Rejected},
		"verbatim":               {func(c *sim.Config) { c.ResponseCache = sim.CacheMessages }, report.NotScored},
		"with new ids and dates": {func(c *sim.Config) { c.ResponseCache, c.RewriteReplays = sim.CacheMessages, true }, report.NotScored},
	} {
		for channel, honest := range map[string]change{"logprobs": unchanged, "answers": noLogprobs, "reasoning": reasoning} {
			t.Run(name+", "+channel, func(t *testing.T) {
				t.Parallel()
				e := serve(t, apis.OpenAI, honest).approve().set(tc.cache)
				e.check()
				got := e.set(otherModel).check()
				assert.Equal(t, tc.want, got.Decision, "%v", messages(got))
				if tc.want == report.NotScored {
					assert.Contains(t, messages(got), "cached-replies")
					e.target.Approved = nil
					assert.Equal(t, report.NotScored, e.tryApprove().Decision, "replayed replies must not become a baseline")
				}
			})
		}
	}
}
