package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"driftgate/checks"
	"driftgate/checks/bank"
	"driftgate/checks/finding"
	"driftgate/gate/config"
	"driftgate/gate/lock"
	"driftgate/gate/report"
	"driftgate/probes"
	"driftgate/probes/apis"
)

// Yardstick is what [Gate.Compare] holds endpoints against. Its zero value holds them against each other.
type Yardstick struct {
	// Name is that of Entry in the lock, or else that of the target which the operator trusts.
	Name  string
	Entry *lock.Entry
}

const lockEntry = "the lock entry"

// entrant is one endpoint of a comparison.
type entrant struct {
	Target
	// window and outcome are those that decide it. window is nil if it was never opened.
	window  *window
	outcome report.Target
	// spent is what its other windows cost.
	spent report.WindowInfo
	row   report.Row
	// unsteadiness is measured only where there is no yardstick.
	unsteadiness float64
	// billed holds the observations of all its windows. losesInput is set if any of them showed input to be lost.
	billed     []probes.Observation
	losesInput bool
	// uncompared is set when it is not scored only for want of a yardstick.
	uncompared bool
}

// Compare sets endpoints for one model side by side. Their order has no effect.
func (g *Gate) Compare(ctx context.Context, targets []Target, against Yardstick) *report.Report {
	r, f := g.newReport("compare"), g.newFleet(targets)
	var all []*entrant
	for _, target := range targets {
		all = append(all, &entrant{Target: target})
	}
	slices.SortFunc(all, byName)
	r.Comparison = &report.Comparison{Reference: against.Name}
	switch {
	case against.Entry != nil:
		r.Comparison.Basis = report.LockEntry
		f.decide(all, func(e *entrant) (*window, report.Target) { return f.holdAgainst(ctx, e.Target, against.Entry) })
		f.profile(ctx, all, lockEntry)
		for _, e := range all {
			e.row.Bill = e.row.Dearest(e.reading().BillAgainstBaseline(lockEntry))
		}
	case against.Name != "":
		r.Comparison.Basis = report.TrustedEndpoint
		f.compareWithTrusted(ctx, all, against.Name)
	default:
		r.Comparison.Basis = report.EachOther
		f.compareWithEachOther(ctx, all)
	}
	standing := []report.Decision{report.Admitted, report.NotScored, report.Rejected}
	slices.SortStableFunc(all, func(a, b *entrant) int {
		return slices.Index(standing, a.outcome.Decision) - slices.Index(standing, b.outcome.Decision)
	})
	for _, e := range all {
		addCost(&e.outcome.Window, e.spent)
		e.outcome.Enrolment = nil
		e.nameUnpricedExcess()
		if against.Entry == nil {
			e.wordWithoutLock(cmp.Or(against.Name, "the first run"))
		}
		e.row.Target, e.row.Decision, e.row.Reason = e.Name, e.outcome.Decision, cmp.Or(e.row.Reason, mainReason(e.outcome), "Behaves and bills like "+against.Name)
		r.Targets, r.Comparison.Rows = append(r.Targets, e.outcome), append(r.Comparison.Rows, e.row)
	}
	finished := r.finish()
	for i, e := range all {
		// Nothing blocks such an endpoint, and its reason says what is missing.
		if target := &finished.Targets[i]; e.uncompared && target.Doubt == report.Blocked {
			target.Doubt = ""
		}
	}
	return finished
}

// decide runs a window for each entrant, which takes the place of any earlier one.
func (f *fleet) decide(entrants []*entrant, run func(*entrant) (*window, report.Target)) {
	windows := make([]*window, len(entrants))
	outcomes := f.each(targetsOf(entrants), func(i int, _ Target) (outcome report.Target) {
		windows[i], outcome = run(entrants[i])
		return outcome
	})
	for i, e := range entrants {
		addCost(&e.spent, e.outcome.Window)
		e.window, e.outcome = windows[i], outcomes[i]
		e.keep(e.window, e.outcome)
	}
}

// addCost counts in another window, which may have come before or after.
func addCost(sum *report.WindowInfo, other report.WindowInfo) {
	if !sum.StartedAt.IsZero() && other.StartedAt.After(sum.StartedAt) {
		other.StartedAt = sum.StartedAt
	}
	if sum.Add(other); other.EndedAt.After(sum.EndedAt) {
		sum.EndedAt = other.EndedAt
	}
}

func byName(a, b *entrant) int { return cmp.Compare(a.Name, b.Name) }

func targetsOf(entrants []*entrant) []Target {
	targets := make([]Target, len(entrants))
	for i, e := range entrants {
		targets[i] = e.Target
	}
	return targets
}

func where(entrants []*entrant, keep func(*entrant) bool) []*entrant {
	return slices.DeleteFunc(slices.Clone(entrants), func(e *entrant) bool { return !keep(e) })
}

// reading is that of an empty window if there is none.
func (e *entrant) reading() *checks.Reading {
	if e.window == nil {
		return checks.Read(checks.Input{})
	}
	return checks.Read(e.window.input)
}

// enrolEntrant returns no entry for an endpoint that fails its own checks: a padded or mixed one is no measure of others.
func (f *fleet) enrolEntrant(ctx context.Context, e *entrant) (entry *lock.Entry) {
	f.decide([]*entrant{e}, func(e *entrant) (w *window, outcome report.Target) {
		w, outcome, entry = f.enrolForRun(ctx, e.Target, false)
		return w, outcome
	})
	return entry
}

