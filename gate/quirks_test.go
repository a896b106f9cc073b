package gate_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"driftgate/checks"
	"driftgate/gate"
	"driftgate/probes"
	"driftgate/probes/sim"
)

func TestHonestQuirksAreAdmitted(t *testing.T) {
	for name, tc := range map[string]struct {
		quirk change
		mode  probes.Kind
	}{
		"null fingerprint":     {unchanged, probes.Logprobs},
		"no noise at all":      {func(c *sim.Config) { c.Noise = 0 }, probes.Logprobs},
		"grid":                 {func(c *sim.Config) { c.Grid, c.Noise = 0.125, 0.03 }, probes.Logprobs},
		"cold and warm states": {func(c *sim.Config) { c.Noise, c.NoiseStates = 0.1, 2 }, probes.Logprobs},
		"sampled token first":  {func(c *sim.Config) { c.Logprobs = sim.LogprobsSampledFirst }, probes.Logprobs},
		"integer logprobs":     {func(c *sim.Config) { c.Logprobs = sim.LogprobsTogether }, probes.Logprobs},
		"only 0 and -9999":     {func(c *sim.Config) { c.Logprobs = sim.LogprobsDegenerate }, probes.Greedy},
		"logprobs refused":     {func(c *sim.Config) { c.Logprobs = sim.LogprobsRefused }, probes.Greedy},
		"logprobs forbidden":   {func(c *sim.Config) { c.Logprobs = sim.LogprobsForbidden }, probes.Greedy},
		"reasoning":            {reasoning, probes.Items},
		"reasoning at low effort, outside the output": {func(c *sim.Config) {
			c.Reasoning, c.Efforts, c.ReasoningOutside = true, []string{"low", "high"}, true
		}, probes.Items},
		"reasoning that can be off":     {func(c *sim.Config) { c.Reasoning, c.Efforts = true, []string{"none", "low"} }, probes.Logprobs},
		"thinking by default":           {func(c *sim.Config) { c.Thinking = sim.ThinkingDisabled }, probes.Logprobs},
		"thinking by template":          {func(c *sim.Config) { c.Thinking = sim.TemplateKwargs }, probes.Logprobs},
		"invisible tokens":              {func(c *sim.Config) { c.InvisibleTokens = 3 }, probes.Logprobs},
		"max_completion_tokens ignored": {func(c *sim.Config) { c.IgnoreMaxCompletionTokens = true }, probes.Logprobs},
		"strict about fields":           {func(c *sim.Config) { c.Strict, c.RefuseFields = true, []string{"user", "stop", "stream_options"} }, probes.Logprobs},
		"usage on every chunk":          {func(c *sim.Config) { c.UsageEveryChunk = true }, probes.Logprobs},
		"colliding ids":                 {func(c *sim.Config) { c.CollidingIDs = 20 }, probes.Logprobs},
		"one id":                        {func(c *sim.Config) { c.CollidingIDs, c.Backend.IDPrefix = 1, "chatcmpl-0000000000000000" }, probes.Logprobs},
		"keep-alives":                   {func(c *sim.Config) { c.KeepAlive = true }, probes.Logprobs},
		"content as an array":           {func(c *sim.Config) { c.ContentArray = true }, probes.Logprobs},
		"throttling":                    {func(c *sim.Config) { c.ThrottleShare, c.RetryAfter = 0.15, time.Millisecond }, probes.Logprobs},
		"a clock that is hours off":     {func(c *sim.Config) { c.Now = func() time.Time { return time.Now().Add(-5 * time.Hour) } }, probes.Logprobs},
		"no end mark from the start":    {func(c *sim.Config) { c.NoEndMark = true }, probes.Logprobs},
		"stop ignored from the start":   {func(c *sim.Config) { c.DropStop = true }, probes.Logprobs},
		"cap ignored from the start":    {func(c *sim.Config) { c.DropCap = true }, probes.Logprobs},
		"samples whatever it is asked":  {func(c *sim.Config) { c.DropTemperature, c.Logprobs = true, sim.LogprobsAbsent }, probes.Items},
		"routes of different precision": {func(c *sim.Config) {
			c.Backend.Provider, c.Others = "A", []sim.Route{{Share: 0.4, Backend: sim.Backend{Provider: "B", Quantization: 0.4}}}
		}, probes.Logprobs},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := serve(t, probes.OpenAI, tc.quirk).approve()
			assert.Equal(t, tc.mode, e.target.Approved.Signature.Mode)
			report := e.check()
			assert.Equal(t, gate.Admitted, report.Decision, "%v", messages(report))
			assert.Empty(t, withoutSpeed(rulesWith(report, checks.Warn), nil), "%v", messages(report))
			assert.Equal(t, gate.Rejected, e.set(otherModel).check().Decision, "the quirk must not blind the gate")
		})
	}
}

