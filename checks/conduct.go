package checks

import (
	"fmt"

	"driftgate/checks/baseline"
	"driftgate/checks/behaviour"
	"driftgate/checks/finding"
	"driftgate/checks/internal/window"
	"driftgate/probes"
)

// conduct is the one reading of a window's behaviour against the baseline.
type conduct struct {
	// test is nil without a baseline.
	test     *behaviour.Test
	movement finding.Movement
	// obstacle says why the window cannot measure behaviour, if something other than an outage stops it.
	obstacle string
}

func compareBehaviour(w *window.Index, b *baseline.Baseline, alpha float64) *behaviour.Test {
	return behaviour.Compare(&b.Signature, w.Observations, alpha, b.NewFingerprint)
}

func readConduct(c *behaviour.Test, t temperature, replayed bool) conduct {
	read := conduct{test: c, movement: finding.Unmeasured, obstacle: obstacleTo(c, t.scattered, replayed)}
	switch {
	case c.Signature.Empty():
		read.movement = finding.Skipped
	case read.obstacle != "":
	case c.Mode == probes.Greedy && len(t.wants) > 0:
		// Greedy answers moved, and a lost temperature is still to be ruled out.
	case c.Outcome == behaviour.Confirmed:
		read.movement = finding.Moved
	case c.Outcome == behaviour.Cleared:
		read.movement = finding.Same
	}
	return read
}

// awaitsConfirmation reports whether the alarm has sounded and reserved prompts have yet to confirm it.
func (c conduct) awaitsConfirmation() bool {
	return c.test != nil && c.test.Outcome == behaviour.Alarmed
}

func obstacleTo(c *behaviour.Test, scattered, replayed bool) string {
	switch {
	case c.Mode == probes.Greedy && c.Sounded() && scattered:
		return "greedy replies vary as if sampled, so they say nothing of the model"
	case c.Outcome == behaviour.Confirmed:
		return ""
	case replayed && (c.Outcome == behaviour.Cleared || c.Shifted.Tells == 0):
		// Replays can hide a swap but cannot fake one, so a window with tells goes on.
		return "replies were replayed from a cache"
	case c.Outcome == behaviour.Undecided && len(c.Wants) == 0 && c.Lacking > c.Foreign.Tells:
		return fmt.Sprintf("%s on %d of %d replies", behaviour.ErrLacking(c.Mode), c.Lacking, c.Asked)
	case c.Outcome == behaviour.Undecided && len(c.Wants) == 0 && c.Shifted.Tells == 0:
		return "too few prompts got a reply that could be scored"
	default:
		return ""
	}
}
