// Package noise models the logits of hosted endpoints, in memory and without HTTP.
//
// Everything is derived by hashing, so nothing is stored and equal arguments give equal
// results. Every size is a root-mean-square change of the centred top-5 logits, over prompts.
package noise

import (
	"math"
	"math/rand/v2"
)

const (
	// Candidates is how many tokens have any probability at one position.
	Candidates = 24
	// Listed is the length of the list on which sizes are measured.
	Listed = 5
	// centred is the share of independent offsets' variance that centring a list leaves.
	centred = float64(Listed-1) / Listed

	// All models find the same tokens plausible, falling off with the log of their rank, and each
	// has its own taste. These put two models 2.0 to 5.7 apart, as OpenAI's were measured to be.
	fallOff               = 4.0
	leastTaste, mostTaste = 3.0, 4.5

	// roughDays is the share of days that lie far from the rest: one, in a recording of 4 to 8.
	roughDays = 1.0 / 6
)

// The sources of an offset, which keep their hashes apart.
const (
	ofTaste = iota
	ofShift
	ofState
	ofFarState
	ofFarShare
	ofDay
	ofRoughness
	ofRoughDays
	ofOddDays
)

// Host is one model, served with one profile's noise, on one day.
type Host struct {
	Profile
	// Model identifies the weights. It also decides which days are rough.
	Model uint64
	Day   int
	// Shift is a change that lasts, such as quantization. Its direction is fixed for each prompt.
	Shift float64
}

// Entry is one line of a top list. Token is below [Candidates].
type Entry struct {
	Token   int
	Logprob float64
}

// Top returns one reply's list, likeliest first. Give each request another draw; a counter will do.
func (h Host) Top(prompt, draw uint64) (top [Listed]Entry) {
	logits := h.Logits(prompt)
	h.Disturb(logits[:], prompt, draw)
	var sum float64
	for _, logit := range logits {
		sum += math.Exp(logit)
	}
	norm := math.Log(sum)
	for rank := range top {
		best := 0
		for token, logit := range logits {
			if logit > logits[best] {
				best = token
			}
		}
		top[rank], logits[best] = Entry{best, min(0, logits[best]-norm)}, math.Inf(-1)
	}
	return top
}

// Logits returns what the model's weights alone make of a prompt.
func (h Host) Logits(prompt uint64) (logits [Candidates]float64) {
	for i := range logits {
		logits[i] = -fallOff * math.Log(float64(i+1))
	}
	taste := h.key(ofTaste, 0)
	Offset(logits[:], Mix(taste, prompt), leastTaste+(mostTaste-leastTaste)*Uniform(taste))
	return logits
}

// Disturb applies the lasting shift, the day, one request's scatter and the grid to a prompt's logits.
func (h Host) Disturb(logits []float64, prompt, draw uint64) {
	move := func(source, index uint64, size float64) {
		Offset(logits, Mix(h.key(source, index), prompt), size)
	}
	move(ofShift, 0, h.Shift)
	h.moveByDay(move)

	day := uint64(h.Day)
	draw = Mix(h.key(ofState, day), draw)
	// Rounding to the grid scatters too, with the variance of a uniform error.
	size := math.Sqrt(max(0, h.Scatter*h.Scatter-centred*h.Grid*h.Grid/12))
	switch {
	case Uniform(Mix(draw, ofFarState)) < 2*h.FarShare*Uniform(h.key(ofFarShare, day)):
		move(ofFarState, 0, h.FarSize)
	case h.States > 0:
		// Squaring makes a few states common and most of them rare.
		move(ofState, uint64(Uniform(draw)*Uniform(draw)*float64(h.States)), size)
	default:
		move(ofState, draw, size)
	}
	Round(logits, h.Grid)
}

// Round puts logits on a grid, if it is positive.
func Round(logits []float64, grid float64) {
	if grid > 0 {
		for i := range logits {
			logits[i] = math.Round(logits[i]/grid) * grid
		}
	}
}

// moveByDay relies on independent offsets adding in squares.
func (h Host) moveByDay(move func(source, index uint64, size float64)) {
	day, calm := uint64(h.Day), h.MedianShift/math.Sqrt2
	move(ofDay, day, calm)
	room := math.Sqrt(max(0, h.LargestShift*h.LargestShift-h.MedianShift*h.MedianShift))
	switch rank := Uniform(h.key(ofRoughness, day)) / roughDays; {
	case h.TwoStates:
		move(ofOddDays, 0, room*float64(day%2))
	case rank < 1:
		// A rough day goes from half of the room to all of it. Rough days share
		// half of their offset, which keeps two of them within the room as well.
		half := room * (1 + rank) / 2 / math.Sqrt2
		move(ofRoughDays, 0, half)
		move(ofRoughness, day, half)
	}
}

func (h Host) key(source, index uint64) uint64 { return Mix(Mix(h.Model, source), index) }

// Offset moves logits by a given size, in a direction that the key decides.
func Offset(logits []float64, key uint64, size float64) {
	if size == 0 {
		return
	}
	normal, spread := rand.New(rand.NewPCG(key, Mix(key, 0))), size/math.Sqrt(centred)
	for i := range logits {
		logits[i] += spread * normal.NormFloat64()
	}
}
