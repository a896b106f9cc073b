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

// send turns one probe into one observation, through any retries.
func (c *Client) send(ctx context.Context, id ID) Observation {
	o := Observation{Probe: id}
	probe, err := c.Families.Build(id, c.window)
	if err != nil {
		o.Failure = &transport.Failure{Cause: transport.CauseCrash, Message: err.Error()}
		return o
	}
	for lesson := 0; ; lesson++ {
		dialect, revision := c.currentDialect()
		var r apis.Request
		problem := transport.Retry(ctx, func() *transport.Setback {
			r = c.fit(probe, dialect)
			return c.try(ctx, &o, probe, r)
		})
		if problem == nil {
			break
		}
		teaches := !probe.MayFail && probe.Effort == apis.Curbed && (problem.Cause == transport.CauseRefused || problem.Status == http.StatusForbidden)
		if next, learned := dialect.After(r, problem.Status, problem.Complaint); teaches && learned && lesson < mostLessons {
			c.revise(revision, next)
			continue
		}
		o.Failure = c.failure(problem, probe.Texts()...)
		break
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
		if prompt != "" {
			failure.Message = strings.ReplaceAll(failure.Message, prompt, "[prompt]")
		}
	}
	failure.Message = c.redactor.Clean(failure.Message, longestMessage)
	return &failure
}

// try makes one attempt within the host's and the budget's limits, and records it in o.
func (c *Client) try(ctx context.Context, o *Observation, probe Probe, r apis.Request) *transport.Setback {
	o.Sent = c.sent(probe, r)
	settle, problem := c.budget.Reserve(estimate(o.Sent), !o.Sent.Extras)
	if problem != nil {
		return problem
	}
	billed := 0
	defer func() { settle(billed) }()
	if err := c.limits.Host.Acquire(ctx, 1); err != nil {
		return &transport.Setback{Failure: *transport.Interruption(ctx)}
	}
	defer c.limits.Host.Release(1)

	o.Attempts++
	o.At = time.Now().UTC().Truncate(time.Millisecond)
	x, problem := c.attempt(ctx, probe.Credential, r)
	if problem == nil {
		c.observe(o, probe, x)
		billed = o.Tokens()
	} else {
		x.Incidents = append(x.Incidents, c.incidentsOf(problem, string(x.ErrorBody))...)
		// Some servers answer a malformed request with a 500.
		problem.Final = problem.Final || r.Malformed && problem.Cause == transport.CauseServer
		if probe.Task {
			ofTrial(problem, probe.Credential, o.Attempts)
		}
	}
	o.Incidents = slices.Compact(slices.Sorted(slices.Values(append(o.Incidents, x.Incidents...))))
	return problem
}

// ofTrial adjusts a setback that a trial met after the given number of attempts.
func ofTrial(s *transport.Setback, credential families.Credential, attempts int) {
	// llama.cpp, and gateways in front of it, refuse a feature with a 500.
	if s.Cause == transport.CauseServer && s.Unsupported() {
		s.Cause = transport.CauseRefused
	}
	// Insisting on a wrong key could get the caller's address blocked.
	s.Final = s.Final || credential != families.OwnCredential && attempts >= transport.TriesOnFault
	// Errors about tools, schemas and files quote pieces of the request and of the model's output.
	if s.Status != 0 {
		s.Message = fmt.Sprintf("HTTP %d", s.Status)
	}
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
