package stats

import (
	"math"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
)

// Upper is the one-sided Clopper-Pearson bound on the rate.
func (t Tally) Upper(confidence float64) float64 {
	if t.Hits >= t.Trials {
		return 1
	}
	return mathext.InvRegIncBeta(float64(t.Hits+1), float64(t.Trials-t.Hits), confidence)
}

// Lower is the one-sided Clopper-Pearson bound on the rate.
func (t Tally) Lower(confidence float64) float64 {
	return 1 - Tally{t.Trials, t.Trials - t.Hits}.Upper(confidence)
}

// Tail is the chance of this many hits or more, at the given rate.
func (t Tally) Tail(rate float64) float64 {
	if t.Hits == 0 {
		return 1
	}
	return mathext.RegIncBeta(float64(t.Hits), float64(t.Trials-t.Hits+1), min(rate, 1))
}

// ExcessOver bounds from above how far the rate exceeds another tally's, by the normal approximation.
func (t Tally) ExcessOver(other Tally, confidence float64) float64 {
	variance := func(t Tally) float64 {
		// Agresti and Caffo's extra hit and miss keep a tally without hits from looking exact.
		padded := Tally{t.Trials + 2, t.Hits + 1}
		return padded.Rate() * (1 - padded.Rate()) / float64(padded.Trials)
	}
	return t.Rate() - other.Rate() + mathext.NormalQuantile(confidence)*math.Sqrt(variance(t)+variance(other))
}

// Square estimates a squared size from noisy terms that each have it as their mean.
// Such terms spread in proportion to the square plus their noise, so its bounds are
// ratios: a plain standard error would grow with the very change that is looked for.
type Square struct {
	Mean  float64
	Terms int
	// noise is the variance of the differences that were multiplied to give the terms.
	noise float64
	// spread is the terms' standard deviation over Mean plus noise.
	spread float64
}

// NewSquare sums terms up. leastSpread stands in where few terms understate their own.
func NewSquare(terms []float64, noise, leastSpread float64) Square {
	s := Square{Terms: len(terms), noise: noise, spread: leastSpread}
	if len(terms) == 0 {
		return s
	}
	s.Mean = stat.Mean(terms, nil)
	if level := max(s.Mean, 0) + noise; len(terms) > 1 && level > 0 {
		s.spread = max(leastSpread, stat.StdDev(terms, nil)/level)
	}
	return s
}

func (s Square) margin(confidence float64) float64 {
	return mathext.NormalQuantile(confidence) * s.spread / math.Sqrt(float64(s.Terms))
}

// Lower is a one-sided bound on the square.
func (s Square) Lower(confidence float64) float64 {
	return max(0, (s.Mean+s.noise)/(1+s.margin(confidence))-s.noise)
}

// Upper is a one-sided bound on the square. It is infinite for too few terms.
func (s Square) Upper(confidence float64) float64 {
	if s.margin(confidence) >= 1 {
		return math.Inf(1)
	}
	return (max(s.Mean, 0)+s.noise)/(1-s.margin(confidence)) - s.noise
}
