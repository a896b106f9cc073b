package checks

import (
	"math"

	"driftgate/probes"
)

const (
	// firstLook is enough replies to catch a full swap before more are bought.
	firstLook   = 8
	largestLook = 32
	mostReplies = 512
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
	asks           map[int]*promptRecord
	confirmed      bool
	wants          []probes.ID
}

// promptRecord is what one prompt has shown in this window.
type promptRecord struct {
	replies, shiftedTells, foreignTells int
}

// compare replays the window against a baseline, one reply at a time.
func (e *Evidence) compare(baseline *Baseline) *comparison {
	s := &baseline.Signature
	c := &comparison{signature: s, asks: map[int]*promptRecord{}, Comparison: Comparison{
		Mode: s.Mode, Alpha: e.Alpha, Confidence: 1 - metricFor(s.Mode).miss,
	}}
	prompts := map[probes.ID]Prompt{}
	for _, prompt := range s.Prompts {
		prompts[s.Prompt(prompt.Index)], c.asks[prompt.Index] = prompt, &promptRecord{}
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
	record, m := c.asks[prompt.Index], metricFor(s.Mode)
	shifted, foreign := gap > s.Shifted.Tolerance, gap > s.Foreign.Tolerance
	for _, group := range append(bets.groups(route), &c.overall) {
		if record.shiftedTells < m.strikes {
			group.shifted.settle(shifted, s.Shifted.Cap)
		}
		if record.foreignTells < m.strikes {
			group.foreign.settle(foreign, m.capAfter(s.Foreign, record.replies))
		}
	}
	if foreign && c.awaitsRepeat(record) {
		// Twice running is no small share of the traffic. The shifted band keeps the tell.
		c.overall.foreign.withdrawTell()
	}
	record.replies++
	if shifted {
		record.shiftedTells++
	}
	if foreign {
		record.foreignTells++
	}

	evidence := c.main.evidence()
	c.Replies = append(c.Replies, ScoredReply{
		Gap: rounded(gap), Reserved: prompt.reserved(), Evidence: rounded(math.Log10(evidence)), provenance: o.Provenance,
	})
	if c.AlarmAt == 0 && evidence >= 1/c.Alpha {
		c.AlarmAt = len(c.Replies)
	}
	c.confirmed = c.confirmed || prompt.reserved() && c.reserve.evidence() >= confirmingEvidence
}

// awaitsRepeat reports whether a prompt's only reply was a tell that a near-tie may explain.
func (c *comparison) awaitsRepeat(record *promptRecord) bool {
	return metricFor(c.Mode).forks && record.replies == 1 && record.foreignTells == 1
}

func (c *comparison) summarise() {
	s := c.signature
	gaps := each(c.Replies, func(reply ScoredReply) float64 { return reply.Gap })
	c.MedianGap = quantile(0.5, gaps)
	const shiftedMargin = 2.5
	m := metricFor(s.Mode)
	c.Shifted = BandTest{s.Shifted, tellsIn(gaps, s.Shifted.Tolerance), s.Shifted.excluded(m.leastExcluded, shiftedMargin)}
	c.Foreign = BandTest{s.Foreign, tellsIn(gaps, s.Foreign.Tolerance), s.Foreign.excluded(m.leastExcluded, m.capMargin)}
	const confidence = 0.975
	tells := c.telling().Tells
	c.Share = Interval{
		Estimate: rounded(share(tells, len(gaps))),
		Low:      rounded(lowerBound(tells, len(gaps), confidence)),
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
	case c.excludes(c.overall) && (!c.main.suspicious() || c.asked >= mostReplies):
		return Cleared
	default:
		return Undecided
	}
}

// excludes reports whether the tallies rule out both bands' shares of swapped traffic.
func (c *comparison) excludes(s stakes) bool {
	return c.rulesOut(s.shifted.tally, c.Shifted) && c.rulesOut(s.foreign.tally, c.Foreign)
}

func (c *comparison) rulesOut(t tally, band BandTest) bool {
	return t.below(band.Excluded) >= 1/(1-c.Confidence)
}

// lacksChannel reports whether so many replies lack the channel that more would not help.
func (c *comparison) lacksChannel() bool {
	return c.lacking >= firstLook && share(c.lacking, c.asked) >= c.Foreign.Excluded/2
}

// alarmed reports whether the evidence passed the threshold, confirmed or not.
func (c *comparison) alarmed() bool { return c != nil && c.AlarmAt > 0 }

// fits is stricter than a pass. A noisy backend has a wide honest range, which a
// close relative can lie within; the relative's typical gap gives it away.
func (c *comparison) fits() bool {
	s := c.signature
	return c.Outcome == Cleared && c.MedianGap <= (s.TypicalGap+s.Shifted.Tolerance)/2
}
