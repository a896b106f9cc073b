package checks

import (
	"fmt"
	"math"
	"slices"

	"driftgate/probes"
	"driftgate/probes/reference"
)

// comparableCounts leaves out the probe that honest routes count differently.
func comparableCounts() []probes.ID {
	return where(probes.CountIDs(), func(id probes.ID) bool { return id.Name() != probes.SpecialTokens })
}

func inputOf(o probes.Observation) int { return o.Usage.Input }

// inputCounts returns each count probe's commonest input count.
func (e *Evidence) inputCounts() map[string]int {
	counts := map[string]int{}
	for _, id := range probes.CountIDs() {
		if count, replies := commonest(each(e.billedTo(id), inputOf)); replies > 0 {
			counts[id.Name()] = count
		}
	}
	return counts
}

func (e *Evidence) enrolCounts(b *Baseline) {
	if b.Counts == nil {
		b.Counts = e.inputCounts()
	}
	pairs, _ := e.countsAgainst(b)
	b.CountOffsets = set(b.CountOffsets, each(pairs, func(pair CountPair) int { return abs(pair.excess()) }))
}

// countsAgainst pairs every reply's input count with the baseline's, and returns the replies that differ.
func (e *Evidence) countsAgainst(b *Baseline) (pairs []CountPair, offenders []probes.Observation) {
	add := func(id probes.ID, name string, expected int) {
		for _, o := range e.billedTo(id) {
			pair := CountPair{Probe: name, Expected: expected, Reported: o.Usage.Input, system: o.Sent.System}
			if slices.Contains(b.CountOffsets, abs(pair.excess())) {
				pair.Expected = pair.Reported
			}
			if pairs = append(pairs, pair); pair.differs() {
				offenders = append(offenders, o)
			}
		}
	}
	for _, id := range comparableCounts() {
		if expected, enrolled := b.Counts[id.Name()]; enrolled {
			add(id, id.Name(), expected)
		}
	}
	for _, prompt := range b.Signature.Prompts {
		if prompt.Input > 0 {
			add(b.Signature.Prompt(prompt.Index), fmt.Sprintf("prompt %d", prompt.Index), prompt.Input)
		}
	}
	return pairs, offenders
}

func (p CountPair) excess() int   { return p.Reported - p.Expected }
func (p CountPair) differs() bool { return p.excess() != 0 }

func abs(n int) int { return max(n, -n) }

// deltasOf returns each separating probe's count less Hello's, which no chat template affects.
func deltasOf(counts map[string]int) map[string]int {
	deltas := map[string]int{}
	hello, measured := counts[probes.Hello]
	for _, probe := range probes.CountProbes() {
		if count, counted := counts[probe.Name]; measured && counted && probe.Separates {
			deltas[probe.Name] = count - hello
		}
	}
	return deltas
}

// deltaDistance counts the separating probes on which two vocabularies are not seen to agree.
func deltaDistance(a, b map[string]int) int {
	return len(where(probes.CountProbes(), func(probe probes.CountProbe) bool {
		delta, measured := a[probe.Name]
		return probe.Separates && (!measured || delta != b[probe.Name])
	}))
}

// sameVocabulary allows one probe to differ. Known vocabularies differ on far more.
func sameVocabulary(a, b map[string]int) bool { return deltaDistance(a, b) <= 1 }

// vocabulary names the known family that counts like the endpoint, if there is one.
func (e *Evidence) vocabulary() string {
	deltas := deltasOf(e.inputCounts())
	families := reference.Families()
	if e.Reference != nil {
		families = append([]reference.Expectation{*e.Reference}, families...)
	}
	nearest := slices.MinFunc(families, func(a, b reference.Expectation) int {
		return deltaDistance(deltas, a.Deltas) - deltaDistance(deltas, b.Deltas)
	})
	if sameVocabulary(deltas, nearest.Deltas) {
		return nearest.Family
	}
	return ""
}

// countFinding says what kind of difference the pairs show. family is the expected vocabulary, if known.
func (e *Evidence) countFinding(rule Rule, pairs []CountPair, family string) Finding {
	differing := where(pairs, CountPair.differs)
	if len(differing) == 0 {
		return Finding{}
	}
	first := differing[0]
	return Finding{
		Rule:     rule.ID,
		Message:  describeCounts(pairs, e.vocabulary(), family),
		Expected: fmt.Sprintf("%s for %s", plural(first.Expected, "input token"), first.Probe),
		Observed: fmt.Sprintf("%s for %s", plural(first.Reported, "input token"), first.Probe),
	}
}

func describeCounts(pairs []CountPair, vocabulary, family string) string {
	differing := where(pairs, CountPair.differs)
	if vocabulary != "" && family != "" && vocabulary != family {
		return fmt.Sprintf("counts like %s, not %s", vocabulary, family)
	}
	if offset, constant := constantOffset(pairs); constant {
		return describeOffset(offset, pairs)
	}
	plain := where(pairs, func(pair CountPair) bool { return !pair.system })
	prompted := where(pairs, func(pair CountPair) bool { return pair.system })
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
	offset, count := commonest(each(pairs, CountPair.excess))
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
			plural(-offset, "input token"), verb, percent(share(-excess, expected)))
	}
	// Counts alone cannot tell the two apart.
	return fmt.Sprintf("%s that %s not sent (+%s): a hidden prompt or padding",
		plural(offset, "input token"), verb, percent(share(excess, expected)))
}

// proportionalExcess finds the percentage that explains every count under some
// way of rounding. Small counts fit several, so round figures are tried first.
func proportionalExcess(pairs []CountPair) (int, bool) {
	expected, excess := totals(pairs)
	const leeway = 8
	// An overhead that was itself read from a padded reply is too high by an unknown shift.
	for shift := 0; shift < min(pairs[0].Expected, 100); shift++ {
		mean := int(100 * share(excess+shift*len(pairs), expected-shift*len(pairs)))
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
