package checks

import (
	"maps"
	"slices"

	"driftgate/probes"
)

// Measured is what the replies show, whatever anyone says.
type Measured struct {
	// Vocabulary is the known family that counts alike, if any.
	Vocabulary string `json:"vocabulary,omitempty"`
	// Behaviour is a phrase such as "as approved", "not as approved" or "like template X".
	Behaviour string `json:"behaviour,omitempty"`
}

// Measured sums up the endpoint's measured identity.
func (e *Evidence) Measured() Measured {
	measured := Measured{Vocabulary: e.vocabulary()}
	if name := e.likeTemplate(); name != "" {
		measured.Behaviour = "like template " + name
	} else if e.Baseline != nil {
		measured.Behaviour = map[Movement]string{Same: "as approved", Moved: "not as approved"}[e.behaviourMovement()]
	}
	return measured
}

// Measurements returns the numbers behind the findings.
func (e *Evidence) Measurements() Measurements {
	templates, _ := e.rankTemplates()
	m := Measurements{Routes: e.routeTallies(), Scorecard: e.scorecard(), Candidates: append(templates, e.rankVocabularies()...)}
	if e.Reference != nil {
		m.Counts, _ = e.countsAgainstReference()
	}
	if e.Baseline != nil {
		// A copy lets go of the signature, which a fleet's reports should not keep alive.
		m.Behaviour = new(e.behaviour.Comparison)
		pairs, _ := e.countsAgainst(e.Baseline)
		if slices.ContainsFunc(pairs, CountPair.differs) || !slices.ContainsFunc(m.Counts, CountPair.differs) {
			m.Counts = where(pairs, func(pair CountPair) bool { return pair.differs() || e.Baseline.Counts[pair.Probe] != 0 })
		}
	}
	return m
}

// routeTallies leaves streams out, because gateways that rebuild them give them ids of their own.
func (e *Evidence) routeTallies() []RouteTally {
	replies := where(e.replies, func(o probes.Observation) bool { return o.Probe.Kind() != probes.Streamed })
	return each(set(each(replies, routeOf)), func(route string) RouteTally {
		own := where(replies, func(o probes.Observation) bool { return routeOf(o) == route })
		provenance := own[0].Provenance
		tally := RouteTally{
			Route: route, Replies: len(own),
			Fingerprints: set(each(own, func(o probes.Observation) string { return o.Provenance.Fingerprint })),
			Marks:        set(slices.Collect(maps.Values(provenance.Headers)), []string{provenance.Provider}),
		}
		if c := e.behaviour; c != nil {
			tally.New = e.wireBaseline() != nil && !slices.Contains(c.signature.Routes, route)
			tally.Tells = len(where(c.Replies, func(reply ScoredReply) bool {
				return reply.Gap > c.telling().Tolerance && reply.provenance.Route() == route
			}))
		}
		return tally
	})
}