// holdAll compares entrants with the origin's entry. For those that serve no logprobs the origin is enrolled
// again without them, so that one such endpoint does not blunt the comparison of the rest.
func (f *fleet) holdAll(ctx context.Context, entrants []*entrant, origin *entrant, entry *lock.Entry) {
	hold := func(e *entrant) (*window, report.Target) { return f.holdAgainst(ctx, e.Target, entry) }
	f.decide(entrants, hold)
	lacking := where(entrants, func(e *entrant) bool { return e.outcome.Window.Outage == nil && e.reading().LacksLogprobs() })
	if len(lacking) == 0 {
		return
	}
	again := &entrant{Target: origin.Target}
	again.NoLogprobs = true
	if entry = f.enrolEntrant(ctx, again); entry != nil {
		f.decide(lacking, hold)
	}
	addCost(&origin.spent, again.outcome.Window)
}

func (f *fleet) compareWithTrusted(ctx context.Context, all []*entrant, name string) {
	others := where(all, func(e *entrant) bool { return e.Name != name })
	for _, trusted := range where(all, func(e *entrant) bool { return e.Name == name }) {
		if entry := f.enrolEntrant(ctx, trusted); entry != nil {
			trusted.row.Reason = join("Trusted by you, and it passes the checks that need no baseline", mainReason(trusted.outcome))
			f.holdAll(ctx, others, trusted, entry)
			f.profile(ctx, all, name)
			billBesideTrusted(trusted, others)
			return
		}
	}
	for _, e := range others {
		e.outcome = e.unscored(noYardstick("Not compared: " + name + ", the trusted endpoint, did not pass its own checks"))
		e.outcome.Window.Outage, e.outcome.Next = nil, "See why "+name+" did not pass, or trust another endpoint."
		e.uncompared = true
	}
	f.profile(ctx, all, name)
}

// profile fills the rows. It buys what the deciding windows left out, and that decides nothing.
// baselineName is empty where there is no yardstick.
func (f *fleet) profile(ctx context.Context, all []*entrant, baselineName string) {
	f.each(targetsOf(all), func(i int, _ Target) report.Target {
		e := all[i]
		if e.row.Seems = e.outcome.Identity.Measured; e.window == nil {
			return e.outcome
		}
		// A copy keeps the observations behind the decision as they were.
		extra := &entrant{window: &window{
			gate: f.gate, target: e.Target, client: e.window.client, input: e.window.input, host: e.window.host, settings: e.window.settings,
			deadline: e.window.deadline, cap: e.window.cap, spentBefore: e.window.info.Tokens, info: report.WindowInfo{Outage: e.window.info.Outage},
		}}
		w := extra.window
		w.input.Observations = slices.Clip(w.input.Observations)
		for range mostRounds {
			wants := extra.reading().ProfileWants()
			if baselineName == "" && e.outcome.Decision == report.Admitted {
				wants = append(wants, extra.reading().SteadinessWants()...)
			}
			if len(wants) == 0 || w.info.Outage != nil {
				break
			}
			w.collect(ctx, "trying features", wants)
		}
		reading := extra.reading()
		e.billed = append(e.billed, w.input.Observations[len(e.window.input.Observations):]...)
		e.row.Profile, e.row.Seems.Vocabulary = reading.Profile(), cmp.Or(e.row.Seems.Vocabulary, reading.Measured().Vocabulary)
		likeness := reading.Likeness()
		e.unsteadiness = reading.Unsteadiness()
		e.row.Seems.Behaviour = map[finding.Movement]string{finding.Same: "behaves like " + baselineName, finding.Moved: "behaves unlike " + baselineName}[likeness]
		if likeness != finding.Same {
			e.lookUp(ctx, w)
		}
		w.info.EndedAt = now()
		addCost(&e.spent, w.info)
		return e.outcome
	})
}

// lookUp asks the bank and the templates what an endpoint is, where they can know its declared model.
func (e *entrant) lookUp(ctx context.Context, w *window) {
	listed := len(bank.BuiltIn().Listed(w.input.Model)) > 0 && !w.input.Quick
	if !listed && len(w.input.Templates) == 0 || w.input.API == apis.Embeddings {
		return
	}
	w.input.Baseline, w.input.Enrolling, w.input.Bank, w.input.Identify, w.only = nil, false, listed, true, checks.LookupName
	if w.settings.MaxTokens == 0 && w.client != nil {
		w.cap += config.DefaultCheckTokens
		w.client.SetCap(w.cap, w.spentBefore+w.info.Tokens)
	}
	found := w.settle(ctx).evidence.Measured()
	e.row.Seems.Bank, e.row.Seems.Behaviour = found.Bank, join(e.row.Seems.Behaviour, found.Behaviour)
}

// join joins the clauses that are not empty.
func join(clauses ...string) string {
	return strings.Join(slices.DeleteFunc(clauses, func(clause string) bool { return clause == "" }), "; ")
}

func namesOf(entrants []*entrant) string {
	const named = 3
	var names []string
	for _, e := range entrants[:min(len(entrants), named)] {
		names = append(names, e.Name)
	}
	if rest := len(entrants) - named; rest > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), rest)
	}
	return strings.Join(names, ", ")
}
