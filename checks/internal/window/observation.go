package window

import (
	"slices"

	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/transport"
)

// Billed reports whether a reply states its usage.
func Billed(o probes.Observation) bool { return o.Usage != nil }

// Refused reports whether the endpoint turned the request down.
func Refused(o probes.Observation) bool { return !o.OK() && o.Failure.Cause == transport.CauseRefused }

// Buffered reports whether a reply was not streamed. Version 1 logs say so only by the kind of probe.
func Buffered(o probes.Observation) bool {
	return !o.Sent.Stream && o.Probe.Kind() != families.Streamed
}

// RouteOf names the route that a reply took.
func RouteOf(o probes.Observation) string { return o.Provenance.Route() }

// FullMarks reports whether a graded reply was wholly right.
func FullMarks(o probes.Observation) bool { return o.Score != nil && *o.Score == 1 }

// HasIncident tests observations for an incident.
func HasIncident(incident apis.Incident) func(probes.Observation) bool {
	return func(o probes.Observation) bool { return slices.Contains(o.Incidents, incident) }
}
