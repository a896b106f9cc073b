package report

import (
	"slices"

	"driftgate/checks/finding"
	"driftgate/probes/transport"
)

// Doubt says why a target or a run is not scored.
type Doubt string

// Doubts.
const (
	// Suspicious evidence is too little to reject.
	Suspicious Doubt = "suspicious"
	// Missing is a part of the run that is absent, too old or too weak. [Report.Gaps] names it.
	Missing Doubt = "missing"
	// Blocked is a cause that does not pass by itself, such as a revoked key or a spending cap.
	Blocked Doubt = "blocked"
	// Outage is an endpoint that was unreachable, overloaded or throttled, with nothing suspicious before that.
	Outage Doubt = "outage"
)

// UnreproducedRule marks a fault that was seen once, and not again.
const UnreproducedRule = "unreproduced"

// Findings lists the findings of all checks.
func (t *Target) Findings() []Finding {
	var findings []Finding
	for _, check := range t.Checks {
		findings = append(findings, check.Findings...)
	}
	return findings
}

// Warns reports whether any finding is a warning.
func (t *Target) Warns() bool {
	return slices.ContainsFunc(t.Findings(), func(f Finding) bool { return f.Action == finding.Warn })
}

// Suspicious reports whether the finding speaks against the endpoint, and not only of missing evidence.
func (f Finding) Suspicious() bool {
	return f.Action == finding.Reject || f.Action == finding.NotScored && f.Rule != finding.Incomplete.ID ||
		f.Action == finding.Warn && f.Rule == UnreproducedRule
}

func (t *Target) doubt() Doubt {
	passing := []transport.Cause{transport.CauseUnreachable, transport.CauseNetwork, transport.CauseServer, transport.CauseThrottled, transport.CauseDeadline}
	switch {
	case t.Decision != NotScored:
		return ""
	case slices.ContainsFunc(t.Findings(), Finding.Suspicious):
		return Suspicious
	case t.Window.Outage != nil && slices.Contains(passing, t.Window.Outage.Cause):
		return Outage
	default:
		return Blocked
	}
}

// Decide derives the run's decision, doubt and exit code from its targets and gaps.
// A rejection outranks an outage, so that tolerating outages never hides one.
func (r *Report) Decide() *Report {
	r.Decision, r.Doubt = Admitted, ""
	// Only a shard may be empty, as a merge then asks for the others.
	if len(r.Targets) == 0 && r.Shard == nil && len(r.Gaps) == 0 {
		r.Gaps = []string{"no target was checked"}
	}
	if len(r.Gaps) > 0 {
		r.Decision, r.Doubt = NotScored, Missing
	}
	for i := range r.Targets {
		target := &r.Targets[i]
		target.Doubt = target.doubt()
		r.Decision, r.Doubt = graver(r.Decision, target.Decision), graverDoubt(r.Doubt, target.Doubt)
	}
	if r.ExitCode = r.Decision.ExitCode(); r.Decision != NotScored {
		r.Doubt = ""
	}
	return r
}

func graver(a, b Decision) Decision {
	switch {
	case a == Rejected || b == Rejected:
		return Rejected
	case a == Admitted && b == Admitted:
		return Admitted
	default:
		return NotScored
	}
}

func graverDoubt(a, b Doubt) Doubt {
	mildestFirst := []Doubt{"", Outage, Blocked, Missing, Suspicious}
	return mildestFirst[max(slices.Index(mildestFirst, a), slices.Index(mildestFirst, b))]
}

// Outranks reports whether t should stand for a target that also gave other: it
// is graver, or as grave and rests on a baseline that other lacks.
func (t *Target) Outranks(other *Target) bool {
	switch {
	case t.Decision != other.Decision:
		return graver(t.Decision, other.Decision) == t.Decision
	case t.doubt() != other.doubt():
		return graverDoubt(t.doubt(), other.doubt()) == t.doubt()
	default:
		return t.Baseline != nil && other.Baseline == nil
	}
}
