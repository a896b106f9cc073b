package behaviour

import (
	"cmp"
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/probes"
)

// Departure is a reply beside what its prompt gave at approval.
type Departure struct {
	Reply probes.Observation
	// Gap is its distance from approval. Replies within Honest of it are usual.
	Gap, Honest float64
	// Approved is the prompt's commonest state.
	Approved Sample
}

// Departures lists the far replies of the window that was compared, the farthest first.
// A small shift has few or none, so it gets all that were scored.
func (r *Result) Departures(w *window.Index) []Departure {
	replies := list.Where(w.Observations, func(o probes.Observation) bool {
		return o.OK() && slices.ContainsFunc(r.ledger.accounts, func(a *account) bool { return a.id == o.Probe })
	})
	all := r.Change == SmallShift || len(r.far()) == 0
	var departures []Departure
	for i, e := range r.ledger.entries {
		if e.scored && len(e.account.Samples) > 0 && (all || r.foreign.isFar(e)) {
			commonest := slices.MaxFunc(e.account.Samples, func(a, b Sample) int { return a.Count - b.Count })
			departures = append(departures, Departure{replies[i], e.gap, r.Shifted.Tolerance, commonest})
		}
	}
	slices.SortStableFunc(departures, func(a, b Departure) int { return cmp.Compare(b.Gap, a.Gap) })
	return departures
}
