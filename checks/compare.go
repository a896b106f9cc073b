package checks

import (
	"cmp"
	"math"
	"slices"

	"driftgate/probes"
)

const (
	// firstLook is enough replies to catch a full swap before more are bought.
	firstLook   = 8
	largestLook = 32
	mostReplies = 400
	// confirmingEvidence is what the reserved prompts must reach on their own.
	confirmingEvidence = 10
)

// comparison is a [Comparison] with what it takes to continue it.
type comparison struct {
	Comparison
	signature *Signature
	// main and reserve bet on separate prompts, and overall counts both towards a pass.
	main, reserve book
	overall       stakes
	// asked counts replies, scored or not. lacking counts those without the channel.
	asked, lacking int
	told           map[int]float64
	confirmed      bool
	wants          []probes.ID
}

// compare replays the window against a baseline, one reply at a time.
func (e *Evidence) compare(baseline *Baseline) *comparison {
	s := &baseline.Signature
	c := &comparison{signature: s, told: map[int]float64{}, Comparison: Comparison{
		Mode: s.Mode, Alpha: e.Alpha, Confidence: 1 - metricFor(s.Mode).miss,
	}}
	prompts := map[probes.ID]Prompt{}
	for _, prompt := range s.Prompts {
		prompts[s.Prompt(prompt.Index)] = prompt
	}
	for _, o := range e.replies {
		if prompt, enrolled := prompts[o.Probe]; enrolled {
			c.score(o, prompt, baseline.newFingerprint(o.Provenance.Fingerprint))
		}
	}
	c.summarise()
	c.Outcome = c.outcome()
	c.wants = e.nextPrompts(c)
	return c
}

func (c *comparison) score(o probes.Observation, prompt Prompt, newFingerprint bool) {
	s := c.signature
	c.asked++
	sample, measured := s.sampleOf(o)
	if !measured {
		// A reply that hides the channel is no evidence of a swap, but could be one.
		c.lacking++
		c.overall.foreign.add(true)
		return
	}
	gap, scored := s.gap(sample, prompt.Samples)
	if !scored {
		return
	}
	bets := &c.main
	if prompt.reserved() {
		bets = &c.reserve
	}
	route := o.Provenance.Route()
	if newFingerprint {
		route += " new-fingerprint"
	}
	// A prompt counts against the endpoint once: an honest oddity recurs on the same prompt.
	worst := c.told[prompt.Index]
	for _, group := range append(bets.groups(route), &c.overall) {
		if worst <= s.Shifted.Tolerance {
			group.shifted.add(gap > s.Shifted.Tolerance)
		}
		if worst <= s.Foreign.Tolerance {
			group.foreign.add(gap > s.Foreign.Tolerance)
		}
	}
	c.told[prompt.Index] = max(worst, gap)

	evidence := c.main.evidence(s)
	c.Replies = append(c.Replies, ScoredReply{
		Gap: rounded(gap), Reserved: prompt.reserved(), Evidence: rounded(math.Log10(evidence)), provenance: o.Provenance,
	})
	if c.AlarmAt == 0 && evidence >= 1/c.Alpha {
		c.AlarmAt = len(c.Replies)
	}
	c.confirmed = c.confirmed || prompt.reserved() && c.reserve.evidence(s) >= confirmingEvidence
}

func (c *comparison) summarise() {
	s := c.signature
	gaps := each(c.Replies, func(reply ScoredReply) float64 { return reply.Gap })
	c.MedianGap = quantile(0.5, gaps)
	c.Shifted = BandTest{s.Shifted, tellsIn(gaps, s.Shifted.Tolerance), s.Shifted.excluded()}
	c.Foreign = BandTest{s.Foreign, tellsIn(gaps, s.Foreign.Tolerance), s.Foreign.excluded()}
	const confidence = 0.975
	tells := c.telling().Tells
	c.Share = Interval{
		Estimate: rounded(share(tells, len(gaps))),
		Low:      rounded(1 - upperBound(len(gaps)-tells, len(gaps), confidence)),
		High:     rounded(upperBound(tells, len(gaps), confidence)),
	}
}

// telling is the band that describes the change: the narrow one only if it holds clearly more than its cap.
func (c *comparison) telling() BandTest {
	slight := c.Shifted.Tells - c.Foreign.Tells
	if share(slight, len(c.Replies)-c.Foreign.Tells) > c.Shifted.Cap {
		return c.Shifted
	}
	return c.Foreign
}

func (c *comparison) outcome() Outcome {
	switch {
	case c.AlarmAt > 0 && c.confirmed:
		return Confirmed
	case c.AlarmAt > 0:
		return Alarmed
	case c.excludes(c.overall) && (!c.main.suspectRoute() || c.asked >= mostReplies/2):
		return Cleared
	default:
		return Undecided
	}
}

// excludes reports whether the tallies rule out both bands' shares of swapped traffic.
func (c *comparison) excludes(s stakes) bool {
	needed := 1 / (1 - c.Confidence)
	return s.shifted.below(c.Shifted.Excluded) >= needed && s.foreign.below(c.Foreign.Excluded) >= needed
}

// lacksChannel reports whether so many replies lack the channel that more would not help.
func (c *comparison) lacksChannel() bool {
	return c.lacking >= firstLook && share(c.lacking, c.asked) >= c.Foreign.Excluded/2
}

// nextLook is how many replies to buy before looking again.
func (c *comparison) nextLook() int {
	switch {
	case c.Outcome == Cleared, c.Outcome == Confirmed, c.lacksChannel():
		return 0
	case c.asked == 0, c.Outcome == Alarmed && c.reserve.all.foreign.replies == 0:
		return firstLook
	case c.Outcome == Alarmed:
		return 2 * firstLook
	}
	// Buy what a pass would take if no further reply were a tell.
	hoped, look := c.overall, 0
	for ; look < largestLook && !c.excludes(hoped); look++ {
		hoped.shifted.add(false)
		hoped.foreign.add(false)
	}
	if look == 0 || c.asked > firstLook {
		return max(look, firstLook)
	}
	return look
}

// nextPrompts spreads the next look over the least asked prompts that can still tell.
func (e *Evidence) nextPrompts(c *comparison) []probes.ID {
	s := c.signature
	var open []probes.ID
	for _, prompt := range s.Prompts {
		id := s.Prompt(prompt.Index)
		if prompt.reserved() == (c.Outcome == Alarmed) && c.told[prompt.Index] <= s.Foreign.Tolerance && !e.givenUp(id) {
			open = append(open, id)
		}
	}
	slices.SortStableFunc(open, func(a, b probes.ID) int { return cmp.Compare(len(e.byProbe[a]), len(e.byProbe[b])) })
	return open[:max(0, min(c.nextLook(), len(open), mostReplies-c.asked))]
}

// alarmed reports whether the evidence passed the threshold, confirmed or not.
func (c *comparison) alarmed() bool { return c != nil && c.AlarmAt > 0 }

// fits is stricter than a pass. A noisy backend has a wide honest range, which a
// close relative can lie within; the relative's typical gap gives it away.
func (c *comparison) fits() bool {
	s := c.signature
	return c.Outcome == Cleared && c.MedianGap <= (s.TypicalGap+s.Shifted.Tolerance)/2
}
