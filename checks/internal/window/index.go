// Package window indexes a window's observations, and says which probes are still needed.
package window

import (
	"maps"
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/probes"
	"driftgate/probes/families"
)

// Index holds a window's observations by probe.
type Index struct {
	Observations []probes.Observation
	// Replies holds the observations that got a reply.
	Replies []probes.Observation
	// Routes leaves streams out, because gateways that rebuild them give them ids of their own.
	Routes  []string
	byProbe map[probes.ID][]probes.Observation
}

// New indexes observations, which are in the order that they were collected.
func New(observations []probes.Observation) *Index {
	w := &Index{Observations: observations, byProbe: map[probes.ID][]probes.Observation{}}
	// Some servers answer a request with no messages, and bill nothing. No model made that reply.
	w.Replies = list.Where(observations, func(o probes.Observation) bool { return o.OK() && o.Probe != families.MalformedID })
	w.Routes = list.Set(list.Each(list.Where(w.Replies, Buffered), RouteOf))
	for _, o := range observations {
		w.byProbe[o.Probe] = append(w.byProbe[o.Probe], o)
	}
	return w
}

// Probes lists the probes that were sent.
func (w *Index) Probes() []probes.ID { return slices.Sorted(maps.Keys(w.byProbe)) }

// Asked returns every observation of a probe, failures included.
func (w *Index) Asked(id probes.ID) []probes.Observation { return w.byProbe[id] }

// RepliesTo returns the replies to the given probes.
func (w *Index) RepliesTo(ids ...probes.ID) []probes.Observation {
	var replies []probes.Observation
	for _, id := range ids {
		replies = append(replies, list.Where(w.Asked(id), probes.Observation.OK)...)
	}
	return replies
}

// BilledTo returns the replies to the given probes that report usage.
func (w *Index) BilledTo(ids ...probes.ID) []probes.Observation {
	return list.Where(w.RepliesTo(ids...), Billed)
}

// MostFailures is how often a probe may fail, each time after its retries, before it is given up.
const MostFailures = 3

// GivenUp reports whether a probe was refused, or has failed too often to be sent again.
func (w *Index) GivenUp(id probes.ID) bool {
	failures := list.Where(w.Asked(id), func(o probes.Observation) bool { return !o.OK() })
	return len(failures) >= MostFailures || slices.ContainsFunc(failures, Refused)
}

// Need returns the requests that would bring each probe to n replies.
func (w *Index) Need(n int, ids ...probes.ID) []probes.ID {
	var wants []probes.ID
	for _, id := range ids {
		if missing := n - len(w.RepliesTo(id)); missing > 0 && !w.GivenUp(id) {
			wants = append(wants, slices.Repeat([]probes.ID{id}, missing)...)
		}
	}
	return wants
}

// Opened reports whether the first round is in. Checks hold back the probes that a
// plain swap makes needless until then.
func (w *Index) Opened() bool { return len(w.Asked(families.CountID(families.Hello))) > 0 }
