package probes

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	// Throttling is the endpoint's own request to try again, so it gets many more tries.
	triesOnFault    = 4
	triesOnThrottle = 30
	// mostLessons bounds how often one probe may change the dialect.
	mostLessons = 8
)

// send turns one probe into one observation, through any retries.
func (c *Client) send(ctx context.Context, id ID) Observation {
	o := Observation{Probe: id}
	probe, err := build(id, c.window)
	if err != nil {
		o.Failure = &Failure{Cause: CauseCrash, Message: err.Error()}
		return o
	}
	for lesson := 0; ; lesson++ {
		dialect, revision := c.currentDialect()
		var r request
		problem := retry(ctx, func() *setback {
			r = fit(probe, c.endpoint.Model, dialect, c.window)
			return c.try(ctx, &o, r)
		})
		if problem == nil {
			break
		}
		teaches := !probe.MayFail && (problem.Cause == CauseRefused || problem.Status == http.StatusForbidden)
		if next, learned := dialect.after(r, problem.Status, problem.complaint); teaches && learned && lesson < mostLessons {
			c.revise(revision, next)
			continue
		}
		o.Failure = c.failure(problem, probe.System, probe.User)
		break
	}
	if c.OnReply != nil && o.Attempts > 0 {
		c.OnReply(o)
	}
	return o
}

// failure makes a setback safe to store. Errors may quote the key and the prompt.
func (c *Client) failure(problem *setback, prompts ...string) *Failure {
	failure := problem.Failure
	for _, prompt := range prompts {
		if prompt != "" {
			failure.Message = strings.ReplaceAll(failure.Message, prompt, "[prompt]")
		}
	}
	failure.Message = c.redactor.clean(failure.Message, longestMessage)
	return &failure
}

// try makes one attempt within the host's and the budget's limits, and records it in o.
func (c *Client) try(ctx context.Context, o *Observation, r request) *setback {
	o.Sent = r.sent()
	o.Sent.Keyless = c.endpoint.Key == ""
	settle, problem := c.budget.reserve(o.Sent)
	if problem != nil {
		return problem
	}
	billed := 0
	defer func() { settle(billed) }()
	if err := c.limits.Host.Acquire(ctx, 1); err != nil {
		return &setback{Failure: *Interruption(ctx)}
	}
	defer c.limits.Host.Release(1)

	o.Attempts++
	o.At = time.Now().UTC().Truncate(time.Millisecond)
	x, problem := c.attempt(ctx, r)
	if problem == nil {
		c.observe(o, r, x)
		billed = o.Tokens()
	} else {
		x.incidents = append(x.incidents, c.incidentsOf(problem, string(x.errorBody))...)
		// Some servers answer a malformed request with a 500.
		problem.final = problem.final || r.Malformed && problem.Cause == CauseServer
		if r.Task {
			problem.ofTrial(r.Credential, o.Attempts)
		}
	}
	o.Incidents = slices.Compact(slices.Sorted(slices.Values(append(o.Incidents, x.incidents...))))
	return problem
}

// ofTrial adjusts a setback that a trial met after the given number of attempts.
func (s *setback) ofTrial(credential Credential, attempts int) {
	// llama.cpp, and gateways in front of it, refuse a feature with a 500.
	if s.Cause == CauseServer && errorPatterns().unsupported.MatchString(s.complaint) {
		s.Cause = CauseRefused
	}
	// Insisting on a wrong key could get the caller's address blocked.
	s.final = s.final || credential != OwnCredential && attempts >= triesOnFault
	// Errors about tools, schemas and files quote pieces of the request and of the model's output.
	if s.Status != 0 {
		s.Message = fmt.Sprintf("HTTP %d", s.Status)
	}
}

func (c *Client) incidentsOf(problem *setback, errorBody string) []Incident {
	var incidents []Incident
	if problem.Cause == CauseThrottled {
		incidents = append(incidents, Throttled)
	}
	if c.redactor.leaks(errorBody) {
		incidents = append(incidents, LeaksKey)
	}
	if errorPatterns().upstream.MatchString(errorBody) {
		incidents = append(incidents, LeaksUpstream)
	}
	return incidents
}

// retry repeats attempt while that may help, and obeys Retry-After. It returns the last setback.
func retry(ctx context.Context, attempt func() *setback) *setback {
	var last, lastOwn *setback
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
		case last.final, !last.Cause.passes(), faults >= triesOnFault:
			return done, backoff.Permanent(last)
		case bounded && last.retryAfter > time.Until(deadline):
			last.Message += " (its Retry-After ends past the deadline)"
			return done, backoff.Permanent(last)
		case last.retryAfter > 0:
			return done, &backoff.RetryAfterError{Duration: last.retryAfter}
		default:
			return done, last
		}
	}, backoff.WithBackOff(pause), backoff.WithMaxTries(triesOnThrottle), backoff.WithMaxElapsedTime(0))
	if last == nil || ctx.Err() == nil {
		return last
	}
	ended := &setback{Failure: *Interruption(ctx)}
	if lastOwn != nil {
		ended.Message += "; last error: " + lastOwn.Message
	}
	return ended
}
