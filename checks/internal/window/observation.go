package window

import (
	"slices"

	"driftgate/probes"
)

// Billed reports whether a reply states its usage.
func Billed(o probes.Observation) bool { return o.Usage != nil }

// Refused reports whether the endpoint turned the request down.
func Refused(o probes.Observation) bool { return !o.OK() && o.Failure.Cause == probes.CauseRefused }

// Buffered reports whether a reply was not streamed.
func Buffered(o probes.Observation) bool { return o.Probe.Kind() != probes.Streamed }

// RouteOf names the route that a reply took.
func RouteOf(o probes.Observation) string { return o.Provenance.Route() }

// FullMarks reports whether a graded reply was wholly right.
func FullMarks(o probes.Observation) bool { return o.Score != nil && *o.Score == 1 }

// HasIncident tests observations for an incident.
func HasIncident(incident probes.Incident) func(probes.Observation) bool {
	return func(o probes.Observation) bool { return slices.Contains(o.Incidents, incident) }
}
