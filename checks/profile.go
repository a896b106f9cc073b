package checks

import (
	"cmp"
	"math"
	"slices"

	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/stats"
	"driftgate/probes"
	"driftgate/probes/families"
)

// Profile is what a buyer weighs beside the decision.
type Profile struct {
	Bill
	// OtherOverbilling names what is billed too high, by no known percentage.
	OtherOverbilling []string `json:"other_overbilling,omitempty"`
	// Working lists the features that worked at least once, and Failing those that were tried and never did.
	Working []string `json:"working,omitempty"`
	Failing []string `json:"failing,omitempty"`
	// LatencyMS is the median time of the count probes, which ask the same of every endpoint.
	LatencyMS float64 `json:"latency_ms,omitempty"`
}

// Profile sums up the window. Its bill is held against the model's known counts alone.
func (r *Reading) Profile() Profile {
	if r.in.embeds() {
		return Profile{LatencyMS: medianLatency(r.index.Replies)}
	}
	p := Profile{Bill: r.knownBill()}
	tried := func(feature string, tries []probes.Observation, works func(probes.Observation) bool) {
		if slices.ContainsFunc(tries, works) {
			p.Working = append(p.Working, feature)
		} else if len(tries) > 0 {
			p.Failing = append(p.Failing, feature)
		}
	}
	tried("streams", list.Where(r.index.Replies, func(o probes.Observation) bool { return o.Sent.Stream }), func(o probes.Observation) bool { return o.FirstTokenMS > 0 })
	for _, a := range r.features.abilities() {
		tried(a.kind, r.features.trialsOf(a.exercise), window.FullMarks)
	}
	if slices.ContainsFunc(r.index.Replies, func(o probes.Observation) bool { return o.Top != nil }) {
		p.Working = append(p.Working, "logprobs")
	}
	p.LatencyMS = medianLatency(r.index.RepliesTo(families.CountIDs()...))
	return p
}

func medianLatency(replies []probes.Observation) float64 {
	if len(replies) == 0 {
		return 0
	}
	return math.Round(10*stats.Quantile(0.5, list.Each(replies, func(o probes.Observation) float64 { return o.LatencyMS }))) / 10
}

// ProfileWants lists the probes that a [Profile] still lacks.
func (r *Reading) ProfileWants() []probes.ID {
	if r.in.embeds() {
		return nil
	}
	// The echo has the same text everywhere, and ends short of its cap, so it shows the price of output.
	wants := append(r.index.Need(1, families.CountIDs()...), r.index.Need(1, families.Echo.ID(0))...)
	for _, a := range r.features.abilities() {
		if t := r.features.trialsOf(a.exercise); !r.in.Quick && t.passed() == 0 {
			wants = append(wants, r.features.needTrials(a.exercise, min(len(t)+1, trialsToEnrol))...)
		}
	}
	return wants
}

// Likeness says whether the window behaves like its baseline. It is stricter than a pass: a shift that only warns has moved.
func (r *Reading) Likeness() finding.Movement {
	switch c := r.conduct; {
	case r.in.embeds():
		return cmp.Or(c.movement, finding.Unmeasured)
	case c.main == nil, c.movement == finding.Skipped:
		return finding.Unmeasured
	case c.movement == finding.Same && !c.main.Fits():
		return finding.Moved
	default:
		return c.movement
	}
}

// LacksLogprobs reports whether the baseline rests on logprobs, and no reply had any.
func (r *Reading) LacksLogprobs() bool {
	return r.conduct.main != nil && r.in.Script.Mode == families.Logprobs && len(r.index.Replies) > 0 &&
		!slices.ContainsFunc(r.index.Replies, func(o probes.Observation) bool { return o.Top != nil })
}

// Eight prompts asked four times each meet a swap of a fifth of the traffic in all but one window of a thousand.
const steadinessPrompts, steadinessRepeats = 8, 4

func (r *Reading) steadinessIDs() []probes.ID {
	if r.in.embeds() {
		return nil
	}
	return list.Each(list.Indexes(steadinessPrompts), r.in.Script.Prompt)
}

// SteadinessWants lists the probes that [Reading.Unsteadiness] still lacks.
func (r *Reading) SteadinessWants() []probes.ID {
	return r.index.Need(steadinessRepeats, r.steadinessIDs()...)
}

// Unsteadiness is the mean part of a reply that another to the same prompt lacks, from 0 to 1. A mixture of backends has more than its parts.
func (r *Reading) Unsteadiness() float64 {
	var gaps []float64
	for _, id := range r.steadinessIDs() {
		replies := r.index.RepliesTo(id)
		for i, a := range replies {
			for _, b := range replies[:i] {
				gaps = append(gaps, unshared(a, b))
			}
		}
	}
	if gaps == nil {
		return 1
	}
	return stats.Mean(gaps)
}
