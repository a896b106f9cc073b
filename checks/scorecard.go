package checks

// Scorecard grades an endpoint's fitness for production.
type Scorecard struct {
	// Score is out of 100, over the dimensions that were measured.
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

func scorecardCheck() Check {
	return Check{Name: "scorecard", Applies: func(*Evidence) bool { return false }}
}

func (e *Evidence) scorecard() *Scorecard { return nil }

func (e *Evidence) enrolFeatures(earlier []string) []string { return earlier }
