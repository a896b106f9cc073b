package probes

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes/apis"
	"driftgate/probes/transport"
)

// host is a simulated endpoint in fake time. refuse returns an error reply's status, or zero.
type host struct {
	latency time.Duration
	refuse  func(h *host, header http.Header) int

	mu                      sync.Mutex
	random                  *rand.Rand
	began                   time.Time
	busy, requests, refused int
	accepted                []time.Time
}

func (h *host) RoundTrip(r *http.Request) (*http.Response, error) {
	const refusalLatency = 40 * time.Millisecond
	header := http.Header{}
	h.mu.Lock()
	h.requests++
	status, latency, slots := h.refuse(h, header), refusalLatency, 0
	if status == 0 {
		h.accepted = append(h.accepted, time.Now())
		status, latency, slots = http.StatusOK, time.Duration(float64(h.latency)*(0.7+0.6*h.random.Float64())), 1
	}
	h.busy, h.refused = h.busy+slots, h.refused+1-slots
	h.mu.Unlock()
	defer func() { h.mu.Lock(); h.busy -= slots; h.mu.Unlock() }()
	select {
	case <-time.After(latency):
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
	const reply = `{"choices":[{"message":{"content":"Hi"},"finish_reason":"length"}],"usage":{"prompt_tokens":8,"completion_tokens":1}}`
	return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader(reply))}, nil
}

type run struct {
	took   time.Duration
	rate   float64
	failed int
	outage *transport.Failure
}

// collect has each of several clients send count probes, with no deadline. The host's name is never looked up.
func (h *host) collect(t *testing.T, seed uint64, limits Limits, clients, count int) (result run) {
	synctest.Test(t, func(t *testing.T) {
		h.random, h.began = rand.New(rand.NewPCG(seed, 1)), time.Now()
		limits.Concurrency, limits.MaxTokens, limits.Pacers = 8, 1<<30, &transport.Pacers{}
		var group sync.WaitGroup
		for range clients {
			client, err := NewClient(Endpoint{BaseURL: "http://localhost", API: apis.OpenAI, Model: "m", Key: "key"}, nil, limits, "window")
			require.NoError(t, err)
			client.http.Transport = h
			group.Go(func() {
				observations, outage := client.Collect(t.Context(), slices.Repeat([]ID{"count/hello"}, count))
				h.mu.Lock()
				defer h.mu.Unlock()
				result.rate, result.outage = client.Rate(), cmp.Or(outage, result.outage)
				result.failed += count - len(slices.DeleteFunc(observations, func(o Observation) bool { return !o.OK() }))
			})
		}
		group.Wait()
		result.took = time.Since(h.began)
	})
	return result
}

// limiter returns how many requests are left before this one, and how soon there is one more.
type limiter func(h *host, perMinute int) (left int, wait time.Duration)

func since(times []time.Time, start time.Time) []time.Time {
	first, _ := slices.BinarySearchFunc(times, start, time.Time.Compare)
	return times[first:]
}

func bucket(capacity func(perMinute int) int) limiter {
	return func(h *host, perMinute int) (int, time.Duration) {
		full := float64(capacity(perMinute))
		level, at := full, h.began
		for _, next := range append(slices.Clip(h.accepted), time.Now()) {
			level, at = min(full, level+next.Sub(at).Minutes()*float64(perMinute))-1, next
		}
		left, part := math.Modf(level + 1 + 1e-9)
		return int(left), time.Duration((1 - part) / float64(perMinute) * float64(time.Minute))
	}
}

func fixedWindow(phase time.Duration) limiter {
	return func(h *host, perMinute int) (int, time.Duration) {
		start := time.Now().Add(phase).Truncate(time.Minute).Add(-phase)
		return perMinute - len(since(h.accepted, start)), time.Until(start.Add(time.Minute))
	}
}

func slidingWindow(h *host, perMinute int) (int, time.Duration) {
	recent := since(h.accepted, time.Now().Add(-time.Minute+1))
	return perMinute - len(recent), time.Until(append(slices.Clip(recent), time.Now())[0].Add(time.Minute))
}

func limited(limit limiter, perMinute int, tells string) func(*host, http.Header) int {
	return func(h *host, header http.Header) int {
		left, wait := limit(h, perMinute)
		if tells == "headers" {
			header.Set("X-Ratelimit-Limit-Requests", strconv.Itoa(perMinute))
			header.Set("X-Ratelimit-Remaining-Requests", strconv.Itoa(max(0, left-1)))
			header.Set("X-Ratelimit-Reset-Requests", wait.String())
		}
		if left > 0 {
			return 0
		}
		if tells != "nothing" {
			header.Set("Retry-After", fmt.Sprint(math.Ceil(wait.Seconds())))
		}
		return http.StatusTooManyRequests
	}
}

