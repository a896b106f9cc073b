package probes_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes/apis"
)

func TestModelsFollowsEachListing(t *testing.T) {
	for name, test := range map[string]struct {
		api   apis.API
		base  string
		pages map[string]string
	}{
		"OpenAI":   {apis.OpenAI, "", map[string]string{"/v1/models": `{"object":"list","data":[{"id":"b"},{"id":"a"},{"id":"b"}]}`}},
		"Together": {apis.OpenAI, "", map[string]string{"/v1/models": `[{"id":"a"},{"id":"b"}]`}},
		"Azure":    {apis.OpenAI, "/openai/deployments/d", map[string]string{"/openai/models?api-version=2024-10-21": `{"data":[{"id":"a"},{"id":"b"}]}`}},
		"a paging gateway": {apis.Responses, "", map[string]string{
			"/v1/models": `{"data":[{"id":"a"}],"has_more":true}`, "/v1/models?after=a": `{"data":[{"id":"b"}]}`,
		}},
		"Anthropic": {apis.Anthropic, "", map[string]string{
			"/v1/models?limit=1000":            `{"data":[{"id":"a"}],"has_more":true,"last_id":"a"}`,
			"/v1/models?after_id=a&limit=1000": `{"data":[{"id":"b"}],"has_more":false,"last_id":"b"}`,
		}},
		"Gemini": {apis.Gemini, "", map[string]string{
			"/v1beta/models?pageSize=1000":                 `{"models":[{"name":"models/a"},{"name":"models/b"}],"nextPageToken":"x&y"}`,
			"/v1beta/models?pageSize=1000&pageToken=x%26y": `{}`,
		}},
	} {
		s := serve(t, test.api, func(r received) response {
			if r.number%2 == 0 {
				return response{status: 429, header: map[string]string{"Retry-After": "0"}}
			}
			return response{body: test.pages[r.RequestURI]}
		})
		s.endpoint.BaseURL += test.base
		names, failure := s.client().Models(t.Context())
		require.Nil(t, failure, name)
		assert.Equal(t, []string{"a", "b"}, names, name)
	}
}

func TestModelsNeverReturnsPartOfAListing(t *testing.T) {
	page := func(name any) response {
		return response{body: fmt.Sprintf(`{"data":[{"id":"%v"}],"has_more":true}`, name)}
	}
	for want, answer := range map[string]func(received) response{
		"repeats a page":    func(received) response { return page("a") },
		"more than 200":     func(r received) response { return page(r.number) },
		"HTTP 403":          func(r received) response { return []response{page("a"), {status: 403}}[r.number] },
		"no list of models": always(`{"status":"ok"}`),
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			names, failure := serve(t, apis.OpenAI, answer).client().Models(t.Context())
			assert.Empty(t, names)
			assert.Contains(t, failure.Message, want)
		})
	}
}
