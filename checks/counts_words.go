package checks

import (
	"fmt"
	"math"
	"slices"

	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/words"
	"driftgate/checks/stats"
)

// countFinding says what kind of difference the pairs show. family is the expected vocabulary, if known.
func countFinding(rule finding.Rule, pairs []CountPair, vocabulary, family string) finding.Finding {
	differing := list.Where(pairs, CountPair.differs)
	if len(differing) == 0 {
		return finding.Finding{}
	}
	first := differing[0]
	return finding.Finding{
		Rule:     rule.ID,
		Message:  describeCounts(pairs, vocabulary, family),
		Expected: fmt.Sprintf("%s for %s", words.Plural(first.Expected, "input token"), first.Probe),
		Observed: fmt.Sprintf("%s for %s", words.Plural(first.Reported, "input token"), first.Probe),
	}
}

func describeCounts(pairs []CountPair, vocabulary, family string) string {
	differing := list.Where(pairs, CountPair.differs)
	if vocabulary != "" && family != "" && vocabulary != family {
		return fmt.Sprintf("counts like %s, not %s", vocabulary, family)
	}
	if offset, constant := constantOffset(pairs); constant {
		return describeOffset(offset, pairs)
	}
	plain := list.Where(pairs, func(pair CountPair) bool { return !pair.system })
	prompted := list.Where(pairs, func(pair CountPair) bool { return pair.system })
	plainOffset, plainConstant := constantOffset(plain)
	promptedOffset, promptedConstant := constantOffset(prompted)
	switch {
	case plainConstant && promptedConstant && promptedOffset == 0:
		return "without a system message, " + describeOffset(plainOffset, plain)
	case plainConstant && promptedConstant && plainOffset == 0:
		return "with a system message, " + describeOffset(promptedOffset, prompted)
	case plainConstant && promptedConstant:
		return fmt.Sprintf("%s; %+d with a system message", describeOffset(plainOffset, plain), promptedOffset)
	}
	if rate, proportional := proportionalExcess(pairs); proportional {
		direction := "high"
		if rate < 0 {
			direction = "low"
		}
		return fmt.Sprintf("counts are %d%% %s (%s)", abs(rate), direction, describeTotal(pairs))
	}
	if offset, constant := constantOffset(differing); constant {
		return fmt.Sprintf("on %d of %d replies, %s", len(differing), len(pairs), describeOffset(offset, differing))
	}
	return fmt.Sprintf("%d of %d counts differ, by no fixed amount or rate (%s)", len(differing), len(pairs), describeTotal(pairs))
}

func constantOffset(pairs []CountPair) (int, bool) {
	offset, count := list.Commonest(list.Each(pairs, CountPair.excess))
	return offset, count == len(pairs) && count > 0
}

func totals(pairs []CountPair) (expected, excess int) {
	for _, pair := range pairs {
		expected, excess = expected+pair.Expected, excess+pair.excess()
	}
	return expected, excess
}

func describeTotal(pairs []CountPair) string {
	expected, excess := totals(pairs)
	return fmt.Sprintf("%+d tokens on %d", excess, expected)
}

func describeOffset(offset int, pairs []CountPair) string {
	expected, excess := totals(pairs)
	verb := "were"
	if abs(offset) == 1 {
		verb = "was"
	}
	if offset < 0 {
		return fmt.Sprintf("%s that %s sent %[2]s not counted (-%s): dropped text or another chat template",
			words.Plural(-offset, "input token"), verb, words.Percent(stats.Share(-excess, expected)))
	}
	// Counts alone cannot tell the two apart.
	return fmt.Sprintf("%s that %s not sent (+%s): a hidden prompt or padding",
		words.Plural(offset, "input token"), verb, words.Percent(stats.Share(excess, expected)))
}

// proportionalExcess finds the percentage that explains every count under some
// way of rounding. Small counts fit several, so round figures are tried first.
func proportionalExcess(pairs []CountPair) (int, bool) {
	expected, excess := totals(pairs)
	const leeway = 8
	// An overhead that was itself read from a padded reply is too high by an unknown shift.
	for shift := 0; shift < min(pairs[0].Expected, 100); shift++ {
		mean := int(100 * stats.Share(excess+shift*len(pairs), expected-shift*len(pairs)))
		for _, step := range []int{5, 1} {
			for rate := (mean - leeway) / step * step; rate <= mean+leeway; rate += step {
				for _, round := range []func(float64) float64{math.Round, math.Ceil, math.Floor} {
					if rate != 0 && !slices.ContainsFunc(pairs, func(pair CountPair) bool {
						return int(round(float64((pair.Expected-shift)*(100+rate))/100)) != pair.Reported
					}) {
						return rate, true
					}
				}
			}
		}
	}
	return 0, false
}
