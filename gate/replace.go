package gate

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"driftgate/checks"
	"driftgate/probes"
)

// approve runs one round for a target. It returns no entry when the lock is to stay as it is.
func (f *fleet) approve(ctx context.Context, target Target, approval Approval) (TargetReport, *Entry) {
	if target.Approved != nil || !target.Lock.Has(target.Name) {
		return f.enrol(ctx, target, approval, WindowInfo{})
	}
	previous, err := target.Lock.Entry(target.Name)
	replaced := Replaced{Reason: approval.Replace, ReplacedAt: now().Truncate(time.Second)}
	var comparison TargetReport
	if err != nil {
		comparison = target.unusableEntry(err)
	} else {
		replaced.ApprovedAt = previous.ApprovedAt
		comparison = f.compare(ctx, target, previous, approval)
	}
	past := target.Lock.Replacements(target.Name)
	switch {
	case approval.Replace != "":
		replaced.Decision = comparison.Decision
		for _, finding := range comparison.Findings() {
			if finding.Action != checks.Ignore {
				replaced.Findings = append(replaced.Findings, finding.Rule+": "+finding.Message)
			}
		}
		past = append([]Replaced{replaced}, past...)
	case comparison.Decision != Admitted || comparison.warned() || !f.gate.asksForOther(target, previous):
		return f.gate.kept(comparison, target, previous), nil
	}
	report, entry := f.enrol(ctx, target, approval, comparison.Window)
	if entry == nil {
		return report, nil
	}
	if entry.Supersedes = target.Lock.Revision(target.Name); len(past) > 0 {
		entry.Replaces, entry.ReplacedEarlier = &past[0], past[1:]
	}
	if comparison.Decision != Admitted {
		report.Caveats = append([]string{fmt.Sprintf("Under the entry which this replaces, the endpoint is %s. "+
			"The lock lists the findings under \"replaces\": commit it only if they are wanted.", comparison.Decision)}, report.Caveats...)
	}
	return report, entry
}

// enrol measures one window, within what an earlier comparison left of the cap.
func (f *fleet) enrol(ctx context.Context, target Target, approval Approval, spent WindowInfo) (TargetReport, *Entry) {
	w := f.open(target, DefaultApproveTokens)
	if w.client != nil {
		w.client.Charge(spent.Tokens)
	}
	report, entry := w.approve(ctx, cmp.Or(approval.Seed, randomID()))
	report.Window.add(spent)
	if entry == nil {
		return report, nil
	}
	entry.NoLogprobs = target.NoLogprobs
	if earlier := target.Approved; earlier != nil {
		entry.Replaces, entry.ReplacedEarlier = earlier.Replaces, earlier.ReplacedEarlier
		entry.NoLogprobs, entry.Supersedes = earlier.NoLogprobs, earlier.Supersedes
	}
	return report, entry
}

// compare checks the endpoint against its entry.
func (f *fleet) compare(ctx context.Context, target Target, previous *Entry, approval Approval) TargetReport {
	target.Approved = previous
	w := f.open(target, DefaultCheckTokens)
	// The full suite is paid for here only where its findings could keep the entry.
	w.input.FullSuite, w.input.Templates = w.input.FullSuite && previous.FullSuite() && approval.Replace == "", nil
	return w.check(ctx)
}

// asksForOther reports whether the run asks for another suite or mode than the entry has.
// A full entry serves the default suite too, so only naming that suite gives it up.
func (g *Gate) asksForOther(target Target, entry *Entry) bool {
	full := g.Suite == FullSuite || g.MinScore > 0
	otherSuite := full != entry.FullSuite() && (full || g.Suite != "")
	otherMode := target.NoLogprobs && entry.Signature.Mode == probes.Logprobs || !target.NoLogprobs && entry.NoLogprobs
	return otherSuite || otherMode || target.Endpoint.API != entry.API
}

// kept turns a comparison into the report of an approval that leaves the entry alone.
func (g *Gate) kept(report TargetReport, target Target, entry *Entry) TargetReport {
	const replace = "`driftgate approve --replace REASON` for this target"
	note := "The entry still passes, and is unchanged."
	switch {
	case report.Decision != Admitted && report.Window.Outage != nil, entry == nil:
		note = "The entry is kept, as the endpoint could not be compared with it."
	case report.Decision != Admitted:
		note, report.Next = "The entry is kept, as the endpoint does not pass it.", "Find out what changed. If the change is wanted, run "+replace+"."
	case report.warned():
		report.Next = "To fold what warns into the entry, run `driftgate approve --add`. To start it afresh, run " + replace + "."
		if g.asksForOther(target, entry) {
			note = "The entry passes with warnings, so it is unchanged and keeps its suite and mode."
		}
	}
	report.Caveats = append([]string{note}, report.Caveats...)
	return report
}

func (t Target) unusableEntry(err error) TargetReport {
	report := t.unscored(&probes.Failure{Message: err.Error()})
	report.Window.Outage, report.Next = nil, "Restore the lock from git, or run `driftgate approve --replace REASON` for this target."
	return report
}