func TestARateLimitIsMetInTimeAndSeldomHit(t *testing.T) {
	const requests = 300
	for name, limit := range map[string]limiter{
		"bucket": bucket(func(perMinute int) int { return perMinute }), "bucket of 5": bucket(func(int) int { return 5 }),
		"fixed": fixedWindow(0), "fixed, half gone": fixedWindow(30 * time.Second), "fixed, nearly gone": fixedWindow(50 * time.Second),
		"sliding": slidingWindow,
	} {
		for _, tells := range []string{"headers", "retry-after", "nothing"} {
			slowest, mostRefused := 0.0, 0.0
			for _, perMinute := range []int{15, 30, 50, 100} {
				for _, latency := range []time.Duration{300 * time.Millisecond, 2 * time.Second} {
					h := &host{latency: latency, refuse: limited(limit, perMinute, tells)}
					got := h.collect(t, uint64(perMinute), Limits{}, 1, requests)
					slowdown, refused := got.took.Minutes()*float64(perMinute)/requests, float64(h.refused)/float64(h.requests)
					slowest, mostRefused = max(slowest, slowdown), max(mostRefused, refused)
					assert.True(t, got.failed == 0 && slowdown <= 1.25 && refused < 0.05,
						"%s, %s, %d a minute, %v: %d failed, %.2f times, %d refused, learned %v", name, tells, perMinute, latency, got.failed, slowdown, h.refused, got.rate)
				}
			}
			t.Logf("%s, %s: at worst %.2f times the limit's time, %.1f%% refused", name, tells, slowest, 100*mostRefused)
		}
	}
}

func unlimited(*host, http.Header) int { return 0 }

func TestKnownRatesAreKeptByAllClientsTogether(t *testing.T) {
	for name, test := range map[string]struct {
		limits Limits
		most   int
	}{
		"ceiling": {Limits{RequestsPerMinute: 20}, 20}, "recorded": {Limits{RecordedRate: 30}, 27},
	} {
		h := &host{latency: time.Second, refuse: limited(slidingWindow, 30, "nothing")}
		got := h.collect(t, 1, test.limits, 5, 40)
		assert.Zero(t, got.failed+h.refused, name)
		for i, at := range h.accepted[test.most:] {
			require.GreaterOrEqual(t, at.Sub(h.accepted[i]), time.Minute, name)
		}
		assert.Less(t, got.took.Minutes(), 200/float64(test.most), name)
	}
	for _, tells := range []string{"headers", "retry-after", "nothing"} {
		h := &host{latency: time.Second, refuse: limited(slidingWindow, 50, tells)}
		assert.InDelta(t, 50, h.collect(t, 1, Limits{}, 2, 75).rate, 1, tells)
	}
}

func TestStrayRefusalsHardlySlowACheck(t *testing.T) {
	const runs = 100
	for _, latency := range []time.Duration{300 * time.Millisecond, 2 * time.Second} {
		var slowdowns []float64
		for seed := range uint64(runs) {
			clean := (&host{latency: latency, refuse: unlimited}).collect(t, seed, Limits{}, 1, 56)
			got := (&host{latency: latency, refuse: func(h *host, _ http.Header) int {
				if h.random.Float64() < 0.15 {
					return http.StatusTooManyRequests
				}
				return 0
			}}).collect(t, seed, Limits{}, 1, 56)
			require.Zero(t, got.failed)
			slowdowns = append(slowdowns, (got.took - clean.took).Seconds())
		}
		slices.Sort(slowdowns)
		t.Logf("%v a reply: seconds lost: median %.1f, 95%% %.1f, most %.1f", latency, slowdowns[runs/2], slowdowns[runs*95/100], slowdowns[runs-1])
		assert.Less(t, slowdowns[runs/2], 2.5)
		assert.Less(t, slowdowns[runs*9/10], 6.0)
	}
}

func TestStrayRefusalsDoNotWearALearnedRateDown(t *testing.T) {
	for _, retryAfter := range []string{"", "1"} {
		h := &host{latency: time.Second, refuse: func(h *host, header http.Header) int {
			if h.random.Float64() < 0.15 {
				header.Set("Retry-After", retryAfter)
				return http.StatusTooManyRequests
			}
			return limited(slidingWindow, 50, "retry-after")(h, header)
		}}
		assert.GreaterOrEqual(t, h.collect(t, 1, Limits{}, 1, 300).rate, 25.0)
	}
}

