package behaviour

import (
	"driftgate/checks/finding"
	"driftgate/probes"
)

// metric is one way of measuring behaviour. The comparison engine is the same for all.
type metric struct {
	channel     finding.Channel
	description string
	// gap scores a reply against the enrolled samples of its prompt.
	gap func(reply Sample, enrolled []Sample) float64
	// stable reports whether a prompt's samples agree well enough to judge by.
	stable func(enrolled []Sample) bool
	// tolerances turns held-out gaps into the shifted and foreign tolerances.
	tolerances func(t trial, grid float64) (shifted, foreign float64)
	// widest is the highest tolerance that another model still exceeds.
	widest float64

	// Approval sends prompts passes times. One at a time, it sends serial of them once
	// more, and pairs of them twice behind a fresh prefix.
	prompts, passes, serial, pairs int
	// allowFor widens the bands for the gaps within those pairs.
	allowFor func(s *Signature, pairGaps []float64)

	// headroom is how far a cap lies above the held-out rate of tells, for noise that approval did not see.
	headroom float64
	// foreignCap is the least cap on the honest rate of foreign replies.
	foreignCap float64
	// A pass rules out foreign replies at a rate of leastExcluded, or of capMargin times their cap if that is more.
	leastExcluded, capMargin float64
	// miss is the accepted chance of admitting a swap at the excluded rate.
	miss float64
	// strikes is how often one prompt may count against the endpoint, since an honest oddity recurs on the same prompt.
	strikes int
	// forks is set where honest tells come from near-ties, which belong to
	// particular prompts. See [metric.capAfter].
	forks bool
}

func metricFor(mode probes.Kind) metric {
	switch mode {
	case probes.Logprobs:
		return metric{
			channel: finding.Logprobs, description: "first-token logprobs",
			gap: logprobGap, stable: logprobsStable, tolerances: logprobTolerances, widest: 1,
			prompts: 64, passes: 4, serial: 12, pairs: 10, allowFor: allowForLogprobRounding,
			headroom: 1.75, foreignCap: 0.01, leastExcluded: 0.1, capMargin: 2.5, miss: 0.02, strikes: 1,
		}
	case probes.Greedy:
		// Another model shares a reply's opening now and then, so a tenth of the traffic gives fewer tells than that.
		return metric{
			channel: finding.Answers, description: "greedy continuations",
			gap: greedyGap, stable: greedyStable, tolerances: greedyTolerances, widest: 0.4,
			prompts: 64, passes: 6, serial: 12, pairs: 20, allowFor: allowForGreedyRounding,
			headroom: 1.75, foreignCap: 0.015, leastExcluded: 0.08, capMargin: 1, miss: 0.05, strikes: 1, forks: true,
		}
	default:
		// Sampled replies cost several times more, so there are fewer of them. They
		// do not depend on the batch that they were in, and their oddities do not persist.
		// Sampling is most of their noise, and approval sees that in full.
		return metric{
			channel: finding.Answers, description: "lists of short answers",
			gap: itemsGap, stable: itemsStable, tolerances: itemsTolerances, widest: 0.7,
			prompts: 24, passes: 10,
			headroom: 1.25, foreignCap: 0.012, leastExcluded: 0.1, capMargin: 2.5, miss: 0.1, strikes: 4,
		}
	}
}

// capAfter is the foreign cap for a prompt that has already matched in this window.
// A near-tie can settle the other way for a whole day, so a prompt's first reply
// gets more room. Each match then shows that the prompt has no such tie, as the
// enrolled replies did, while another backend's replies stay just as likely.
func (m metric) capAfter(band Band, matches int) float64 {
	const enrolled, leastFirstCap, leastCap = 4, 0.05, 0.01
	switch {
	case !m.forks:
		return band.Cap
	case matches == 0:
		return min(highestCap, max(leastFirstCap, 2*band.Cap))
	default:
		return max(leastCap, band.Cap*enrolled/float64(enrolled+matches))
	}
}
