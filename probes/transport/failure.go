package transport

import (
	"context"
	"errors"
)

// Failure says why a probe or a whole window gave no evidence. It is never a
// finding against the endpoint.
type Failure struct {
	Cause  Cause `json:"cause"`
	Status int   `json:"status,omitempty"`
	// Message may quote the endpoint. It is cut short and holds no key or prompt.
	Message string `json:"message"`
}

func (f *Failure) Error() string { return f.Message }

// Cause classifies a [Failure].
type Cause string

// Causes.
const (
	CauseAuth        Cause = "auth"
	CauseQuota       Cause = "quota"
	CauseNotFound    Cause = "not-found"
	CauseRefused     Cause = "refused"
	CauseThrottled   Cause = "throttled"
	CauseServer      Cause = "server"
	CauseNetwork     Cause = "network"
	CauseUnreachable Cause = "unreachable"
	CauseTLS         Cause = "tls"
	CauseMalformed   Cause = "malformed"
	CauseDeadline    Cause = "deadline"
	CauseInterrupted Cause = "interrupted"
	CauseBudget      Cause = "budget"
	CauseCrash       Cause = "crash"
)

// passes reports whether the same request may succeed a moment later.
func (c Cause) passes() bool {
	return c == CauseThrottled || c == CauseServer || c == CauseNetwork || c == CauseUnreachable || c == CauseMalformed
}

// EndsAnyProbe reports whether the cause lies with the run, not with the endpoint.
func (c Cause) EndsAnyProbe() bool {
	return c == CauseDeadline || c == CauseInterrupted || c == CauseBudget || c == CauseCrash
}

// EndsWindow reports whether the next probe would fail in the same way.
func (c Cause) EndsWindow() bool {
	switch c {
	case CauseRefused, CauseServer, CauseNetwork, CauseMalformed:
		return false
	default:
		return true
	}
}

// Remedy is the next step for an operator.
func (c Cause) Remedy() string {
	switch c {
	case CauseAuth:
		return "Check the key in the variable that --api-key-env names, and that it may use this model."
	case CauseQuota:
		return "Add credit or raise the account's spending limit, then run again."
	case CauseNotFound, CauseMalformed:
		return "Check that --base-url, --api and --model name this endpoint's API and model."
	case CauseTLS:
		return "Check that --base-url has the right scheme and port, and that the server's certificate and TLS settings are valid."
	case CauseRefused:
		return "Check --model, --api and the target's extra body fields against the error."
	case CauseThrottled:
		return "Run again later, or lower --concurrency."
	case CauseDeadline:
		return "Check that the endpoint answers, or raise --timeout."
	case CauseOutOfTime:
		return "Raise --timeout, or leave it and the config's timeout unset."
	case CauseBudget:
		return "Raise --max-tokens."
	case CauseInterrupted:
		return "Run again."
	case CauseCrash:
		return "This is a bug in driftgate: please report it with this message."
	default:
		return "Check that the endpoint is up and reachable from here, then run again."
	}
}

// Interruption describes why ctx ended.
func Interruption(ctx context.Context) *Failure {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return &Failure{Cause: CauseDeadline, Message: "the deadline passed"}
	}
	return &Failure{Cause: CauseInterrupted, Message: "the run was interrupted"}
}
