package behaviour

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/checks/stats"
	"driftgate/probes/families"
)

// standing is where a shift lies against the honest range, from the mildest up.
type standing int

const (
	usual standing = iota
	// unusual is real, but of a size that such a host shows on honest days.
	unusual
	// unsettled needs more replies to each prompt.
	unsettled
	// doubtful is past the limit, but had its replies and is not shown to be.
	doubtful
	beyond
)

// shiftTest measures the shift of one cohort of replies.
type shiftTest struct {
	// cohort names the route or kind of request, or is empty for all of the window.
	cohort  string
	prompts []sides
	square  stats.Square
	// depth is how many replies nearly all of the prompts have.
	depth    int
	standing standing
}

const (
	// fewestPrompts is how many a cohort needs, and how many repeated ones measure the window's own scatter.
	fewestPrompts = 4
)

// cohorts splits the replies by what could have moved them alone. The first is the largest.
func (s *Signature) cohorts(l *ledger) (names []string, byName map[string][]*entry) {
	byName = map[string][]*entry{}
	replies := list.Where(l.scored(), func(e *entry) bool { return !e.borrowed })
	routes := list.Set(list.Each(replies, func(e *entry) string { return e.provenance.Route() }))
	alike := !slices.ContainsFunc(s.States, func(st State) bool { return !slices.Equal(st.Routes, s.States[0].Routes) })
	for _, e := range replies {
		if slices.Contains(s.States[0].Routes, e.sample.Route) || alike {
			byName[""] = append(byName[""], e)
			for _, condition := range s.Conditions(e.account.Index) {
				byName[condition.Requests(true)] = append(byName[condition.Requests(true)], e)
			}
		}
		if name := "on route " + e.provenance.Route(); len(routes) > 1 || !alike {
			byName[name] = append(byName[name], e)
		}
	}
	names = slices.SortedFunc(maps.Keys(byName), func(a, b string) int { return cmp.Or(len(byName[b])-len(byName[a]), cmp.Compare(a, b)) })
	return names, byName
}

// testShifts returns the cohort that stands worst, or the largest if all stand alike.
func (s *Signature) testShifts(l *ledger, alpha float64) shiftTest {
	names, byName := s.cohorts(l)
	worst := shiftTest{standing: usual}
	if s.design().sampling && len(l.scored()) == 0 {
		worst.standing = unsettled
	}
	for i, name := range names {
		// The largest cohort gets half of alpha, and the others share the rest.
		level := alpha / 2
		if i > 0 {
			level /= float64(len(names) - 1)
		}
		t := s.testShift(l, byName[name], level, i == 0)
		if t.cohort = name; i == 0 || t.standing > worst.standing {
			worst = t
		}
	}
	return worst
}

// sidesIn pairs each prompt's replies with its samples in the state that they are nearest to.
func (s *Signature) sidesIn(l *ledger, cohort []*entry) []sides {
	if len(cohort) == 0 {
		return nil
	}
	states := s.statesOf(cohort[0].sample.Route)
	if states == nil {
		states = s.States
	}
	byAccount := map[*account][]Sample{}
	for _, e := range cohort {
		byAccount[e.account] = append(byAccount[e.account], e.sample)
	}
	var nearest []sides
	least := math.Inf(1)
	for _, st := range states {
		var prompts []sides
		for _, a := range l.accounts {
			if p := (sides{byAccount[a], st.of(a.Samples)}); p.now != nil && p.then != nil {
				prompts = append(prompts, p)
			}
		}
		// A state that shares few prompts with the window could be nearest by chance.
		if square := s.estimator().square(prompts); 4*len(prompts) >= len(byAccount) && square.Mean < least {
			nearest, least = prompts, square.Mean
		}
	}
	return nearest
}

func (s *Signature) testShift(l *ledger, cohort []*entry, alpha float64, largest bool) shiftTest {
	t := shiftTest{prompts: s.sidesIn(l, cohort)}
	// A hosted endpoint's days can move a passage's few prompts as far as a fault does, so there they show only another model.
	const quietLimit = 0.2
	tooNoisy := s.Setting == families.AfterPassage && s.Range.ShiftLimit > quietLimit
	if len(t.prompts) == 0 || s.design().depths == nil || tooNoisy || len(t.prompts) < fewestPrompts && !largest {
		return t
	}
	// A few prompts can be past asking again.
	const nearlyAll = 0.2
	e := s.estimator()
	t.depth = int(stats.Quantile(nearlyAll, list.Each(t.prompts, func(p sides) float64 { return float64(len(p.now)) })))
	t.square = e.square(t.prompts)
	limit, usualShift := s.Range.ShiftLimit*s.Range.ShiftLimit, s.Range.UsualShift*s.Range.UsualShift
	// The cap, and the ends of the lists, let a little of a change in scatter pass for a shift.
	const leak = 0.5
	spread := root(e.scatterOf(t.prompts)) - s.Noise.Scatter
	if s.metric().traits().mixable && spread > 0 {
		limit, usualShift = limit+leak*spread*spread, usualShift+leak*spread*spread
	}

	// One reply to a prompt cannot tell a shift from more scatter, so a rejection allows for three times as much.
	const mostScatter = 3
	e.nowScatter *= mostScatter * mostScatter
	if e.square(t.prompts).Lower(1-alpha) > limit && len(t.prompts) >= min(fewestPrompts, len(s.Prompts)-1) {
		t.standing = beyond
		return t
	}
	const (
		// A window ends without repeats if its shift is well under the usual, or is not shown to be
		// any while one that must reject, at 1.7 limits, is ruled out.
		clearlyUsual, mustReject, shown = 0.75, 1.7, 0.85
		// A warning needs a shift that is real, and a size that more replies would not carry past the limit.
		real, wellPast = 0.99, 1.9
		// An honest day can move a handful of prompts by well over the mean of many, so up to twice the limit they only warn.
		farPast = 4
	)
	mean, bounded := t.square.Mean, t.square.Upper(confidence) <= mustReject*mustReject*limit
	deepest := t.depth >= slices.Max(s.design().depths)
	switch {
	case !largest && t.square.Lower(real) <= usualShift:
	case bounded && mean <= clearlyUsual*usualShift, bounded && t.square.Lower(shown) == 0:
	case !s.design().sampling && t.square.Lower(confidence) <= usualShift:
	case !s.design().sampling && t.depth >= 2 && t.square.Lower(real) <= limit:
		// A few prompts measure their own noise too poorly to raise a doubt on less.
	case t.depth < 2, !deepest && t.square.Upper(confidence) > wellPast*limit:
		t.standing = unsettled
	case mean > wellPast*limit && t.square.Lower(real) > usualShift && (s.design().sampling || mean > farPast*limit):
		t.standing = doubtful
	case mean > usualShift && t.square.Lower(real) > 0:
		t.standing = unusual
	case !deepest && t.square.Upper(confidence) > limit:
		t.standing = unsettled
	}
	return t
}
