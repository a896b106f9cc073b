package gate

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"driftgate/checks/finding"
	"driftgate/gate/config"
	"driftgate/gate/lock"
	"driftgate/gate/report"
	"driftgate/probes"
	"driftgate/probes/reference"
	"driftgate/probes/requests"
	"driftgate/probes/transport"
)

// Target is one endpoint, ready to be probed.
type Target struct {
	Name     string
	Endpoint probes.Endpoint
	// Labels are patterns for other model names that replies may carry.
	Labels []string
	// NoLogprobs enrols answers even where logprobs are served.
	NoLogprobs bool
	// Context is how many tokens of input to probe, if not the default.
	Context int
	// Overrides take the place of the gate's settings.
	Overrides config.Overrides
	// Requests are the user's own, if any.
	Requests requests.File
	// Reference replaces the built-in catalogue's entry for the model.
	Reference *reference.Expectation
	// Approved is the lock entry or template to compare with, if any.
	Approved *lock.Entry
	// Lock, if set, may hold an entry for the target, which an approval does not replace unasked.
	Lock *lock.Lock
	// Peers must be other backends than this one.
	Peers    []Target
	Location *report.Location
}

// route hashes the URL, and the extra fields and headers that are no secret.
func (t Target) route() [sha256.Size]byte {
	headers := maps.Clone(t.Endpoint.Headers)
	maps.DeleteFunc(headers, func(_, value string) bool { return slices.Contains(t.Endpoint.Secrets, value) })
	return sha256.Sum256(fmt.Append(nil, strings.TrimRight(t.Endpoint.BaseURL, "/ "), t.Endpoint.Body, headers))
}

func (t Target) declared() report.Declared {
	return report.Declared{Model: t.Endpoint.Model, API: t.Endpoint.API, Host: t.host(), Endpoint: fmt.Sprintf("%.4x", t.route())}
}

func (t Target) reference() *reference.Expectation {
	if t.Reference != nil {
		return t.Reference
	}
	// A deployment's name need not be its model's.
	address, _ := t.Endpoint.Address()
	if expectation, known := reference.ForRequest(t.Endpoint.Model, t.Endpoint.Body); known && !address.Azure {
		return &expectation
	}
	return nil
}

// unscored is the report of a target that could not be probed at all.
func (t Target) unscored(failure *transport.Failure) report.Target {
	return report.Target{
		Name: t.Name, Decision: report.NotScored, Location: t.Location, Identity: report.Identity{Declared: t.declared()},
		Window: report.WindowInfo{StartedAt: now(), EndedAt: now(), Outage: failure},
		Checks: []report.Check{unfinishedCheck("window", failure.Message)},
		Next:   failure.Cause.Remedy(),
	}
}

func unfinishedCheck(name, message string) report.Check {
	return report.Check{
		Name: name, Status: report.Unscored, Summary: "not finished",
		Findings: []report.Finding{{Finding: finding.Finding{Rule: finding.Incomplete.ID, Message: message}, Action: finding.NotScored}},
	}
}
