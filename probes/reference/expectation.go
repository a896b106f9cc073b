// Package reference says how many input tokens an honest endpoint reports for
// the count probes. A Reference is built from one model's published files and
// is exact. The built-in catalogue covers well-known families by name, and
// allows for the different chat templates that honest hosts use.
package reference

// Range is a closed interval of token counts.
type Range struct {
	Min int `json:"min"`
	Max int `json:"max"`
}

// Contains reports whether count lies in the range, ends included.
func (r Range) Contains(count int) bool { return r.Min <= count && count <= r.Max }

// including returns the smallest range that holds r and count.
func (r Range) including(count int) Range { return Range{min(r.Min, count), max(r.Max, count)} }

// Expectation is what an honest endpoint may report for the count probes.
type Expectation struct {
	// Family is a display name, such as "o200k" or "Qwen 3".
	Family string `json:"family"`
	// Source says which files the counts come from.
	Source string `json:"source"`
	// Deltas holds each separating probe's count minus Hello's.
	Deltas map[string]int `json:"deltas"`
	// Hello and ShortSystem bound the whole input count of those two probes.
	Hello       Range `json:"hello"`
	ShortSystem Range `json:"short_system"`
	// Exact holds every probe's whole count where the template is certain, else nil.
	Exact map[string]int `json:"exact,omitempty"`
	// Slack is how far each delta may be off, where they were never checked against the maker's endpoint.
	Slack int `json:"slack,omitempty"`
	// Thinking is how many tokens the maker can add, beyond the ranges, while the model thinks.
	Thinking int `json:"thinking,omitempty"`
	// AnyTemplate lets a host use a shorter chat template than any that is known. Nobody is overbilled by one.
	AnyTemplate bool `json:"any_template,omitempty"`
	// EmbedsDate marks a template that prints the date. The ranges allow for any date.
	EmbedsDate bool `json:"embeds_date,omitempty"`
}

// WhileThinking returns the expectation for a model that is asked to think, or seen to.
func (e Expectation) WhileThinking() Expectation {
	e = e.allowing(e.Thinking)
	e.Thinking = 0
	return e
}

func (e Expectation) allowing(tokens int) Expectation {
	e.Hello.Max, e.ShortSystem.Max = e.Hello.Max+tokens, e.ShortSystem.Max+tokens
	return e
}
