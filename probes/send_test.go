package probes_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/transport"
)

func TestErrorsAreClassified(t *testing.T) {
	coded := func(status int, fields string) response {
		return response{status: status, body: `{"error":{"message":"no",` + fields + `}}`}
	}
	for cause, replies := range map[transport.Cause][]response{
		transport.CauseAuth: {{status: 401}, {status: 403, body: "<html>"},
			{status: 400, body: `{"code":"Client specified an invalid argument","error":"Incorrect API key provided: ab***yz."}`},
			coded(400, `"details":[{"reason":"API_KEY_INVALID"}]`)},
		transport.CauseQuota: {
			{status: 402}, coded(429, `"type":"insufficient_quota"`), coded(429, `"code":"credit_balance_exhausted"`),
			coded(429, `"code":"project_spend_limit_exceeded"`), coded(429, `"code":"organization_usage_limit_exceeded"`),
			coded(429, `"details":{"error_code":"enforced_spend_limit_reached"}`), complaint(400, "You have reached your specified API usage limits."),
			coded(429, `"details":[{"violations":[{"quotaId":"GenerateRequestsPerDayPerProject"}]}]`),
			coded(400, `"type":"budget_exceeded"`), coded(403, `"code":"insufficient_user_quota"`), coded(200, `"code":"insufficient_quota"`),
		},
		transport.CauseThrottled: {complaint(429, "You exceeded your current quota"), coded(200, `"code":429`)},
		transport.CauseNotFound:  {{status: 404, body: "404 page not found"}, {status: 405}},
		transport.CauseRefused:   {{status: 400}, {status: 422, body: `{"detail":"no"}`}},
		transport.CauseServer:    {{status: 408}, {status: 409}, {status: 503}, {status: 529}, {body: `{"type":"error","error":{"type":"overloaded_error"}}`}},
	} {
		for _, reply := range replies {
			o := serve(t, apis.OpenAI, noRetry(reply)).send(hello)
			require.NotNil(t, o.Failure, reply)
			assert.Equal(t, cause, o.Failure.Cause, reply)
			assert.Equal(t, 1, o.Attempts)
			assert.Equal(t, reply.status/100 <= 2, slices.Contains(o.Incidents, apis.ErrorIn200), reply)
		}
	}
}

func TestAnErrorInAStreamFailsIt(t *testing.T) {
	for api, event := range map[apis.API]string{
		apis.OpenAI:    `{"choices":[{"error":{"code":502,"message":"gone"},"finish_reason":"error"}]}`,
		apis.Anthropic: `{"type":"error","error":{"type":"overloaded_error","message":"gone"}}`,
		apis.Responses: `{"type":"response.failed","response":{"error":{"code":"server_error","message":"gone"}}}`,
		apis.Gemini:    `{"error":{"code":503,"message":"gone"}}`,
	} {
		o := serve(t, api, noRetry(response{body: events(`{}`, event)})).send(streamed)
		assert.Equal(t, &transport.Failure{Cause: transport.CauseServer, Status: 200, Message: "HTTP 200: gone"}, o.Failure, api)
	}
}

func TestWhatMayPassIsRetried(t *testing.T) {
	for name, first := range map[string]response{
		"429":                  {status: 429, header: map[string]string{"Retry-After": "0"}},
		"a date gone by":       {status: 503, header: map[string]string{"Retry-After": "Mon, 02 Jan 2006 15:04:05 GMT"}},
		"milliseconds first":   {status: 429, header: map[string]string{"Retry-After-Ms": "1", "Retry-After": "3600"}},
		"a delay of no sense":  {status: 429, header: map[string]string{"Retry-After": "soon"}},
		"402 with Retry-After": {status: 402, header: map[string]string{"Retry-After": "0.001"}},
		"asked to":             {status: 400, header: map[string]string{"X-Should-Retry": "true"}},
		"cut short":            {body: chatReply[:50]},
		"server gave up":       {body: strings.Replace(chatReply, `"stop"`, `"insufficient_system_resource"`, 1)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := serve(t, apis.OpenAI, func(r received) response { return []response{first, {body: chatReply}}[r.number] }).send(hello)
			assert.Nil(t, o.Failure)
			assert.Equal(t, 2, o.Attempts)
		})
	}
}

