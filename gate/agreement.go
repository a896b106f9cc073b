package gate

import (
	"context"
	"fmt"
	"slices"

	"driftgate/checks/finding"
	"driftgate/gate/config"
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
	// Logprobs tell endpoints apart best, so an endpoint that has them is enrolled first.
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
	if entry == nil {
		return open
	}
	var trials []*entrant
	for _, e := range open {
		trials = append(trials, &entrant{Target: e.Target})
	}
	f.holdAll(ctx, trials, origin, entry)
	group := []*entrant{origin}
	for i, e := range open {
		e.spent.Add(trials[i].spent)
		e.spent.Add(trials[i].outcome.Window)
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

// conclude names the groups, and takes back each pass, which rested on no baseline.
func (a *agreement) conclude() {
	for number, group := range a.groups {
		var unlike []*entrant
		for _, other := range a.groups {
			if slices.Contains(a.unlike[group[0]], other[0]) {
				unlike = append(unlike, other[0])
			}
		}
		for _, e := range group {
			e.row.Group = groupName(number)
			likeness := "Agrees with no other endpoint"
			if peers := where(group, func(peer *entrant) bool { return peer != e }); len(peers) > 0 {
				likeness = "Behaves like " + namesOf(peers)
			}
			if len(unlike) > 0 {
				likeness += "; differs from the group of " + namesOf(unlike)
			}
			e.row.Seems.Behaviour = join("behaves as group "+e.row.Group, e.row.Seems.Behaviour)
			e.withholdPass(join(e.billBeside(group), likeness, mainReason(e.outcome)))
		}
	}
}

func groupName(number int) string {
	const letters = 26
	if number < letters {
		return string(rune('A' + number))
	}
	return groupName(number/letters-1) + groupName(number%letters)
}

// billBeside holds counts that nothing else vouches for against the lowest of the group, and says if they are higher.
func (e *entrant) billBeside(group []*entrant) string {
	if e.row.Overbilling != nil {
		return ""
	}
	for _, peer := range group {
		bill := e.reading().OverbillingBeside(peer.reading(), peer.Name)
		if bill != nil && bill.Percent > 0 && (e.row.Overbilling == nil || bill.Percent > e.row.Overbilling.Percent) {
			e.row.Overbilling = bill
		}
	}
	if bill := e.row.Overbilling; bill != nil {
		return fmt.Sprintf("Bills %g%% more input than %s", bill.Percent, bill.Against)
	}
	return ""
}

func (e *entrant) withholdPass(reason string) {
	if e.outcome.Decision != report.Admitted {
		return
	}
	check := unfinishedCheck("agreement", reason)
	check.Summary = "nothing says which endpoint is the true model"
	e.row.Reason, e.outcome.Decision, e.outcome.Checks = reason, report.NotScored, append(e.outcome.Checks, check)
	e.outcome.Baseline, e.outcome.Caveats = nil, nil
	e.outcome.Next = "To admit endpoints, name one that you trust with --trust, or a lock entry with --name."
}
