package checks

import (
	"fmt"

	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/words"
	"driftgate/checks/stats"
	"driftgate/probes/reference"
)

// fault says what kind of difference the counts show. vocabulary is the measured one and family the expected one, if known.
func (c countComparison) fault(rule finding.Rule, vocabulary, family string) finding.Fault {
	differing := list.Where(c.pairs, CountPair.differs)
	if len(differing) == 0 {
		return finding.Fault{}
	}
	first := differing[0]
	found := finding.Finding{
		Rule:     rule.ID,
		Message:  fmt.Sprintf("Another vocabulary: it counts like %s, not %s", vocabulary, family),
		Expected: fmt.Sprintf("%s for %s", words.Plural(first.Expected, "input token"), first.Probe),
		Observed: fmt.Sprintf("%s for %s", words.Plural(first.Reported, "input token"), first.Probe),
	}
	if vocabulary == "" || family == "" || vocabulary == family {
		found.Message = c.describe()
	}
	return finding.Fault{Finding: found, Offenders: c.differing, Needed: 2}
}

// describe leads with what the difference means for the bill.
func (c countComparison) describe() string {
	if perMessage := c.perMessage(); perMessage != 0 {
		return fmt.Sprintf("The chat template changed: every message costs %s %s",
			words.Plural(abs(perMessage), "token"), map[bool]string{true: "more", false: "less"}[perMessage > 0])
	}
	pattern, found := c.pattern()
	_, excess := totals(c.pairs)
	switch {
	case !found:
		differing := list.Where(c.pairs, CountPair.differs)
		return fmt.Sprintf("Counted in another way: %d of %d input counts differ, by no fixed amount or rate", len(differing), len(c.pairs))
	case excess > 0:
		return "Overbilled: " + pattern
	default:
		return "Undercounted: " + pattern
	}
}

// perMessage is what each message has gained, if a chat of two has gained twice what a chat of one has.
// A hidden prompt or padding would come once.
func (c countComparison) perMessage() int {
	one, steady := constantOffset(list.Where(c.pairs, func(pair CountPair) bool { return !pair.system }))
	two, alike := constantOffset(list.Where(c.pairs, func(pair CountPair) bool { return pair.system }))
	if !steady || !alike || two != 2*one {
		return 0
	}
	return one
}

// pattern finds the simplest rule that explains every difference.
func (c countComparison) pattern() (string, bool) {
	if offset, constant := constantOffset(c.pairs); constant {
		return describeOffset(offset, c.pairs), true
	}
	plain := list.Where(c.pairs, func(pair CountPair) bool { return !pair.system })
	prompted := list.Where(c.pairs, func(pair CountPair) bool { return pair.system })
	plainOffset, plainConstant := constantOffset(plain)
	promptedOffset, promptedConstant := constantOffset(prompted)
	switch bySystem := plainConstant && promptedConstant; {
	case bySystem && promptedOffset == 0:
		return "without a system message, " + describeOffset(plainOffset, plain), true
	case bySystem && plainOffset == 0:
		return "with a system message, " + describeOffset(promptedOffset, prompted), true
	case bySystem:
		return fmt.Sprintf("%s; %+d with a system message", describeOffset(plainOffset, plain), promptedOffset), true
	case c.rate != nil:
		return c.rate.describe(), true
	}
	differing := list.Where(c.pairs, CountPair.differs)
	part := fmt.Sprintf("on %d of %d replies, ", len(differing), len(c.pairs))
	if offset, constant := constantOffset(differing); constant {
		return part + describeOffset(offset, differing), true
	}
	if rate, proportional := fitRate(differing, reference.Range{}); proportional && differing[0].assumedHello == 0 {
		return part + rate.describe(), true
	}
	return "", false
}

func (r rateFit) describe() string {
	direction := "high"
	if r.percent < 0 {
		direction = "low"
	}
	expected, excess := totals(r.pairs)
	evidence := fmt.Sprintf("%+d tokens on %d", excess, expected)
	if r.low != r.high {
		evidence += fmt.Sprintf("; rounding allows %d%% to %d%%", min(abs(r.low), abs(r.high)), max(abs(r.low), abs(r.high)))
	}
	return fmt.Sprintf("input counts are %d%% %s (%s)", abs(r.percent), direction, evidence)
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
