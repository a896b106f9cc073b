package training

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"driftgate/checks/bank"
	"driftgate/checks/internal/list"
)

// The error rates that the limits are set for.
const (
	// passRate is how often an unlisted model may be named as a listed one. It leaves a margin below the promised 10%.
	passRate = 0.08
	// doubtRate is how often each of the other limits may speak against a listed model.
	doubtRate = 0.005
	// twinConfusion is the share of two models' runs that must be taken for each other's to make them twins. Chance gives a half.
	twinConfusion = 0.2
)

// fold is a bank, and the runs of a setting that it has not seen.
type fold struct {
	bank   *bank.Bank
	trials []trial
}

type trial struct {
	Run
	bank.Position
}

func (f *fitter) fold(b *bank.Bank, setting int) fold {
	runs := list.Where(f.Runs, func(run Run) bool { return run.Setting == setting })
	// Each fold gets twins and limits of its own.
	own := *b
	own.Models = slices.Clone(b.Models)
	return fold{&own, list.Each(runs, func(run Run) trial { return trial{run, b.Locate(run.Lists)} })}
}

// unlisted matches a trial as if its model were not in the bank. The centre moves to the mean of
// the others: about the old one, the missing direction would show as the opposite of their sum.
func (f fold) unlisted(t trial) (match bank.Match, nearest int) {
	others := slices.Delete(list.Indexes(len(f.bank.Models)), t.Model, t.Model+1)
	// All directions sum to zero, so the new centre is this multiple of the missing one.
	shift, missing := -1/float32(len(others)), f.bank.Models[t.Model].Products
	ownLength := shift * shift * missing[t.Model]
	rest, position := *f.bank, bank.Position{Oddness: t.Oddness}
	rest.Models = nil
	for _, i := range others {
		model := f.bank.Models[i]
		model.Products = list.Each(others, func(j int) float32 { return model.Products[j] - shift*(missing[i]+missing[j]) + ownLength })
		rest.Models = append(rest.Models, model)
		position.Products = append(position.Products, t.Products[i]-float64(shift)*t.Products[t.Model]+float64(ownLength-shift*missing[i]))
	}
	match = rest.Match(position)
	return match, others[match.Nearest]
}

// calibrate gives b the twins and the limits that folds call for.
func calibrate(b *bank.Bank, folds []fold) {
	groups := twinsIn(folds)
	regroup(b, groups)
	var lead, behind, reach, oddness []float64
	for _, f := range folds {
		regroup(f.bank, groups)
		for _, t := range f.trials {
			listed := f.bank.Match(t.Position)
			unlisted, _ := f.unlisted(t)
			lead, reach, oddness = append(lead, unlisted.Lead), append(reach, listed.Reach), append(oddness, listed.Oddness)
			if behind = append(behind, 0); !listed.Includes(t.Model) {
				behind[len(behind)-1] = listed.Behind[t.Model]
			}
		}
	}
	b.Limits = bank.Limits{
		Lead: quantile(1-passRate, lead), Behind: quantile(1-doubtRate, behind),
		Reach: quantile(doubtRate, reach), Oddness: quantile(1-doubtRate, oddness),
	}
}

func quantile(share float64, values []float64) float64 {
	slices.Sort(values)
	return stat.Quantile(share, stat.Empirical, values, nil)
}

func regroup(b *bank.Bank, groups []int) {
	for i, group := range groups {
		b.Models[i].Group = group
	}
}

// twinsIn gives one number to models that are often taken for each other, directly or through a third.
func twinsIn(folds []fold) []int {
	groups := list.Indexes(len(folds[0].bank.Models))
	taken := list.Each(groups, func(int) []float64 { return make([]float64, len(groups)) })
	for _, f := range folds {
		for _, t := range f.trials {
			taken[t.Model][f.bank.Match(t.Position).Nearest]++
		}
	}
	for a := range groups {
		for b := range a {
			if (taken[a][b]/floats.Sum(taken[a])+taken[b][a]/floats.Sum(taken[b]))/2 < twinConfusion {
				continue
			}
			from, to := groups[a], groups[b]
			for i := range groups {
				if groups[i] == from {
					groups[i] = to
				}
			}
		}
	}
	return groups
}
