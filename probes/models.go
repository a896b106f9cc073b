package probes

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/transport"
)

// Limits on a listing. The largest public catalogues fill about a tenth of them.
const (
	mostPages    = 200
	mostModels   = 50_000
	maxPageBytes = 16 << 20
	longestModel = 200
)

// Models returns the names that the endpoint lists, sorted and without repeats. It
// fails rather than return part of a listing.
func (c *Client) Models(ctx context.Context) ([]string, *transport.Failure) {
	if instead := c.adapter.Listing().Instead(); instead != "" {
		return nil, &transport.Failure{Cause: transport.CauseNotFound, Message: "this cloud lists no models where it serves them: use " + instead}
	}
	var models []string
	seen := map[string]bool{}
	for cursor := ""; !seen[cursor] && len(seen) < mostPages && len(models) <= mostModels; {
		seen[cursor] = true
		var names []string
		var next string
		if problem := transport.Retry(ctx, &c.patience, func() (problem *transport.Setback) {
			names, next, problem = c.modelPage(ctx, cursor)
			return problem
		}); problem != nil {
			return nil, c.failure(problem)
		}
		for _, name := range names {
			// Gemini lists resource names, and replies carry the bare one.
			models = append(models, c.redactor.Name(strings.TrimPrefix(name, "models/"), longestModel))
		}
		if cursor = next; cursor == "" {
			slices.Sort(models)
			return slices.Compact(models), nil
		}
	}
	return nil, c.failure(transport.Failed(transport.CauseMalformed, "the listing repeats a page, or has more than %d pages or %d models", mostPages, mostModels))
}

func (c *Client) modelPage(ctx context.Context, cursor string) (names []string, next string, problem *transport.Setback) {
	listing := c.adapter.Listing()
	page := transport.Call{
		Method: http.MethodGet, URL: listing.URL(c.address, cursor), Header: c.header(families.OwnCredential, c.window),
		Limit: maxPageBytes, Timeout: c.patience.Timeout(c.limits.AttemptTimeout),
	}
	var x apis.Exchange
	sent := time.Now()
	_, problem = c.roundTrip(ctx, families.OwnCredential, page, x.ReadDocument)
	if problem != nil {
		problem.Failure = *c.failure(problem)
	}
	if c.patience.Record(sent, problem); problem != nil {
		problem.Final = problem.Final || c.patience.Exhausted()
		return nil, "", problem
	}
	return listing.Read(x.Body)
}
