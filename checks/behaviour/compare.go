package behaviour

import (
	"fmt"
	"math"

	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/internal/words"
	"driftgate/checks/stats"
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

// Test is a [Comparison] with what it takes to continue it.
type Test struct {
	Comparison
	Signature *Signature
	// main and reserve bet on separate prompts, and overall counts both towards a pass.
	main, reserve book
	overall       stakes
	// Asked counts replies, scored or not. Lacking counts those without the channel.
	Asked, Lacking int
	asks           map[int]*promptRecord
	confirmed      bool
	// Wants lists the prompts to send before looking again.
	Wants []probes.ID
}

// promptRecord is what one prompt has shown in this window.
type promptRecord struct {
	replies, shiftedTells, foreignTells int
}

// Compare replays a window against a signature, one reply at a time.
func Compare(s *Signature, observations []probes.Observation, alpha float64, newFingerprint func(string) bool) *Test {
	w := window.New(observations)
	c := &Test{Signature: s, asks: map[int]*promptRecord{}, Comparison: Comparison{
		Mode: s.Mode, Alpha: alpha, Confidence: 1 - metricFor(s.Mode).miss,
	}}
	prompts := map[probes.ID]Prompt{}
	for _, prompt := range s.Prompts {
		prompts[s.Prompt(prompt.Index)], c.asks[prompt.Index] = prompt, &promptRecord{}
	}
	for _, o := range w.Replies {
		if prompt, enrolled := prompts[o.Probe]; enrolled {
			c.score(o, prompt, newFingerprint(o.Provenance.Fingerprint))
		}
	}
	c.summarise()
	c.Outcome = c.outcome()
	c.Wants = c.nextPrompts(w)
	return c
}

func (c *Test) score(o probes.Observation, prompt Prompt, newFingerprint bool) {
	s := c.Signature
	c.Asked++
	sample, measured := s.sampleOf(o)
	if !measured {
		// A reply that hides the channel is no evidence of a swap, but could be one.
		c.Lacking++
		c.overall.foreign.Add(true)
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
			group.shifted.Settle(shifted, s.Shifted.Cap)
		}
		if record.foreignTells < m.strikes {
			group.foreign.Settle(foreign, m.capAfter(s.Foreign, record.replies))
		}
	}
	if foreign && c.awaitsRepeat(record) {
		// Twice running is no small share of the traffic. The shifted band keeps the tell.
		c.overall.foreign.WithdrawTell()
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
		Gap: stats.Rounded(gap), Reserved: prompt.reserved(), Evidence: stats.Rounded(math.Log10(evidence)), Provenance: o.Provenance,
	})
	if c.AlarmAt == 0 && evidence >= 1/c.Alpha {
		c.AlarmAt = len(c.Replies)
	}
	c.confirmed = c.confirmed || prompt.reserved() && c.reserve.evidence() >= confirmingEvidence
}

// awaitsRepeat reports whether a prompt's only reply was a tell that a near-tie may explain.
func (c *Test) awaitsRepeat(record *promptRecord) bool {
	return metricFor(c.Mode).forks && record.replies == 1 && record.foreignTells == 1
}

func (c *Test) summarise() {
	s := c.Signature
	gaps := list.Each(c.Replies, func(reply ScoredReply) float64 { return reply.Gap })
	c.MedianGap = stats.Quantile(0.5, gaps)
	const shiftedMargin = 2.5
	m := metricFor(s.Mode)
	c.Shifted = BandTest{s.Shifted, tellsIn(gaps, s.Shifted.Tolerance), s.Shifted.excluded(m.leastExcluded, shiftedMargin)}
	c.Foreign = BandTest{s.Foreign, tellsIn(gaps, s.Foreign.Tolerance), s.Foreign.excluded(m.leastExcluded, m.capMargin)}
	const confidence = 0.975
	tells := c.Telling().Tells
	c.Share = stats.Interval{
		Estimate: stats.Rounded(stats.Share(tells, len(gaps))),
		Low:      stats.Rounded(stats.LowerBound(tells, len(gaps), confidence)),
		High:     stats.Rounded(stats.UpperBound(tells, len(gaps), confidence)),
	}
}

// Telling is the band that describes the change: the narrow one only if it holds clearly more than its cap.
func (c *Test) Telling() BandTest {
	slight := c.Shifted.Tells - c.Foreign.Tells
	if stats.Share(slight, len(c.Replies)-c.Foreign.Tells) > c.Shifted.Cap {
		return c.Shifted
	}
	return c.Foreign
}

func (c *Test) outcome() Outcome {
	switch {
	case c.AlarmAt > 0 && c.confirmed:
		return Confirmed
	case c.AlarmAt > 0:
		return Alarmed
	case c.excludes(c.overall) && (!c.main.suspicious() || c.Asked >= mostReplies):
		return Cleared
	default:
		return Undecided
	}
}

// excludes reports whether the tallies rule out both bands' shares of swapped traffic.
func (c *Test) excludes(s stakes) bool {
	return c.rulesOut(s.shifted.Tally, c.Shifted) && c.rulesOut(s.foreign.Tally, c.Foreign)
}

func (c *Test) rulesOut(t stats.Tally, band BandTest) bool {
	return t.Below(band.Excluded) >= 1/(1-c.Confidence)
}

// LacksChannel reports whether so many replies lack the channel that more would not help.
func (c *Test) LacksChannel() bool {
	return c.Lacking >= firstLook && stats.Share(c.Lacking, c.Asked) >= c.Foreign.Excluded/2
}

// Sounded reports whether the evidence passed the threshold, confirmed or not.
func (c *Test) Sounded() bool { return c != nil && c.AlarmAt > 0 }

// Fits is stricter than a pass. A noisy backend has a wide honest range, which a
// close relative can lie within; the relative's typical gap gives it away.
func (c *Test) Fits() bool {
	s := c.Signature
	return c.Outcome == Cleared && c.MedianGap <= (s.TypicalGap+s.Shifted.Tolerance)/2
}

// AwaitsReserve reports whether the alarm has sounded and no reserved prompt has been scored yet.
func (c *Test) AwaitsReserve() bool {
	return c.Outcome == Alarmed && c.reserve.all.foreign.Replies == 0
}

// Describe says how many replies were tells.
func (c *Test) Describe() string {
	band := c.Telling()
	gaps := list.Each(c.Replies, func(reply ScoredReply) float64 { return reply.Gap })
	text := fmt.Sprintf("%d of %d replies lie outside the honest range", band.Tells, len(c.Replies))
	if band.Tells == 0 {
		return text
	}
	tells := list.Where(gaps, func(gap float64) bool { return gap > band.Tolerance })
	return fmt.Sprintf("%s (gap %.2g, tolerance %.2g): %s of traffic (95%% interval %s to %s)", text,
		stats.Quantile(0.5, tells), band.Tolerance, words.Percent(c.Share.Estimate), words.Percent(c.Share.Low), words.Percent(c.Share.High))
}

// Worth says what a pass rules out.
func (c *Test) Worth() string {
	if c.Outcome != Cleared {
		return words.Plural(len(c.Replies), "reply") + " scored"
	}
	return fmt.Sprintf("%d replies rule out a gap over %.2g on %s of traffic, or over %.2g on %s (%s confidence)", len(c.Replies),
		c.Foreign.Tolerance, words.Percent(c.Foreign.Excluded), c.Shifted.Tolerance, words.Percent(c.Shifted.Excluded), words.Percent(c.Confidence))
}
