package checks

import (
	"driftgate/checks/baseline"
	"driftgate/checks/behaviour"
	"driftgate/checks/finding"
	"driftgate/checks/scorecard"
	"driftgate/checks/stats"
)

// Names that have moved, kept until their callers are renamed.
type (
	Evidence    = Reading
	Action      = finding.Action
	Channel     = finding.Channel
	Finding     = finding.Finding
	Movement    = finding.Movement
	Result      = finding.Result
	Rule        = finding.Rule
	Signal      = finding.Signal
	Verdict     = finding.Verdict
	Band        = behaviour.Band
	BandTest    = behaviour.BandTest
	Comparison  = behaviour.Comparison
	Outcome     = behaviour.Outcome
	Prompt      = behaviour.Prompt
	Sample      = behaviour.Sample
	ScoredReply = behaviour.ScoredReply
	Signature   = behaviour.Signature
	Baseline    = baseline.Baseline
	Known       = baseline.Known
	OutputBill  = baseline.OutputBill
	Usability   = baseline.Usability
	Dimension   = scorecard.Dimension
	ScoreItem   = scorecard.ScoreItem
	Scorecard   = scorecard.Scorecard
	Interval    = stats.Interval
)

// Constants that have moved.
const (
	Stable           = finding.Stable
	RouteChange      = finding.RouteChange
	DriftCandidate   = finding.DriftCandidate
	DriftConfirmed   = finding.DriftConfirmed
	CheckpointChange = finding.CheckpointChange
	GrayCandidate    = finding.GrayCandidate
	ConfigChange     = finding.ConfigChange
	InfraChange      = finding.InfraChange
	Match            = finding.Match
	Mismatch         = finding.Mismatch
	Insufficient     = finding.Insufficient
	Reject           = finding.Reject
	NotScored        = finding.NotScored
	Warn             = finding.Warn
	Ignore           = finding.Ignore
	Tokens           = finding.Tokens
	Logprobs         = finding.Logprobs
	Answers          = finding.Answers
	Glitch           = finding.Glitch
	Cache            = finding.Cache
	Speed            = finding.Speed
	Same             = finding.Same
	Moved            = finding.Moved
	Unmeasured       = finding.Unmeasured
	Skipped          = finding.Skipped
	Cleared          = behaviour.Cleared
	Undecided        = behaviour.Undecided
	Alarmed          = behaviour.Alarmed
	Confirmed        = behaviour.Confirmed
)

// Values that have moved.
var (
	Incomplete    = finding.Incomplete
	ErrNoLogprobs = behaviour.ErrNoLogprobs
	ChannelOf     = behaviour.ChannelOf
	NewEvidence   = Read
)
