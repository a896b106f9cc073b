package sim_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"driftgate/probes/sim"
)

// Each case reads one value from a chat reply, with the switch off and then on.
func TestSwitchesChangeOneReply(t *testing.T) {
	type c = sim.Config
	const (
		input, output, reasoning = "usage.prompt_tokens", "usage.completion_tokens", "usage.completion_tokens_details.reasoning_tokens"
		finish, code             = "choices.0.finish_reason", "error.code"
		capped                   = `,"max_completion_tokens":5`
	)
	for name, test := range map[string]struct {
		config               c
		extra, path, off, on string
	}{
		"label":             {c{Label: "other"}, "", "model", "m-2024-07-18", "other"},
		"fingerprint":       {c{Backend: sim.Backend{Fingerprints: []string{"fp"}}}, "", "[system_fingerprint]", "[null]", `["fp"]`},
		"overhead":          {c{Backend: sim.Backend{Overhead: 29}}, "", input, "8", "30"},
		"unlisted model":    {c{Models: []string{"other"}}, "", code, "", "model_not_found"},
		"hidden system":     {c{HiddenSystem: 17}, "", input, "8", "25"},
		"padding":           {c{InputPadding: -1}, "", input, "8", "7"},
		"padding percent":   {c{InputPaddingPercent: 50}, "", input, "8", "12"},
		"constant input":    {c{ConstantInput: 100}, "", input, "8", "100"},
		"output padding":    {c{OutputPaddingPercent: 20}, capped, output, "5", "6"},
		"invisible tokens":  {c{InvisibleTokens: 3}, capped, output, "5", "8"},
		"wrong total":       {c{TotalPadding: 2}, capped, "usage.total_tokens", "13", "15"},
		"no usage":          {c{NoUsage: true}, "", input, "8", ""},
		"stream input":      {c{StreamInputPadding: 2}, streamed, "#." + input, "[8]", "[10]"},
		"usage every chunk": {c{UsageEveryChunk: true}, streamed + `,"max_tokens":2`, "#." + output, "[2]", "[0,1,2,2,2]"},
		"cut stream":        {c{CutStream: true}, streamed + `,"max_tokens":2`, "#." + finish, `[null,null,null,"length"]`, `[null,null,"stop"]`},
		"cap dropped":       {c{DropCap: true}, capped, output, "5", "9"},
		"cap ignored":       {c{IgnoreMaxCompletionTokens: true}, capped, output, "5", "9"},
		"cap refused":       {c{RefuseMaxCompletionTokens: true}, capped, code, "", "extra_forbidden"},
		"stop dropped":      {c{DropStop: true}, `,"stop":[" "]`, output, "1", "9"},
		"finish reason":     {c{FinishReason: "eos"}, "", finish, "stop", "eos"},
		"strict":            {c{Strict: true}, `,"user":"u","odd":1`, "error.message", "", "Unrecognized request argument supplied: odd"},
		"refused field":     {c{RefuseFields: []string{"user"}}, `,"user":"u"`, "error.type", "", "invalid_request_error"},
		"colliding ids":     {c{CollidingIDs: 1, Backend: sim.Backend{IDPrefix: "x-"}}, "", `[id].#(=="x-0")`, "", "x-0"},
		"content array":     {c{ContentArray: true}, "", content + ".0.type", "", "text"},
		"quota":             {c{QuotaExhausted: true}, "", code, "", "insufficient_quota"},
		"error in a 200":    {c{ErrorIn200: true}, "", "error.type", "", "server_error"},
		"error in a stream": {c{ErrorIn200: true}, streamed, "1.error.type", "", "server_error"},
		"field added":       {c{AddFields: map[string]any{"choices.0.x": 1}}, "", "choices.0.x", "", "1"},
		"field removed":     {c{RemoveFields: []string{"object", "no.such"}}, "", "object", "chat.completion", ""},
		"field retyped":     {c{RetypeFields: []string{input}}, "", "[" + input + "]", "[8]", `["8"]`},
		"logprobs absent":   {c{Logprobs: sim.LogprobsAbsent}, scored, topLogprobs + ".#", "20", ""},
		"logprobs refused":  {c{Logprobs: sim.LogprobsRefused}, scored, code, "", "unsupported_parameter"},
		"logprobs barred":   {c{Logprobs: sim.LogprobsForbidden}, scored, "error.message", "", "You are not allowed to request logprobs from this model"},
		"logprobs useless":  {c{Logprobs: sim.LogprobsDegenerate}, scored, topLogprobs + ".#(logprob==-9999)#|#", "0", "19"},
		"logprobs integer":  {c{Logprobs: sim.LogprobsTogether}, `,"logprobs":5`, "choices.0.logprobs.top_logprobs.0.@keys.#", "", "5"},
		"old cap field":     {c{Reasoning: true}, `,"max_tokens":99`, "error.param", "", "max_tokens"},
		"tiny cap":          {c{Reasoning: true}, capped, "error.type", "", "invalid_request_error"},
		"temperature":       {c{Reasoning: true}, greedy, code, "", "unsupported_value"},
		"unknown effort":    {c{Reasoning: true}, `,"reasoning_effort":"none"`, "error.param", "", "reasoning_effort"},
		"cap spent":         {c{Reasoning: true}, `,"max_completion_tokens":16`, "[" + reasoning + "," + finish + "]", `[0,"stop"]`, `[16,"length"]`},
		"thinking":          {c{Thinking: sim.ThinkingDisabled}, capped, "[" + reasoning + "," + output + "]", "[0,5]", "[5,5]"},
		"reasoning outside": {c{Thinking: sim.ThinkingDisabled, ReasoningOutside: true}, capped, "[" + output + ",usage.total_tokens]", "[5,13]", "[0,13]"},
	} {
		t.Run(name, func(t *testing.T) {
			e := serve(t, c{})
			assert.Equal(t, test.off, e.chat("Hello", test.extra).get(test.path).String())
			e.Set(test.config)
			assert.Equal(t, test.on, e.chat("Hello", test.extra).get(test.path).String())
		})
	}
}

