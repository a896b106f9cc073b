package gate

import (
	"context"
	"fmt"
	"time"

	"driftgate/checks"
)

// Replaced is what the previous entry made of the backend that took its place. A new
// seed changes every sample, so without it a lock's diff would not show whether behaviour moved.
type Replaced struct {
	ApprovedAt time.Time `json:"approved_at"`
	Decision   Decision  `json:"decision"`
	Findings   []string  `json:"findings,omitempty"`
}

// approve enrols one window. An entry that replaces another records the comparison with it, within the same cap.
func (f *fleet) approve(ctx context.Context, target Target, seed string) (TargetReport, *Entry) {
	var replaced *Replaced
	var comparison WindowInfo
	if target.Approved != nil {
		replaced = target.Approved.Replaces
	} else if target.Previous != nil {
		replaced, comparison = f.compareWithPrevious(ctx, target)
	}
	w := f.open(target, DefaultApproveTokens)
	if w.client != nil {
		w.client.Charge(comparison.Tokens)
	}
	report, entry := w.approve(ctx, seed)
	report.Window.add(comparison)
	if entry == nil {
		return report, nil
	}
	entry.Replaces = replaced
	if target.Previous != nil {
		report.Caveats = append(replaced.caveats(), report.Caveats...)
	}
	return report, entry
}

// compareWithPrevious runs a default check against the entry that an approval is about to replace.
func (f *fleet) compareWithPrevious(ctx context.Context, target Target) (*Replaced, WindowInfo) {
	target.Approved = target.Previous
	w := f.open(target, DefaultCheckTokens)
	w.input.FullSuite, w.input.Templates = false, nil
	report := w.check(ctx)
	replaced := &Replaced{ApprovedAt: target.Previous.ApprovedAt, Decision: report.Decision}
	for _, check := range report.Checks {
		for _, finding := range check.Findings {
			if finding.Action != checks.Ignore {
				replaced.Findings = append(replaced.Findings, finding.Rule+": "+finding.Message)
			}
		}
	}
	return replaced, report.Window
}

func (r *Replaced) caveats() []string {
	if r == nil || r.Decision == Admitted {
		return nil
	}
	return []string{fmt.Sprintf("Under the entry of %s, which this replaces, the endpoint is %s. The lock lists the findings under \"replaces\": commit it only if they are wanted.",
		r.ApprovedAt.Format(time.DateOnly), r.Decision)}
}
