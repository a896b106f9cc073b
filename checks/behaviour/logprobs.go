package behaviour

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/interp"

	"driftgate/probes"
)

// logprobs reads a token's likeliest candidates. Sizes are root-mean-square changes of their centred logits.
type logprobs struct{}

// hostedForeign lies between the farthest honest state on record (1.3) and the nearest two models (2.0).
const hostedForeign = 1.5

func (logprobs) traits() traits {
	return traits{
		description: "logprobs", scale: "in the logits", lacking: "logprobs are absent, refused or degenerate",
		rival: "another model", blind: "smaller changes pass",
		share: 0.1, farPower: 0.95, foreignPower: 0.4, widest: 2.5, mixable: true,
		// Four-bit quantization and the milder recorded changes of hosts reach 0.65.
		anotherModel: 0.9,
		// That of a squared distance with four degrees of freedom, as five centred logits have.
		leastSpread: 0.7,
	}
}

func (logprobs) read(o probes.Observation) (Sample, bool) { return Sample{Top: o.Top}, o.Top != nil }

// lossFloors is the least distance of two lists, by how many fifths of their tokens differ.
// Noise can swap the last two for their neighbours, and only another model swaps four.
var lossFloors = [...]float64{0, 0, 0, 0.6, 1.7, 3}

// divergence averages over the tokens that both replies generated from the same text.
func (logprobs) divergence(a, b Sample) float64 {
	sum, lists := 0.0, 0.0
	for restA, restB := a.Top, b.Top; len(restA) > 0 && len(restB) > 0; lists++ {
		var listA, listB []probes.Candidate
		listA, restA = firstList(restA)
		listB, restB = firstList(restB)
		if lists > 0 && !slices.ContainsFunc(listA, func(c probes.Candidate) bool { return indexOf(listB, c.Token) >= 0 }) {
			break
		}
		sum += listDivergence(listA, listB)
	}
	return sum / lists
}

// firstList splits off the candidates for one token.
func firstList(top []probes.Candidate) (first, rest []probes.Candidate) {
	end := 1
	for end < len(top) && top[end].Position == top[0].Position {
		end++
	}
	return top[:end], top[end:]
}

// listDivergence centres the differences, since the normaliser moves with every token outside the lists.
func listDivergence(a, b []probes.Candidate) float64 {
	shared, sum, squares := 0, 0.0, 0.0
	for _, candidate := range a {
		if i := indexOf(b, candidate.Token); i >= 0 {
			difference := candidate.Logprob - b[i].Logprob
			shared, sum, squares = shared+1, sum+difference, squares+difference*difference
		}
	}
	centre := sum / float64(max(shared, 1))
	squares += dropped(a, b, -centre) + dropped(b, a, centre) - centre*sum
	listed, mostLost := min(len(a), len(b)), len(lossFloors)-1
	floor := lossFloors[(listed-shared)*mostLost/listed]
	return max(squares/float64(listed), floor*floor)
}

// dropped sums how far the tokens that the other list lacks must have fallen to leave it.
func dropped(list, other []probes.Candidate, offset float64) float64 {
	// The fall is only known to reach the other list's end. On average its square is twice that.
	const overshoot = 2
	squares := 0.0
	for _, candidate := range list {
		if fall := candidate.Logprob + offset - other[len(other)-1].Logprob; fall > 0 && indexOf(other, candidate.Token) < 0 {
			squares += overshoot * fall * fall
		}
	}
	return squares
}

func indexOf(list []probes.Candidate, token probes.Hash) int {
	return slices.IndexFunc(list, func(c probes.Candidate) bool { return c.Token == token })
}

func (m logprobs) gauge(*Signature) gauge { return nearest(m) }

func (logprobs) steady([]Sample) bool { return true }

func (logprobs) suits(*Signature) error { return nil }

// hostedScatter is just under the least that a hosted endpoint was seen to have.
const hostedScatter = 0.1

// honestHosts gives limits by scatter, from a quiet engine to a hosted endpoint.
var honestHosts = []struct{ scatter, shift, foreign float64 }{
	// Restarts move llama.cpp at F16 by 0.002, and 8-bit quantization by 0.06.
	{0, 0.035, 0.1},
	// Engines that batch or compute in fewer bits move about as far between restarts as between requests.
	{0.02, 0.065, 0.2},
	{0.05, 0.1, 0.35},
	// Nine recorded hosts scatter by 0.12 or more, and move by up to 0.23 between days, however much they scatter.
	{hostedScatter, 0.3, hostedForeign},
}

func (logprobs) limits(n Noise) limits {
	// A host that rounds its logits to eighths computes as the recorded ones do, even in a calm window.
	const scatterPerGridStep = 0.8
	scatter := max(n.Scatter, n.Hop, scatterPerGridStep*n.Grid)
	var scatters, shifts, foreigns []float64
	for _, host := range honestHosts {
		scatters, shifts, foreigns = append(scatters, host.scatter), append(shifts, host.shift), append(foreigns, host.foreign)
	}
	at := func(values []float64) float64 {
		var line interp.PiecewiseLinear
		_ = line.Fit(scatters, values)
		return line.Predict(scatter)
	}
	// A shift at the limit carries one prompt in 300 twice as far.
	return limits{shift: at(shifts), far: 2 * at(shifts), foreign: at(foreigns)}
}

func (logprobs) size(shift float64) string { return fmt.Sprintf("%.2g", shift) }

// gridOf returns the step to which a host rounds its logits, or zero.
func gridOf(samples []Sample) float64 {
	// Stored logprobs have four decimals, and a coarser grid than a half or a finer one than 1/32 is not on record.
	const coarsest, finest, slack, nearlyAll = 0.5, 1.0 / 32, 0.002, 0.9
	var steps []float64
	for _, sample := range samples {
		for i := 1; i < len(sample.Top); i++ {
			if sample.Top[i-1].Position == sample.Top[i].Position {
				steps = append(steps, sample.Top[i-1].Logprob-sample.Top[i].Logprob)
			}
		}
	}
	for grid := coarsest; grid >= finest; grid /= 2 {
		if tally(steps, func(step float64) bool { return math.Abs(math.Remainder(step, grid)) < slack }).Rate() > nearlyAll {
			return grid
		}
	}
	return 0
}
