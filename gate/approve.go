package gate

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// Approval says how to enrol. A target that is already approved has the new windows folded into its entry.
type Approval struct {
	// Rounds is the number of windows, at least one. The deadline applies to each.
	Rounds int
	Every  time.Duration
	// Seed generates the prompts. It is random by default, so that a provider cannot know them.
	Seed string
}

// Approve enrols each target that the checks admit in every round, and returns the entries to pin.
func (g *Gate) Approve(ctx context.Context, targets []Target, approval Approval) (*Report, map[string]*Entry) {
	report := g.newReport("approve")
	targets = slices.Clone(targets)
	for round := range max(1, approval.Rounds) {
		if round > 0 {
			if !slices.ContainsFunc(report.Targets, func(t TargetReport) bool { return t.Decision == Admitted }) {
				break
			}
			select {
			case <-ctx.Done():
			case <-time.After(approval.Every):
			}
		}
		report.Targets = g.approveRound(ctx, targets, report.Targets, approval.Seed)
	}
	entries := map[string]*Entry{}
	for i, target := range targets {
		if report.Targets[i].Decision == Admitted {
			entries[target.Name] = target.Approved
		}
	}
	return report.finish(), entries
}

// approveRound updates the entry of each target that has been admitted so far.
func (g *Gate) approveRound(ctx context.Context, targets []Target, earlier []TargetReport, seed string) []TargetReport {
	ctx, cancel := context.WithTimeout(ctx, g.Deadline())
	defer cancel()
	f := g.newFleet()
	return f.each(targets, func(i int, target Target) TargetReport {
		if earlier != nil && earlier[i].Decision != Admitted {
			return earlier[i]
		}
		report, entry := f.approve(ctx, target, cmp.Or(seed, randomID()))
		targets[i].Approved = entry
		if earlier != nil {
			report.Window.add(earlier[i].Window)
		}
		return report
	})
}

// add counts an earlier window of the same run in.
func (w *WindowInfo) add(earlier WindowInfo) {
	w.StartedAt, w.Requests, w.Tokens = cmp.Or(earlier.StartedAt, w.StartedAt), w.Requests+earlier.Requests, w.Tokens+earlier.Tokens
}
