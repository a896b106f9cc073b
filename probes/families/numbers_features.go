package families

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// NumberFeatures describes a list of numbers, a byte for each feature. The first [LargestNumber] say
// how often each number occurs, the next as many how early, and the rest how numbers follow each other.
// The choice of features and their sizes comes from trials on half of the bank's prompt settings
// (docs/identity.md). Any change needs a new version of [Numbers] and a rebuilt bank.
type NumberFeatures []byte

// NumberFeatureCount is the length of [NumberFeatures].
const NumberFeatureCount = 972

// FeaturesOf takes at least [FewestNumbers] numbers, each from 1 to [LargestNumber].
func FeaturesOf(numbers []int) NumberFeatures {
	var f NumberFeatures
	f.addOccurrences(numbers)
	f.addSpread(numbers)
	f.addSteps(numbers)
	f.addEchoes(numbers)
	return f
}

func (f *NumberFeatures) addOccurrences(numbers []int) {
	// A number that never occurs counts as somewhat later than the last, and the first few places count nearly alike.
	const never, headStart = 1.3, 8
	often, early := make([]float64, LargestNumber), make([]float64, LargestNumber)
	for _, number := range numbers {
		often[number-1]++
	}
	for i := range often {
		first := never * float64(len(numbers))
		if often[i] > 0 {
			first = float64(slices.Index(numbers, i+1))
		}
		often[i], early[i] = math.Sqrt(often[i]), -math.Log(first+headStart)
	}
	f.addStandardised(often)
	f.addStandardised(early)
}

// addSpread adds which last digits and parts of the range are favoured, throughout and at the start.
func (f *NumberFeatures) addSpread(numbers []int) {
	const opening, fineBands, coarseBands = 60, 16, 8
	lastDigit := func(number, _ int) int { return number % 10 }
	f.addHistogram(numbers, 0, 10, lastDigit)
	f.addHistogram(numbers, 0, fineBands, func(number, _ int) int { return band(number, fineBands) })
	f.addHistogram(numbers[:opening], 0, 10, lastDigit)
	f.addHistogram(numbers[:opening], 0, coarseBands, func(number, _ int) int { return band(number, coarseBands) })
}

// addSteps adds how each number differs from the few before it.
func (f *NumberFeatures) addSteps(numbers []int) {
	const stepBins, bands, closeLags, closeBins, closeBinWidth = 48, 8, 4, 8, 3
	for lag := 1; lag <= 2; lag++ {
		bins := stepBins / lag
		f.addHistogram(numbers, lag, bins, func(a, b int) int { return (b - a + LargestNumber - 1) * bins / (2*LargestNumber - 1) })
	}
	f.addHistogram(numbers, 1, bands*bands, func(a, b int) int { return band(a, bands)*bands + band(b, bands) })
	digitStep := func(a, b int) int { return (b%10 - a%10 + 10) % 10 }
	f.addHistogram(numbers, 1, 10, digitStep)
	f.addHistogram(numbers, 1, 10, func(a, b int) int { return digitStep(a/10, b/10) })
	for lag := 1; lag <= closeLags; lag++ {
		f.addHistogram(numbers, lag, closeBins, func(a, b int) int { return min(max(a-b, b-a)/closeBinWidth, closeBins-1) })
	}
}

// addEchoes adds how soon numbers recur, and any rhythm in their size and last digit.
func (f *NumberFeatures) addEchoes(numbers []int) {
	for _, length := range []int{30, 60, 100, 150, 220, len(numbers)} {
		opening := slices.Sorted(slices.Values(numbers[:min(length, len(numbers))]))
		f.addShare(len(opening)-len(slices.Compact(opening)), len(opening))
	}
	const longestLag, middle, stepsPerUnit = 12, (LargestNumber + 1) / 2, 0.01
	for lag := 1; lag <= longestLag; lag++ {
		product, sameDigit := 0, 0
		for i, later := range numbers[lag:] {
			if product += (numbers[i] - middle) * (later - middle); numbers[i]%10 == later%10 {
				sameDigit++
			}
		}
		pairs := len(numbers) - lag
		f.addSigned(stepsPerUnit * float64(product) / float64(pairs))
		f.addShare(sameDigit, pairs)
	}
}

func band(number, bands int) int { return (number - 1) * bands / LargestNumber }

// addHistogram sorts every pair of numbers that lie lag apart into a bin.
func (f *NumberFeatures) addHistogram(numbers []int, lag, bins int, binOf func(earlier, later int) int) {
	counts := make([]int, bins)
	for i, later := range numbers[lag:] {
		counts[binOf(numbers[i], later)]++
	}
	for _, count := range counts {
		f.addShare(count, len(numbers)-lag)
	}
}

// addShare takes the square root, under which rare and common counts scatter alike.
func (f *NumberFeatures) addShare(count, of int) {
	*f = append(*f, byte(math.Round(math.MaxUint8*math.Sqrt(float64(count)/float64(of)))))
}

// addStandardised removes what depends on the list's length alone.
func (f *NumberFeatures) addStandardised(values []float64) {
	// A byte then spans six deviations each way.
	const stepsPerDeviation, leastDeviation = 20, 1e-9
	mean, deviation := stat.PopMeanStdDev(values, nil)
	for _, value := range values {
		f.addSigned(stepsPerDeviation * (value - mean) / max(deviation, leastDeviation))
	}
}

func (f *NumberFeatures) addSigned(value float64) {
	*f = append(*f, byte(min(max(math.Round(value), math.MinInt8), math.MaxInt8)-math.MinInt8))
}
