package checks

import (
	"maps"
	"slices"

	"driftgate/checks/baseline"
	"driftgate/checks/behaviour"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/probes"
)

// RouteTally sums up the replies that took one route.
type RouteTally struct {
	Route        string   `json:"route"`
	Fingerprints []string `json:"fingerprints,omitempty"`
	Replies      int      `json:"replies"`
	Tells        int      `json:"tells"`
	// New is set when there is a baseline and it never saw this route.
	New bool `json:"new,omitempty"`
	// Registered is set when a route registry was read. It never affects a decision.
	Registered *bool `json:"registered,omitempty"`

	// Marks are the values by which a registry may know the route.
	Marks []string `json:"-"`
}

// tallyRoutes takes the baseline only if it was recorded through the same API. Without any, the test is nil.
func tallyRoutes(w *window.Index, c *behaviour.Result, b *baseline.Baseline) []RouteTally {
	replies := list.Where(w.Replies, window.Buffered)
	return list.Each(w.Routes, func(route string) RouteTally {
		own := list.Where(replies, func(o probes.Observation) bool { return window.RouteOf(o) == route })
		provenance := own[0].Provenance
		tally := RouteTally{
			Route: route, Replies: len(own),
			Fingerprints: list.Set(list.Each(own, func(o probes.Observation) string { return o.Provenance.Fingerprint })),
			Marks:        list.Set(slices.Collect(maps.Values(provenance.Headers)), []string{provenance.Provider}),
		}
		if c != nil {
			tally.New = b != nil && !slices.Contains(b.Routes(), route)
			tally.Tells = c.FarOn(route)
		}
		return tally
	})
}
