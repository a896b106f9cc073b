package checks

import (
	"slices"

	"driftgate/checks/baseline"
	"driftgate/checks/behaviour"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/probes/families"
)

// conduct is the one reading of a window's behaviour against the baseline.
type conduct struct {
	// main compares the short prompts, and is nil without a baseline. further compares the other kinds of request.
	main    *behaviour.Result
	further []*behaviour.Result
	// changed is the comparison that best describes a confirmed change, if there is one.
	changed  *behaviour.Result
	movement finding.Movement
	// obstacle says why the window cannot measure behaviour, if its replies are not the model's own.
	obstacle string
}

func compareBehaviour(w *window.Index, b *baseline.Baseline, alpha float64) *behaviour.Result {
	return b.Signature.Compare(w, behaviour.Options{Alpha: alpha, Announces: b.NewFingerprint})
}

// compareAll shares alpha out: half to the main comparison, where there are others, and the rest evenly.
func compareAll(w *window.Index, in Input) conduct {
	b, further := in.Baseline, in.further()
	options := behaviour.Options{
		Alpha: in.Alpha, Quick: in.Quick, Brief: in.Brief, Announces: b.NewFingerprint, BesideLogprobs: b.Signature.Mode == families.Logprobs,
	}
	if len(further) > 0 {
		options.Alpha /= 2
	}
	c := conduct{main: b.Signature.Compare(w, options)}
	for _, s := range further {
		share := options
		share.Alpha /= float64(len(further))
		c.further = append(c.further, s.Compare(w, share))
	}
	return c
}

func (c conduct) all() []*behaviour.Result { return append([]*behaviour.Result{c.main}, c.further...) }

// expectsOneText reports whether greedy replies that vary are a sign of anything: they
// did not vary at approval, or they did a little and continuations now look changed.
func (c conduct) expectsOneText(b *baseline.Baseline) bool {
	return b != nil && (b.Signature.Repeats() || c.main.Mode == families.Greedy && (c.main.Change != "" || c.main.Doubt == behaviour.Suspicious))
}

// change is the kind of the confirmed change. Another model on one kind of request is a change to part of the traffic.
func (c conduct) change() behaviour.Change {
	if c.changed != c.main && c.changed.Change == behaviour.AnotherModel {
		return behaviour.PartOfTraffic
	}
	return c.changed.Change
}

// read settles what the comparisons amount to.
func (c conduct) read(enrolled *behaviour.Signature, t temperature, replayed bool) conduct {
	greedy := enrolled.Mode == families.Greedy || enrolled.Repeats()
	changes := list.Where(c.all(), func(r *behaviour.Result) bool {
		// Text says nothing of the model once the temperature is lost, and one sample that is replayed looks like a lasting shift.
		sampled := t.suspected && (t.scattered || len(t.wants) > 0) && (r != c.main || greedy)
		return r.Change != "" && (r.Mode == families.Logprobs || !sampled && (!replayed || r.AlarmAt > 0))
	})
	// A small shift comes last, so that its waiver hides nothing graver.
	if i := slices.IndexFunc(changes, func(r *behaviour.Result) bool { return r.Change != behaviour.SmallShift && !c.explains(r) }); len(changes) > 0 {
		c.changed = changes[max(i, 0)]
	}
	c.movement = finding.Unmeasured
	switch {
	case enrolled.Empty():
		c.movement = finding.Skipped
	case c.changed != nil:
		c.movement = finding.Moved
	case greedy && t.suspected && t.scattered:
		c.obstacle = "greedy replies vary as if sampled, so they say nothing of the model"
	case replayed && (c.main.Outcome == behaviour.Cleared || c.main.Shifted.Tells == 0 || c.main.Change != ""):
		// Replays can hide a swap but cannot fake one, so a window with tells goes on.
		c.obstacle = "replies were replayed from a cache"
	case !slices.ContainsFunc(c.all(), func(r *behaviour.Result) bool { return r.Outcome != behaviour.Cleared }):
		c.movement = finding.Same
	}
	return c
}

// explains reports whether a small shift of the logprobs accounts for a comparison of text.
// At temperature 0, quantization can change a continuation from its first word.
func (c conduct) explains(r *behaviour.Result) bool {
	return c.main.Change == behaviour.SmallShift && r.Mode == families.Greedy && r != c.main
}
