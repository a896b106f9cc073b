package probes

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Limits on a listing. The largest public catalogues fill about a tenth of them.
const (
	mostPages    = 200
	mostModels   = 50_000
	maxPageBytes = 16 << 20
	longestModel = 200
)

// listing says how an API pages through its models.
type listing struct {
	// entries is the field that holds a page, and name the field of an entry.
	entries, name string
	// size asks for the largest page, and cursor is the parameter that asks for a later one.
	size   url.Values
	cursor string
}

// openAIListing is one page by the specification. Gateways that page it do so as OpenAI's other lists do.
func openAIListing() listing { return listing{entries: "data", name: "id", cursor: "after"} }

// read returns a page's names, and the cursor of the next page if there is one.
func (l listing) read(page gjson.Result) (names []string, next string, problem *setback) {
	entries := page.Get(l.entries)
	if page.IsArray() {
		// Together sends the entries bare.
		entries = page
	}
	// An empty list may be null, and Gemini leaves it out.
	empty := entries.Raw == "null" || page.IsObject() && len(page.Map()) == 0
	if !entries.IsArray() && !empty {
		return nil, "", failed(CauseMalformed, "the reply is JSON, but no list of models")
	}
	for _, entry := range entries.Array() {
		name := entry.Get(l.name).Str
		if name == "" {
			return nil, "", failed(CauseMalformed, "a listed model has no %s", l.name)
		}
		names = append(names, name)
	}
	if !page.Get("has_more").Bool() {
		return names, page.Get("nextPageToken").Str, nil
	}
	if next = page.Get("last_id").Str; next == "" && len(names) > 0 {
		next = names[len(names)-1]
	}
	if next == "" {
		return nil, "", failed(CauseMalformed, "the listing says that it has more, but not where")
	}
	return names, next, nil
}

// Models returns the names that the endpoint lists, sorted and without repeats. It
// fails rather than return part of a listing.
func (c *Client) Models(ctx context.Context) ([]string, *Failure) {
	var models []string
	seen := map[string]bool{}
	for cursor := ""; !seen[cursor] && len(seen) < mostPages && len(models) <= mostModels; {
		seen[cursor] = true
		var names []string
		var next string
		if problem := retry(ctx, func() (problem *setback) {
			names, next, problem = c.modelPage(ctx, cursor)
			return problem
		}); problem != nil {
			return nil, c.failure(problem)
		}
		for _, name := range names {
			// Gemini lists resource names, and replies carry the bare one.
			models = append(models, c.redactor.clean(strings.TrimPrefix(name, "models/"), longestModel))
		}
		if cursor = next; cursor == "" {
			slices.Sort(models)
			return slices.Compact(models), nil
		}
	}
	return nil, c.failure(failed(CauseMalformed, "the listing repeats a page, or has more than %d pages or %d models", mostPages, mostModels))
}

func (c *Client) modelPage(ctx context.Context, cursor string) (names []string, next string, problem *setback) {
	l := c.adapter.listing
	query := url.Values{}
	maps.Copy(query, l.size)
	if cursor != "" {
		query.Set(l.cursor, cursor)
	}
	page := call{
		method: http.MethodGet, url: c.address.resource().resolve(strings.TrimSuffix("/models?"+query.Encode(), "?")),
		header: c.header(OwnCredential, c.window), limit: maxPageBytes,
	}
	x, problem := c.roundTrip(ctx, page, func(x *exchange, status int, body io.Reader) *setback { return x.readDocument(status, body) })
	if problem != nil {
		return nil, "", problem
	}
	return l.read(x.body)
}
