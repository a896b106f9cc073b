package behaviour

import (
	"fmt"
	"slices"

	"driftgate/probes"
)

// prose reads which words a sampled continuation uses, for a model that follows no
// instruction. One reply says little, so only a change to all of the traffic shows.
type prose struct{}

func (prose) traits() traits {
	return traits{
		description: "the wording of sampled text", scale: "of the words", lacking: "the replies have no text",
		blind: "quantization passes, and so can a model of like wording, or another on part of the traffic", widest: 1, leastSpread: 0.15,
	}
}

func (prose) read(o probes.Observation) (Sample, bool) {
	return Sample{Answer: o.Answer}, o.Answer != nil
}

// divergence is the share of words that two replies do not have in common.
func (prose) divergence(a, b Sample) float64 {
	shared := tally(a.Answer, func(word probes.Hash) bool { return slices.Contains(b.Answer, word) })
	return 1 - 2*float64(shared.Hits)/float64(len(a.Answer)+len(b.Answer))
}

func (m prose) gauge(*Signature) gauge { return nearest(m) }

func (prose) steady([]Sample) bool { return true }

func (prose) suits(*Signature) error { return nil }

func (prose) limits(n Noise) limits {
	// An honest day changes the words that replies have in common by far less than this share.
	const honestChange = 0.025
	return limits{shift: root(honestChange * (1 - 2*n.Scatter*n.Scatter)), far: 1, foreign: 1}
}

func (prose) size(shift float64) string {
	return fmt.Sprintf("%.1f%%", 100*shift*shift)
}
