package behaviour

import (
	"fmt"
	"math"

	"driftgate/checks/internal/list"
	"driftgate/checks/stats"
	"driftgate/probes/families"
)

// confidence is that of every statement of what a pass rules out.
const confidence = 0.95

// briefShares is how much larger a share the windows of version 1 logs rule out. Some have only 18 prompts.
const briefShares = 1.5

// bands are the two gaps from which a reply is far, and foreign.
type bands struct{ far, foreign float64 }

// foreignTest looks for replies of another backend. Raising the alarm and ruling a swap out are separate
// questions: the first bets on all replies, and the second counts unscored ones as the swap, and needs distinct prompts.
type foreignTest struct {
	bands
	// borrowed are the bands for a reply that is held against another route's samples.
	borrowed bands
	traits   traits
	// cap is the honest rate of foreign replies, and lastingCap that of prompts which stay far for a whole window.
	cap, lastingCap float64

	// outlying is the far band, widened for a window in which all replies scatter more.
	outlying, outlyingCap float64
	// strikes is how often one prompt may count against the endpoint.
	strikes int

	alarmAt  int
	evidence []float64

	// lasting prompts are far again and again. Pending ones need more replies to tell.
	lasting, pending, unanswered []*account
	// farTally and foreignTally count the replies to all other prompts.
	farTally, foreignTally stats.Tally
	// distinct counts the prompts with a scored reply, with the lasting ones as hits.
	distinct stats.Tally
	// farRate and foreignRate are what a pass rules out in each band.
	farRate, foreignRate float64
}

func (t *foreignTest) bandsOf(e *entry) bands {
	if e.borrowed {
		return t.borrowed
	}
	return t.bands
}

func (t *foreignTest) isFar(e *entry) bool     { return e.gap > t.bandsOf(e).far }
func (t *foreignTest) isForeign(e *entry) bool { return e.gap > t.bandsOf(e).foreign }

// isOutlying is true of a close relative's replies, which are no further out than a host's rare states.
func (t *foreignTest) isOutlying(e *entry) bool {
	return t.isForeign(e) || t.isFar(e) && e.gap > t.outlying
}

// noisiest are the bands of the noisiest host, which only another model's replies pass.
func (s *Signature) noisiest(b bands) bands {
	wide := s.metric().limits(Noise{Scatter: 1}).foreign
	return bands{max(b.far, wide), max(b.foreign, wide)}
}

func (s *Signature) testForeign(l *ledger, b bands, options Options) *foreignTest {
	const (
		// leastLastingCap lets three lasting prompts of 48 reject, and two keep a window from passing.
		leastLastingCap = 0.0015
		// A rate must lie this far above the cap for an honest endpoint ever to rule it out.
		capMargin = 2
	)
	t := &foreignTest{bands: b, borrowed: s.noisiest(b), traits: s.metric().traits()}
	// Near-ties tip over for a whole day. How often they do so late in a reply tells how often they do early.
	firsts := list.Where(l.scored(), func(e *entry) bool { return !e.repeat && !t.isFar(e) })
	moved := tally(firsts, func(e *entry) bool { return s.moved(e) })
	t.lastingCap = leastLastingCap + t.traits.forkRate*moved.Rate()
	// Scatter carries one reply in 3,000 three times as far as the median one.
	t.cap, t.outlying = s.Range.ForeignCap, 3*stats.Quantile(0.5, l.gaps())
	// One recorded host has 7% of its replies in a far state, and an honest oddity recurs on the same prompt.
	const farStates = 0.15
	t.outlyingCap, t.strikes = farStates+t.cap, 1
	if s.Mode == families.Items && !s.Greedy && s.design().sampling {
		// Sampling is nearly all of their noise. Approval saw that in full, and it does not keep to one prompt.
		const sampledFar, sampledStrikes = 0.04, 3
		t.outlyingCap, t.strikes = sampledFar+t.cap, sampledStrikes
	}
	if options.Brief {
		t.traits.share *= briefShares
	}
	t.farRate = t.traits.share * t.traits.farPower
	t.foreignRate = max(t.traits.share*t.traits.foreignPower, capMargin*t.cap)
	t.bet(l, options)
	t.sort(l)
	return t
}

// moved reports whether a prompt now gives none of its enrolled replies, where that is more than sampling.
func (s *Signature) moved(e *entry) bool {
	// The bands of lists that varied at approval allow for that already.
	return (s.Mode == families.Greedy || s.Repeats()) && nearest(s.metric())(nil, e.sample, e.account.Samples) > 0
}

