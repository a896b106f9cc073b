package checks

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"driftgate/checks/baseline"
	"driftgate/checks/finding"
	"driftgate/checks/internal/window"
	"driftgate/probes"
	"driftgate/probes/families"
	"driftgate/probes/reference"
)

func catalogued(t *testing.T, model string) *reference.Expectation {
	expected, known := reference.ForModel(model)
	require.True(t, known, model)
	return &expected
}

// billedLike answers the count probes in a vocabulary, behind a chat template that gives the two greetings these counts.
func billedLike(vocabulary *reference.Expectation, hello, shortSystem int) []probes.Observation {
	replies := []probes.Observation{billedAs(families.CountID(families.Hello), hello)}
	for _, probe := range families.CountProbes() {
		if probe.Separates {
			replies = append(replies, billedAs(families.CountID(probe.Name), hello+vocabulary.Deltas[probe.Name]))
		}
	}
	const longerBy = 11
	return append(replies, billedAs(families.CountID(families.ShortSystem), shortSystem), billedAs(families.CountID(families.LongSystem), shortSystem+longerBy))
}

// heldAgainst sends every reply twice, so that any fault is reproduced.
func heldAgainst(ref *reference.Expectation, replies []probes.Observation) finding.Result {
	w := window.New(append(replies, replies...))
	return checkReference(w, readCounts(w, nil, ref))
}

func TestOnlyCatalogueModelsMayHaveAShorterTemplate(t *testing.T) {
	ref := catalogued(t, "smollm2-135m-instruct")
	bareChatML := billedLike(ref, 10, 17)
	result := heldAgainst(ref, bareChatML)
	assert.Empty(t, result.Findings)
	assert.Equal(t, "counts like SmolLM2, with a shorter chat template than the official one (9 tokens)", result.Summary)

	built := *ref
	built.AnyTemplate = false
	assert.NotEmpty(t, heldAgainst(&built, bareChatML).Findings)
	for name, replies := range map[string][]probes.Observation{
		"a token more":             billedLike(ref, 32, 18),
		"a hidden prompt":          billedLike(ref, 25, 32),
		"a dropped system message": billedLike(ref, 10, 10),
		"another vocabulary":       billedLike(catalogued(t, "qwen3"), 10, 17),
	} {
		assert.Equal(t, finding.Mismatch, heldAgainst(ref, replies).Verdict, name)
	}
}

func TestABaselinesCountsAreOnlySampledUntilOneDiffers(t *testing.T) {
	ref := catalogued(t, "gpt-4o")
	replies := billedLike(ref, 8, 13)
	b := new(baseline.Baseline)
	b.Counts, b.Vocabulary = inputCounts(window.New(replies)), ref.Family
	w := window.New(replies[:3])
	c := readCounts(w, b, ref)
	result := checkReference(w, c)
	assert.Empty(t, result.Wants)
	assert.Equal(t, finding.Match, result.Verdict)
	assert.Equal(t, "o200k", c.vocabulary)

	replies[2].Usage.Input++
	c = readCounts(w, b, ref)
	assert.Subset(t, checkReference(w, c).Wants, comparableCounts()[len(comparableCounts())-3:])
	assert.Empty(t, c.vocabulary)
}

func TestClosedModelsHaveMarginsThatPaddingExceeds(t *testing.T) {
	for model, honest := range map[string]struct{ hello, shortSystem int }{
		"gpt-5.1": {7, 12}, "gpt-6.2-sol": {7, 12}, "gemini-2.5-flash": {2, 4},
		"claude-sonnet-4-5": {8, 10}, "claude-opus-4-7": {14, 17}, "claude-opus-5": {9, 13}, "claude-opus-5-5": {11, 15},
	} {
		ref := catalogued(t, model)
		assert.Equal(t, finding.Match, heldAgainst(ref, billedLike(ref, honest.hello, honest.shortSystem)).Verdict, model)
		const identityLine = 14
		assert.Equal(t, finding.Mismatch, heldAgainst(ref, billedLike(ref, honest.hello+identityLine, honest.shortSystem+identityLine)).Verdict, model)
		for _, percent := range []int{12, 25} {
			for _, roundUpFrom := range []int{0, 50, 99} {
				replies := billedLike(ref, honest.hello, honest.shortSystem)
				for _, o := range replies {
					o.Usage.Input = (o.Usage.Input*(100+percent) + roundUpFrom) / 100
				}
				result := heldAgainst(ref, replies)
				require.NotEmpty(t, result.Findings, "%s with %d%%", model, percent)
				assert.Contains(t, result.Findings[0].Message, "Overbilled: input counts are", model)
			}
		}
	}
}

func TestCountsNeverCheckedLiveMayEachBeOneOff(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		ref := catalogued(t, rapid.SampledFrom([]string{"claude-haiku-4-5", "claude-opus-4-7", "claude-opus-5", "gemini-3.5-flash"}).Draw(rt, "model"))
		replies := billedLike(ref, ref.Hello.Min+rapid.IntRange(0, 2).Draw(rt, "more"), ref.ShortSystem.Min+2)
		for _, o := range replies[1 : 1+len(ref.Deltas)] {
			o.Usage.Input += rapid.IntRange(-1, 1).Draw(rt, "error")
		}
		assert.Empty(rt, heldAgainst(ref, replies).Findings)
	})
}

func TestClaudesThinkingPreambleIsExcusedOnlyWhileItThinks(t *testing.T) {
	ref := catalogued(t, "claude-sonnet-4-5")
	replies := billedLike(ref, 8+29, 10+29)
	assert.Equal(t, finding.Mismatch, heldAgainst(ref, replies).Verdict)
	replies[0].Thought = true
	assert.Equal(t, finding.Match, heldAgainst(ref, replies).Verdict)
}

func TestOneGenerationOfClaudeIsNotAnother(t *testing.T) {
	result := heldAgainst(catalogued(t, "claude-opus-5"), billedLike(catalogued(t, "claude-haiku-4-5"), 8, 10))
	require.NotEmpty(t, result.Findings)
	assert.Contains(t, result.Findings[0].Message, "counts like Claude 3, not Claude 4.7")
}
