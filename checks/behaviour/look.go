package behaviour

import (
	"cmp"
	"slices"

	"driftgate/checks/internal/window"
	"driftgate/probes"
)

// nextPrompts chooses the replies to buy before looking again.
func (c *Test) nextPrompts(w *window.Index) []probes.ID {
	s := c.Signature
	if c.Outcome == Cleared || c.Outcome == Confirmed || c.LacksChannel() {
		return nil
	}
	var open, repeats []probes.ID
	for _, prompt := range s.Prompts {
		switch id, record := s.Prompt(prompt.Index), c.asks[prompt.Index]; {
		case prompt.reserved() != (c.Outcome == Alarmed), w.GivenUp(id):
		case record.foreignTells < metricFor(s.Mode).strikes:
			open = append(open, id)
		case c.awaitsRepeat(record) && c.Outcome == Undecided && len(w.Asked(id)) < window.MostFailures:
			repeats = append(repeats, id)
		}
	}
	slices.SortStableFunc(open, func(a, b probes.ID) int { return cmp.Compare(len(w.Asked(a)), len(w.Asked(b))) })
	look := c.lookSize(len(repeats))
	if c.goesDeep() {
		open = slices.Repeat(open[max(0, len(open)-firstLook):], look)
	}
	wants := slices.Concat(repeats, open[:min(look, len(open))])
	return wants[:max(0, min(len(wants), mostReplies-c.Asked))]
}

// goesDeep reports whether to repeat the most asked prompts, whose caps have fallen
// furthest. That waits until a change to all of the traffic has been ruled out.
func (c *Test) goesDeep() bool {
	shifted := c.main.all.shifted.Tally
	if c.Outcome == Alarmed {
		shifted = c.reserve.all.shifted.Tally
	}
	return metricFor(c.Mode).forks && shifted.Replies >= 2*firstLook && c.rulesOut(shifted, c.Shifted)
}

// lookSize is what a pass would take if the repeats explained their tells and no further reply were one.
func (c *Test) lookSize(repeats int) int {
	switch {
	case c.Asked == 0, c.Outcome == Alarmed && c.reserve.all.foreign.Replies == 0:
		return firstLook
	case c.Outcome == Alarmed:
		return 2 * firstLook
	}
	hoped, look := c.overall, 0
	for range repeats {
		hoped.foreign.WithdrawTell()
	}
	for ; look < largestLook && !c.excludes(hoped); look++ {
		hoped.shifted.Add(false)
		hoped.foreign.Add(false)
	}
	if look == 0 && repeats == 0 {
		// Only suspicion keeps the window open, and it takes many replies to settle.
		return largestLook
	}
	// A short look takes as long as one that fills the connections.
	return max(look, firstLook-repeats)
}
