package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Quantile is zero for no values.
func Quantile(p float64, values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return stat.Quantile(p, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}

// Share is zero for nothing out of nothing.
func Share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

// Rounded keeps the four decimals that files store.
func Rounded(value float64) float64 { return math.Round(value*1e4) / 1e4 }

// Interval is an estimated share with its 95% bounds.
type Interval struct {
	Estimate float64 `json:"estimate"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
}

// Mean is zero for no values.
func Mean(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return stat.Mean(values, nil)
}
