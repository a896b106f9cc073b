package behaviour

import (
	"math"
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/stats"
	"driftgate/probes"
)

// Result is a [Comparison] with what it takes to explain and to continue it.
type Result struct {
	Comparison
	// Wants lists the probes to send next. Urgent is set if they test or explain a confirmed change.
	Wants  []probes.ID
	Urgent bool
	// Doubt says what keeps an open window from passing, if it is more than too few replies.
	Doubt Doubt

	options   Options
	signature *Signature
	ledger    *ledger
	foreign   *foreignTest
	shift     shiftTest
	errors    errorTest
}

// Doubt is a reason not to pass.
type Doubt int

// Doubts.
const (
	NoDoubt Doubt = iota
	// Suspicious is set when replies look changed, but not surely.
	Suspicious
	// Lacking is set when too many replies cannot be scored.
	Lacking
	// SingledOut is set when errors hit behaviour prompts and spare other probes.
	SingledOut
)

// Options say how to compare.
type Options struct {
	Alpha float64
	// Quick buys no more replies than the stated confidence needs.
	Quick bool
	// Brief is set for a window of a version 1 log, which cannot be made longer.
	Brief bool
	// BesideLogprobs is set when the window also asks for logprobs, so that not asking is a condition of its own.
	BesideLogprobs bool
	// Announces tells a new fingerprint. Replies with one get a bet of their own.
	Announces func(fingerprint string) bool
}

// Compare holds a window against the signature.
func (s *Signature) Compare(w *window.Index, options Options) *Result {
	alpha := options.Alpha
	r := &Result{options: options, signature: s, ledger: s.ledgerOf(w), Comparison: Comparison{Mode: s.Mode, Alpha: alpha, Outcome: Undecided, Confidence: confidence}}
	if s.Empty() {
		r.foreign = &foreignTest{}
		return r
	}
	r.foreign = s.testForeign(r.ledger, bands{s.Range.Far, s.Range.Foreign}, options)
	r.shift = s.testShifts(r.ledger, alpha)
	r.Change = r.classify()
	// A change to all replies must not count towards the share of those that are another model's.
	const beyondShift, calmest = 3, 0.25
	if wide := min(beyondShift*stats.Quantile(calmest, r.ledger.gaps()), hostedForeign); r.Change == PartOfTraffic && wide > s.Range.Far && r.foreign.traits.mixable {
		r.foreign.bands = bands{wide, max(wide, s.Range.Foreign)}
	}
	r.summarise()
	if r.Change == SmallShift {
		// A waiver of this shift must not admit another model, so the search goes on beyond it.
		wide := min(beyondShift*r.MedianGap, s.metric().traits().widest)
		r.foreign = s.testForeign(r.ledger, s.noisiest(bands{max(wide, s.Range.Far), max(wide, s.Range.Foreign)}), options)
		if r.foreign.confirmed(alpha) {
			r.Change = PartOfTraffic
			r.summarise()
		}
	}
	if s.design().sampling {
		r.errors = s.testErrors(w, r.stretch(), alpha)
	}
	r.settle()
	return r
}

// classify says what kind of change the window shows, if any.
func (r *Result) classify() Change {
	s, foreign := r.signature, r.foreign.confirmed(r.Alpha)
	if !foreign && r.shift.standing != beyond {
		return ""
	}
	all, uncapped := s.sidesIn(r.ledger, r.ledger.scored()), s.estimator()
	uncapped.divergence = s.metric().divergence
	switch {
	case r.condition() != "", r.splits(foreign):
		return PartOfTraffic
	case s.anotherModel(all):
		return AnotherModel
	case s.anotherModel(r.shift.prompts), root(uncapped.square(all).Mean) >= s.metric().traits().anotherModel:
		// Most prompts are near, but some are too far for any waiver of a small shift to cover.
		return PartOfTraffic
	default:
		return SmallShift
	}
}

