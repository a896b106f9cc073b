package transport

import (
	"context"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// How often one request is tried.
const (
	TriesOnFault = 4
	// triesOnPushback is many more, as throttling and overload are the endpoint's own request to come back.
	triesOnPushback = 30
	// triesWhileOthersPass ends the tries of a request that an endpoint which serves others is always too busy for.
	triesWhileOthersPass = 8
)

// Retry repeats attempt while that may help, and obeys Retry-After. It returns the last setback.
func Retry(ctx context.Context, patience *Patience, attempt func() *Setback) *Setback {
	var last *Setback
	faults, passedOver, tried := 0, 0, time.Now()
	pause := &backoff.ExponentialBackOff{
		InitialInterval: 100 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2.5, MaxInterval: 8 * time.Second,
	}
	_, _ = backoff.Retry(ctx, func() (done struct{}, err error) {
		if last = attempt(); last == nil {
			return done, nil
		}
		if !last.pushesBack() {
			faults++
		} else if last.overloaded && patience.ProgressedSince(tried) {
			passedOver++
		}
		tried = time.Now()
		switch {
		case last.Final, !last.Cause.passes(), faults >= TriesOnFault, passedOver >= triesWhileOthersPass:
			return done, backoff.Permanent(last)
		case tooLong(ctx, last.RetryAfter):
			last.Message += fmt.Sprintf(" (its Retry-After of %v ends past the deadline, or lasts two minutes)", last.RetryAfter.Round(time.Second))
			return done, backoff.Permanent(last)
		case last.RetryAfter > 0:
			return done, &backoff.RetryAfterError{Duration: last.RetryAfter}
		default:
			return done, last
		}
	}, backoff.WithBackOff(pause), backoff.WithMaxTries(triesOnPushback), backoff.WithMaxElapsedTime(0))
	if last == nil || ctx.Err() == nil {
		return last
	}
	ended := &Setback{Failure: *Interruption(ctx)}
	ended.Message += patience.lastError()
	return ended
}
