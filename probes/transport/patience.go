package transport

import (
	"context"
	"sync"
	"time"
)

// LongestStall is how long an endpoint may give nothing but setbacks. It covers
// two windows of a rate limit, and the loading of most models.
const LongestStall = 2 * time.Minute

// shortestAttempt leaves a slow model time to answer a try that comes late in a stall.
const shortestAttempt = 30 * time.Second

// CauseOutOfTime is a deadline that passed although nothing ailed the endpoint. It is no outage.
const CauseOutOfTime Cause = "out-of-time"

// Patience ends a run that makes no progress. Time spent waiting for
// a turn does not count, until an attempt has failed. Its zero value is ready to use.
type Patience struct {
	mu sync.Mutex
	// failing is when the failures since the last progress began, and is zero if there are none.
	progressed, failing time.Time
	last                Failure
	// errors counts those of the failures that the endpoint gave at once, or that found no endpoint.
	errors int
	// slowest is the longest that an answer has taken.
	slowest time.Duration
}

// Record notes how an attempt that left at sent has ended. A refusal for good is an answer too.
func (p *Patience) Record(sent time.Time, problem *Setback) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if problem != nil && problem.Cause.EndsAnyProbe() {
		return
	}
	if problem == nil || !problem.Cause.passes() {
		p.progressed, p.failing, p.errors = time.Now(), time.Time{}, 0
		p.slowest = max(p.slowest, time.Since(sent))
		return
	}
	if problem.Cause != CauseNetwork {
		p.errors++
	}
	if p.last = problem.Failure; p.failing.IsZero() {
		p.failing = later(sent, p.progressed)
	}
}

// ProgressedSince reports whether any attempt has been answered since then.
func (p *Patience) ProgressedSince(then time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.progressed.After(then)
}

func (p *Patience) stalled() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.failing.IsZero() {
		return 0
	}
	return time.Since(p.failing)
}

// Ailing reports whether the endpoint is to blame for a deadline that passes now: since
// its last answer it has given error after error, or nothing for the given silence.
func (p *Patience) Ailing(silence time.Duration) bool {
	// A healthy endpoint gives a stray error or two.
	const tellingErrors = 3
	stalled := p.stalled()
	p.mu.Lock()
	defer p.mu.Unlock()
	// To fill a rate limit with answered requests is no trouble of the endpoint's.
	if p.last.Cause == CauseThrottled && time.Since(p.progressed) < limitWindow {
		return false
	}
	return stalled >= silence || p.errors >= tellingErrors || p.errors > 0 && p.progressed.IsZero()
}

// Exhausted reports whether the run should end.
func (p *Patience) Exhausted() bool { return p.stalled() >= LongestStall }

// Usual is how long a request may take by default. Once the endpoint has
// shown that it is faster, one that hangs gets another try within a stall.
func (p *Patience) Usual() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.progressed.IsZero() {
		return LongestStall
	}
	return min(max(LongestStall-shortestAttempt, 2*p.slowest), LongestStall)
}

// Timeout shortens an attempt's time during a stall.
func (p *Patience) Timeout(usual time.Duration) time.Duration {
	if stalled := p.stalled(); stalled > 0 {
		return min(usual, max(LongestStall-stalled, shortestAttempt))
	}
	return usual
}

func (p *Patience) setback() *Setback {
	message := "no progress for two minutes" + p.lastError()
	p.mu.Lock()
	defer p.mu.Unlock()
	return &Setback{Failure: Failure{Cause: p.last.Cause, Status: p.last.Status, Message: message}, Final: true}
}

// lastError names what a stall is made of, as the end of a message.
func (p *Patience) lastError() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.failing.IsZero() {
		return ""
	}
	return "; last error: " + p.last.Message
}

// tooLong reports whether a wait ends past the deadline, or would be a stall.
func tooLong(ctx context.Context, wait time.Duration) bool {
	deadline, bounded := ctx.Deadline()
	return wait >= LongestStall || bounded && wait > max(time.Until(deadline), 0)
}
