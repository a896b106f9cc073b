package transport

import (
	"cmp"
	"context"
	"sync"
	"time"
)

// LongestStall is how long an endpoint may give nothing but setbacks. It covers
// two windows of a rate limit, and the loading of most models.
const LongestStall = 2 * time.Minute

// shortestAttempt leaves a slow model time to answer a try that comes late in a stall.
const shortestAttempt = 30 * time.Second

// Patience ends a run that makes no progress. Time spent waiting for
// a turn does not count, until an attempt has failed. Its zero value is ready to use.
type Patience struct {
	mu sync.Mutex
	// failing is when the failures since the last progress began, and is zero if there are none.
	progressed, failing time.Time
	last                Failure
}

// Record notes how an attempt that left at sent has ended. A refusal for good is an answer too.
func (p *Patience) Record(sent time.Time, problem *Setback) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if problem != nil && problem.Cause.EndsAnyProbe() {
		return
	}
	if problem == nil || !problem.Cause.passes() {
		p.progressed, p.failing = time.Now(), time.Time{}
		return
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

// Exhausted reports whether the run should end.
func (p *Patience) Exhausted() bool { return p.stalled() >= LongestStall }

// Timeout shortens an attempt's time during a stall. Zero asks for the default.
func (p *Patience) Timeout(usual time.Duration) time.Duration {
	usual = cmp.Or(usual, LongestStall)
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

// tooLong reports whether a wait ends past the deadline, or without one, would be a stall.
func tooLong(ctx context.Context, wait time.Duration) bool {
	if deadline, bounded := ctx.Deadline(); bounded {
		return wait > max(time.Until(deadline), 0)
	}
	return wait >= LongestStall
}
