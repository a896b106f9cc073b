package checks

import (
	"cmp"
	"fmt"
	"slices"

	"driftgate/probes"
	"driftgate/probes/reference"
)

// LookupName is the name of the check that identifies an endpoint.
const LookupName = "lookup"

func lookupCheck() Check {
	return Check{
		Name: LookupName, Question: "Which known template and vocabulary does it measure as?",
		Applies: func(e *Evidence) bool { return e.Identify },
		Run: func(e *Evidence) Result {
			_, wants := e.rankTemplates()
			result := Result{Wants: append(e.need(1, comparableCounts()...), wants...), Urgent: true}
			switch name := e.likeTemplate(); {
			case name != "":
				result.Summary = "it behaves like template " + name
			case len(e.Templates) == 0:
				result.Summary = "no templates were given, so only vocabularies are ranked"
			default:
				result.Summary = "none of these " + plural(len(e.Templates), "template") + " fits"
			}
			return result
		},
	}
}

// rankTemplates puts the templates that fit first. Templates share the public
// prompts, so one set of replies serves them all.
func (e *Evidence) rankTemplates() (ranked []Candidate, wants []probes.ID) {
	if !e.Identify {
		return nil, nil
	}
	for _, template := range e.Templates {
		c := e.compare(template.Baseline)
		candidate := Candidate{Kind: TemplateCandidate, Name: template.Name, Fits: c.fits(), Distance: c.MedianGap}
		candidate.Detail = fmt.Sprintf("median gap %.2g against its own %.2g; %d of %d replies outside its range",
			c.MedianGap, c.signature.TypicalGap, c.Shifted.Tells, len(c.Replies))
		if len(c.Replies) == 0 {
			candidate.Distance, candidate.Detail = disjointGap, "not comparable: "+errLacking(c.Mode).Error()
		}
		if c.Outcome == Undecided {
			wants = append(wants, where(c.wants, func(id probes.ID) bool { return !slices.Contains(wants, id) })...)
		}
		ranked = append(ranked, candidate)
	}
	return bestFirst(ranked), wants
}

func (e *Evidence) likeTemplate() string {
	if ranked, _ := e.rankTemplates(); len(ranked) > 0 && ranked[0].Fits {
		return ranked[0].Name
	}
	return ""
}

func (e *Evidence) rankVocabularies() []Candidate {
	deltas := deltasOf(e.inputCounts())
	if !e.Identify || len(deltas) == 0 {
		return nil
	}
	return bestFirst(each(reference.Families(), func(family reference.Expectation) Candidate {
		distance := deltaDistance(deltas, family.Deltas)
		return Candidate{
			Kind: VocabularyCandidate, Name: family.Family, Fits: sameVocabulary(deltas, family.Deltas), Distance: float64(distance),
			Detail: fmt.Sprintf("%d of %d separating texts count alike", len(family.Deltas)-distance, len(family.Deltas)),
		}
	}))
}

func bestFirst(candidates []Candidate) []Candidate {
	slices.SortStableFunc(candidates, func(a, b Candidate) int { return cmp.Compare(a.Distance, b.Distance) })
	fits := func(candidate Candidate) bool { return candidate.Fits }
	return append(where(candidates, fits), slices.DeleteFunc(candidates, fits)...)
}
