package scorecard

import (
	"math"

	"driftgate/checks/internal/list"
	"driftgate/checks/stats"
)

// Scorecard grades an endpoint's fitness for production.
type Scorecard struct {
	// Score is out of 100, over the items that were measured.
	Score float64 `json:"score"`
	// Coverage is the share of the total weight that was measured.
	Coverage   float64     `json:"coverage"`
	Dimensions []Dimension `json:"dimensions"`
}

// Dimension is one weighted part of a [Scorecard].
type Dimension struct {
	Name   string `json:"name"`
	Weight int    `json:"weight"`
	// Score is out of 100, and absent when nothing in the dimension was measured.
	Score *float64    `json:"score,omitempty"`
	Items []ScoreItem `json:"items"`
}

// ScoreItem is one measurement within a [Dimension].
type ScoreItem struct {
	Name string `json:"name"`
	// Score is out of 100, and absent when the item was not scored.
	Score  *float64 `json:"score,omitempty"`
	Detail string   `json:"detail,omitempty"`
}

// mark is the outcome of one item. Its zero value is an item that could not be measured.
type mark struct {
	name, detail string
	// credit is from 0 to 1.
	credit   float64
	measured bool
	// moot is set when the item cannot be measured on this target at all, so that no run would tell more.
	moot bool
}

func scored(name string, credit float64, detail string) mark {
	return mark{name: name, credit: credit, detail: detail, measured: true}
}

func unscored(name, reason string) mark { return mark{name: name, detail: reason} }

func moot(name, reason string) mark { return mark{name: name, detail: reason, moot: true} }

// section is a dimension before it is added up. Its marks share its weight evenly.
type section struct {
	name   string
	weight int
	marks  []mark
}

// weights sums up marks.
type weights struct {
	earned, measured float64
	// open is the weight that another run might measure.
	open float64
}

func weigh(sections ...section) weights {
	var t weights
	for _, s := range sections {
		weight := stats.Share(s.weight, len(s.marks))
		for _, m := range s.marks {
			if m.measured {
				t.earned, t.measured = t.earned+weight*m.credit, t.measured+weight
			} else if !m.moot {
				t.open += weight
			}
		}
	}
	return t
}

func (t weights) score() float64 { return points(t.earned / t.measured) }

// bounds are the scores that the open items allow, from all failing to all passing.
func (t weights) bounds() (low, high float64) {
	return points(t.earned / (t.measured + t.open)), points((t.earned + t.open) / (t.measured + t.open))
}

// points turns a credit into a score out of 100, with one decimal.
func points(credit float64) float64 { return math.Round(1000*credit) / 10 }

// Card adds the items up. It is nil when nothing was measured.
func Card(in Input) *Scorecard {
	sections := grade(in).sections
	total := weigh(sections...)
	if total.measured == 0 {
		return nil
	}
	// The weights add up to 100.
	card := &Scorecard{Score: total.score(), Coverage: math.Round(10*total.measured) / 1000}
	for _, s := range sections {
		dimension := Dimension{Name: s.name, Weight: s.weight, Items: list.Each(s.marks, mark.item)}
		if t := weigh(s); t.measured > 0 {
			dimension.Score = new(t.score())
		}
		card.Dimensions = append(card.Dimensions, dimension)
	}
	return card
}

func (m mark) item() ScoreItem {
	item := ScoreItem{Name: m.name, Detail: m.detail}
	if m.measured {
		item.Score = new(points(m.credit))
	}
	return item
}
