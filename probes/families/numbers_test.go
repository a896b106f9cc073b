package families

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAListIsReadInAnyUsualForm(t *testing.T) {
	probe, err := All().Build(NumberIDs()[0], "window")
	require.NoError(t, err)
	rapid.Check(t, func(t *rapid.T) {
		numbers := rapid.SliceOfN(rapid.IntRange(1, LargestNumber), FewestNumbers, 270).Draw(t, "numbers")
		separator := rapid.SampledFrom([]string{",", ", ", " ", "\n", ",\r\n  ", "，", `", "`}).Draw(t, "separator")
		frame := rapid.SampledFrom([]string{"%s", "```json\n[%s]\n```", "Here are 280 numbers: %s. That makes 280.", "[%s, 0, 356,", "<think>" + strings.Repeat("1 ", 300) + "</think>%s"}).Draw(t, "frame")
		features, held := StoredFeatures(probe.Answer(fmt.Sprintf(frame, strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", separator))))
		require.True(t, held)
		assert.Equal(t, FeaturesOf(numbers), features)
	})
	for _, text := range []string{"", "I cannot do that.", strings.Repeat("7, ", FewestNumbers-1)} {
		assert.Nil(t, probe.Answer(text))
	}
}

// The bank's weights apply to exactly these features.
func TestNumberFeaturesAreFrozen(t *testing.T) {
	var numbers []int
	for i := range 280 {
		numbers = append(numbers, 1+i*i*i%LargestNumber)
	}
	assert.Equal(t, Hash("a8df75105f97d59d"), LongHash(string(FeaturesOf(numbers))))
}
