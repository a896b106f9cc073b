package probes_test

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

var nonce = regexp.MustCompile(`"(\^?)[a-z2-7]{12}"`)

// Stored baselines hold replies to these requests, so a changed byte would make honest endpoints
// look swapped. The digests are those of the release that wrote version 1 locks.
func TestRequestsAreFrozenOnEveryAPI(t *testing.T) {
	var trials []probes.ID
	for _, task := range []string{
		"json", "constraints", "arithmetic", "code", "table", "tools", "structured-output", "documents",
		"long-output", "harmless", "injection", "secret", "missing-key", "wrong-key",
	} {
		trials = append(trials, probes.ID("trial/"+task+"/1"))
	}
	strict := &apis.Dialect{
		CapField: "max_completion_tokens", MinCap: 16, Refuses: []apis.Feature{"system", "temperature", "user"},
		IntegerLogprobs: true, Thinking: "effort-low", Reasoning: true,
	}
	for family, test := range map[string]struct {
		digest string
		ids    []probes.ID
	}{
		"counts": {"5aa9631697144210", families.CountIDs()},
		"behaviour": {"019ea06d4396acd4", []probes.ID{
			"logprobs/public/0", "greedy/abc+system/63", "items/public/5", "buffered/logprobs/abc/0", "streamed/items/abc/0",
			"sampled/greedy/abc/0", "clipped/items/abc/0", "prefixed/logprobs/abc/1",
		}},
		"glitches": {"1611214c2df556b2", families.GlitchIDs()},
		"wire":     {"87f4171a3e73027f", []probes.ID{families.StopID, families.MalformedID, families.LearnID}},
		"cache":    {"9411e49ec8769c19", []probes.ID{families.CacheID}},
		"tasks":    {"e2deaca56dc99f2f", trials},
	} {
		sum := sha256.New()
		for _, api := range []apis.API{apis.OpenAI, apis.Anthropic, apis.Responses, apis.Gemini} {
			s := serve(t, api, noRetry(response{status: 400}))
			for _, dialect := range []*apis.Dialect{nil, strict} {
				for _, id := range test.ids {
					client, err := probes.NewClient(s.endpoint, dialect, s.limits, s.window)
					require.NoError(t, err)
					_, _ = client.Collect(t.Context(), []probes.ID{id})
				}
			}
			require.Len(t, s.received(), 2*len(test.ids))
			for _, r := range s.received() {
				body := nonce.ReplaceAllString(r.body.Raw, `"${1}N"`)
				if family == "cache" {
					// That release named the window as the end user, which no reply depends on.
					body = strings.ReplaceAll(body, `"N"`, `"window"`)
				}
				fmt.Fprintln(sum, r.RequestURI, body)
			}
		}
		assert.Equal(t, test.digest, fmt.Sprintf("%.8x", sum.Sum(nil)), family)
	}
}
