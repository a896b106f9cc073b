package gate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"driftgate/checks"
	"driftgate/checks/behaviour"
	"driftgate/checks/finding"
	"driftgate/gate/config"
	"driftgate/gate/lock"
	"driftgate/gate/report"
	"driftgate/probes/families"
)

// agreement sorts endpoints into groups that behave alike. A difference between two endpoints
// does not say which is wrong, so only what an endpoint shows by itself can reject it.
type agreement struct {
	groups [][]*entrant
	// unlike lists, for each endpoint, those from which it was measured to differ.
	unlike map[*entrant][]*entrant
}

// compareWithEachOther enrols one endpoint for each backend that it meets, and holds those without a group against it.
func (f *fleet) compareWithEachOther(ctx context.Context, all []*entrant) {
	f.decide(all, func(e *entrant) (*window, report.Target) {
		w := f.open(e.Target, config.DefaultCheckTokens)
		w.thorough = true
		return w, w.check(ctx)
	})
	f.profile(ctx, all, "")
	open := where(all, func(e *entrant) bool { return e.window != nil && e.outcome.Window.Outage == nil })
	// The sharpest baselines come first: those with logprobs, and then the steadiest.
	// A mixture that enrolment fails to see would take the endpoints of each of its parts for its like.
	slices.SortStableFunc(open, func(a, b *entrant) int { return cmp.Compare(a.unsteadiness, b.unsteadiness) })
	sharp := func(e *entrant) bool { return slices.Contains(e.window.modes, families.Logprobs) }
	candidates := slices.Concat(where(open, sharp), where(open, func(e *entrant) bool { return !sharp(e) }))
	a := agreement{unlike: map[*entrant][]*entrant{}}
	for _, origin := range candidates {
		if slices.Contains(open, origin) && origin.outcome.Decision == report.Admitted {
			open = a.gather(ctx, f, origin, where(open, func(e *entrant) bool { return e != origin }))
		}
	}
	a.conclude()
	for _, e := range all {
		e.withholdPass("It could not be compared with the others")
	}
}

// gather starts a group with the origin, unless its enrolment fails. It returns the endpoints that still have none.
func (a *agreement) gather(ctx context.Context, f *fleet, origin *entrant, open []*entrant) (left []*entrant) {
	entry := f.enrolEntrant(ctx, origin)
	if entry == nil || origin.servesSeveral(entry) {
		return open
	}
	var trials []*entrant
	for _, e := range open {
		trials = append(trials, &entrant{Target: e.Target})
	}
	f.holdAll(ctx, trials, origin, entry)
	group := []*entrant{origin}
	for i, e := range open {
		e.billed, e.losesInput = append(e.billed, trials[i].billed...), e.losesInput || trials[i].losesInput
		addCost(&e.spent, trials[i].spent)
		addCost(&e.spent, trials[i].outcome.Window)
		switch trials[i].reading().Likeness() {
		case finding.Same:
			group = append(group, e)
			continue
		case finding.Moved:
			a.unlike[e], a.unlike[origin] = append(a.unlike[e], origin), append(a.unlike[origin], e)
		}
		left = append(left, e)
	}
	a.groups = append(a.groups, group)
	return left
}

// servesSeveral reports an endpoint whose routes lie as far apart as two models. An approval may pin
// such routes, but here its baseline would make the endpoints of either model agree with it.
func (e *entrant) servesSeveral(entry *lock.Entry) bool {
	if !slices.ContainsFunc(entry.Signature.States, func(s behaviour.State) bool { return s.Distant }) {
		return false
	}
	result := finding.Result{Findings: []finding.Finding{{
		Rule: checks.MixedEndpoint.ID, Message: "More than one backend answers: its routes lie as far apart as two models",
		Expected: "one backend", Observed: "several backends",
	}}}
	result.Conclude([]finding.Rule{checks.MixedEndpoint}, "", "")
	a := e.window.assess()
	a.add(e.window.judge("enrolment", result))
	e.outcome = e.window.report(a)
	return true
}

// conclude names the groups, and takes back each pass, which rested on no baseline.
func (a *agreement) conclude() {
	for _, group := range a.groups {
		slices.SortFunc(group, byName)
	}
	slices.SortFunc(a.groups, func(x, y []*entrant) int { return byName(x[0], y[0]) })
	for number, group := range a.groups {
		var unlike []string
		for otherNumber, other := range a.groups {
			if otherNumber != number && a.differ(group, other) {
				unlike = append(unlike, groupName(otherNumber))
			}
		}
		for _, e := range group {
			e.row.Group = groupName(number)
			likeness := "Agrees with no other endpoint"
			if peers := where(group, func(peer *entrant) bool { return peer != e }); len(peers) > 0 {
				likeness = "Behaves like " + namesOf(peers)
			}
			if len(unlike) > 0 {
				likeness += "; differs from group " + strings.Join(unlike, ", ")
			}
			e.row.Seems.Behaviour = join("behaves as group "+e.row.Group, e.row.Seems.Behaviour)
			e.withholdPass(join(e.billOverCheapest(group), likeness, mainReason(e.outcome)))
		}
	}
}

func (a *agreement) differ(group, other []*entrant) bool {
	return slices.ContainsFunc(group, func(e *entrant) bool {
		return slices.ContainsFunc(a.unlike[e], func(unlike *entrant) bool { return slices.Contains(other, unlike) })
	})
}

func groupName(number int) string {
	const letters = 26
	if number < letters {
		return string(rune('A' + number))
	}
	return groupName(number/letters-1) + groupName(number%letters)
}

func (e *entrant) withholdPass(reason string) {
	if e.outcome.Decision != report.Admitted {
		return
	}
	e.uncompared = true
	check := unfinishedCheck("agreement", reason)
	check.Summary = "nothing says which endpoint is the true model"
	e.row.Reason, e.outcome.Decision, e.outcome.Checks = reason, report.NotScored, append(e.outcome.Checks, check)
	e.outcome.Baseline, e.outcome.Caveats = nil, nil
	e.outcome.Next = "To admit endpoints, name one that you trust with --trust, or a lock entry with --name."
}