func TestReasoningModelsAreAdmittedOnEveryAPI(t *testing.T) {
	for _, api := range probes.APIs() {
		t.Run(string(api), func(t *testing.T) {
			t.Parallel()
			e := serve(t, api, reasoning).approve()
			report := e.check()
			assert.Equal(t, gate.Admitted, report.Decision, "%v", messages(report))
			assert.Equal(t, gate.Rejected, e.set(otherModel).check().Decision)
		})
	}
}

func TestRoutesKeepTheirOwnBaselines(t *testing.T) {
	precise, coarse := sim.Backend{Provider: "A"}, sim.Backend{Provider: "B", Quantization: 0.4, Overhead: 12}
	e := serve(t, probes.OpenAI, func(c *sim.Config) { c.Backend, c.Others = precise, []sim.Route{{Share: 0.5, Backend: coarse}} })
	e.target.Endpoint.Model = "house-model"
	e.approve()
	assert.Equal(t, gate.Admitted, e.set(func(c *sim.Config) { c.Backend, c.Others = coarse, nil }).check().Decision, "all traffic on one approved route")

	report := e.set(func(c *sim.Config) { c.Backend = sim.Backend{Provider: "A", Quantization: 0.4} }).check()
	assert.Contains(t, rulesWith(report, checks.Reject), "drift-confirmed", "route A now behaves like route B")
}

func TestAWindowVariesTheRoutingHeader(t *testing.T) {
	e := serve(t, probes.OpenAI)
	e.target.Endpoint.RoutingHeader = "X-Session"
	e.approve().set(func(c *sim.Config) {
		c.BindHeader, c.Others = "X-Session", []sim.Route{{Share: 0.33, Backend: sim.Backend{Weights: 9}}}
	})
	report := e.check()
	assert.Equal(t, gate.Rejected, report.Decision)
	assert.Less(t, report.Behaviour.Share.Estimate, 0.8)
}

func TestCostStaysWithinItsTargets(t *testing.T) {
	e := serve(t, probes.OpenAI)
	assert.LessOrEqual(t, e.tryApprove().Window.Tokens, 12_000)
	before := e.provider.Stats()
	clean := e.check()
	after := e.provider.Stats()
	assert.EqualValues(t, after.Requests-before.Requests, clean.Window.Requests, "the report must state the true cost")
	assert.EqualValues(t, after.Tokens-before.Tokens, clean.Window.Tokens)
	assert.LessOrEqual(t, clean.Window.Requests, 64)
	assert.LessOrEqual(t, clean.Window.Tokens, 1200)

	swapped := e.set(otherModel).check()
	assert.LessOrEqual(t, swapped.Behaviour.AlarmAt, 7)
	assert.LessOrEqual(t, swapped.Window.Requests, 32)
	assert.Equal(t, checks.DriftConfirmed, verdictOf(swapped, "judge"))
	assert.Equal(t, checks.GrayCandidate, verdictOf(swapped, "template"))
}

func TestAnEmptyAnswerToAnEmptyChatIsNoBill(t *testing.T) {
	e := serve(t, probes.OpenAI)
	lenient := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if bytes.Contains(body, []byte(`"messages":[]`)) {
			_, _ = io.WriteString(w, `{"choices":[{"message":{"content":""}}],"usage":{"prompt_tokens":0,"completion_tokens":0}}`)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		e.provider.ServeHTTP(w, r)
	}))
	defer lenient.Close()
	e.approve().target.Endpoint.BaseURL = lenient.URL
	report := e.check()
	assert.Equal(t, gate.Admitted, report.Decision)
	assert.Empty(t, withoutSpeed(rulesWith(report, checks.Warn), nil))
}