func TestThinkingCanBeTurnedOff(t *testing.T) {
	for extra, config := range map[string]sim.Config{
		`,"reasoning_effort":"none"`:                        {Reasoning: true, Efforts: []string{"none"}},
		`,"thinking":{"type":"disabled"}`:                   {Thinking: sim.ThinkingDisabled, Strict: true},
		`,"chat_template_kwargs":{"enable_thinking":false}`: {Thinking: sim.TemplateKwargs},
	} {
		r := serve(t, config).chat("Hello", extra+greedy+`,"logprobs":true,"max_completion_tokens":16`)
		assert.EqualValues(t, 9, r.get("choices.0.logprobs.content.#").Int(), r.body)
	}
}

func TestSystemPromptFaults(t *testing.T) {
	const body = `{"model":"m","messages":[{"role":"system","content":"Assist"},{"role":"user","content":[{"type":"text","text":"Hello"}]}]}`
	e := serve(t, sim.Config{HiddenSystem: 50, HiddenOnlyWithoutSystem: true})
	assert.EqualValues(t, 13, e.do(chatPath, body).get("usage.prompt_tokens").Int())
	assert.EqualValues(t, 58, e.chat("Hello", "").get("usage.prompt_tokens").Int())
	e.Set(sim.Config{DropSystem: true})
	assert.EqualValues(t, 8, e.do(chatPath, body).get("usage.prompt_tokens").Int())
}

func TestFaultsThatShowAcrossReplies(t *testing.T) {
	e := serve(t, sim.Config{})
	values := func(path string) map[string]int {
		return tally(40, func(int) string { return e.chat(story, greedy).get(path).String() })
	}
	assert.Len(t, values(content), 1)
	e.Set(sim.Config{DropTemperature: true, InputPadding: 1, PaddingShare: 0.5})
	assert.Greater(t, len(values(content)), 30)
	assert.Len(t, values("usage.prompt_tokens"), 2)
	e.Set(sim.Config{ThrottleShare: 0.5})
	assert.InDelta(t, 20, values("error.code")["rate_limit_exceeded"], 10)
	e.Set(sim.Config{ThrottleShare: 1, RetryAfter: 5 * time.Millisecond})
	assert.Equal(t, "5", e.chat(story, "").header.Get("Retry-After-Ms"))
}

func TestKeyFaults(t *testing.T) {
	e := serve(t, sim.Config{Key: "right"})
	wrong := func() reply { return e.chat("Hello", "", "Authorization", "Bearer secret") }
	assert.NotContains(t, wrong().body, "secret")
	e.Set(sim.Config{Key: "right", ErrorsEchoKey: true, ErrorsLeakUpstream: true})
	assert.Regexp(t, "secret.*Traceback", wrong().body)
	e.Set(sim.Config{Key: "right", AnyKey: true, EchoKey: true})
	assert.Contains(t, wrong().get("model").Str, "secret")
	assert.Equal(t, "secret", wrong().header.Get("X-Request-Id"))
}

