package probes

import (
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/transport"
)

// Names that have moved to the packages below. This file goes once their callers use those.

type (
	API      = apis.API
	Address  = apis.Address
	Dialect  = apis.Dialect
	Feature  = apis.Feature
	Finish   = apis.Finish
	Incident = apis.Incident
	Usage    = apis.Usage
	Reply    = apis.Reply
)

const (
	OpenAI         = apis.OpenAI
	Anthropic      = apis.Anthropic
	Responses      = apis.Responses
	Gemini         = apis.Gemini
	FinishStop     = apis.FinishStop
	FinishLength   = apis.FinishLength
	FinishTool     = apis.FinishTool
	FinishFiltered = apis.FinishFiltered
	FinishUnknown  = apis.FinishUnknown
	Throttled      = apis.Throttled
	ErrorIn200     = apis.ErrorIn200
	NoEndMark      = apis.NoEndMark
	BadFraming     = apis.BadFraming
	LeaksKey       = apis.LeaksKey
	LeaksUpstream  = apis.LeaksUpstream
)

var (
	APIs = apis.All
)

type (
	Failure = transport.Failure
	Cause   = transport.Cause
)

const (
	CauseAuth        = transport.CauseAuth
	CauseQuota       = transport.CauseQuota
	CauseNotFound    = transport.CauseNotFound
	CauseRefused     = transport.CauseRefused
	CauseThrottled   = transport.CauseThrottled
	CauseServer      = transport.CauseServer
	CauseNetwork     = transport.CauseNetwork
	CauseUnreachable = transport.CauseUnreachable
	CauseMalformed   = transport.CauseMalformed
	CauseDeadline    = transport.CauseDeadline
	CauseInterrupted = transport.CauseInterrupted
	CauseBudget      = transport.CauseBudget
	CauseCrash       = transport.CauseCrash
)

var (
	Interruption = transport.Interruption
)

type (
	Kind       = families.Kind
	Script     = families.Script
	Task       = families.Task
	CountProbe = families.CountProbe
)

const (
	Count            = families.Count
	Logprobs         = families.Logprobs
	Greedy           = families.Greedy
	Items            = families.Items
	Buffered         = families.Buffered
	Streamed         = families.Streamed
	Sampled          = families.Sampled
	Clipped          = families.Clipped
	Prefixed         = families.Prefixed
	Glitch           = families.Glitch
	Trial            = families.Trial
	StopID           = families.StopID
	MalformedID      = families.MalformedID
	CacheID          = families.CacheID
	LearnID          = families.LearnID
	PublicSeed       = families.PublicSeed
	NoAnswer         = families.NoAnswer
	Hello            = families.Hello
	ShortSystem      = families.ShortSystem
	LongSystem       = families.LongSystem
	SpecialTokens    = families.SpecialTokens
	StrictJSON       = families.StrictJSON
	Constraints      = families.Constraints
	Arithmetic       = families.Arithmetic
	Code             = families.Code
	Table            = families.Table
	ToolCall         = families.ToolCall
	StructuredOutput = families.StructuredOutput
	Vision           = families.Vision
	Document         = families.Document
	LongOutput       = families.LongOutput
	Harmless         = families.Harmless
	Injection        = families.Injection
	Secret           = families.Secret
	MissingKey       = families.MissingKey
	WrongKey         = families.WrongKey
)

var (
	CountID     = families.CountID
	CountIDs    = families.CountIDs
	CountProbes = families.CountProbes
	GlitchIDs   = families.GlitchIDs
	SetHash     = families.SetHash
)
