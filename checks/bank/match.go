package bank

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Match sets a position against every model.
type Match struct {
	// Nearest is the model in whose direction the lists go furthest.
	Nearest int
	// Behind holds how far each model trails the nearest, in units of one list's scatter.
	Behind []float64
	// Lead is the least by which a model trails that is no twin of the nearest.
	Lead float64
	// Reach is how much of the way from the centre to the nearest model the lists go.
	Reach   float64
	Oddness float64

	bank *Bank
}

// Match compares by direction and not by distance, since an unfamiliar prompt weakens a model's habits without changing them.
func (b *Bank) Match(p Position) Match {
	lengths, along := make([]float64, len(b.Models)), make([]float64, len(b.Models))
	for i, model := range b.Models {
		lengths[i] = math.Sqrt(float64(model.Products[i]))
		along[i] = p.Products[i] / lengths[i]
	}
	best := floats.MaxIdx(along)
	m := Match{Nearest: best, Behind: make([]float64, len(b.Models)), Lead: math.Inf(1), Reach: along[best] / lengths[best], Oddness: p.Oddness, bank: b}
	for i, rival := range b.Models {
		if i != best {
			// The nearer two directions are, the less their difference scatters.
			cosine := float64(rival.Products[best]) / (lengths[i] * lengths[best])
			m.Behind[i] = (along[best] - along[i]) / math.Sqrt(2-2*cosine)
		}
		if !m.Includes(i) {
			m.Lead = min(m.Lead, m.Behind[i])
		}
	}
	return m
}

// Includes reports whether model is the nearest one or its near-twin.
func (m Match) Includes(model int) bool {
	return m.bank.Models[model].Group == m.bank.Models[m.Nearest].Group
}

// Unlisted reports whether the lists are unlike those of every model in the bank.
func (m Match) Unlisted() bool {
	return m.Reach < m.bank.Limits.Reach || m.Oddness > m.bank.Limits.Oddness
}

// Named reports whether the nearest model leads by more than an unlisted model's look-alike is likely to.
func (m Match) Named() bool { return !m.Unlisted() && m.Lead >= m.bank.Limits.Lead }

// RulesOut reports whether the lists speak against every one of some models. With none, it is false.
func (m Match) RulesOut(models ...int) bool {
	return len(models) > 0 && !slices.ContainsFunc(models, func(model int) bool {
		return m.Includes(model) || !m.Named() && m.Behind[model] < m.bank.Limits.Behind
	})
}
