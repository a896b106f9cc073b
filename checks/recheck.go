package checks

import (
	"slices"

	"driftgate/checks/behaviour"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/probes"
)

const (
	// A recheck asks one prompt twice for each repliesPerRecheck that are saved, which is a sixteenth of their cost.
	repliesPerRecheck              = 32
	fewestRechecked, mostRechecked = 4, 8
)

// Recheck tests whether the backend that gave a window's replies still answers, before an approval goes on from them.
type Recheck struct {
	// Wants is empty if the window has too few replies to compare with.
	Wants []probes.ID

	saved     *window.Index
	signature *behaviour.Signature
	prompts   []probes.ID
}

// Recheck picks prompts from the way of measuring that the window has got furthest with.
func (r *Reading) Recheck() Recheck {
	c := Recheck{saved: r.index}
	script := r.in.Script
	for _, script.Mode = range preference {
		s := behaviour.New(script, nil)
		if answered := s.Answered(r.index); len(answered) >= max(len(c.prompts), fewestRechecked) {
			c.signature, c.prompts = s, answered
		}
	}
	// The last prompts have had the fewest passes, so the enrolment would ask for these replies anyway.
	count := min(max(len(r.index.Replies)/repliesPerRecheck, fewestRechecked), mostRechecked, len(c.prompts))
	c.prompts = c.prompts[len(c.prompts)-count:]
	c.Wants = slices.Repeat(c.prompts, 2)
	return c
}

// Difference says how the answers to Wants differ from the saved replies. It is empty if they agree.
func (c Recheck) Difference(answers []probes.Observation) string {
	fresh := window.New(answers)
	// An honest endpoint may show several values, so what counts is that most replies have a new one.
	changed := func(of func(probes.Observation) string) bool {
		known := list.Set(list.Each(c.saved.Replies, of))
		return 2*len(list.Where(fresh.Replies, func(o probes.Observation) bool { return !slices.Contains(known, of(o)) })) > len(fresh.Replies)
	}
	billedAsBefore := func(id probes.ID) bool {
		before, after := list.Each(c.saved.BilledTo(id), inputOf), list.Each(fresh.BilledTo(id), inputOf)
		return len(before)+len(after) == 0 || slices.ContainsFunc(after, func(count int) bool { return slices.Contains(before, count) })
	}
	switch {
	case changed(func(o probes.Observation) string { return o.Label }):
		return "the model's name has changed"
	case changed(func(o probes.Observation) string { return o.Provenance.Fingerprint + " " + o.Provenance.Route() }):
		return "the route or the fingerprint has changed"
	case 2*len(list.Where(c.prompts, billedAsBefore)) <= len(c.prompts):
		return "the input counts have changed"
	case !c.signature.Agree(c.saved, fresh, c.prompts):
		return "the replies have changed"
	default:
		return ""
	}
}
