package gate

import (
	"context"
	"slices"
	"time"

	"driftgate/gate/lock"
	"driftgate/gate/report"
)

// Approval says how to enrol. A target with [Target.Approved] has the new windows folded into that entry.
type Approval struct {
	// Rounds is the number of windows, at least one. A timeout applies to each.
	Rounds int
	Every  time.Duration
	// Seed generates the prompts. It is random by default, so that a provider cannot know them.
	Seed string
	// Replace is the reason to enrol afresh the targets that [Target.Lock] already has. Without one they
	// are checked, and their entries stay unless they pass cleanly and the suite or mode changed.
	Replace string

	// round counts from zero.
	round int
}

// Approve enrols each target that the checks admit in every round, and returns the entries to pin.
func (g *Gate) Approve(ctx context.Context, targets []Target, approval Approval) (*report.Report, map[string]*lock.Entry) {
	report := g.newReport("approve")
	targets = slices.Clone(targets)
	for round := range max(1, approval.Rounds) {
		if round > 0 {
			if !slices.ContainsFunc(targets, func(t Target) bool { return t.Approved != nil }) {
				break
			}
			select {
			case <-ctx.Done():
			case <-time.After(approval.Every):
			}
		}
		approval.round = round
		report.Targets = g.approveRound(ctx, targets, report.Targets, approval)
	}
	entries := map[string]*lock.Entry{}
	for _, target := range targets {
		if target.Approved != nil {
			entries[target.Name] = target.Approved
		}
	}
	return report.finish(), entries
}

// approveRound leaves each target with the entry to pin, or with none once there is nothing more to do for it.
func (g *Gate) approveRound(ctx context.Context, targets []Target, earlier []report.Target, approval Approval) []report.Target {
	f := g.newFleet(targets)
	return f.each(targets, func(i int, target Target) report.Target {
		if earlier != nil && target.Approved == nil {
			return earlier[i]
		}
		targets[i].Approved = nil // A crash must pin nothing.
		r, entry := f.approve(ctx, target, approval)
		if r.Decision == report.Admitted {
			targets[i].Approved = entry
		}
		if r.Decision == report.Rejected || r.Decision == report.NotScored && r.Window.Outage == nil {
			// The same replies would only give the same answer.
			g.Forget(target)
		}
		if earlier != nil {
			r.Window.Add(earlier[i].Window)
		}
		return r
	})
}
