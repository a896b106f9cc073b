// Package bank names a model from lists of random numbers that it wrote. It holds a linear
// discriminant, derived from the public lists of lm-detector (Ikaleio) and ModelTrace (xqy2006);
// see NOTICE. `go run ./cmd/bank` rebuilds it, and docs/identity.md has its error rates.
package bank

import (
	_ "embed"
	"encoding/json"
	"sync"

	"driftgate/probes/families"
	"driftgate/probes/modelname"
)

// Replies is how many lists the limits are calibrated for.
const Replies = 3

// Bank is the weights that tell its models apart, and the limits on what they may claim.
type Bank struct {
	Credit string `json:"credit"`
	// Date is the day on which the public lists were last added to.
	Date string `json:"date"`
	// Features is the version of [families.Numbers] that the weights apply to.
	Features int    `json:"features"`
	Limits   Limits `json:"limits"`
	// Centre is the average model's features, and Spread their standard deviation over all lists.
	Centre []float32 `json:"centre"`
	Spread []float32 `json:"spread"`
	Models []Model   `json:"models"`
}

// Model is one direction from the centre, in a space where one list scatters by 1 every way.
type Model struct {
	Name string `json:"name"`
	// Group is shared by near-twins, which lists cannot tell apart.
	Group int `json:"group"`
	// Weights holds a signed byte for each feature, in steps of Step.
	Weights []byte  `json:"weights"`
	Step    float32 `json:"step"`
	// Products holds the inner product of this model's direction with every model's.
	Products []float32 `json:"products"`
}

// Limits are set on lists that the weights had not seen. Each bounds the [Match] field of its name.
type Limits struct {
	// Lead is the least that names a model, and Behind the least that rules one out.
	Lead   float64 `json:"lead"`
	Behind float64 `json:"behind"`
	// Less Reach or more Oddness is no listed model's.
	Reach   float64 `json:"reach"`
	Oddness float64 `json:"oddness"`
}

//go:embed weights.json
var weights []byte

// BuiltIn decodes the shipped bank when it is first needed.
var BuiltIn = sync.OnceValue(func() *Bank {
	b := new(Bank)
	if err := json.Unmarshal(weights, b); err != nil {
		panic(err)
	}
	return b
})

// Listed returns the models that a declared name can stand for.
func (b *Bank) Listed(declared string) []int {
	var models []int
	for i, model := range b.Models {
		if modelname.Same(declared, model.Name) {
			models = append(models, i)
		}
	}
	return models
}

// Twins names a model and its near-twins.
func (b *Bank) Twins(model int) []string {
	var names []string
	for _, other := range b.Models {
		if other.Group == b.Models[model].Group {
			names = append(names, other.Name)
		}
	}
	return names
}

// Position is where some lists lie on average.
type Position struct {
	// Products holds the inner product with each model's direction.
	Products []float64
	// Oddness is the mean square of the features' distances from the centre, in standard deviations.
	Oddness float64
}

// Locate reduces lists to their position.
func (b *Bank) Locate(lists []families.NumberFeatures) Position {
	p := Position{Products: make([]float64, len(b.Models))}
	mean := make([]float64, len(b.Centre))
	for _, features := range lists {
		for i, feature := range features {
			offset := float64(feature) - float64(b.Centre[i])
			deviations := offset / float64(b.Spread[i])
			mean[i] += offset / float64(len(lists))
			p.Oddness += deviations * deviations / float64(len(lists)*len(features))
		}
	}
	for m, model := range b.Models {
		for i, weight := range model.Weights {
			p.Products[m] += float64(int8(weight)) * mean[i]
		}
		p.Products[m] *= float64(model.Step)
	}
	return p
}
