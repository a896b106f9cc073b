package gate

import (
	"context"
	"fmt"
	"time"

	"driftgate/checks/finding"
	"driftgate/gate/config"
	"driftgate/gate/lock"
	"driftgate/gate/report"
	"driftgate/probes/families"
	"driftgate/probes/transport"
)

// approve runs one round for a target. It returns no entry when the lock is to stay as it is.
func (f *fleet) approve(ctx context.Context, target Target, approval Approval) (report.Target, *lock.Entry) {
	if target.Approved != nil || !target.Lock.Has(target.Name) {
		return f.enrol(ctx, target, approval, report.WindowInfo{})
	}
	stored, err := target.Lock.Entry(target.Name)
	previous := stored
	replaced := lock.Replaced{Reason: approval.Replace, ReplacedAt: now().Truncate(time.Second)}
	var comparison report.Target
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
		for _, found := range comparison.Findings() {
			if found.Action != finding.Ignore {
				replaced.Findings = append(replaced.Findings, found.Rule+": "+found.Message)
			}
		}
		past = append([]lock.Replaced{replaced}, past...)
	case comparison.Decision != report.Admitted || comparison.Warns() || !f.gate.asksForOther(target, previous):
		return f.gate.kept(comparison, target, previous), nil
	}
	r, entry := f.enrol(ctx, target, approval, comparison.Window)
	if entry == nil {
		return r, nil
	}
	if entry.Supersedes = target.Lock.Revision(target.Name); len(past) > 0 {
		entry.Replaces, entry.ReplacedEarlier = &past[0], past[1:]
	}
	if comparison.Decision != report.Admitted {
		r.Caveats = append([]string{fmt.Sprintf("Under the entry which this replaces, the endpoint is %s. "+
			"The lock lists the findings under \"replaces\": commit it only if they are wanted.", comparison.Decision)}, r.Caveats...)
	}
	return r, entry
}

// enrol measures one window, within what an earlier comparison left of the cap.
func (f *fleet) enrol(ctx context.Context, target Target, approval Approval, spent report.WindowInfo) (report.Target, *lock.Entry) {
	w := f.open(target, config.DefaultApproveTokens)
	if w.spentBefore = spent.Tokens; w.client != nil {
		w.client.SetCap(w.cap, spent.Tokens)
	}
	report, entry := w.approveResumably(ctx, approval)
	report.Window.Add(spent)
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
func (f *fleet) compare(ctx context.Context, target Target, previous *lock.Entry, approval Approval) report.Target {
	target.Approved = previous
	w := f.open(target, config.DefaultCheckTokens)
	// The full suite is paid for here only where its findings could keep the entry.
	w.input.FullSuite, w.input.Templates = w.input.FullSuite && previous.FullSuite() && approval.Replace == "", nil
	w.fitDeadline()
	return w.check(ctx)
}

// asksForOther reports whether the run asks for another suite or mode than the entry has.
// A full entry serves the default suite too, so only naming that suite gives it up.
func (g *Gate) asksForOther(target Target, entry *lock.Entry) bool {
	s := g.settings(target)
	full := s.Full()
	otherSuite := full != entry.FullSuite() && (full || s.Suite == config.DefaultSuite)
	otherMode := target.NoLogprobs && entry.Signature.Mode == families.Logprobs || !target.NoLogprobs && entry.NoLogprobs
	return otherSuite || otherMode || target.Endpoint.API != entry.API
}

// kept turns a comparison into the report of an approval that leaves the entry alone.
func (g *Gate) kept(r report.Target, target Target, entry *lock.Entry) report.Target {
	const replace = "`driftgate approve --replace REASON` for this target"
	note := "The entry still passes, and is unchanged."
	switch {
	case r.Decision != report.Admitted && r.Window.Outage != nil, entry == nil:
		note = "The entry is kept, as the endpoint could not be compared with it."
	case r.Overbilled():
		note = "The entry is kept, as the endpoint does not pass it."
	case r.Decision != report.Admitted:
		note, r.Next = "The entry is kept, as the endpoint does not pass it.", "Find out what changed. If the change is wanted, run "+replace+"."
	case r.Warns():
		r.Next = "To fold what warns into the entry, run `driftgate approve --add`. To start it afresh, run " + replace + "."
		if g.asksForOther(target, entry) {
			note = "The entry passes with warnings, so it is unchanged and keeps its suite and mode."
		}
	}
	r.Caveats = append([]string{note}, r.Caveats...)
	return r
}

func (t Target) unusableEntry(err error) report.Target {
	report := t.unscored(&transport.Failure{Message: err.Error()})
	report.Window.Outage, report.Next = nil, "Restore the lock from git, or run `driftgate approve --replace REASON` for this target."
	return report
}
