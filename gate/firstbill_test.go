package gate_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"driftgate/gate/config"
	"driftgate/gate/report"
	"driftgate/probes/apis"
	"driftgate/probes/sim"
)

func TestAnEffortInTheNameHidesNoPadding(t *testing.T) {
	for declared, vocabulary := range map[string]string{"gpt-5.1-high": "o200k", "o3-mini-low": "o200k", "claude-opus-5-thinking-16k": "Claude 4.7", "gemini-2.5-flash-nothinking": "Gemma 3"} {
		for percent, want := range map[float64]report.Decision{0: report.Admitted, 12: report.Rejected} {
			e := serve(t, apis.OpenAI, func(c *sim.Config) { c.Backend.Vocabulary, c.InputPaddingPercent = vocabulary, percent })
			e.target.Endpoint.Model = declared
			got := e.vetted(config.QuickSuite)
			assert.Equal(t, want, got.Decision, "%s: %v", declared, messages(got))
		}
	}
}

func TestIdentifySaysThatAVocabularyIsWrong(t *testing.T) {
	const wrong = "wrong for the declared model"
	assert.Contains(t, fmt.Sprint(reseller(t, "claude-opus-5", "o200k").identified().Candidates), wrong)
	assert.NotContains(t, fmt.Sprint(reseller(t, "gpt-5.1", "o200k").identified().Candidates), wrong)
}
