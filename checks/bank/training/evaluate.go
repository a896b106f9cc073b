package training

import (
	"slices"

	"driftgate/checks/bank"
	"driftgate/checks/internal/list"
)

const credit = "Derived from the lists in the npm package lmfpd (MIT): lm-detector by Ikaleio, building on ModelTrace by xqy2006. See NOTICE."

// Outcome is what became of one run, in a bank whose weights, twins and limits came from other settings alone.
type Outcome struct {
	Model, Setting int
	// Right is set if the nearest model is the run's own, and RightGroup if it is that or a twin.
	Right, RightGroup bool
	// One of these four is what a lookup says.
	Confirmed, Misnamed, Undecided, Unlisted bool
	// Doubted is set if the run's own model was ruled out.
	Doubted bool
	// OthersRuledOut is the share of all other models that were.
	OthersRuledOut float64
	// With the run's model left out of the bank, Passes is set if another is named, and Noticed if none fits.
	Passes, Noticed bool
	// LookAlikeRuledOut is set if the whole bank rules out the model that was then nearest.
	LookAlikeRuledOut bool
}

// Build returns the bank of all the data, and the outcome of every run with its setting held out.
func Build(data Data) (*bank.Bank, []Outcome) {
	f := newFitter(data)
	// inner holds, for each setting, folds that have not seen it either.
	var inner [Settings][]fold
	for a := range Settings {
		for b := range a {
			without := f.fit(a, b)
			inner[a], inner[b] = append(inner[a], f.fold(without, b)), append(inner[b], f.fold(without, a))
		}
	}
	var outer []fold
	var outcomes []Outcome
	for setting := range Settings {
		held := f.fold(f.fit(setting), setting)
		calibrate(held.bank, inner[setting])
		outer, outcomes = append(outer, held), append(outcomes, list.Each(held.trials, held.outcome)...)
	}
	whole := f.fit()
	whole.Credit = credit
	calibrate(whole, outer)
	return whole, outcomes
}

func (f fold) outcome(t trial) Outcome {
	m := f.bank.Match(t.Position)
	unlisted, lookAlike := f.unlisted(t)
	others := slices.Delete(list.Indexes(len(f.bank.Models)), t.Model, t.Model+1)
	ruledOut := list.Where(others, func(model int) bool { return m.RulesOut(model) })
	return Outcome{
		Model: t.Model, Setting: t.Setting, Right: m.Nearest == t.Model, RightGroup: m.Includes(t.Model),
		Confirmed: m.Named() && m.Includes(t.Model), Misnamed: m.Named() && !m.Includes(t.Model),
		Undecided: !m.Named() && !m.Unlisted(), Unlisted: m.Unlisted(),
		Doubted: m.RulesOut(t.Model), OthersRuledOut: float64(len(ruledOut)) / float64(len(others)),
		Passes: unlisted.Named(), Noticed: unlisted.Unlisted(), LookAlikeRuledOut: m.RulesOut(lookAlike),
	}
}