// splits reports whether the replies fall into far ones and calm ones, rather than having all moved.
func (r *Result) splits(foreign bool) bool {
	// With all of the traffic changed, up to a quarter of the replies can look calm.
	const mostFar = 0.75
	s, f, scored := r.signature, r.foreign, r.ledger.scored()
	calm := list.Where(scored, func(e *entry) bool { return !f.isFar(e) })
	firsts := list.Where(scored, func(e *entry) bool { return !e.repeat })
	if len(calm) == 0 || tally(firsts, f.isFar).Rate() >= mostFar || !foreign && tally(scored, f.isForeign).Lower(confidence) <= f.cap {
		return false
	}
	return s.estimator().square(s.sidesIn(r.ledger, calm)).Lower(confidence) <= s.Range.UsualShift*s.Range.UsualShift
}

func (r *Result) exhausted() bool { return len(r.ledger.entries) >= r.signature.design().mostReplies }

// looksAtShares reports whether a pass must rule out a swap on part of the traffic.
func (r *Result) looksAtShares() bool {
	return r.signature.design().sampling && r.foreign.traits.share > 0
}

// stretch is how many distinct prompts a pass needs.
func (r *Result) stretch() int {
	if r.looksAtShares() {
		return min(r.foreign.stretch(), len(r.signature.Prompts))
	}
	return min(r.signature.design().look, len(r.signature.Prompts))
}

// suspects reports whether some prompt is in doubt, so that all the others are worth asking.
func (r *Result) suspects() bool { return len(r.foreign.lasting)+len(r.foreign.unanswered) > 0 }

// sweep is how many replies every prompt then gets, so that nine in ten of those that are routed away show.
func (r *Result) sweep() int {
	const wanted = 0.9
	if power := r.foreign.traits.farPower; power > 0 {
		return int(math.Ceil(math.Log(1-wanted) / math.Log(1-power)))
	}
	return 1
}

// excludes reports whether the window has ruled out what a pass must, apart from a shift.
func (r *Result) excludes() bool {
	f := r.foreign
	unasked := tally(r.ledger.accounts, func(a *account) bool { return len(a.scored) < r.sweep() && a.open() })
	switch {
	case len(f.pending) > 0 && !r.oftenMatches(), f.doubtful(), r.errors.open, r.suspects() && unasked.Hits > 0:
		return false
	case f.distinct.Trials+len(f.unanswered) < r.stretch(), f.distinct.Trials == 0:
		return false
	case !r.looksAtShares():
		return !r.lacks()
	case r.manyOutlying():
		return false
	default:
		return f.excludes(0) && !r.suspiciousGroup() || r.exhausted() && r.withinCap()
	}
}

// oftenMatches settles prompts that are far at times, for a kind of request that has had all its replies.
// Such a signature looks for a change to all of its kind, and near-ties tip an honest long list back and forth.
func (r *Result) oftenMatches() bool {
	const mostFar = 2.0 / 3
	return !r.signature.design().sampling && r.exhausted() && tally(r.ledger.scored(), r.foreign.isFar).Rate() <= mostFar
}

// manyOutlying reports whether more replies lie out than a host's rare states explain.
func (r *Result) manyOutlying() bool {
	// Prompts that stay far have a test of their own.
	chance := list.Where(r.ledger.scored(), func(e *entry) bool { return !slices.Contains(r.foreign.lasting, e.account) })
	return tally(chance, r.foreign.isOutlying).Rate() > r.foreign.outlyingCap
}

// withinCap lets a full window pass on a rough day, when foreign replies are too many to rule
// the usual share out, but are not shown to exceed their cap. The pass states the larger share.
func (r *Result) withinCap() bool { return r.foreign.foreignTally.Lower(confidence) <= r.foreign.cap }

// suspiciousGroup reports whether half of some route's replies are foreign, however few it has had.
func (r *Result) suspiciousGroup() bool {
	byRoute := map[string]stats.Tally{}
	for _, e := range r.ledger.scored() {
		t := byRoute[e.provenance.Route()]
		t.Add(r.foreign.isForeign(e))
		byRoute[e.provenance.Route()] = t
	}
	for _, t := range byRoute {
		if 2*t.Hits >= t.Trials {
			return true
		}
	}
	return false
}

// lacks reports whether so many replies cannot be scored that more would not help.
func (r *Result) lacks() bool {
	unscored := tally(r.ledger.entries, func(e *entry) bool { return !e.scored && (!e.account.unanswered() || len(r.foreign.unanswered) > 1) })
	if !r.looksAtShares() {
		return 2*unscored.Hits > unscored.Trials && unscored.Hits >= 2*r.signature.design().opening
	}
	return unscored.Hits >= r.signature.design().opening && unscored.Rate() >= r.foreign.foreignRate
}

