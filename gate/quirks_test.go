package gate_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"driftgate/checks/finding"
	"driftgate/gate/config"
	"driftgate/gate/report"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/sim"
)

func TestHonestQuirksAreAdmitted(t *testing.T) {
	for name, tc := range map[string]struct {
		quirk change
		mode  families.Kind
	}{
		"null fingerprint":             {unchanged, families.Logprobs},
		"no noise at all":              {func(c *sim.Config) { c.Noise = 0 }, families.Logprobs},
		"grid":                         {func(c *sim.Config) { c.Grid, c.Noise = 0.125, 0.03 }, families.Logprobs},
		"cold and warm states":         {func(c *sim.Config) { c.Noise, c.NoiseStates = 0.1, 2 }, families.Logprobs},
		"sampled token first":          {func(c *sim.Config) { c.Logprobs = sim.LogprobsSampledFirst }, families.Logprobs},
		"integer logprobs":             {func(c *sim.Config) { c.Logprobs = sim.LogprobsTogether }, families.Logprobs},
		"only 0 and -9999":             {func(c *sim.Config) { c.Logprobs = sim.LogprobsDegenerate }, families.Items},
		"logprobs refused":             {func(c *sim.Config) { c.Logprobs = sim.LogprobsRefused }, families.Items},
		"logprobs forbidden":           {func(c *sim.Config) { c.Logprobs = sim.LogprobsForbidden }, families.Items},
		"follows no list":              {noLists, families.Greedy},
		"follows no list, and samples": {func(c *sim.Config) { noLists(c); c.RefuseFields = []string{"temperature"} }, families.Words},
		"reasoning":                    {reasoning, families.Items},
		"reasoning at low effort, outside the output": {func(c *sim.Config) {
			c.Reasoning, c.Efforts, c.ReasoningOutside = true, []string{"low", "high"}, true
		}, families.Items},
		"reasoning that can be off":     {func(c *sim.Config) { c.Reasoning, c.Efforts = true, []string{"none", "low"} }, families.Logprobs},
		"thinking by default":           {func(c *sim.Config) { c.Thinking = sim.ThinkingDisabled }, families.Logprobs},
		"thinking by template":          {func(c *sim.Config) { c.Thinking = sim.TemplateKwargs }, families.Logprobs},
		"invisible tokens":              {func(c *sim.Config) { c.InvisibleTokens = 3 }, families.Logprobs},
		"max_completion_tokens ignored": {func(c *sim.Config) { c.IgnoreMaxCompletionTokens = true }, families.Logprobs},
		"strict about fields":           {func(c *sim.Config) { c.Strict, c.RefuseFields = true, []string{"user", "stop", "stream_options"} }, families.Logprobs},
		"usage on every chunk":          {func(c *sim.Config) { c.UsageEveryChunk = true }, families.Logprobs},
		"colliding ids":                 {func(c *sim.Config) { c.CollidingIDs = 20 }, families.Logprobs},
		"one id":                        {func(c *sim.Config) { c.CollidingIDs, c.Backend.IDPrefix = 1, "chatcmpl-0000000000000000" }, families.Logprobs},
		"keep-alives":                   {func(c *sim.Config) { c.KeepAlive = true }, families.Logprobs},
		"content as an array":           {func(c *sim.Config) { c.ContentArray = true }, families.Logprobs},
		"throttling":                    {func(c *sim.Config) { c.ThrottleShare, c.RetryAfter = 0.15, time.Millisecond }, families.Logprobs},
		"a clock that is hours off":     {func(c *sim.Config) { c.Now = func() time.Time { return time.Now().Add(-5 * time.Hour) } }, families.Logprobs},
		"no end mark from the start":    {func(c *sim.Config) { c.NoEndMark = true }, families.Logprobs},
		"stop ignored from the start":   {func(c *sim.Config) { c.DropStop = true }, families.Logprobs},
		"cap ignored from the start":    {func(c *sim.Config) { c.DropCap = true }, families.Logprobs},
		"samples whatever it is asked":  {func(c *sim.Config) { c.DropTemperature, c.Logprobs = true, sim.LogprobsAbsent }, families.Items},
		"routes of different precision": {func(c *sim.Config) {
			c.Backend.Provider, c.Others = "A", []sim.Route{{Share: 0.4, Backend: sim.Backend{Provider: "B", Quantization: 0.4}}}
		}, families.Logprobs},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := serve(t, apis.OpenAI, tc.quirk).approve()
			assert.Equal(t, tc.mode, e.target.Approved.Signature.Mode)
			got := e.check()
			assert.Equal(t, report.Admitted, got.Decision, "%v", messages(got))
			assert.Empty(t, withoutSpeed(rulesWith(got, finding.Warn), nil), "%v", messages(got))
			if e.set(otherModel); tc.mode == families.Words {
				// The simulator's models differ in wording by about as much as one pass rules out.
				assert.Contains(t, []report.Decision{e.check().Decision, e.check().Decision, e.check().Decision}, report.NotScored)
			} else {
				assert.Equal(t, report.Rejected, e.check().Decision, "the quirk must not blind the gate")
			}
		})
	}
}

