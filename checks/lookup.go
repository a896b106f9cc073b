package checks

import (
	"cmp"
	"fmt"
	"slices"

	"driftgate/checks/baseline"
	"driftgate/checks/behaviour"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/internal/words"
	"driftgate/probes"
	"driftgate/probes/reference"
)

// LookupName is the name of the check that identifies an endpoint.
const LookupName = "lookup"

var lookupCheck = Check{
	Name: LookupName, Question: "Which known model, template and vocabulary does it measure as?",
}

// ranking is the known templates, best first, and the probes that would settle their order.
type ranking struct {
	ranked []Candidate
	wants  []probes.ID
}

func checkLookup(w *window.Index, templates ranking, r resemblance) finding.Result {
	result := finding.Result{Wants: slices.Concat(w.Need(1, comparableCounts()...), templates.wants, r.wants), Urgent: true}
	switch name := templates.fitting(); {
	case name != "":
		result.Summary = "it behaves like template " + name
	case len(templates.ranked) == 0 && r.bank != nil:
		result.Summary = r.answer()
	case len(templates.ranked) == 0:
		result.Summary = "no templates were given, so only vocabularies are ranked"
	default:
		result.Summary = "none of these " + words.Plural(len(templates.ranked), "template") + " fits"
		if r.bank != nil {
			result.Summary += "; " + r.answer()
		}
	}
	return result
}

// incomparable is a distance beyond any that replies can have.
const incomparable = 100

// rankTemplates puts the templates that fit first. Templates share the public
// prompts, so one set of replies serves them all.
func rankTemplates(w *window.Index, templates []baseline.Known, alpha float64) ranking {
	var ranked []Candidate
	var wants []probes.ID
	for _, template := range templates {
		c := compareBehaviour(w, template.Baseline, alpha)
		candidate := Candidate{Kind: TemplateCandidate, Name: template.Name, Fits: c.Fits(), Distance: c.MedianGap}
		candidate.Detail = c.Evidence()
		if len(c.Replies) == 0 {
			candidate.Distance, candidate.Detail = incomparable, "not comparable: "+behaviour.Lacks(c.Mode)
		}
		if c.Outcome == behaviour.Undecided {
			wants = append(wants, list.Where(c.Wants, func(id probes.ID) bool { return !slices.Contains(wants, id) })...)
		}
		ranked = append(ranked, candidate)
	}
	return ranking{bestFirst(ranked), wants}
}

// fitting names the template that the endpoint behaves like, if there is one.
func (r ranking) fitting() string {
	if len(r.ranked) > 0 && r.ranked[0].Fits {
		return r.ranked[0].Name
	}
	return ""
}

func rankVocabularies(c counts) []Candidate {
	deltas := deltasOf(c.inputs)
	if len(deltas) == 0 {
		return nil
	}
	return bestFirst(list.Each(reference.Families(), func(family reference.Expectation) Candidate {
		distance := deltaDistance(deltas, family.Deltas)
		detail := fmt.Sprintf("%d of %d separating texts count alike", len(family.Deltas)-distance, len(family.Deltas))
		if family.Family == c.vocabulary && (c.anotherMakers() || c.label == "" && c.wrongVocabulary()) {
			detail += ", which is wrong for the declared model: another model or a made-up bill"
		}
		return Candidate{
			Kind: VocabularyCandidate, Name: family.Family, Fits: sameVocabulary(deltas, family.Deltas), Distance: float64(distance),
			Detail: detail,
		}
	}))
}

func bestFirst(candidates []Candidate) []Candidate {
	slices.SortStableFunc(candidates, func(a, b Candidate) int { return cmp.Compare(a.Distance, b.Distance) })
	fits := func(candidate Candidate) bool { return candidate.Fits }
	return append(list.Where(candidates, fits), slices.DeleteFunc(candidates, fits)...)
}
