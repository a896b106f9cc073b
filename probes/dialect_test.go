package probes_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/transport"
)

func billed(content, finish string, output, reasoning int) response {
	return response{body: fmt.Sprintf(`{"model":"m","choices":[{"message":{"content":%q},"finish_reason":%q}],`+
		`"usage":{"prompt_tokens":8,"completion_tokens":%d,"completion_tokens_details":{"reasoning_tokens":%d}}}`, content, finish, output, reasoning)}
}

func TestAModelThatStartsToThinkIsGivenRoom(t *testing.T) {
	for thinking, want := range map[int]struct {
		dialect apis.Dialect
		tokens  int
	}{
		500:  {apis.Dialect{Reasoning: true}, 88 + 510},
		2000: {apis.Dialect{Reasoning: true, ThinkingRoom: 4096}, 88 + 1112 + 2010},
	} {
		client := serve(t, apis.OpenAI, func(r received) response {
			if limit := int(r.body.Get("max_tokens").Int()); limit < thinking {
				return billed("", "length", limit, limit)
			}
			return billed("red", "stop", thinking+2, thinking)
		}).client()
		observations, _ := client.CollectSerially(t.Context(), []probes.ID{"items/s/0", "items/s/1"})
		first := observations[0]
		assert.Equal(t, want.dialect, client.Dialect())
		assert.Equal(t, probes.Discard{Lesson: probes.Thinking, Tokens: 88, Label: "m"}, first.Discarded[0])
		assert.Equal(t, []int{want.tokens, 1 + len(first.Discarded), 1}, []int{first.Tokens(), first.Attempts, observations[1].Attempts})
		assert.NotEmpty(t, first.Answer)
	}
}

func TestAnEmptyReplyToALowCapRaisesIt(t *testing.T) {
	answer := func(r received) response {
		if r.body.Get("max_tokens").Int() < 16 {
			empty := billed("", "length", 0, 0)
			empty.header = map[string]string{"X-Litellm-Call-Id": "1"}
			return empty
		}
		return response{body: chatReply}
	}
	client := serve(t, apis.OpenAI, answer).client()
	observations, _ := client.Collect(t.Context(), families.CountIDs())
	for _, o := range observations {
		assert.Equal(t, 2, o.Usage.Output)
	}
	learner := serve(t, apis.OpenAI, answer).client()
	_, _, _ = learner.Learn(t.Context())
	assert.Equal(t, []apis.Dialect{{MinCap: 16}, {MinCap: 16}}, []apis.Dialect{client.Dialect(), learner.Dialect()})

	stored := serve(t, apis.OpenAI, answer).ask(&apis.Dialect{}, probes.Probe{Prompt: apis.Prompt{Cap: 1}})
	assert.Equal(t, 1, stored.Sent.Cap, "a baseline's requests stay as they were")

	// One token that shows as no text is neither that nor thinking.
	client = serve(t, apis.OpenAI, func(received) response { return billed("", "length", 1, 0) }).client()
	_, _ = client.Collect(t.Context(), []probes.ID{hello})
	assert.Zero(t, client.Dialect())
}

func TestAnIgnoredTemperatureRulesOutGreedyReplies(t *testing.T) {
	for variety, want := range map[int][]families.Kind{2: {families.Greedy, families.Items}, 100: {families.Items}} {
		client := serve(t, apis.OpenAI, func(r received) response { return billed(fmt.Sprint(r.number%variety), "stop", 1, 0) }).client()
		sent, modes, _ := client.Learn(t.Context())
		assert.Equal(t, want, modes)
		assert.Len(t, sent, 5)
	}
}

func TestProbesPoseAsFewUsersAndStillMissCaches(t *testing.T) {
	for _, takesStop := range []bool{true, false} {
		s := serve(t, apis.OpenAI, func(r received) response {
			if r.has("stop") && !takesStop {
				return complaint(400, "Unsupported parameter: 'stop'")
			}
			return response{body: rankedReply, header: map[string]string{"X-Litellm-Call-Id": "1"}}
		})
		client := s.client()
		_, _, _ = client.Learn(t.Context())
		learning := len(s.received())
		_, _ = client.Collect(t.Context(), slices.Repeat([]probes.ID{hello}, 100))
		users, bodies := map[string]bool{}, map[string]bool{}
		for _, r := range s.received()[learning:] {
			assert.True(t, !bodies[r.body.Raw] || r.body.Get("cache.no-cache").Bool(), "a cache could answer")
			users[r.body.Get("user").Str], bodies[r.body.Raw] = true, true
		}
		assert.Len(t, users, 64)
	}
}

func TestEveryFailedAttemptIsRecorded(t *testing.T) {
	now := map[string]string{"Retry-After": "0"}
	o := serve(t, apis.OpenAI, func(r received) response {
		return []response{{status: 429, header: now}, {status: 500, header: now}, complaint(400, "no logprobs"), {body: chatReply}}[r.number]
	}).send(logprobs)
	assert.Equal(t, []probes.FailedAttempt{
		{Cause: transport.CauseThrottled, Status: 429}, {Cause: transport.CauseServer, Status: 500}, {Cause: transport.CauseRefused, Status: 400},
	}, o.FailedAttempts)
	assert.True(t, o.OK())
}
