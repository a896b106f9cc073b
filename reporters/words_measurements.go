package reporters

// Phrases for rankings, channels, routes and scores. They are not yet escaped.

import (
	"cmp"
	"fmt"
	"strings"

	"driftgate/checks"
	"driftgate/checks/baseline"
	"driftgate/checks/scorecard"
	"driftgate/gate/report"
)

// ranking is the best few candidates of one kind.
type ranking struct {
	Kind checks.CandidateKind
	// Answer names the candidates that fit.
	Answer string
	Best   []checks.Candidate
}

func rankings(t *report.Target) []ranking {
	const listed = 3
	var all []ranking
	for _, kind := range []checks.CandidateKind{checks.ModelCandidate, checks.TemplateCandidate, checks.VocabularyCandidate} {
		var ranked []checks.Candidate
		var fitting []string
		for _, c := range t.Candidates {
			if c.Kind != kind {
				continue
			}
			ranked = append(ranked, c)
			if c.Fits {
				fitting = append(fitting, c.Name)
			}
		}
		if len(ranked) > 0 {
			answer := strings.Join(fitting, " or ")
			if kind == checks.ModelCandidate {
				// The bank can also be undecided, and its answer has a date.
				answer = cmp.Or(t.Identity.Measured.Bank, answer)
			}
			all = append(all, ranking{kind, cmp.Or(answer, "none of these"), ranked[:min(listed, len(ranked))]})
		}
	}
	return all
}

func fit(c checks.Candidate) string {
	if c.Fits {
		return "fits"
	}
	return "differs"
}

func usability(u baseline.Usability) string {
	if u.Usable {
		return "usable"
	}
	return "not usable"
}

// registration is empty when no route registry was read.
func registration(route checks.RouteTally) string {
	switch {
	case route.Registered == nil:
		return ""
	case *route.Registered:
		return "registered"
	default:
		return "not registered"
	}
}

func describeRoute(t *report.Target, route checks.RouteTally) string {
	var tells, novelty string
	if t.Behaviour != nil {
		tells = count(route.Tells, "scored reply") + " outside the honest range"
	}
	if route.New {
		novelty = "new"
	}
	return route.Route + ": " + join(", ", count(route.Replies, "reply"), tells, novelty, registration(route))
}

// notableRoutes is empty for one known route, which a summary need not mention.
func notableRoutes(t *report.Target) []checks.RouteTally {
	if len(t.Routes) == 1 && !t.Routes[0].New && t.Routes[0].Registered == nil {
		return nil
	}
	return t.Routes
}

func grade(card *scorecard.Scorecard) string {
	return fmt.Sprintf("%.0f of 100, with %s of the weight measured", card.Score, percent(card.Coverage))
}

func score(value *float64) string {
	if value == nil {
		return "not scored"
	}
	return fmt.Sprintf("%.0f", *value)
}

// shortfalls names the items of a dimension that lost points.
func shortfalls(d scorecard.Dimension) string {
	var lost []string
	for _, item := range d.Items {
		if item.Score != nil && *item.Score < 100 {
			lost = append(lost, join(": ", item.Name, item.Detail))
		}
	}
	return strings.Join(lost, "; ")
}
