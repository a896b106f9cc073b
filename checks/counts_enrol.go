package checks

import (
	"cmp"
	"maps"
	"slices"

	"driftgate/checks/baseline"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/probes"
)

// enrolCounts approves two kinds of difference between replies to one probe: those between
// routes that are each steady, and a date's. Any other would let padding pass for good.
func enrolCounts(b *baseline.Baseline, w *window.Index, c counts) {
	b.Vocabulary = cmp.Or(c.vocabulary, b.Vocabulary)
	if b.Counts == nil {
		b.Counts = c.inputs
	}
	known := map[probes.ID]int{}
	for _, enrolled := range enrolledCounts(b) {
		known[enrolled.Probe] = enrolled.Input
	}
	moved := func(o probes.Observation) bool {
		return slices.Contains(b.Routes(), window.RouteOf(o)) && slices.ContainsFunc(c.toBaseline.differing, func(other probes.Observation) bool {
			return other.Probe == o.Probe && window.RouteOf(other) == window.RouteOf(o)
		})
	}
	var gaps []int
	byRoute := map[string]map[string]int{}
	for route, counts := range b.RouteCounts {
		byRoute[route] = maps.Clone(counts)
	}
	for _, id := range list.Where(w.Probes(), countsSteadily) {
		replies := slices.DeleteFunc(w.BilledTo(id), moved)
		if len(list.Set(list.Each(replies, inputOf), []int{known[id]})) < 2 {
			continue
		}
		routes := list.Groups(replies, window.RouteOf)
		for i, own := range routes {
			route, count := window.RouteOf(own[0]), usualCount(own)
			if byRoute[route] == nil {
				byRoute[route] = map[string]int{}
			}
			byRoute[route][string(id)] = cmp.Or(byRoute[route][string(id)], count)
			for _, other := range routes[:i] {
				gaps = append(gaps, abs(count-usualCount(other)))
			}
		}
	}
	b.CountOffsets = list.Set(b.CountOffsets, []int{c.variation.dateStep})
	for _, alike := range list.Groups(gaps, abs) {
		// Two chat templates differ alike on many probes. A gap that was seen once is an odd bill.
		if len(alike) > 1 {
			b.CountOffsets = list.Set(b.CountOffsets, alike)
		}
	}
	if len(byRoute) > 0 {
		b.RouteCounts = byRoute
	}
}
