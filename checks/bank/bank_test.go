package bank_test

import (
	"cmp"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/checks/bank"
	"driftgate/checks/internal/list"
	"driftgate/probes/families"
)

func matchOf(write func() []int) bank.Match {
	b := bank.BuiltIn()
	return b.Match(b.Locate(list.Each(list.Indexes(bank.Replies), func(int) families.NumberFeatures { return families.FeaturesOf(write()) })))
}

func TestTheWeightsAreForTodaysFeatures(t *testing.T) {
	b := bank.BuiltIn()
	assert.Equal(t, families.Numbers.Version, b.Features)
	assert.Len(t, families.NumberIDs(), bank.Replies)
	require.Len(t, b.Models, 90)
	for _, model := range b.Models {
		assert.Len(t, model.Weights, families.NumberFeatureCount)
	}
}

func TestEachModelsHabitsLeadToIt(t *testing.T) {
	b := bank.BuiltIn()
	for m, model := range b.Models {
		// Every feature leans a deviation the way that the model's weight does.
		var leaning families.NumberFeatures
		for i, weight := range model.Weights {
			leaning = append(leaning, byte(min(max(b.Centre[i]+b.Spread[i]*float32(cmp.Compare(int8(weight), 0)), 0), math.MaxUint8)))
		}
		match := b.Match(b.Locate([]families.NumberFeatures{leaning}))
		assert.True(t, match.Named() && match.Includes(m), model.Name)
		assert.False(t, match.RulesOut(m), model.Name)
		assert.True(t, match.RulesOut((m+len(b.Models)/2)%len(b.Models)), model.Name)
		assert.False(t, match.RulesOut(), "a model that is not listed cannot be ruled out")
	}
}

func TestCountingIsNoModelsHabit(t *testing.T) {
	for _, step := range []int{0, 1, 7, 101, families.LargestNumber - 1} {
		counting := list.Each(list.Indexes(280), func(i int) int { return 1 + i*step%families.LargestNumber })
		assert.True(t, matchOf(func() []int { return counting }).Unlisted(), "steps of %d", step)
	}
}

func TestHostsSpellingsAndTwinsAreKnown(t *testing.T) {
	b := bank.BuiltIn()
	for declared, twins := range map[string][]string{
		"us.anthropic.claude-haiku-4-5-20251001-v1:0": {"claude-haiku-4.5"},
		"gpt-5.6":                 {"gpt-5.6-sol"},
		"google/gemini-3.8-flash": {"gemini-3.7-flash", "gemini-3.8-flash"},
	} {
		listed := b.Listed(declared)
		require.Len(t, listed, 1, declared)
		assert.Equal(t, twins, b.Twins(listed[0]))
	}
	assert.Empty(t, b.Listed("gpt-4o-mini"))
}
