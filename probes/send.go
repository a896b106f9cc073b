package probes

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/transport"
)

// mostLessons bounds how often one probe may change the dialect.
const mostLessons = 8

// send turns one probe into one observation, through any retries and changes of dialect.
func (c *Client) send(ctx context.Context, id ID, learning *learning) (o Observation) {
	o.Probe = id
	defer func() {
		if crash := recover(); crash != nil {
			o.Failure = &transport.Failure{Cause: transport.CauseCrash, Message: c.redactor.Message(fmt.Sprint(crash), longestMessage)}
		}
	}()
	probe, err := c.Families.Build(id, c.window)
	if err != nil {
		o.Failure = &transport.Failure{Cause: transport.CauseCrash, Message: err.Error()}
		return o
	}
	for lessons := 0; ; lessons++ {
		dialect, revision := learning.current()
		var r apis.Request
		var x exchange
		problem := transport.Retry(ctx, &c.patience, func() (problem *transport.Setback) {
			r = c.fit(probe, dialect)
			x, problem = c.try(ctx, &o, probe, r)
			return problem
		})
		if problem != nil {
			teaches := !probe.MayFail && probe.Effort == apis.Curbed && (problem.Cause == transport.CauseRefused || problem.Status == http.StatusForbidden)
			if next, learned := dialect.After(r, problem.Status, problem.Complaint); teaches && learned && lessons < mostLessons {
				learning.revise(revision, next)
				continue
			}
			o.Failure = &problem.Failure
			break
		}
		next, lesson := learning.outgrown(dialect, probe, o.Sent, x)
		if lesson == "" || lessons >= mostLessons {
			c.observe(&o, probe, x)
			break
		}
		learning.revise(revision, next)
		o.Discarded = append(o.Discarded, Discard{lesson, cost(o.Sent, usageOf(x.Reply)), c.redactor.Name(x.Reply.Label, longestValue)})
	}
	if c.OnReply != nil && o.Attempts > 0 {
		c.OnReply(o)
	}
	return o
}

// failure makes a setback safe to store. Errors may quote the key and the prompt.
func (c *Client) failure(problem *transport.Setback, prompts ...string) *transport.Failure {
	failure := problem.Failure
	for _, prompt := range prompts {
		failure.Message = strings.ReplaceAll(failure.Message, prompt, "[prompt]")
	}
	failure.Message = c.message(failure.Message, longestMessage)
	return &failure
}

// try makes one attempt within the limits on cost, pace and the host's load, and records it in o.
func (c *Client) try(ctx context.Context, o *Observation, probe Probe, r apis.Request) (x exchange, problem *transport.Setback) {
	o.Sent = c.sent(probe, r)
	settle, problem := c.budget.Reserve(estimate(o.Sent), !o.Sent.Extras)
	if problem != nil {
		return x, problem
	}
	billed := 0
	defer func() { settle(billed) }()
	ticket, problem := c.pacer.Wait(ctx, &c.patience, o.Attempts+1)
	if problem != nil {
		return x, problem
	}
	defer func() {
		// What a stranger is told says nothing of this key's limits.
		if probe.Credential == families.OwnCredential {
			ticket.Done(x.Header, problem, o.Attempts)
		} else {
			ticket.Done(nil, nil, o.Attempts)
		}
	}()
	if err := c.limits.Host.Acquire(ctx, 1); err != nil {
		return x, &transport.Setback{Failure: *transport.Interruption(ctx)}
	}
	defer c.limits.Host.Release(1)

	sent := time.Now()
	o.Attempts, o.At = o.Attempts+1, sent.UTC().Truncate(time.Millisecond)
	if x, problem = c.attempt(ctx, probe.Credential, r); problem == nil {
		billed = cost(o.Sent, usageOf(x.Reply))
	} else {
		x.Incidents = append(x.Incidents, c.incidentsOf(problem, string(x.ErrorBody))...)
		// Some servers answer a malformed request with a 500.
		problem.Final = problem.Final || r.Malformed && problem.Cause == transport.CauseServer
		if probe.Task {
			ofTrial(problem, probe.Credential, o.Attempts)
		}
		// Another probe may come to report this error, and would not know which prompt to take out.
		problem.Failure = *c.failure(problem, probe.Texts()...)
		// Errors about tools, schemas and files quote pieces of the request and of the model's output.
		if (probe.Task || probe.Private) && problem.Status != 0 {
			problem.Message = fmt.Sprintf("HTTP %d", problem.Status)
		}
		if ctx.Err() != nil {
			problem.Failure = *transport.Interruption(ctx)
		}
		o.FailedAttempts = append(o.FailedAttempts, FailedAttempt{problem.Cause, problem.Status})
	}
	o.RequestID, o.Transcript = c.requestID(x.Header), x.transcript
	c.patience.Record(sent, problem)
	o.Incidents = slices.Compact(slices.Sorted(slices.Values(append(o.Incidents, x.Incidents...))))
	return x, problem
}

// ofTrial adjusts a setback that a trial met after the given number of attempts.
func ofTrial(s *transport.Setback, credential families.Credential, attempts int) {
	// llama.cpp, and gateways in front of it, refuse a feature with a 500.
	if s.Cause == transport.CauseServer && s.Unsupported() {
		s.Cause = transport.CauseRefused
	}
	// Insisting on a wrong key could get the caller's address blocked.
	s.Final = s.Final || credential != families.OwnCredential && attempts >= transport.TriesOnFault
}

func (c *Client) incidentsOf(problem *transport.Setback, errorBody string) []apis.Incident {
	var incidents []apis.Incident
	if problem.Cause == transport.CauseThrottled {
		incidents = append(incidents, apis.Throttled)
	}
	if c.redactor.Leaks(errorBody) {
		incidents = append(incidents, apis.LeaksKey)
	}
	if transport.ShowsUpstream(errorBody) {
		incidents = append(incidents, apis.LeaksUpstream)
	}
	return incidents
}
