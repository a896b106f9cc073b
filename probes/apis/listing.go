package apis

import (
	"maps"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"driftgate/probes/transport"
)

// Listing says how an API pages through its models.
type Listing struct {
	// entries is the field that holds a page, and name the field of an entry.
	entries, name string
	// size asks for the largest page, and cursor is the parameter that asks for a later one.
	size   url.Values
	cursor string
	// instead is set where the host lists nothing, and names the commands that do.
	instead string
}

// Instead names the commands that list the models, where the host does not.
func (l Listing) Instead() string { return l.instead }

// openAIListing is one page by the specification. Gateways that page it do so as OpenAI's other lists do.
func openAIListing() Listing { return Listing{entries: "data", name: "id", cursor: "after"} }

// Read returns a page's names, and the cursor of the next page if there is one.
func (l Listing) Read(page gjson.Result) (names []string, next string, problem *transport.Setback) {
	entries := page.Get(l.entries)
	if page.IsArray() {
		// Together sends the entries bare.
		entries = page
	}
	// An empty list may be null, and Gemini leaves it out.
	empty := entries.Raw == "null" || page.IsObject() && len(page.Map()) == 0
	if !entries.IsArray() && !empty {
		return nil, "", transport.Failed(transport.CauseMalformed, "the reply is JSON, but no list of models")
	}
	for _, entry := range entries.Array() {
		name := entry.Get(l.name).Str
		if name == "" {
			return nil, "", transport.Failed(transport.CauseMalformed, "a listed model has no %s", l.name)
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
		return nil, "", transport.Failed(transport.CauseMalformed, "the listing says that it has more, but not where")
	}
	return names, next, nil
}

// URL is where the page at cursor is. The first page has no cursor.
func (l Listing) URL(address Address, cursor string) string {
	query := url.Values{}
	maps.Copy(query, l.size)
	if cursor != "" {
		query.Set(l.cursor, cursor)
	}
	return address.resource().resolve(strings.TrimSuffix("/models?"+query.Encode(), "?"))
}
