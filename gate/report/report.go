// Package report is the outcome of a run: the JSON format that every other is rendered
// from, how its targets add up to one decision, and how the reports of shards merge.
package report

import (
	"cmp"
	"time"

	"driftgate/checks"
	"driftgate/checks/baseline"
	"driftgate/checks/finding"
	"driftgate/probes/apis"
	"driftgate/probes/transport"
)

// Version is the version of the JSON report.
const Version = 1

// Report is the outcome of one run. Every output format is rendered from it.
type Report struct {
	Version   int    `json:"version"`
	Driftgate string `json:"driftgate"`
	// Command is what made the report: check, approve, collect, judge, trace, identify or template.
	Command  string   `json:"command"`
	Decision Decision `json:"decision"`
	// Doubt is the gravest of the reasons why a run is not scored.
	Doubt      Doubt     `json:"not_scored,omitempty"`
	ExitCode   int       `json:"exit_code"`
	Source     Source    `json:"source"`
	ProbeSet   string    `json:"probe_set"`
	LockDigest string    `json:"lock_digest,omitempty"`
	StartedAt  time.Time `json:"started_at"`
	EndedAt    time.Time `json:"ended_at"`
	Shard      *Shard    `json:"shard,omitempty"`
	// Gaps name what is missing, stale or too weak in a merged or replayed report. Any gap keeps it from passing.
	Gaps     []string    `json:"gaps,omitempty"`
	Warnings []string    `json:"warnings,omitempty"`
	Trace    []HopChange `json:"trace,omitempty"`
	Targets  []Target    `json:"targets"`

	// Comparison is set by compare.
	Comparison *Comparison `json:"comparison,omitempty"`
}

// Decision is the gate's answer for a target or a run.
type Decision string

// Decisions.
const (
	Admitted  Decision = "admitted"
	Rejected  Decision = "rejected"
	NotScored Decision = "not-scored"
)

// ExitCode maps a decision to the process's exit code.
func (d Decision) ExitCode() int {
	switch d {
	case Admitted:
		return 0
	case Rejected:
		return 1
	default:
		return 3
	}
}

// Source says where a report's evidence came from.
type Source string

// Sources.
const (
	Live      Source = "live"
	Replayed  Source = "replayed"
	Simulated Source = "simulated"
)

// Shard is one part of a fleet that was split across jobs.
type Shard struct {
	// Index counts from 1.
	Index int `json:"index"`
	Count int `json:"count"`
	// Fleet hashes the names of all targets, so that only parts of one split merge.
	Fleet string `json:"fleet"`
}

// Target is the outcome for one target.
type Target struct {
	Name     string   `json:"name"`
	Decision Decision `json:"decision"`
	Doubt    Doubt    `json:"not_scored,omitempty"`
	// Location is the target's line in the config or the lock. It is absent when neither file has one.
	Location *Location     `json:"location,omitempty"`
	Identity Identity      `json:"identity"`
	Baseline *BaselineInfo `json:"baseline,omitempty"`
	Window   WindowInfo    `json:"window"`
	Checks   []Check       `json:"checks"`
	// Signals holds each channel's reading against the baseline.
	Signals []finding.Signal `json:"signals,omitempty"`
	// Enrolment says, after an approval, which channels are usable and why.
	Enrolment []baseline.Usability `json:"enrolment,omitempty"`
	checks.Measurements
	// Coverage lists the kinds of request that the window looked at, and those that it did not.
	Coverage []finding.Coverage `json:"coverage,omitempty"`
	// Caveats say what the decision does not cover.
	Caveats []string `json:"caveats,omitempty"`
	// Next is the operator's next step, if there is one.
	Next string `json:"next,omitempty"`
}

// Location is a line in a file, with a slash-separated path.
type Location struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// Identity keeps apart who says what the endpoint is.
type Identity struct {
	Declared Declared        `json:"declared"`
	Claimed  checks.Claimed  `json:"claimed"`
	Measured checks.Measured `json:"measured"`
}

// Declared is the operator's word, and the authority on identity.
type Declared struct {
	Model string   `json:"model"`
	API   apis.API `json:"api"`
	// Host is the endpoint's host and port. The rest of a URL can hold secrets.
	Host string `json:"host"`
	// Endpoint is a short hash of the URL and the extra fields and headers, which tells endpoints on one host apart.
	Endpoint string `json:"endpoint,omitempty"`
}

// Same reports whether both name one endpoint and model. Version 1 logs have no hash, and go by the host.
func (d Declared) Same(other Declared) bool {
	return d.Model == other.Model && d.API == other.API && d.Host == other.Host &&
		(d.Endpoint == other.Endpoint || d.Endpoint == "" || other.Endpoint == "")
}

// BaselineInfo describes what a target was compared with.
type BaselineInfo struct {
	// Checkpoint is the template's name, or the approved model.
	Checkpoint   string    `json:"checkpoint"`
	Fingerprints []string  `json:"fingerprints,omitempty"`
	ApprovedAt   time.Time `json:"approved_at"`
	Windows      int       `json:"windows"`
	Provisional  bool      `json:"provisional"`
}

// WindowInfo is what a window cost, and why it ended early if it did.
type WindowInfo struct {
	ID        string             `json:"id"`
	StartedAt time.Time          `json:"started_at"`
	EndedAt   time.Time          `json:"ended_at"`
	Requests  int                `json:"requests"`
	Tokens    int                `json:"tokens"`
	Outage    *transport.Failure `json:"outage,omitempty"`
}

// Status is how one check ended, after policy.
type Status string

// Statuses.
const (
	Passed Status = "passed"
	Warned Status = "warned"
	Failed Status = "failed"
	// Unscored is a check that applies but could not be settled.
	Unscored Status = "not-scored"
	// Skipped is a check that does not apply, or that a rejection made needless.
	Skipped Status = "skipped"
)

// Check is one check's result, after policy.
type Check struct {
	Name     string          `json:"name"`
	Status   Status          `json:"status"`
	Verdict  finding.Verdict `json:"verdict,omitempty"`
	Summary  string          `json:"summary"`
	Findings []Finding       `json:"findings,omitempty"`
}

// Finding is a check's finding with what policy made of it.
type Finding struct {
	finding.Finding
	Action finding.Action `json:"action"`
	// Waiver gives the reason and expiry of the waiver that reduced it to a warning.
	Waiver string `json:"waiver,omitempty"`
}

// HopChange names the first hop of a trace at which something changed.
type HopChange struct {
	Hop string `json:"hop"`
	// Upstream is the hop before it. It is empty for a fault of the first hop.
	Upstream string         `json:"upstream,omitempty"`
	Rule     string         `json:"rule"`
	Subject  string         `json:"subject,omitempty"`
	Action   finding.Action `json:"action"`
	Before   string         `json:"before"`
	After    string         `json:"after"`
	Message  string         `json:"message"`
}

// Add counts an earlier window of the same run in.
func (w *WindowInfo) Add(earlier WindowInfo) {
	w.StartedAt, w.Requests, w.Tokens = cmp.Or(earlier.StartedAt, w.StartedAt), w.Requests+earlier.Requests, w.Tokens+earlier.Tokens
}
