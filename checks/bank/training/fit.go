package training

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"driftgate/checks/bank"
	"driftgate/probes/families"
)

const (
	features = families.NumberFeatureCount
	// shrinkage is how much of the features' correlations is put down to chance. On the development settings, 0.15 to 0.5 did alike.
	shrinkage = 0.2
	// roundingVariance is what rounding to a byte adds to a feature, and so the least that one can vary.
	roundingVariance = 1.0 / 12
)

// moments sums the lists of one setting, so that leaving settings out needs no pass over the lists.
type moments struct {
	counts  []float64
	sums    *mat.Dense
	squares *mat.SymDense
}

func noMoments(models int) moments {
	return moments{make([]float64, models), mat.NewDense(models, features, nil), mat.NewSymDense(features, nil)}
}

// fitter fits a shrunken linear discriminant to any choice of settings.
type fitter struct {
	Data
	bySetting [Settings]moments
}

func newFitter(data Data) *fitter {
	f := &fitter{Data: data}
	for setting := range f.bySetting {
		m := noMoments(len(data.Models))
		var rows []float64
		for _, run := range data.Runs {
			if run.Setting != setting {
				continue
			}
			for _, list := range run.Lists {
				for _, feature := range list {
					rows = append(rows, float64(feature))
				}
				m.counts[run.Model]++
				floats.Add(m.sums.RawRowView(run.Model), rows[len(rows)-features:])
			}
		}
		m.squares.SymOuterK(1, mat.NewDense(len(rows)/features, features, rows).T())
		f.bySetting[setting] = m
	}
	return f
}

// fit returns a bank that has neither twins nor limits yet.
func (f *fitter) fit(heldOut ...int) *bank.Bank {
	total := noMoments(len(f.Models))
	for setting, m := range f.bySetting {
		if !slices.Contains(heldOut, setting) {
			floats.Add(total.counts, m.counts)
			total.sums.Add(total.sums, m.sums)
			total.squares.AddSym(total.squares, m.squares)
		}
	}
	lists := floats.Sum(total.counts)
	b := &bank.Bank{Date: f.Date, Features: families.Numbers.Version}
	directions := mat.NewDense(features, len(f.Models), nil)
	for i := range features {
		means := mat.Col(nil, i, total.sums)
		overall := floats.Sum(means) / lists
		floats.Div(means, total.counts)
		centre := floats.Sum(means) / float64(len(means))
		floats.AddConst(-centre, means)
		directions.SetRow(i, means)
		spread := math.Sqrt(total.squares.At(i, i)/lists - overall*overall + roundingVariance)
		b.Centre, b.Spread = append(b.Centre, hundredths(centre)), append(b.Spread, hundredths(spread))
	}
	var factor mat.Cholesky
	var weights, products mat.Dense
	if !factor.Factorize(total.scatter()) || factor.SolveTo(&weights, directions) != nil {
		panic("a shrunken covariance is always positive definite")
	}
	products.Mul(directions.T(), &weights)
	for m, name := range f.Models {
		b.Models = append(b.Models, compact(name, m, mat.Col(nil, m, &weights), products.RawRowView(m)))
	}
	return b
}

// scatter is the shrunken covariance of lists about their own model's mean.
func (m moments) scatter() *mat.SymDense {
	lists := floats.Sum(m.counts)
	var scaled mat.Dense
	scaled.Apply(func(model, _ int, sum float64) float64 { return sum / math.Sqrt(m.counts[model]) }, m.sums)
	within := mat.NewSymDense(features, nil)
	within.SymRankK(m.squares, -1, scaled.T())
	within.ScaleSym((1-shrinkage)/lists, within)
	for i := range features {
		within.SetSym(i, i, within.At(i, i)/(1-shrinkage)+roundingVariance)
	}
	return within
}

// compact rounds a model as it is shipped, so that evaluation measures what users get.
func compact(name string, group int, weights, products []float64) bank.Model {
	step := floats.Norm(weights, math.Inf(1)) / math.MaxInt8
	model := bank.Model{Name: name, Group: group, Step: float32(step)}
	for _, weight := range weights {
		model.Weights = append(model.Weights, byte(int8(math.Round(weight/step))))
	}
	for _, product := range products {
		model.Products = append(model.Products, hundredths(product))
	}
	return model
}

func hundredths(value float64) float32 { return float32(math.Round(100*value) / 100) }