// bet stakes half on foreign replies, and half on outlying ones.
func (t *foreignTest) bet(l *ledger, options Options) {
	bets := []struct {
		stats.Book
		tell func(*entry) bool
		cap  float64
		told map[*account]int
	}{{tell: t.isForeign, cap: t.cap, told: map[*account]int{}}, {tell: t.isOutlying, cap: t.outlyingCap, told: map[*account]int{}}}
	for _, e := range l.scored() {
		evidence := 0.0
		for i := range bets {
			if b, limit := &bets[i], bets[i].cap; b.told[e.account] < t.strikes {
				if !e.repeat {
					limit += t.lastingCap
				}
				if b.tell(e) {
					b.told[e.account]++
				}
				b.Settle(fmt.Sprint(e.provenance.Route(), options.Announces(e.provenance.Fingerprint)), b.tell(e), limit)
			}
			evidence += bets[i].Evidence() / float64(len(bets))
		}
		if t.evidence = append(t.evidence, evidence); t.alarmAt == 0 && evidence >= 1/options.Alpha {
			t.alarmAt = len(t.evidence)
		}
	}
}

// sort tells prompts that stay far from those that met a rare state, and tallies the rest.
func (t *foreignTest) sort(l *ledger) {
	const (
		// leastFarRate is how often an honest reply may be far on a rough day, even if no other was in this window.
		leastFarRate = 0.04
		// byChance keeps lasting prompts on an honest endpoint to one window in 200.
		byChance    = 1e-4
		mostRepeats = 8
	)
	mostlyFar := func(a *account) bool { return tally(a.scored, t.isFar).Rate() > 0.5 }
	rare := tally(list.Where(l.scored(), func(e *entry) bool { return !mostlyFar(e.account) }), t.isFar)
	for _, a := range l.accounts {
		far := tally(a.scored, t.isFar)
		if a.unanswered() {
			t.unanswered = append(t.unanswered, a)
			continue
		}
		lasts := mostlyFar(a) && far.Tail(max(leastFarRate, rare.Rate())) <= byChance
		if len(a.scored) > 0 {
			t.distinct.Add(lasts)
		}
		if lasts {
			t.lasting = append(t.lasting, a)
			continue
		}
		// Where another model's replies often match, one match does not clear a prompt.
		if (mostlyFar(a) || far.Rate() == 0.5 && !t.traits.mixable) && a.replies() < mostRepeats && a.open() {
			t.pending = append(t.pending, a)
		}
		t.farTally.Trials, t.farTally.Hits = t.farTally.Trials+a.replies(), t.farTally.Hits+far.Hits+a.unscored
		t.foreignTally.Trials, t.foreignTally.Hits = t.foreignTally.Trials+a.replies(), t.foreignTally.Hits+tally(a.scored, t.isForeign).Hits+a.unscored
	}
}

// confirmed reports whether foreign replies, or lasting prompts, are more than an honest endpoint has.
func (t *foreignTest) confirmed(alpha float64) bool {
	return t.alarmAt > 0 || t.distinct.Tail(t.lastingCap) <= alpha
}

// doubtful reports whether too many prompts stay far or unanswered for a pass.
func (t *foreignTest) doubtful() bool {
	// The cap is twice the honest rate or more, so this holds back well under one honest window in a thousand.
	const byChance = 0.01
	suspects := stats.Tally{Trials: t.distinct.Trials + len(t.unanswered), Hits: t.distinct.Hits + len(t.unanswered)}
	return suspects.Hits > 1 && suspects.Tail(t.lastingCap) <= byChance
}

// excludes reports whether the tallies, after more clean replies, would rule out a swap that is routed at random.
// Most of the stake is on no far reply at all, which is what lets a clean window end early.
func (t *foreignTest) excludes(more int) bool {
	const onNone, onFewFar, onFewForeign = 0.85, 0.05, 0.1
	far, foreign := t.farTally, t.foreignTally
	far.Trials, foreign.Trials = far.Trials+more, foreign.Trials+more
	return onNone*far.None(t.farRate)+onFewFar*far.Below(t.farRate)+onFewForeign*foreign.Below(t.foreignRate) >= 1/(1-confidence)
}

// stretch is how many clean replies rule the share out, and so how many distinct prompts a pass needs.
func (t *foreignTest) stretch() int {
	return int(math.Ceil(math.Log(1-confidence) / math.Log(1-t.farRate)))
}

// share is the part of the traffic on which the window has ruled out another model, however it is routed.
func (t *foreignTest) share() float64 {
	share := t.traits.share
	if t.farTally.Hits > 0 {
		share = t.foreignRate / t.traits.foreignPower
	}
	prompts := stats.Tally{Trials: t.distinct.Trials + len(t.unanswered), Hits: t.distinct.Hits + len(t.unanswered)}
	// Repeats find nearly every prompt that is routed away, once any is suspected.
	if prompts.Hits == 0 {
		return min(1, max(share, prompts.Upper(confidence)/t.traits.farPower))
	}
	return min(1, max(share, prompts.Upper(confidence)))
}