func TestResponseCacheHidesASwap(t *testing.T) {
	for _, key := range []sim.CacheKey{sim.CacheBody, sim.CacheMessages} {
		e := serve(t, sim.Config{ResponseCache: key, Now: func() time.Time { return time.Unix(1000, 0) }})
		first := e.chat(story, greedy)
		swapped := sim.Config{ResponseCache: key, Backend: sim.Backend{Weights: 1}}
		e.Set(swapped)
		assert.Equal(t, first.body, e.chat(story, greedy).body)
		assert.Equal(t, key == sim.CacheMessages, first.body == e.chat(story, greedy+`,"user":"nonce"`).body)

		swapped.RewriteReplays = true
		e.Set(swapped)
		rewritten := e.chat(story, greedy)
		assert.Equal(t, first.get(content).Str, rewritten.get(content).Str)
		assert.NotEqual(t, first.get("id").Str, rewritten.get("id").Str)
		assert.Greater(t, rewritten.get("created").Int(), first.get("created").Int())
	}
}

func TestChaos(t *testing.T) {
	broken := func(_ reply, err error) bool { return err != nil }
	oversize := func(r reply, _ error) bool { return len(r.body) == 1<<20 }
	for kind, struck := range map[sim.ChaosKind]func(reply, error) bool{
		sim.ChaosReset:       broken,
		sim.ChaosResetMidway: broken,
		sim.ChaosSlowBody:    broken,
		sim.ChaosHang:        broken,
		sim.ChaosHuge:        oversize,
		sim.ChaosEndless:     oversize,
		sim.ChaosBadJSON:     func(r reply, _ error) bool { return strings.Count(r.body, "{") > strings.Count(r.body, "}") },
		sim.ChaosBadUTF8:     func(r reply, _ error) bool { return !utf8.ValidString(r.body) },
		sim.ChaosThrottle:    func(r reply, _ error) bool { return r.status == http.StatusTooManyRequests },
		sim.ChaosServerError: func(r reply, _ error) bool { return r.status >= http.StatusInternalServerError },
		sim.ChaosHTML:        func(r reply, _ error) bool { return strings.HasPrefix(r.body, "<!DOCTYPE") },
	} {
		for _, extra := range []string{"", streamed} {
			e := serve(t, sim.Config{})
			assert.False(t, struck(e.try(chatPath, chatBody("Hello", extra))), "kind %d off", kind)
			if kind == sim.ChaosSlowBody || kind == sim.ChaosHang {
				e.client.Timeout = 30 * time.Millisecond
			}
			e.Set(sim.Config{Chaos: sim.Chaos{Share: 1, Kinds: []sim.ChaosKind{kind}}})
			assert.True(t, struck(e.try(chatPath, chatBody("Hello", extra))), "kind %d on", kind)
		}
	}
}

func TestLatencyHoldsTheReply(t *testing.T) {
	for _, config := range []sim.Config{{Latency: time.Hour}, {Jitter: time.Hour}} {
		e := serve(t, config)
		e.client.Timeout = 20 * time.Millisecond
		_, err := e.try(chatPath, chatBody("Hello", ""))
		require.Error(t, err)
	}
}

func TestKeepAliveLeavesRepliesValid(t *testing.T) {
	e := serve(t, sim.Config{KeepAlive: true})
	body := e.chat("Hello", "").body
	assert.True(t, strings.HasPrefix(body, "\n") && gjson.Valid(body))
	assert.Contains(t, e.chat("Hello", streamed).body, "\n: keep-alive\n")
}

func TestStats(t *testing.T) {
	const callers = 4
	var arrived, done sync.WaitGroup
	arrived.Add(callers)
	e := serve(t, sim.Config{Answer: func(_, _ string, _ []byte) (sim.Reply, bool) {
		arrived.Done()
		arrived.Wait()
		return sim.Reply{Text: "Hi there"}, true
	}})
	for i := range callers {
		done.Go(func() {
			_, err := e.try(chatPath, chatBody(fmt.Sprint(i), ""))
			assert.NoError(t, err)
		})
	}
	done.Wait()
	assert.Equal(t, sim.Stats{Requests: callers, Tokens: callers * (8 + 2), Connections: callers, PeakConcurrency: callers}, e.Stats())
}
