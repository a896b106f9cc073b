package reporters

import (
	"driftgate/checks"
	"driftgate/gate"
)

// tone is how a word is coloured. Its values are also the page's CSS classes.
type tone string

const (
	good     tone = "good"
	bad      tone = "bad"
	doubtful tone = "doubtful"
	muted    tone = "muted"
)

// toneOf takes a decision, a status or an action.
func toneOf[Word ~string](word Word) tone {
	switch string(word) {
	case string(gate.Admitted), string(gate.Passed):
		return good
	case string(gate.Rejected), string(gate.Failed), string(checks.Reject):
		return bad
	case string(gate.Skipped):
		return muted
	default:
		return doubtful
	}
}
