package sim_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"driftgate/probes/sim"
)

const reasoningTokens = "usage.completion_tokens_details.reasoning_tokens"

func TestAdaptiveThinkingIgnoresTheSwitch(t *testing.T) {
	e := serve(t, sim.Config{Thinking: sim.ReasoningEffortNone, AdaptiveThinking: 0.3})
	thought := tally(100, func(int) string {
		return fmt.Sprint(e.chat("Hello", `,"reasoning_effort":"none"`).get(reasoningTokens).Int() > 0)
	})
	assert.InDelta(t, 30, thought["true"], 14)
}

func TestSamplingThatIgnoresTemperature(t *testing.T) {
	texts := func(config sim.Config, extra string) int {
		e := serve(t, config)
		return len(tally(10, func(int) string { return e.chat(story, extra).get(content).Str }))
	}
	assert.Equal(t, 10, texts(sim.Config{Reasoning: true, IgnoreTemperature: true}, greedy+`,"reasoning_effort":"minimal"`))
	assert.Equal(t, 1, texts(sim.Config{TopTokenOnly: true}, `,"temperature":1`))
}

func TestHonestOdditiesOfUsage(t *testing.T) {
	assert.Equal(t, "[22,16,24]", serve(t, sim.Config{Reasoning: true, ReasoningDetailPercent: 37.5}).
		chat("Hello", `,"max_completion_tokens":16`).get("["+reasoningTokens+",usage.completion_tokens,usage.total_tokens]").Raw)
	assert.Equal(t, "[8,163]", serve(t, sim.Config{PhantomCached: 163}).chat("Hello", "").get("usage.[prompt_tokens,prompt_tokens_details.cached_tokens]").Raw)

	for extra, want := range map[string]int64{`,"stop":" "`: 5, "": 0} {
		get := serve(t, sim.Config{TokensPastStop: 5}).chat("Hello", extra).get("usage").Get
		assert.Equal(t, want, get("total_tokens").Int()-get("prompt_tokens").Int()-get("completion_tokens").Int())
	}
	assert.Equal(t, `["","length",9,0]`, serve(t, sim.Config{Reasoning: true, EmptyUnderSmallCap: true}).
		chat("Hello", `,"max_completion_tokens":1`).get("["+content+",choices.0.finish_reason,usage.prompt_tokens,usage.completion_tokens]").Raw)
}

func TestAWrongKeyMayGetA400(t *testing.T) {
	assert.Equal(t, http.StatusBadRequest, serve(t, sim.Config{Key: "key", WrongKeyStatus: 400}).chat("Hello", "", "Authorization", "Bearer other").status)
}

func TestUsersAreCounted(t *testing.T) {
	e := serve(t, sim.Config{})
	for _, extra := range []string{"", `,"user":"a"`, `,"user":"a"`, `,"user":"b"`} {
		e.chat("Hello", extra)
	}
	assert.Equal(t, 2, e.Stats().Users)
}

func TestADatedTemplateMovesAtMidnight(t *testing.T) {
	inBubble(t, sim.Config{DatedTemplate: true}, func(t *testing.T, e endpoint) {
		byHalfDay := tally(4, func(int) string {
			defer time.Sleep(12 * time.Hour)
			return e.chat(story, scored).get(topLogprobs).Raw
		})
		assert.Len(t, byHalfDay, 2)
	})
}
