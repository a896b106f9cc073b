package checks

import (
	"math"

	"driftgate/checks/internal/list"
	"driftgate/probes/reference"
)

// rateFit is a percentage by which counts exceed the honest ones. Counts are whole
// numbers, so every rate from low to high explains them equally well.
type rateFit struct {
	percent, low, high int
	// pairs holds the honest counts that the percentage applies to.
	pairs []CountPair
}

// roundings holds, for rounding to the nearest token, up and down, how far below a count its exact value can lie.
var roundings = [...]float64{0.5, 1, 0}

// fitRate looks for one rate that explains every pair. A pair whose chat overhead was read off the
// replies had that padded too, so each overhead in the range is tried in its place.
func fitRate(pairs []CountPair, overheads reference.Range) (fit rateFit, found bool) {
	var likeliest []rateFit
	low, high := math.MaxInt, math.MinInt
	for _, below := range roundings {
		var fits []rateFit
		for overhead := overheads.Min; overhead <= overheads.Max; overhead++ {
			honest := list.Each(pairs, func(pair CountPair) CountPair { return pair.withOverhead(overhead) })
			for _, percent := range percentages(honest, below) {
				fits, low, high = append(fits, rateFit{percent: percent, pairs: honest}), min(low, percent), max(high, percent)
			}
		}
		if likeliest == nil {
			likeliest = fits
		}
	}
	if likeliest == nil || low <= 0 && 0 <= high {
		return rateFit{}, false
	}
	fit = likeliest[len(likeliest)/2]
	fit.low, fit.high = low, high
	return fit, true
}

// percentages lists, from the highest down, the whole percentages that turn each expected count
// into the reported one. Where only a fraction does, it is the nearest whole one.
func percentages(pairs []CountPair, below float64) []int {
	// Rates that differ by less than this differ by floating-point error alone.
	const hair = 1e-6
	// Counts of a token or two would fit hundreds of rates, and tell none.
	const widest = 50
	low, high := math.Inf(-1), math.Inf(1)
	for _, pair := range pairs {
		percent := func(count float64) float64 { return 100 * (count/float64(max(pair.Expected, 1)) - 1) }
		least := float64(pair.Reported) - below
		low, high = max(low, percent(least)), min(high, percent(least+1))
	}
	if high-low < hair || high-low > widest {
		return nil
	}
	// Rounding up leaves out the interval's lower end, and the other roundings its upper end.
	nudge := -hair
	if below == 1 {
		nudge = hair
	}
	var whole []int
	for percent := math.Floor(high + nudge); percent >= low+nudge; percent-- {
		whole = append(whole, int(percent))
	}
	if whole == nil {
		return []int{int(math.Round((low + high) / 2))}
	}
	return whole
}

func (p CountPair) withOverhead(hello int) CountPair {
	if p.assumedHello > 0 {
		p.Expected, p.assumedHello = p.Expected-p.assumedHello+hello, hello
	}
	return p
}