func TestPassingTroubleIsRiddenOut(t *testing.T) {
	during := func(from, to time.Duration, status int) func(*host, http.Header) int {
		return func(h *host, _ http.Header) int {
			if at := time.Since(h.began); from <= at && at < to {
				return status
			}
			return 0
		}
	}
	for name, test := range map[string]struct {
		host        *host
		within      time.Duration
		mostRefused int
	}{
		"one slot":      {&host{latency: time.Second, refuse: func(h *host, _ http.Header) int { return min(h.busy, 1) * 503 }}, 65 * time.Second, 16},
		"cold start":    {&host{latency: time.Second, refuse: during(0, 20*time.Second, 503)}, 40 * time.Second, 20},
		"burst of 529s": {&host{latency: time.Second, refuse: during(2*time.Second, 4*time.Second, 529)}, 20 * time.Second, 14},
		"burst of 429s": {&host{latency: time.Second, refuse: during(2*time.Second, 4*time.Second, 429)}, 60 * time.Second, 14},
		"slow replies":  {&host{latency: 80 * time.Second, refuse: unlimited}, 12 * time.Minute, 0},
	} {
		got := test.host.collect(t, 1, Limits{}, 1, 56)
		t.Logf("%s: %v, %d refused", name, got.took.Round(time.Second), test.host.refused)
		assert.Zero(t, got.failed, name)
		assert.Zero(t, got.rate, name)
		assert.Less(t, got.took, test.within, name)
		assert.LessOrEqual(t, test.host.refused, test.mostRefused, name)
	}
}

func TestADeadEndpointEndsAWindowThatHasNoDeadline(t *testing.T) {
	always := func(status int, retryAfter string) *host {
		return &host{refuse: func(_ *host, header http.Header) int { header.Set("Retry-After", retryAfter); return status }}
	}
	const aboutTwoMinutes = 135 * time.Second
	for name, test := range map[string]struct {
		host   *host
		within time.Duration
	}{
		"silent": {&host{latency: time.Hour, refuse: unlimited}, aboutTwoMinutes},
		"503":    {always(503, ""), aboutTwoMinutes}, "429": {always(429, ""), aboutTwoMinutes}, "429 for 10 s": {always(429, "10"), aboutTwoMinutes},
		"429 for an hour": {always(429, "3600"), time.Second}, "500": {always(500, ""), 10 * time.Second},
	} {
		got := test.host.collect(t, 1, Limits{}, 1, 300)
		t.Logf("%s: %v, %d requests", name, got.took.Round(time.Second), test.host.requests)
		assert.NotNil(t, got.outage, name)
		assert.Less(t, got.took, test.within, name)
	}
}

// shortWindow allows size requests in each window. A fixed one began at phase before the run, and a negative phase slides.
func shortWindow(size int, window, phase time.Duration, tells string) func(*host, http.Header) int {
	return func(h *host, header http.Header) int {
		start := time.Now().Add(-window + 1)
		opens := append(slices.Clip(since(h.accepted, start)), time.Now())[0].Add(window)
		if phase >= 0 {
			start = h.began.Add((time.Since(h.began) + phase).Truncate(window) - phase)
			opens = start.Add(window)
		}
		if len(since(h.accepted, start)) < size {
			return 0
		}
		if wait, told := map[string]time.Duration{"the wait": time.Until(opens), "the window": window}[tells]; told {
			header.Set("Retry-After", fmt.Sprint(math.Ceil(wait.Seconds())))
		}
		return http.StatusTooManyRequests
	}
}

func TestARateLimitMayHaveAWindowOfAnyLength(t *testing.T) {
	// A host that names no wait is found open late, and so seems slower than it is.
	for tells, mostSlowdown := range map[string]float64{"the wait": 1.6, "the window": 1.6, "nothing": 3} {
		for _, requests := range []int{72, 300} {
			slowest, mostRefused := 0.0, 0.0
			for _, limit := range []struct{ size, seconds int }{{5, 1}, {6, 2}, {7, 2}, {25, 2}, {10, 5}, {15, 10}, {25, 30}, {40, 90}} {
				if tells == "nothing" && limit.size < 10 {
					continue // A stated limit: it is paced as a bucket.
				}
				window := time.Duration(limit.seconds) * time.Second
				for _, phase := range []time.Duration{-1, 0, window / 2} {
					for _, latency := range []time.Duration{20 * time.Millisecond, 300 * time.Millisecond} {
						h := &host{latency: latency, refuse: shortWindow(limit.size, window, phase, tells)}
						got := h.collect(t, 1, Limits{}, 1, requests)
						slowdown := got.took.Seconds() * float64(limit.size) / float64(requests*limit.seconds)
						refused := float64(h.refused) / float64(h.requests)
						slowest, mostRefused = max(slowest, slowdown), max(mostRefused, refused)
						assert.True(t, got.failed == 0 && slowdown <= mostSlowdown && refused < 0.25, "%s, %d requests, %v, phase %v, %v: %d failed, %.2f times, %d refused, learned %v",
							tells, requests, limit, phase, latency, got.failed, slowdown, h.refused, got.rate)
					}
				}
			}
			t.Logf("told %s, %d requests: at worst %.2f times the limit's time, %.1f%% refused", tells, requests, slowest, 100*mostRefused)
		}
	}
}