func TestReasoningModelsAreAdmittedOnEveryAPI(t *testing.T) {
	for _, api := range apis.All() {
		t.Run(string(api), func(t *testing.T) {
			t.Parallel()
			e := serve(t, api, reasoning).approve()
			got := e.check()
			assert.Equal(t, report.Admitted, got.Decision, "%v", messages(got))
			assert.Equal(t, report.Rejected, e.set(otherModel).check().Decision)
		})
	}
}

func TestRoutesKeepTheirOwnBaselines(t *testing.T) {
	precise, coarse := sim.Backend{Provider: "A"}, sim.Backend{Provider: "B", Quantization: 0.4, Overhead: 12}
	e := serve(t, apis.OpenAI, func(c *sim.Config) { c.Backend, c.Others = precise, []sim.Route{{Share: 0.5, Backend: coarse}} })
	e.target.Endpoint.Model = "house-model"
	e.approve()
	// All of the traffic may take one approved route.
	e.set(func(c *sim.Config) { c.Backend, c.Others = coarse, nil }).admits()

	got := e.set(func(c *sim.Config) { c.Backend = sim.Backend{Provider: "A", Quantization: 0.4} }).check()
	assert.Contains(t, rulesWith(got, finding.Reject), "small-shift", "route A now behaves like route B")
}

func TestAWindowVariesTheRoutingHeader(t *testing.T) {
	e := serve(t, apis.OpenAI)
	e.target.Endpoint.RoutingHeader = "X-Session"
	e.approve().set(func(c *sim.Config) {
		c.BindHeader, c.Others = "X-Session", []sim.Route{{Share: 0.33, Backend: sim.Backend{Weights: 9}}}
	})
	got := e.check()
	assert.Equal(t, report.Rejected, got.Decision)
	assert.Less(t, got.Behaviour.Share.Estimate, 0.8)
}

func TestCostStaysWithinItsTargets(t *testing.T) {
	e := serve(t, apis.OpenAI, func(c *sim.Config) { c.Capable = true })
	approval := e.tryApprove().Window
	assert.LessOrEqual(t, approval.Requests, 300)
	assert.LessOrEqual(t, approval.Tokens, 40_000)
	before := e.provider.Stats()
	clean := e.check().Window
	after := e.provider.Stats()
	assert.EqualValues(t, after.Requests-before.Requests, clean.Requests, "the report must state the true cost")
	assert.EqualValues(t, after.Tokens-before.Tokens, clean.Tokens)
	assert.LessOrEqual(t, clean.Requests, 72)
	assert.LessOrEqual(t, clean.Tokens, 8000)

	e.gate.Suite = config.QuickSuite
	assert.LessOrEqual(t, e.check().Window.Tokens, 1000)

	e.gate.Suite = ""
	swapped := e.set(otherModel).check()
	assert.LessOrEqual(t, swapped.Behaviour.AlarmAt, 7)
	assert.LessOrEqual(t, swapped.Window.Requests, 32)
	assert.Equal(t, finding.DriftConfirmed, verdictOf(swapped, "judge"))
	assert.Equal(t, finding.GrayCandidate, verdictOf(swapped, "template"))
}

func TestAnEmptyAnswerToAnEmptyChatIsNoBill(t *testing.T) {
	e := serve(t, apis.OpenAI)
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
	got := e.check()
	assert.Equal(t, report.Admitted, got.Decision)
	assert.Empty(t, withoutSpeed(rulesWith(got, finding.Warn), nil))
}
