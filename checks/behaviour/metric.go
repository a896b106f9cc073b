// Package behaviour enrols how a model replies, and compares later windows with that.
//
// Three things move a reply. Scatter is drawn afresh for each request, and repeats
// average it away. A shift lasts on a prompt, and is held against what honest days do.
// Foreign replies lie far from everything enrolled, and are bet on. A ledger accounts
// for every attempt, so that what could not be scored widens the doubt.
//
// The package works on observations in memory. It sends nothing and decides no policy.
package behaviour

import (
	"driftgate/probes"
	"driftgate/probes/families"
)

// metric is one way of reading replies. Enrolment and comparison are the same for all.
type metric interface {
	traits() traits
	// read extracts a reply's state. It fails for a reply that lacks it.
	read(o probes.Observation) (Sample, bool)
	// divergence is the squared distance between two replies to one prompt.
	divergence(a, b Sample) float64
	// gauge returns how far a reply lies from the given samples of its prompt.
	gauge(s *Signature) gauge
	// steady reports whether a prompt's samples agree well enough to judge by.
	steady(samples []Sample) bool
	// suits says why the model is not one for this metric, if a pilot shows that.
	suits(pilot *Signature) error
	// limits says what an honest host with this noise can do, before any of its days was seen.
	limits(n Noise) limits
	// size writes a shift as a number on the metric's scale.
	size(shift float64) string
}

type gauge func(prompt *Prompt, reply Sample, enrolled []Sample) float64

// traits are a metric's constants.
type traits struct {
	description string
	// scale follows a size.
	scale string
	// rival is what a pass rules out on part of the traffic, and blind what the metric cannot see.
	rival, blind string
	// lacking says why replies cannot be read.
	lacking string
	// share is the part of the traffic on which a pass rules another model out. It is zero
	// where one reply says too little, and only a change to all of the traffic shows.
	share float64
	// farPower and foreignPower are the least shares of another model's replies that lie beyond each band.
	farPower, foreignPower float64
	// widest is the highest band that another model's replies still pass.
	widest float64
	// anotherModel is the shift from which a change is no small one.
	anotherModel float64
	// leastSpread is the least that the prompts' estimates of a squared shift vary by, over their mean and noise.
	leastSpread float64
	// forkRate is how many prompts honestly turn far for a whole day, for each that moves at all.
	forkRate float64
	// mixable is set where honest replies to one prompt never lie as far apart as two models'.
	mixable bool
}

// limits are the least bands and the largest honest shift.
type limits struct{ shift, far, foreign float64 }

var metrics = map[families.Kind]metric{
	families.Logprobs: logprobs{},
	families.Greedy:   greedy{},
	families.Items:    lists{},
	families.Words:    prose{},
}

func describe(m metric, shift float64) string { return m.size(shift) + " " + m.traits().scale }

// nearest is the gauge of metrics whose honest replies hop among a few states.
func nearest(m metric) gauge {
	return func(_ *Prompt, reply Sample, enrolled []Sample) float64 {
		least := m.divergence(reply, enrolled[0])
		for _, sample := range enrolled[1:] {
			least = min(least, m.divergence(reply, sample))
		}
		return root(least)
	}
}
