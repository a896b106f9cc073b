package checks

import (
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"driftgate/checks/internal/window"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/reference"
)

func billedAs(id probes.ID, input int) probes.Observation {
	system := id.Name() == families.ShortSystem || id.Name() == families.LongSystem
	return probes.Observation{Probe: id, Sent: probes.Sent{System: system, Cap: 1}, Usage: &apis.Usage{Input: input, Output: 1}}
}

func TestPaddingIsReportedAtItsTrueRate(t *testing.T) {
	stated := regexp.MustCompile(`^Overbilled: input counts are (\d+)% high \(\+\d+ tokens on \d+(?:; rounding allows (\d+)% to (\d+)%)?\)$`)
	rapid.Check(t, func(t *rapid.T) {
		family := rapid.SampledFrom(reference.Families()).Draw(t, "family")
		family.Exact, family.Slack = nil, 0
		hello := rapid.IntRange(family.Hello.Min, family.Hello.Max).Draw(t, "hello")
		rate := rapid.IntRange(1, 300).Draw(t, "rate")
		roundUpFrom := rapid.SampledFrom([]int{0, 50, 99}).Draw(t, "rounding")
		pad := func(count int) int { return (count*(100+rate) + roundUpFrom) / 100 }
		replies := []probes.Observation{
			billedAs(families.CountID(families.Hello), pad(hello)), billedAs(families.CountID(families.ShortSystem), pad(family.ShortSystem.Min)),
		}
		sameExcess, longest := true, 0
		for _, probe := range families.CountProbes() {
			if delta, separates := family.Deltas[probe.Name]; separates {
				replies = append(replies, billedAs(families.CountID(probe.Name), pad(hello+delta)))
				sameExcess, longest = sameExcess && pad(hello+delta)-delta == pad(hello), max(longest, delta)
			}
		}
		if sameExcess {
			t.Skip("so small a rate adds the same to every count, and cannot be told from an offset")
		}
		message := countsAgainstReference(replies, &family, 0).describe()
		figures := stated.FindStringSubmatch(message)
		require.NotNil(t, figures, message)
		low, _ := strconv.Atoi(figures[1])
		high := low
		if figures[2] != "" {
			low, _ = strconv.Atoi(figures[2])
			high, _ = strconv.Atoi(figures[3])
		}
		assert.True(t, low <= rate && rate <= high, message)
		assert.LessOrEqual(t, high-low, 1+200/longest, "a token either way on the longest text is all the doubt: %s", message)
	})
}

func TestOnlyOneSmallLastingStepIsADate(t *testing.T) {
	for name, tc := range map[string]struct {
		extra func(reply int) int
		step  int
	}{
		"a longer date":      {func(reply int) int { return min(reply/50, 1) }, 1},
		"a shorter date":     {func(reply int) int { return -2 * min(reply/50, 1) }, 2},
		"replies in flight":  {func(reply int) int { return min((reply^1+1)/50, 1) }, 1},
		"every tenth bill":   {func(reply int) int { return reply % 11 / 10 }, 0},
		"padding that stays": {func(reply int) int { return 20 * min(reply/50, 1) }, 0},
		"there and back":     {func(reply int) int { return reply / 40 % 2 }, 0},
	} {
		var replies []probes.Observation
		for reply := range 120 {
			o := billedAs(families.Script{Seed: "s", Mode: families.Greedy}.Prompt(reply%30), 40+reply%30+tc.extra(reply))
			o.At = time.Unix(int64(reply), 0)
			replies = append(replies, o)
		}
		found := readVariation(window.New(replies))
		assert.Equal(t, tc.step, found.dateStep, name)
		assert.Equal(t, tc.step == 0, len(found.odd.differing) >= 2, name)
	}
}
