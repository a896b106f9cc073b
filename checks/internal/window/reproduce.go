package window

import (
	"slices"

	"driftgate/checks/finding"
	"driftgate/probes"
)

// Reproduce reports a fault that has recurred, and otherwise asks for its probe
// again until it has had twice the tries that it needs.
func (w *Index) Reproduce(result *finding.Result, f finding.Fault) {
	if len(f.Offenders) == 0 {
		return
	}
	if len(f.Offenders) >= f.Needed {
		result.Findings = append(result.Findings, f.Finding)
		return
	}
	probe := f.Offenders[0].Probe
	if tries := min(f.Needed-len(f.Offenders), 2*f.Needed-len(w.Asked(probe))); tries > 0 {
		result.Wants = append(result.Wants, slices.Repeat(append([]probes.ID{probe}, f.Control...), tries)...)
		return
	}
	f.Subject, f.Rule = f.Rule, finding.Unreproduced.ID
	f.Message = "not reproduced: " + f.Message
	result.Findings = append(result.Findings, f.Finding)
}
