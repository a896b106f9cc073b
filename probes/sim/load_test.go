package sim_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes/sim"
)

// inBubble runs a test in which time passes only when everything waits.
func inBubble(t *testing.T, config sim.Config, test func(*testing.T, endpoint)) {
	synctest.Test(t, func(t *testing.T) {
		provider := sim.New(config)
		transport, stop := sim.ServeInMemory(provider)
		defer stop()
		test(t, endpoint{provider, t, "http://sim.test", &http.Client{Transport: transport}})
	})
}

func (e endpoint) accepted(requests int) int {
	return tally(requests, func(int) string { return fmt.Sprint(e.chat("Hello", "").status) })["200"]
}

func TestRateLimits(t *testing.T) {
	// One request is sent at 0 s, and then a burst at 45 s and another at 65 s.
	for kind, want := range map[sim.LimitKind][2]int{sim.TokenBucket: {30, 10}, sim.FixedWindow: {29, 30}, sim.SlidingWindow: {29, 1}} {
		inBubble(t, sim.Config{RateLimit: sim.RateLimit{PerMinute: 30, Kind: kind}}, func(t *testing.T, e endpoint) {
			e.accepted(1)
			time.Sleep(45 * time.Second)
			first := e.accepted(40)
			time.Sleep(20 * time.Second)
			assert.Equal(t, want, [2]int{first, e.accepted(40)})
			assert.Equal(t, 80-want[0]-want[1], e.Stats().Throttled)

			wait, err := time.ParseDuration(e.chat("Hello", "").header.Get("Retry-After-Ms") + "ms")
			require.NoError(t, err)
			time.Sleep(wait - 2*time.Millisecond)
			assert.Zero(t, e.accepted(1))
			time.Sleep(2 * time.Millisecond)
			assert.Equal(t, 1, e.accepted(1))
		})
	}
}

func TestRateLimitHeaders(t *testing.T) {
	names := []string{"X-Ratelimit-Limit-Requests", "X-Ratelimit-Remaining-Requests", "X-Ratelimit-Reset-Requests", "Retry-After-Ms",
		"Anthropic-Ratelimit-Requests-Limit", "Anthropic-Ratelimit-Requests-Remaining", "Anthropic-Ratelimit-Requests-Reset", "Retry-After"}
	for headers, want := range map[sim.LimitHeaders][]string{
		sim.OpenAIHeaders:    {"20", "0", "6s", "3000", "", "", "", "3"},
		sim.AnthropicHeaders: {"", "", "", "", "20", "0", "2000-01-01T00:00:06Z", "3"},
		sim.RetryAfterOnly:   {"", "", "", "", "", "", "", "3"},
		sim.NoLimitHeaders:   make([]string, len(names)),
	} {
		inBubble(t, sim.Config{TimeScale: 10, RateLimit: sim.RateLimit{PerMinute: 2, Headers: headers}}, func(t *testing.T, e endpoint) {
			require.Equal(t, 2, e.accepted(2))
			refused := e.chat("Hello", "")
			for i, name := range names {
				assert.Equal(t, want[i], refused.header.Get(name), name)
			}
		})
	}
}

func TestOneSlot(t *testing.T) {
	for queue, served := range map[bool]int{false: 1, true: 4} {
		inBubble(t, sim.Config{Slots: 1, Queue: queue, Latency: time.Second}, func(t *testing.T, e endpoint) {
			start, statuses := time.Now(), make(chan int)
			for range 4 {
				go func() { r, _ := e.try(chatPath, chatBody("Hello", "")); statuses <- r.status }()
			}
			assert.Equal(t, served, tally(4, func(int) string { return fmt.Sprint(<-statuses) })["200"])
			assert.Equal(t, 4-served, e.Stats().Unavailable)
			assert.Equal(t, time.Duration(served)*time.Second, time.Since(start))
		})
	}
}

func TestColdStartAndBurst(t *testing.T) {
	outages := []sim.Outage{{For: 3 * time.Second}, {AfterRequests: 5, For: 2 * time.Second, Status: 529}}
	inBubble(t, sim.Config{Outages: outages}, func(t *testing.T, e endpoint) {
		for _, want := range []int{503, 503, 503, 200, 200, 529, 529, 200} {
			time.Sleep(time.Second)
			assert.Equal(t, want, e.chat("Hello", "").status)
		}
	})
}

func TestLatencyVaries(t *testing.T) {
	inBubble(t, sim.Config{Latency: 4 * time.Second, Jitter: 16 * time.Second}, func(t *testing.T, e endpoint) {
		var seconds []float64
		for range 100 {
			start := time.Now()
			e.accepted(1)
			seconds = append(seconds, time.Since(start).Seconds())
		}
		assert.InDelta(t, 4.5, slices.Min(seconds), 0.5)
		assert.InDelta(t, 19.5, slices.Max(seconds), 0.5)
	})
}

func TestSkewedReplicas(t *testing.T) {
	inBubble(t, sim.Config{ClockSkews: []time.Duration{0, 90 * time.Second}}, func(t *testing.T, e endpoint) {
		skews := tally(20, func(int) string {
			r := e.chat("Hello", "")
			created := time.Unix(r.get("created").Int(), 0)
			assert.Equal(t, created.UTC().Format(http.TimeFormat), r.header.Get("Date"))
			return time.Until(created).String()
		})
		assert.Positive(t, skews["0s"])
		assert.Positive(t, skews["1m30s"])
	})
}

func TestHTTP2Only(t *testing.T) {
	e := serve(t, sim.Config{HTTP2Only: true})
	assert.Equal(t, http.StatusHTTPVersionNotSupported, e.chat("Hello", "").status)
	cleartext := new(http.Protocols)
	cleartext.SetUnencryptedHTTP2(true)
	e.client.Transport = &http.Transport{Protocols: cleartext}
	assert.Equal(t, 1, e.accepted(1))

	url, certificate, stop := sim.ServeTLS(e.Provider)
	defer stop()
	roots := x509.NewCertPool()
	roots.AddCert(certificate)
	for http2, want := range map[bool]int{true: 1, false: 0} {
		e.url, e.client.Transport = url, &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: http2}
		assert.Equal(t, want, e.accepted(1))
	}
}
