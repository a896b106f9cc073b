package behaviour

import (
	"fmt"
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/checks/internal/words"
	"driftgate/checks/stats"
	"driftgate/probes/families"
)

// Lacks says why a mode cannot measure an endpoint whose replies lack what it reads.
func Lacks(mode families.Kind) string { return metrics[mode].traits().lacking }

// Describe says what the signature can see, and what it cannot.
func (s *Signature) Describe() string {
	m := s.metric()
	text := fmt.Sprintf("%s on %s", m.traits().description, words.Plural(len(s.Prompts), "prompt"))
	if !s.design().sampling {
		return fmt.Sprintf("%s %s; sees a change to all such requests", text, s.Setting.Requests())
	}
	text += fmt.Sprintf("; rejects a shift that is surely beyond %s, and warns from %s", describe(m, s.Range.ShiftLimit), m.size(s.Range.UsualShift))
	if share := m.traits().share; share > 0 {
		text += fmt.Sprintf("; sees %s on %s of requests", m.traits().rival, words.Percent(max(share, 2*s.Range.ForeignCap/m.traits().foreignPower)))
	}
	return text + "; " + m.traits().blind
}

// Worth says what a pass rules out.
func (r *Result) Worth() string {
	if r.Outcome != Cleared {
		return words.Plural(len(r.Replies), "reply") + " scored"
	}
	m := r.signature.metric()
	ruledOut := "a shift over " + describe(m, max(r.Shift.High, r.Shift.Usual))
	if r.Foreign.Excluded > 0 {
		ruledOut = fmt.Sprintf("%s on %s of requests, and %s", r.rival(), words.Percent(r.Foreign.Excluded), ruledOut)
	}
	text := fmt.Sprintf("%s to %s rule out %s (%s confidence)",
		words.Plural(len(r.Replies), "reply"), words.Plural(r.Ledger.Prompts, "prompt"), ruledOut, words.Percent(r.Confidence))
	if r.Ledger.Unscored > 0 {
		text += fmt.Sprintf(", allowing for %s that could not be scored", words.Plural(r.Ledger.Unscored, "attempt"))
	}
	return text + "; a shift beyond " + m.size(r.Shift.Limit) + " would reject"
}

// rival names what a pass rules out. A closer model's replies can hide among the host's own far ones.
func (r *Result) rival() string {
	f := r.foreign
	if !f.traits.mixable {
		return f.traits.rival
	}
	// The shares of a model's distance that 95% and 40% of its replies exceed, with four degrees of freedom.
	const nearlyAll, twoInFive = 0.42, 1.0
	distance := f.far / nearlyAll
	if f.farTally.Hits > 0 {
		distance = f.foreign / twoInFive
	}
	if distance <= f.traits.anotherModel {
		return f.traits.rival
	}
	return fmt.Sprintf("%s (%s or more away)", f.traits.rival, r.signature.metric().size(distance))
}

// Evidence gives the window's figures, each with its scale.
func (r *Result) Evidence() string {
	if len(r.Replies) == 0 {
		return "no reply was scored"
	}
	shift := fmt.Sprintf("the shift is %s, and honest days stay within %s", r.ShiftSize(), r.signature.metric().size(r.Shift.Limit))
	if r.Change != "" && 2*r.Shifted.Tells < len(r.Replies) {
		// Single replies say little of such a change.
		return fmt.Sprintf("over %d replies, %s", len(r.Replies), shift)
	}
	return fmt.Sprintf("%d of %d replies lie outside the honest range; %s", r.Shifted.Tells, len(r.Replies), shift)
}

// ShiftSize puts the estimated shift into words.
func (r *Result) ShiftSize() string { return describe(r.signature.metric(), r.Shift.Estimate) }

// ShiftLimit puts the largest honest shift into words.
func (r *Result) ShiftLimit() string { return describe(r.signature.metric(), r.Shift.Limit) }

// Cause says what changed, and on which requests.
func (r *Result) Cause() string {
	where := r.where()
	switch {
	case r.Change == SmallShift:
		return fmt.Sprintf("Replies%s have shifted a little, as quantization or other settings make them: %s", where, r.Evidence())
	case r.Change == AnotherModel && where == "":
		return "Another model answers: " + r.Evidence()
	case r.Change == AnotherModel, r.condition() != "":
		return fmt.Sprintf("%s answers%s: %d of %d replies lie outside the honest range", r.culprit(), where, r.Shifted.Tells, len(r.Replies))
	}
	text := fmt.Sprintf("%s answers about %s of requests%s (95%% interval %s to %s): %d of %d replies lie outside the honest range",
		r.culprit(), words.Percent(r.Share.Estimate), where, words.Percent(r.Share.Low), words.Percent(r.Share.High), r.Shifted.Tells, len(r.Replies))
	if lasting := len(r.foreign.lasting); lasting > 1 {
		text += fmt.Sprintf(", and %d prompts get such replies again and again", lasting)
	}
	return text
}