func TestAWaitPastTheDeadlineIsNotBegun(t *testing.T) {
	for _, reply := range []response{
		{status: 429, header: map[string]string{"Retry-After": "3600"}},
		{status: 429, header: map[string]string{"Retry-After-Ms": "3600000"}},
		{status: 429, header: map[string]string{"Retry-After": time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)}},
		{status: 429, body: `{"error":{"details":[{"violations":[{"quotaId":"RequestsPerMinute"}]},{"retryDelay":"3600s"}]}}`},
	} {
		o := serve(t, apis.OpenAI, func(received) response { return reply }).send(hello)
		assert.Equal(t, 1, o.Attempts)
		assert.Equal(t, transport.CauseThrottled, o.Failure.Cause)
		assert.Contains(t, o.Failure.Message, "past the deadline")
	}
}

func TestRetriesAreBounded(t *testing.T) {
	for _, test := range []struct {
		id               probes.ID
		status, attempts int
	}{{hello, 429, 30}, {hello, 500, 4}, {families.WrongKey.Trial(0), 429, 4}, {families.MalformedID, 500, 1}} {
		s := serve(t, apis.OpenAI, func(received) response {
			return response{status: test.status, header: map[string]string{"Retry-After": "0"}}
		})
		assert.Equal(t, test.attempts, s.send(test.id).Attempts, test)
	}
}

func TestWhatEndsAWindow(t *testing.T) {
	for _, test := range []struct {
		id           probes.ID
		reply        response
		observations int
	}{
		{hello, response{status: 402}, 1}, {hello, response{status: 401}, 1}, {hello, response{status: 500}, 9},
		{families.WrongKey.Trial(0), response{status: 401}, 12},
	} {
		observations, outage := serve(t, apis.OpenAI, noRetry(test.reply)).client().CollectSerially(t.Context(), slices.Repeat([]probes.ID{test.id}, 12))
		assert.Len(t, observations, test.observations)
		assert.Equal(t, test.observations < 12, outage != nil)
	}
}

func TestAnInterruptionIsNoFaultOfTheEndpoint(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, outage := serve(t, apis.OpenAI, func(received) response { cancel(); return response{status: 500} }).client().Collect(ctx, []probes.ID{hello})
	assert.Equal(t, transport.CauseInterrupted, outage.Cause)
}

func TestTheBudgetHolds(t *testing.T) {
	for bill, limit := range map[string]int{"8": 200, "500": 5000} {
		s := serve(t, apis.OpenAI, always(strings.Replace(chatReply, `"prompt_tokens":8`, `"prompt_tokens":`+bill, 1)))
		s.limits.MaxTokens = limit
		observations, outage := s.client().Collect(t.Context(), slices.Repeat([]probes.ID{hello}, 100))
		require.NotNil(t, outage)
		assert.Equal(t, transport.CauseBudget, outage.Cause)
		spent := 0
		for _, o := range observations {
			spent += o.Tokens()
		}
		assert.LessOrEqual(t, spent, limit)
		assert.Greater(t, spent, limit/2)
	}
}

func TestADearImageDoesNotPriceOutText(t *testing.T) {
	s := serve(t, apis.OpenAI, func(r received) response {
		return response{body: []string{strings.Replace(chatReply, `"prompt_tokens":8`, `"prompt_tokens":8000`, 1), chatReply}[r.number]}
	})
	s.limits.MaxTokens = 10_000
	_, outage := s.client().CollectSerially(t.Context(), []probes.ID{families.Vision.Trial(0), hello})
	assert.Nil(t, outage)
}
