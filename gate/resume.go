package gate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"

	"driftgate/checks"
	"driftgate/gate/internal/journal"
	"driftgate/gate/lock"
	"driftgate/gate/report"
	"driftgate/probes/apis"
)

// Forget deletes the replies that were saved for a target's approval. Call it once its entry is pinned.
func (g *Gate) Forget(target Target) {
	if g.Journals != "" {
		journal.Remove(g.Journals, target.journalName())
	}
}

// journalName keeps apart the targets of different projects.
func (t Target) journalName() string {
	project, _ := filepath.Abs(cmp.Or(t.Lock, &lock.Lock{}).Path)
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q %q", project, t.Name)))
}

// subject hashes all that the window's replies depend on, apart from the backend. It leaves secrets out.
func (w *window) subject(seed string) string {
	t, in := w.target, w.input
	parts := []any{
		w.gate.Version, w.declared, t.route(), t.Endpoint.RouteHeaders, t.Endpoint.RoutingHeader,
		t.NoLogprobs, in.Quick, in.FullSuite, in.Context, seed,
	}
	if in.Baseline != nil {
		parts = append(parts, in.Baseline.Signature.Script, in.Baseline.Windows)
	}
	for _, family := range w.client.Families {
		parts = append(parts, family.Hash())
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", parts)))
}

// approveResumably is [window.approve] that saves each reply, and starts from those of an earlier run.
func (w *window) approveResumably(ctx context.Context, approval Approval) (report.Target, *lock.Entry) {
	seed := cmp.Or(approval.Seed, randomID())
	// An approval of embeddings is too cheap to be worth resuming.
	if w.gate.Journals == "" || w.info.Outage != nil || w.input.API == apis.Embeddings {
		return w.approve(ctx, seed)
	}
	var r report.Target
	var entry *lock.Entry
	var note string
	kept, err := journal.Open(w.gate.Journals, fmt.Sprint(w.target.journalName(), "-", approval.round))
	if err != nil {
		r, entry = w.approve(ctx, seed)
	} else {
		note = w.start(ctx, kept, w.subject(approval.Seed), seed)
		r, entry = w.finish(ctx)
		err = kept.Close()
	}
	if note != "" {
		r.Caveats = append(r.Caveats, note)
	}
	switch {
	case r.Decision != report.NotScored || w.info.Outage == nil:
	case err != nil:
		r.Caveats = append(r.Caveats, fmt.Sprintf("The replies so far could not be saved: %v.", err))
	case w.journal != nil:
		r.Caveats = append(r.Caveats, fmt.Sprintf("The replies so far are saved. Run the same command within %.0f hours to go on from them.", journal.MostAge.Hours()))
	}
	return r, entry
}

// start resumes the saved window, or else begins a new one. It returns a note on what became of saved replies.
func (w *window) start(ctx context.Context, kept *journal.Journal, subject, seed string) (note string) {
	saved, resumed := kept.Load(subject), false
	if saved != nil {
		resumed, note = w.resume(ctx, saved)
	}
	if !resumed {
		w.begin(ctx, seed)
		if w.info.Outage != nil && note == "" {
			// Nothing is settled yet, and what was saved may still serve the next run.
			return ""
		}
		saved = &journal.Saved{Head: journal.Head{Subject: subject, Began: now(), Window: w.info.ID, Script: w.input.Script, Modes: w.modes}}
		if w.info.Outage != nil {
			// Replies of another backend must go, and a window that has no script yet cannot resume.
			kept.Begin(journal.Saved{})
			return note
		}
	}
	saved.Dialect, saved.Observations = w.client.Dialect(), w.input.Observations
	kept.Begin(*saved)
	w.journal = kept
	return note
}

// resume takes the saved replies up if fresh ones agree with them. Otherwise it leaves the window as new, but for its cost.
func (w *window) resume(ctx context.Context, saved *journal.Saved) (resumed bool, note string) {
	earlier := w.input
	earlier.Script, earlier.Observations = saved.Script, saved.Observations
	recheck := checks.Read(earlier).Recheck()
	if len(recheck.Wants) == 0 {
		return false, ""
	}
	dialect := w.client.Dialect()
	w.client.Resume(saved.Window, saved.Dialect)
	w.collect(ctx, "comparing with the saved replies", recheck.Wants)
	fresh := w.input.Observations
	w.input.Observations = nil
	if w.info.Outage == nil {
		difference := recheck.Difference(fresh)
		if difference == "" {
			w.info.ID, w.modes, w.input.Script = saved.Window, saved.Modes, saved.Script
			w.input.Observations = slices.Concat(saved.Observations, fresh)
			return true, fmt.Sprintf("This approval went on from %d saved replies, with which %d fresh ones agree.", len(saved.Observations), len(fresh))
		}
		note = fmt.Sprintf("This approval started afresh: since an earlier one was cut short, %s.", difference)
	}
	w.client.Resume(w.info.ID, dialect)
	return false, note
}
