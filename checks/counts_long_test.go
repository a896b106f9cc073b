package checks

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

func TestLongInputIsHeldToItsKnownCount(t *testing.T) {
	long := families.RecallStart.ID(families.DefaultLength)
	for model, honest := range map[string]int{"gpt-5.1": 4325, "claude-sonnet-4-5": 4560, "claude-opus-5": 7050} {
		ref := catalogued(t, model)
		short := billedLike(ref, ref.Hello.Min, ref.ShortSystem.Min)
		assert.Equal(t, finding.Match, heldAgainst(ref, append(short, billedAs(long, honest))).Verdict, model)
		assert.Equal(t, finding.Mismatch, heldAgainst(ref, append(short, billedAs(long, honest*115/100))).Verdict, model)
	}
}

func TestUnseenReasoningBeyondTheCap(t *testing.T) {
	for _, tc := range []struct {
		model   string
		words   int
		thought bool
		rule    string
	}{
		{"gpt-5.1", 1, false, outputPadded.ID}, {"claude-sonnet-4-5", 1, false, outputPadded.ID}, {"house", 1, false, reasoningUnverified.ID},
		{"grok-4", 1, false, ""}, {"gemini-2.5-pro", 1, false, ""}, {"claude-sonnet-4-5", 1, true, ""}, {"gpt-5.1", 5, false, ""},
	} {
		reply := probes.Observation{
			Probe: families.CountID(families.Hello), Sent: probes.Sent{Cap: 1, Reasoning: true}, Finish: apis.FinishLength, Thought: tc.thought,
			Text: probes.Text{Bytes: 4 * tc.words, Words: tc.words}, Usage: &apis.Usage{Input: 8, Output: 40 + tc.words, Reasoning: 40},
		}
		r := Read(Input{Model: tc.model, Observations: slices.Repeat([]probes.Observation{reply}, 3)})
		rules := list.Each(checkUsage(r.bills, r.billFaults, nil, false).Findings, func(f finding.Finding) string { return f.Rule })
		assert.ElementsMatch(t, list.Set([]string{tc.rule}), rules, "%+v", tc)
	}
}