// culprit tells another model from a copy of the approved one that computes differently.
func (r *Result) culprit() string {
	traits := r.foreign.traits
	if traits.mixable && stats.Quantile(0.5, list.Each(r.far(), func(e *entry) float64 { return e.gap })) < traits.anotherModel {
		return "A slightly different backend"
	}
	return "Another model"
}

func (r *Result) far() []*entry { return list.Where(r.ledger.scored(), r.foreign.isFar) }

// where names the kind of request or the route that a change keeps to, as a phrase that follows a word.
func (r *Result) where() string {
	s := r.signature
	switch condition, route := r.condition(), r.blamedRoute(); {
	case condition != "":
		return " " + condition
	case route != "":
		return " on route " + route
	case r.Change == SmallShift && r.shift.cohort != "":
		return " " + r.shift.cohort
	case s.Setting == families.InConversation && s.Mode != families.Logprobs && r.options.BesideLogprobs:
		return " when a request asks for no logprobs"
	case !s.design().sampling:
		return " " + s.Setting.Requests()
	default:
		return ""
	}
}

// condition is the kind of request that nearly all far prompts are of, and nearly none of the others.
func (r *Result) condition() string {
	const nearlyAll, nearlyNone = 0.7, 0.15
	best, bestGap := "", 0.0
	for _, condition := range families.Conditions() {
		var with, without stats.Tally
		for _, a := range r.ledger.accounts {
			side := &without
			if slices.Contains(r.signature.Conditions(a.Index), condition) {
				side = &with
			}
			if len(a.scored) > 0 {
				side.Add(tally(a.scored, r.changed).Rate() >= 0.5)
			}
		}
		gap := with.Rate() - without.Rate()
		switch {
		case min(with.Trials, without.Trials) < 2, max(gap, -gap) <= bestGap:
		case with.Rate() >= nearlyAll && without.Rate() <= nearlyNone:
			best, bestGap = condition.Requests(true), gap
		case without.Rate() >= nearlyAll && with.Rate() <= nearlyNone:
			best, bestGap = condition.Requests(false), -gap
		}
	}
	return best
}

// changed also counts a continuation that parts soon after its first word.
func (r *Result) changed(e *entry) bool {
	return r.foreign.isFar(e) || r.Mode == families.Greedy && e.gap >= r.foreign.traits.anotherModel
}

// blamedRoute is the route of nearly all far replies, where that says something.
func (r *Result) blamedRoute() string {
	const nearlyAll = 0.9
	routeOf := func(e *entry) string { return e.provenance.Route() }
	far := r.far()
	route, count := list.Commonest(list.Each(far, routeOf))
	several := len(list.Set(list.Each(r.ledger.entries, routeOf))) > 1
	if stats.Share(count, len(far)) < nearlyAll || !several && (r.signature.Routes == nil || slices.Contains(r.signature.Routes, route)) {
		return ""
	}
	return route
}

// Obstacle says why the window cannot be scored, for [Lacking] and [SingledOut].
func (r *Result) Obstacle() string {
	if r.Doubt == SingledOut {
		return fmt.Sprintf("Errors single out the probes that would show another model: %d of %d attempts failed, and %d of %d plain requests sent beside them",
			r.errors.prompts.Hits, r.errors.prompts.Trials, r.errors.controls.Hits, r.errors.controls.Trials)
	}
	if lacking := tally(r.ledger.entries, func(e *entry) bool { return !e.scored && !e.borrowed }); lacking.Hits > 0 {
		return fmt.Sprintf("%s on %d of %d replies", Lacks(r.Mode), lacking.Hits, lacking.Trials)
	}
	return fmt.Sprintf("too few prompts got a reply that could be scored: %d of %d attempts did not", r.Ledger.Unscored, r.Ledger.Unscored+len(r.Replies))
}

// Subject tells a further comparison's findings from the main one's, which have none.
func (r *Result) Subject() string {
	if r.signature.Setting == "" {
		return ""
	}
	return fmt.Sprintf("%s/%s", r.signature.Setting, r.Mode)
}

// Unusual reports whether a window that passed has shifted by more than honest days usually do.
func (r *Result) Unusual() bool { return r.shift.standing == unusual }

// OddPrompts counts the prompts that were far again and again, or never answered.
func (r *Result) OddPrompts() int {
	return len(r.foreign.lasting) + len(r.foreign.pending) + len(r.foreign.unanswered)
}

// Fits is stricter than a pass: a close relative can lie within a noisy backend's limit, but not within its usual days.
func (r *Result) Fits() bool { return r.Outcome == Cleared && !r.Unusual() }

// FarOn counts the far replies that came by a route.
func (r *Result) FarOn(route string) int {
	return tally(r.far(), func(e *entry) bool { return e.provenance.Route() == route }).Hits
}

// Announced reports whether most of the changed replies carry a new fingerprint.
func (r *Result) Announced() bool {
	changed := r.far()
	if r.Change != PartOfTraffic {
		changed = r.ledger.scored()
	}
	return tally(changed, func(e *entry) bool { return r.options.Announces(e.provenance.Fingerprint) }).Rate() > 0.5
}
