package sim

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"golang.org/x/time/rate"
)

// RateLimit is a limit on requests a minute. Those that it refuses do not count against it.
type RateLimit struct {
	// PerMinute turns the limit on, if positive.
	PerMinute int
	Kind      LimitKind
	// Burst is the size of a TokenBucket, a minute's worth by default.
	Burst   int
	Headers LimitHeaders
}

// LimitKind is how a limit counts.
type LimitKind int

// The kinds of limit.
const (
	TokenBucket   LimitKind = iota // refills evenly
	FixedWindow                    // resets each minute, counted from the first request
	SlidingWindow                  // counts the last 60 seconds
)

// LimitHeaders is what an endpoint tells of its limit.
type LimitHeaders int

// What endpoints tell.
const (
	OpenAIHeaders    LimitHeaders = iota // x-ratelimit-* always; Retry-After and retry-after-ms on a 429
	AnthropicHeaders                     // anthropic-ratelimit-* always; Retry-After on a 429
	RetryAfterOnly
	NoLimitHeaders
)

// allowance is a limiter's answer to one request.
type allowance struct {
	remaining int
	// wait is the time until a request is accepted, and zero if this one was. refill is the time until all are back.
	wait, refill time.Duration
}

// limiter is not safe for concurrent use.
type limiter struct {
	RateLimit
	minute   time.Duration
	bucket   *rate.Limiter
	opened   time.Time
	accepted []time.Time
}

func newLimiter(limit RateLimit, minute time.Duration) *limiter {
	refill := rate.Limit(float64(limit.PerMinute) / minute.Seconds())
	return &limiter{RateLimit: limit, minute: minute, bucket: rate.NewLimiter(refill, cmp.Or(limit.Burst, limit.PerMinute))}
}

func (l *limiter) take(now time.Time) (a allowance) {
	if l.Kind == TokenBucket {
		return l.takeToken(now)
	}
	if l.opened.IsZero() {
		l.opened = now
	}
	// A fixed window dates each request from the start of its minute, so that all expire together.
	stamp := now
	if l.Kind == FixedWindow {
		stamp = l.opened.Add(now.Sub(l.opened).Truncate(l.minute))
	}
	left := func(at time.Time) time.Duration { return l.minute - now.Sub(at) }
	l.accepted = slices.DeleteFunc(l.accepted, func(at time.Time) bool { return left(at) <= 0 })
	if len(l.accepted) < l.PerMinute {
		l.accepted = append(l.accepted, stamp)
	} else {
		a.wait = left(l.accepted[0])
	}
	a.remaining, a.refill = l.PerMinute-len(l.accepted), left(l.accepted[len(l.accepted)-1])
	return a
}

func (l *limiter) takeToken(now time.Time) (a allowance) {
	until := func(tokens int) time.Duration {
		return time.Duration(math.Ceil((float64(tokens) - l.bucket.TokensAt(now)) / float64(l.bucket.Limit()) * float64(time.Second)))
	}
	if !l.bucket.AllowN(now, 1) {
		a.wait = until(1)
	}
	a.remaining, a.refill = int(l.bucket.TokensAt(now)), until(l.bucket.Burst())
	return a
}

// announce states the limit for each real minute, which is what a client paces by.
func (l *limiter) announce(header http.Header, a allowance, now time.Time) {
	limit := strconv.Itoa(int(math.Round(float64(l.PerMinute) * float64(time.Minute) / float64(l.minute))))
	switch l.Headers {
	case OpenAIHeaders:
		header.Set("X-Ratelimit-Limit-Requests", limit)
		header.Set("X-Ratelimit-Remaining-Requests", strconv.Itoa(a.remaining))
		header.Set("X-Ratelimit-Reset-Requests", roundUp(a.refill, time.Millisecond).String())
	case AnthropicHeaders:
		header.Set("Anthropic-Ratelimit-Requests-Limit", limit)
		header.Set("Anthropic-Ratelimit-Requests-Remaining", strconv.Itoa(a.remaining))
		header.Set("Anthropic-Ratelimit-Requests-Reset", now.Add(a.refill+time.Second-1).UTC().Format(time.RFC3339))
	case RetryAfterOnly, NoLimitHeaders:
	}
}

// askToWait sets the headers of a 429.
func (l RateLimit) askToWait(header http.Header, wait time.Duration) {
	if wait <= 0 || l.Headers == NoLimitHeaders {
		return
	}
	header.Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
	if l.Headers == OpenAIHeaders {
		header.Set("Retry-After-Ms", strconv.FormatFloat(float64(wait)/float64(time.Millisecond), 'f', -1, 64))
	}
}

func roundUp(d, unit time.Duration) time.Duration { return (d + unit - 1).Truncate(unit) }
