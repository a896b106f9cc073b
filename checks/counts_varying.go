package checks

import (
	"fmt"
	"slices"

	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/internal/words"
	"driftgate/probes"
	"driftgate/probes/families"
)

var inputVaries = finding.Rule{
	ID: "input-varies", Default: finding.Reject,
	Summary: "One request is billed different input counts",
	Reason:  "One model behind one chat template always counts a request alike. Part of the bills are padded, or part of the traffic goes to another backend that replies do not name.",
	Remedy:  "Raise it with the provider. If the endpoint is a router, pin one provider, or name the header that tells its routes apart in `route-headers`.",
}

// longestDateStep is how many tokens a date in a chat template can gain or lose overnight:
// a digit of the day, and two pieces of the month's name.
const longestDateStep = 3

// variation is how input counts differ between replies to one request on one route.
type variation struct {
	// odd holds the replies that were not billed their request's usual count.
	odd countComparison
	// repeats counts the replies that had another to be compared with.
	repeats int
	// dateStep is the size of a change that came once and stayed, as when the date in a template grows.
	dateStep int
}

// countsSteadily reports whether an honest route counts a probe alike every time. Learning changes
// the request between tries, and hosts' caches and handling of control tokens differ within a route.
func countsSteadily(id probes.ID) bool {
	return id != families.LearnID && id != families.CacheID && id != families.MalformedID && id != families.CountID(families.SpecialTokens)
}

// usualCount is the commonest input count, and the lowest of those in a tie.
func usualCount(replies []probes.Observation) int {
	count, _ := list.Commonest(slices.Sorted(slices.Values(list.Each(replies, inputOf))))
	return count
}

func readVariation(w *window.Index) (v variation) {
	// A dialect that changes mid-window changes the request, and may change the template's tail.
	type request struct {
		route             string
		system, reasoning bool
	}
	var varying [][]probes.Observation
	for _, id := range list.Where(w.Probes(), countsSteadily) {
		// A gateway that gives streams ids of its own hides which route they took.
		replies := list.Where(w.BilledTo(id), func(o probes.Observation) bool {
			return len(w.Routes) < 2 || slices.Contains(w.Routes, window.RouteOf(o))
		})
		for _, alike := range list.Groups(replies, func(o probes.Observation) request {
			return request{window.RouteOf(o), o.Sent.System, o.Sent.Reasoning}
		}) {
			if len(alike) > 1 {
				v.repeats += len(alike)
			}
			if slices.ContainsFunc(alike, func(o probes.Observation) bool { return inputOf(o) != inputOf(alike[0]) }) {
				varying = append(varying, alike)
			}
		}
	}
	if v.dateStep = dateStep(varying); v.dateStep > 0 {
		return v
	}
	for _, alike := range varying {
		usual := usualCount(alike)
		for _, o := range list.Where(alike, func(o probes.Observation) bool { return inputOf(o) != usual }) {
			v.odd.add(o, pairOf(o, o.Probe.Name(), usual))
		}
	}
	return v
}

// dateStep returns the one small amount by which every varying request moved at one moment, or zero.
func dateStep(varying [][]probes.Observation) int {
	type bill struct {
		probes.Observation
		above int
	}
	var bills []bill
	for _, alike := range varying {
		least := slices.Min(list.Each(alike, inputOf))
		bills = append(bills, list.Each(alike, func(o probes.Observation) bill { return bill{o, inputOf(o) - least} })...)
	}
	steps := list.Set(list.Each(bills, func(b bill) int { return b.above }))
	if len(steps) != 1 || steps[0] > longestDateStep {
		return 0
	}
	slices.SortStableFunc(bills, func(a, b bill) int { return a.At.Compare(b.At) })
	high := len(list.Where(bills, func(b bill) bool { return b.above > 0 }))
	low := len(bills) - high
	// misplaced counts the bills on the wrong side of a rise at each moment in turn. The others are wrong for a fall.
	misplaced, fewest := low, min(low, high)
	for _, b := range bills {
		if misplaced--; b.above > 0 {
			misplaced += 2
		}
		fewest = min(fewest, misplaced, len(bills)-misplaced)
	}
	// Requests in flight at midnight arrive in any order. Random padding leaves nearly all of the rarer count misplaced.
	const inFlightShare = 4
	if fewest*inFlightShare > min(low, high) {
		return 0
	}
	return steps[0]
}

func (v variation) fault() finding.Fault {
	if len(v.odd.pairs) == 0 {
		return finding.Fault{}
	}
	widest := slices.MaxFunc(v.odd.pairs, func(a, b CountPair) int { return abs(a.excess()) - abs(b.excess()) })
	return finding.Fault{Offenders: v.odd.differing, Needed: 2, Finding: finding.Finding{
		Rule: inputVaries.ID, Expected: "one input count for one request", Observed: "input counts that vary",
		Message: fmt.Sprintf("Padded or mixed: %d of %d repeated requests were billed another input count than usual, by up to %s (%d against %d)",
			len(v.odd.pairs), v.repeats, words.Plural(abs(widest.excess()), "token"), widest.Reported, widest.Expected),
	}}
}
