package finding

import (
	"slices"

	"driftgate/probes"
)

// Finding is one piece of evidence under a rule. Its text may quote the endpoint.
type Finding struct {
	Rule string `json:"rule"`
	// Subject tells findings of one rule apart, such as the path of a field.
	Subject  string `json:"subject,omitempty"`
	Message  string `json:"message"`
	Expected string `json:"expected,omitempty"`
	Observed string `json:"observed,omitempty"`
}

// Result is what one check makes of the evidence so far.
type Result struct {
	Verdict Verdict
	// Summary says in one line what was measured, or why the check was skipped.
	Summary  string
	Skipped  bool
	Findings []Finding
	Signals  []Signal
	Coverage []Coverage
	// Wants lists the probes that the check needs next. A check that still wants
	// some when the window closes has not passed.
	Wants []probes.ID
	// Urgent marks wants that explain a rejection, and so are sent even after one.
	Urgent bool
}

// Coverage says whether a window looked at one kind of request.
type Coverage struct {
	// Kind is a plural noun phrase, such as "streamed requests".
	Kind string `json:"kind"`
	// Gap says why it did not, and is empty if it did.
	Gap string `json:"gap,omitempty"`
}

// Has reports whether the result holds a finding under rule.
func (r *Result) Has(rule Rule) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Rule == rule.ID })
}

// Conclude takes the verdict and summary from the first of rules that has a finding.
func (r *Result) Conclude(rules []Rule, clean Verdict, summary string) {
	r.Verdict, r.Summary = clean, summary
	for _, rule := range rules {
		if r.Has(rule) {
			r.Verdict, r.Summary = rule.Verdict, lowerFirst(rule.Summary)
			return
		}
	}
}

func lowerFirst(sentence string) string { return string(sentence[0]|0x20) + sentence[1:] }

// Skip is the result of a check that does not apply.
func Skip(reason string) Result { return Result{Skipped: true, Summary: reason} }

// Merge adds the findings, signals and wants of one part of a check.
func (r *Result) Merge(part Result) {
	r.Findings, r.Signals, r.Wants = append(r.Findings, part.Findings...), append(r.Signals, part.Signals...), append(r.Wants, part.Wants...)
	r.Coverage = append(r.Coverage, part.Coverage...)
}

// Fault is a suspected violation. It becomes a finding only once it has been reproduced.
type Fault struct {
	Finding
	// Offenders are the replies that show it.
	Offenders []probes.Observation
	// Needed is how many offenders reproduce it.
	Needed int
	// Control is asked again beside the first offender, for faults that compare two replies.
	Control []probes.ID
}
