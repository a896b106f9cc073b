package reporters

import (
	"driftgate/checks/finding"
	"driftgate/gate/report"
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
	case string(report.Admitted), string(report.Passed):
		return good
	case string(report.Rejected), string(report.Failed), string(finding.Reject):
		return bad
	case string(report.Skipped):
		return muted
	default:
		return doubtful
	}
}
