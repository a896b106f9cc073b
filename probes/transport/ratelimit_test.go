package transport

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func headerOf(pairs ...string) http.Header {
	header := http.Header{}
	for pair := range slices.Chunk(pairs, 2) {
		header.Set(pair[0], pair[1])
	}
	return header
}

func TestEachFormOfRateLimitHeaderIsRead(t *testing.T) {
	now := time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC)
	for name, test := range map[string]struct {
		header               http.Header
		perMinute, remaining float64
		reset                time.Duration
	}{
		"OpenAI":           {headerOf("x-ratelimit-limit-requests", "500", "x-ratelimit-remaining-requests", "499", "x-ratelimit-reset-requests", "120ms"), 500, 499, 120 * time.Millisecond},
		"Groq, by the day": {headerOf("x-ratelimit-limit-requests", "14400", "x-ratelimit-remaining-requests", "7", "x-ratelimit-reset-requests", "3m0s"), 0, 7, 3 * time.Minute},
		"Azure":            {headerOf("x-ratelimit-remaining-requests", "0"), 0, 0, 0},
		"Azure, by period": {headerOf("x-ratelimit-limit-requests", "10", "x-ratelimit-renewalperiod-requests", "10"), 60, -1, 0},
		"Anthropic": {headerOf("anthropic-ratelimit-requests-limit", "50", "anthropic-ratelimit-requests-remaining", "3",
			"anthropic-ratelimit-requests-reset", "2027-01-01T00:00:09Z"), 50, 3, 9 * time.Second},
		"IETF":          {headerOf("RateLimit-Policy", `"a";q=20;w=30, "b";q=999;w=86400`, "RateLimit", `"a";r=4;t=9, "b";r=900;t=5000`), 40, 4, 9 * time.Second},
		"IETF, draft 7": {headerOf("RateLimit-Policy", "20;w=60", "RateLimit", "limit=20, remaining=4, reset=9"), 20, 4, 9 * time.Second},
		"IETF, draft 6": {headerOf("RateLimit-Policy", "20;w=60", "RateLimit-Limit", "20", "RateLimit-Remaining", "4", "RateLimit-Reset", "9"), 20, 4, 9 * time.Second},
		"no window":     {headerOf("X-RateLimit-Limit", "20", "X-RateLimit-Remaining", "4", "X-RateLimit-Reset", fmt.Sprint(now.UnixMilli()+9000)), 0, 4, 9 * time.Second},
		"nonsense":      {headerOf("x-ratelimit-limit-requests", "-1", "x-ratelimit-remaining-requests", "NaN", "x-ratelimit-reset-requests", "soon"), 0, -1, 0},
		"none":          {nil, 0, -1, 0},
	} {
		got, _ := allowances(test.header, now)
		assert.Equal(t, []any{test.perMinute, test.remaining, test.reset}, []any{got.perMinute(), got.remaining, got.reset}, name)
	}
}

func TestClientsOfOneHostAndKeyWaitTogether(t *testing.T) {
	for name, test := range map[string]struct {
		header  http.Header
		problem *Setback
		wait    time.Duration
	}{
		"Retry-After":      {nil, Refusal(429, headerOf("Retry-After", "7"), nil), 7 * time.Second},
		"no tokens left":   {headerOf("x-ratelimit-remaining-tokens", "0", "x-ratelimit-reset-tokens", "9s"), nil, 9 * time.Second},
		"the user's tenth": {headerOf("x-ratelimit-limit-requests", "100", "x-ratelimit-remaining-requests", "5", "x-ratelimit-reset-requests", "57s"), nil, reserveRefill},
	} {
		synctest.Test(t, func(t *testing.T) {
			var pacers Pacers
			began := time.Now()
			wait := func(host, key string) *Ticket {
				var secrets Secrets
				secrets.AddKey(key)
				ticket, problem := pacers.For(host, secrets).Wait(t.Context(), &Patience{}, 1)
				require.Nil(t, problem)
				return ticket
			}
			wait("a", "one").Done(test.header, test.problem, 1)
			wait("a", "two")
			wait("b", "one")
			assert.Zero(t, time.Since(began), name)
			wait("a", "one")
			assert.Equal(t, test.wait, time.Since(began), name)
		})
	}
}
