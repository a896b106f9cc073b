package report

import (
	"fmt"
	"slices"
	"strings"

	"driftgate/checks/finding"
)

// The openings of the two caveats that list coverage.
const (
	CoveredLead    = "Covered: "
	NotCoveredLead = "Not covered: "
)

// Scope lists the kinds of request that the window looked at, and those that it did not, grouped by reason.
func (t *Target) Scope() (covered, uncovered []string) {
	coverage := slices.Clone(t.Coverage)
	for _, signal := range t.Signals {
		if signal.Movement == finding.Skipped && signal.Channel != finding.Logprobs && signal.Channel != finding.Answers {
			coverage = append(coverage, finding.Coverage{Kind: signal.Channel.Name(), Gap: signal.Detail})
		}
	}
	kinds := map[string][]string{}
	for _, c := range coverage {
		if kinds[c.Gap] == nil && c.Gap != "" {
			uncovered = append(uncovered, c.Gap)
		}
		if !slices.Contains(kinds[c.Gap], c.Kind) {
			kinds[c.Gap] = append(kinds[c.Gap], c.Kind)
		}
	}
	for i, gap := range uncovered {
		uncovered[i] = fmt.Sprintf("%s (%s)", strings.Join(kinds[gap], ", "), gap)
	}
	return kinds[""], uncovered
}

// ScopeNotes puts [Target.Scope] into caveats.
func (t *Target) ScopeNotes() []string {
	var notes []string
	covered, uncovered := t.Scope()
	if covered != nil {
		notes = append(notes, CoveredLead+strings.Join(covered, ", ")+".")
	}
	if uncovered != nil {
		notes = append(notes, NotCoveredLead+strings.Join(uncovered, "; ")+".")
	}
	return notes
}
