package behaviour

import (
	"errors"
	"fmt"
	"slices"

	"driftgate/checks/stats"
	"driftgate/probes"
)

// greedy reads ever longer prefixes of a continuation at temperature 0. Two replies
// diverge by the share of prefixes that differ, so the earlier they part the further.
type greedy struct{}

// earlyFork lies between replies that part within 12 characters (0.89) and within 24 (0.77), and
// firstFork above both: such a reply parts in its first six, as most of another model's do.
const earlyFork, firstFork = 0.85, 0.95

func (greedy) traits() traits {
	return traits{
		description: "greedy continuations", scale: "of the text", lacking: "the endpoint refuses a temperature",
		rival: "another model", blind: "mild quantization can pass",
		share: 0.2, farPower: 0.6, foreignPower: 0.45, widest: firstFork, leastSpread: 0.3,
		// Most replies then part within 24 characters. Strong quantization does that too, and is not told apart.
		anotherModel: 0.75,
		// Near-ties lie evenly along a reply of 16 tokens, and a fifth of them in its first six characters at most.
		forkRate: 0.2,
	}
}

func (greedy) read(o probes.Observation) (Sample, bool) {
	return Sample{Answer: o.Answer}, o.Answer != nil && o.Sent.Greedy
}

func (greedy) divergence(a, b Sample) float64 { return differing(a.Answer, b.Answer) }

// differing is the share of positions at which two answers differ.
func differing(a, b []probes.Hash) float64 {
	same := 0
	for i := range min(len(a), len(b)) {
		if a[i] == b[i] {
			same++
		}
	}
	return 1 - float64(same)/float64(max(len(a), len(b)))
}

func (m greedy) gauge(*Signature) gauge { return nearest(m) }

// steady asks only that the opening is fixed. Late forks are scatter.
func (m greedy) steady(samples []Sample) bool {
	return !slices.ContainsFunc(samples, func(sample Sample) bool { return root(m.divergence(sample, samples[0])) > earlyFork })
}

// suits turns down a noisy host for a script of few prompts. Its forks would hide what they look for, and raise false doubts.
func (greedy) suits(pilot *Signature) error {
	// Two replies then differ in a tenth of their prefixes. Four-bit llama.cpp reaches three times that.
	const mostDiffering = 0.1
	if !pilot.design().sampling && stats.Mean(pilot.pairs()) > mostDiffering {
		return errors.New("replies to one prompt fork too often")
	}
	return nil
}

func (greedy) limits(n Noise) limits {
	// Logits that move by 0.04, the most that a quiet engine's do, change about 5% of the prefixes.
	const quietDay = 0.11
	// The forks that scatter shows within a window can last for a whole one.
	forks := 2 * max(n.Scatter*n.Scatter, n.Hidden*n.Hidden)
	return limits{shift: root(min(quietDay+forks, earlyFork*earlyFork)), far: firstFork, foreign: firstFork}
}

func (greedy) size(shift float64) string {
	return fmt.Sprintf("%.0f%%", 100*shift*shift)
}
