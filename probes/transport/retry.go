package transport

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	// Throttling is the endpoint's own request to try again, so it gets many more tries.
	TriesOnFault    = 4
	triesOnThrottle = 30
)

// Retry repeats attempt while that may help, and obeys Retry-After. It returns the last setback.
func Retry(ctx context.Context, attempt func() *Setback) *Setback {
	var last, lastOwn *Setback
	faults := 0
	pause := &backoff.ExponentialBackOff{
		InitialInterval: 100 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2.5, MaxInterval: 8 * time.Second,
	}
	_, _ = backoff.Retry(ctx, func() (done struct{}, err error) {
		if last = attempt(); last == nil {
			return done, nil
		}
		if ctx.Err() == nil {
			lastOwn = last
		}
		if last.Cause != CauseThrottled {
			faults++
		}
		deadline, bounded := ctx.Deadline()
		switch {
		case last.Final, !last.Cause.passes(), faults >= TriesOnFault:
			return done, backoff.Permanent(last)
		case bounded && last.RetryAfter > time.Until(deadline):
			last.Message += " (its Retry-After ends past the deadline)"
			return done, backoff.Permanent(last)
		case last.RetryAfter > 0:
			return done, &backoff.RetryAfterError{Duration: last.RetryAfter}
		default:
			return done, last
		}
	}, backoff.WithBackOff(pause), backoff.WithMaxTries(triesOnThrottle), backoff.WithMaxElapsedTime(0))
	if last == nil || ctx.Err() == nil {
		return last
	}
	ended := &Setback{Failure: *Interruption(ctx)}
	if lastOwn != nil {
		ended.Message += "; last error: " + lastOwn.Message
	}
	return ended
}