// settle sets the outcome, and what to send next.
func (r *Result) settle() {
	f := r.foreign
	switch {
	case r.Change != "":
		r.Outcome = Confirmed
		if r.Wants = r.explanation(); len(r.Wants) > 0 {
			r.Urgent = true
		} else if r.Change == SmallShift && !r.excludes() {
			r.Wants, r.Doubt = r.nextPrompts(), Suspicious
		}
	case r.errors.singledOut:
		r.Doubt = SingledOut
	case r.lacks():
		r.Doubt = Lacking
	case r.excludes() && r.shift.standing <= unusual:
		r.Outcome = Cleared
	default:
		r.Wants = r.nextPrompts()
		// A stray far reply in a window that an outage cut short is no ground for suspicion.
		foreign := tally(r.ledger.scored(), f.isForeign)
		const byChance = 0.1
		switch {
		case foreign.Tail(f.cap+f.lastingCap) <= byChance, len(f.lasting) > 0,
			r.shift.standing >= unsettled && r.shift.square.Lower(confidence) > r.Shift.Usual*r.Shift.Usual:
			r.Doubt = Suspicious
		case len(r.Wants) == 0 && r.Ledger.Unscored > 0:
			r.Doubt = Lacking
		case len(r.Wants) == 0:
			r.Doubt = Suspicious
		}
	}
	if r.Outcome == Cleared && r.looksAtShares() {
		share := f.share()
		if !f.excludes(0) {
			share = max(share, f.foreignTally.Upper(confidence)/f.traits.foreignPower)
		}
		r.Foreign.Excluded = math.Ceil(100*min(1, share+r.errors.doubt)-1e-9) / 100
		r.Shifted.Excluded = r.Foreign.Excluded
	}
}

func (r *Result) summarise() {
	s, f, scored := r.signature, r.foreign, r.ledger.scored()
	far, foreign := tally(scored, f.isFar), tally(scored, f.isForeign)
	r.AlarmAt, r.MedianGap = f.alarmAt, stats.Rounded(stats.Quantile(0.5, r.ledger.gaps()))
	r.Shifted = BandTest{Band: Band{f.far, f.cap}, Tells: far.Hits}
	r.Foreign = BandTest{Band: Band{f.foreign, f.cap}, Tells: foreign.Hits}
	r.Ledger = &Ledger{
		Matched: foreign.Trials - foreign.Hits, Foreign: foreign.Hits, Prompts: f.distinct.Trials,
		Unscored: r.ledger.failed + len(r.ledger.entries) - len(scored),
	}
	// Repeats go to the prompts that were far, and would overstate the share.
	firsts := tally(list.Where(scored, func(e *entry) bool { return !e.repeat }), f.isFar)
	if len(f.lasting) == 0 {
		firsts = far
	}
	const twoSided = 0.975
	r.Share = stats.Interval{Estimate: stats.Rounded(firsts.Rate()), Low: stats.Rounded(firsts.Lower(twoSided)), High: stats.Rounded(firsts.Upper(twoSided))}
	r.Replies = make([]ScoredReply, len(scored))
	for i, e := range scored {
		r.Replies[i] = ScoredReply{Gap: stats.Rounded(e.gap), Reserved: e.repeat, Evidence: stats.Rounded(math.Log10(f.evidence[i]))}
	}

	square := r.shift.square
	if r.Change != "" {
		e := s.estimator()
		e.divergence = s.metric().divergence
		square = e.square(r.shift.prompts)
	}
	r.Shift = &Shift{Scatter: s.Noise.Scatter, Usual: s.Range.UsualShift, Limit: s.Range.ShiftLimit}
	if square.Terms > 0 {
		r.Shift.Estimate, r.Shift.Low = stats.Rounded(root(square.Mean)), stats.Rounded(root(square.Lower(confidence)))
		if high := square.Upper(confidence); !math.IsInf(high, 1) {
			r.Shift.High = stats.Rounded(root(high))
		}
	}
}
