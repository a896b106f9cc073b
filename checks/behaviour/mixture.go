package behaviour

import (
	"fmt"
	"math"
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/probes/families"
)

// MixedError says that replies to one prompt, by one route, fall into distant clusters.
type MixedError struct {
	// Share estimates the part of the replies that lie outside the largest cluster.
	Share float64
}

func (e *MixedError) Error() string {
	return fmt.Sprintf("about %.0f%% of the replies lie as far from the rest as another model's would", 100*e.Share)
}

// One honest pair in a thousand lies this many times further apart than the nearest quarter.
const clusterScatters = 4.5

// clusterGap is the divergence beyond which two replies are not one backend's. It rests on the
// nearest pairs alone, because a mixture inflates every other measure of noise.
func (s *Signature) clusterGap() float64 {
	// Up to this scatter a host is a quiet engine, where quantization (0.2) already makes a cluster.
	const quietScatter, quietGap = 0.02, 0.2
	near := scatterAt(0.25, s.pairs())
	gap := max(hostedForeign, clusterScatters*near)
	if max(near, s.Noise.Grid, s.Noise.Hidden) < quietScatter && s.design().sampling {
		gap = quietGap
	}
	return gap * gap
}

// mixture returns a [MixedError] if too many pairs of replies lie in different clusters.
func (s *Signature) mixture() error {
	if !s.design().sampling {
		return nil
	}
	if s.Mode == families.Items {
		return s.mixedTastes()
	}
	// Two backends give this share of distant pairs when one has 5% of the traffic. A smaller one is dropped as strays.
	const mostDistant = 0.095
	// Close relatives lie no further apart than a host's far states do, but those never give this many pairs.
	const mostFar = 0.2
	traits := s.metric().traits()
	if !traits.mixable {
		return nil
	}
	pairs, near := s.pairs(), max(traits.anotherModel, clusterScatters*scatterAt(0.25, s.pairs()))
	gap := s.clusterGap()
	distant := tally(pairs, func(pair float64) bool { return pair > gap }).Rate()
	if far := tally(pairs, func(pair float64) bool { return pair > near*near }).Rate(); far > mostFar {
		distant = max(distant, far)
	}
	if distant <= mostDistant {
		return nil
	}
	return &MixedError{Share: (1 - math.Sqrt(max(0, 1-2*distant))) / 2}
}

// dropStrays removes the samples that lie outside their prompt's largest cluster, so that
// they never become the tolerance, and returns how many replies those were.
func (s *Signature) dropStrays() (strays int) {
	m := s.metric()
	if !m.traits().mixable {
		return 0
	}
	gap, all := s.clusterGap(), s.samples()
	// A route with fewer replies than this cannot show whether it is a cluster or a stray.
	thin := func(route int) bool {
		return replies(list.Where(all, func(sample Sample) bool { return sample.Route == route })) < s.design().fewest
	}
	thinRoutes := list.Where(list.Indexes(len(s.Routes)), thin)
	s.Prompts = slices.Clone(s.Prompts)
	for i, prompt := range s.Prompts {
		s.Prompts[i].Samples = list.Where(prompt.Samples, func(sample Sample) bool {
			peers := list.Where(prompt.Samples, func(peer Sample) bool { return peer.Window == sample.Window && peer.Route == sample.Route })
			limit := gap
			if slices.Contains(thinRoutes, sample.Route) {
				peers, limit = prompt.Samples, max(gap, hostedForeign*hostedForeign)
			}
			cluster := list.Where(peers, func(peer Sample) bool { return m.divergence(sample, peer) <= limit })
			if 2*replies(cluster) > replies(peers) {
				return true
			}
			strays += sample.Count
			return false
		})
	}
	s.Prompts = list.Where(s.Prompts, func(prompt Prompt) bool { return len(prompt.Samples) > 0 })
	return strays
}
