package families

import (
	"driftgate/probes/apis"
)

// Probe is one request before it is fitted to an API and a dialect, and how to reduce its reply.
type Probe struct {
	apis.Prompt
	// MustAnswer raises Cap for a model that thinks, so that thinking leaves room for text.
	MustAnswer bool
	Credential Credential
	// Task marks a trial of a [Task].
	Task bool
	// MayFail marks a probe that a healthy endpoint can refuse. Its refusals teach no dialect.
	MayFail bool
	// Private keeps only the status of an error, which might quote a piece of the prompt.
	Private bool
	// ShowsDialect marks a probe whose reply is wanted as it comes, also if it thinks.
	ShowsDialect bool
	// KeepShape records the reply's structure.
	KeepShape bool
	// Answer reduces the reply's text to hashes, and Grade to a score from 0 to 1.
	Answer func(text string) []Hash
	Grade  func(apis.Reply) float64
}

// Credential is the key that a probe carries.
type Credential int

// Credentials.
const (
	OwnCredential Credential = iota
	NoCredential
	WrongCredential
)

func credit(right bool) float64 {
	if right {
		return 1
	}
	return 0
}
