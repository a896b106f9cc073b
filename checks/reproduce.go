package checks

import (
	"slices"

	"driftgate/probes"
)

// fault is a suspected violation. It becomes a finding only once it has been reproduced.
type fault struct {
	Finding
	// offenders are the replies that show it.
	offenders []probes.Observation
	// needed is how many offenders reproduce it.
	needed int
	// control is asked again beside the first offender, for faults that compare two replies.
	control []probes.ID
}

// reproduce reports a fault that has recurred, and otherwise asks for its probe
// again until it has had twice the tries that it needs.
func (e *Evidence) reproduce(result *Result, f fault) {
	if len(f.offenders) == 0 {
		return
	}
	if len(f.offenders) >= f.needed {
		result.Findings = append(result.Findings, f.Finding)
		return
	}
	probe := f.offenders[0].Probe
	if tries := min(f.needed-len(f.offenders), 2*f.needed-len(e.byProbe[probe])); tries > 0 {
		result.Wants = append(result.Wants, slices.Repeat(append([]probes.ID{probe}, f.control...), tries)...)
		return
	}
	f.Subject, f.Rule = f.Rule, unreproduced.ID
	f.Message = "not reproduced: " + f.Message
	result.Findings = append(result.Findings, f.Finding)
}

// has reports whether the result holds a finding under rule.
func (r *Result) has(rule Rule) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Rule == rule.ID })
}

// conclude takes the verdict and summary from the first of rules that has a finding.
func (r *Result) conclude(rules []Rule, clean Verdict, summary string) {
	r.Verdict, r.Summary = clean, summary
	for _, rule := range rules {
		if r.has(rule) {
			r.Verdict, r.Summary = rule.Verdict, lowerFirst(rule.Summary)
			return
		}
	}
}

func lowerFirst(sentence string) string { return string(sentence[0]|0x20) + sentence[1:] }

func skipped(reason string) Result { return Result{Skipped: true, Summary: reason} }
