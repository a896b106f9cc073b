package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"driftgate/checks/bank"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/probes"
	"driftgate/probes/families"
)

var (
	bankMismatch = finding.Rule{
		ID: "bank-mismatch", Default: finding.Warn,
		Summary: "Its random numbers are unlike the declared model's",
		Reason:  "Each model biases random numbers in its own way. The bank's lists are public and their labels unverified, and a hidden prompt or an update can move them, so this alone proves nothing.",
		Remedy:  "Compare it with an endpoint that you trust. To reject on this alone, set the rule's action in the policy.",
	}
	bankCorroborated = finding.Rule{
		ID: "bank-corroborated", Default: finding.Reject,
		Summary: "Another model, by its random numbers and by its vocabulary or label",
		Reason:  "A wrong vocabulary could be a made-up bill, and a wrong label a gateway's name. Together with another model's habits, neither is likely.",
		Remedy:  "Ask the provider which model it serves.",
	}
)

var bankCheck = Check{
	Name: "bank", Question: "Are its random numbers like those on record for the declared model?",
	Rules: []finding.Rule{bankCorroborated, bankMismatch},
}

// consultsBank is true where there is no baseline to go by, and none is being recorded.
func consultsBank(in Input) bool {
	return in.Bank && in.Baseline == nil && !in.Enrolling && (in.FullSuite || in.Identify)
}

// resemblance is what the bank makes of a window. Its zero value stands for a bank that was not consulted.
type resemblance struct {
	bank     *bank.Bank
	declared string
	// listed holds the bank's models that the declared name can stand for.
	listed []int
	lists  int
	// match is nil without enough lists.
	match *bank.Match
	wants []probes.ID
}

func readResemblance(w *window.Index, declared string) resemblance {
	b := bank.BuiltIn()
	r := resemblance{bank: b, declared: declared, listed: b.Listed(declared), wants: w.Need(1, families.NumberIDs()...)}
	var lists []families.NumberFeatures
	for _, o := range w.RepliesTo(families.NumberIDs()...) {
		if features, held := families.StoredFeatures(o.Answer); held {
			lists = append(lists, features)
		}
	}
	if r.lists = len(lists); r.lists >= bank.Replies {
		r.match = new(b.Match(b.Locate(lists)))
	}
	return r
}

func (r resemblance) nearest() string { return strings.Join(r.bank.Twins(r.match.Nearest), " or ") }

func (r resemblance) consistent() bool {
	return r.match != nil && r.match.Named() && slices.ContainsFunc(r.listed, r.match.Includes)
}

func (r resemblance) rulesOutDeclared() bool { return r.match != nil && r.match.RulesOut(r.listed...) }

// answer begins with "consistent with", "looks like", "undecided" or "not in the bank", and ends with the bank's date.
func (r resemblance) answer() string {
	var text string
	switch {
	case r.bank == nil:
		return ""
	case r.match == nil:
		text = fmt.Sprintf("undecided: %d of %d replies held a list of numbers", r.lists, bank.Replies)
	case r.consistent():
		text = "consistent with " + r.nearest()
	case r.match.Named():
		text = "looks like " + r.nearest()
	case r.match.Unlisted():
		text = fmt.Sprintf("not in the bank: unlike all %d models", len(r.bank.Models))
	default:
		text = "undecided: nearest to " + r.nearest()
	}
	switch {
	case r.rulesOutDeclared():
		text += ", and unlike " + r.declared
	case len(r.listed) == 0:
		text += "; " + r.declared + " is not in the bank"
	}
	return fmt.Sprintf("%s (bank of %s)", text, r.bank.Date)
}

// ranked lists the nearest few models.
func (r resemblance) ranked() []Candidate {
	const shown = 5
	if r.match == nil {
		return nil
	}
	candidates := list.Each(list.Indexes(len(r.bank.Models)), func(i int) Candidate {
		c := Candidate{Kind: ModelCandidate, Name: r.bank.Models[i].Name, Fits: r.match.Named() && r.match.Includes(i), Distance: r.match.Behind[i]}
		if c.Detail = fmt.Sprintf("trails by %.1f", c.Distance); i == r.match.Nearest {
			c.Detail = fmt.Sprintf("leads by %.1f, where %.1f names a model", r.match.Lead, r.bank.Limits.Lead)
		}
		return c
	})
	return bestFirst(candidates)[:shown]
}

// checkBank takes the deterministic sign of another model, if the window has one.
func checkBank(r resemblance, sign string) finding.Result {
	result := finding.Result{Wants: r.wants, Urgent: true, Summary: r.answer()}
	coverage := finding.Coverage{Kind: "the model's random numbers"}
	switch {
	case r.rulesOutDeclared():
		found := finding.Finding{Rule: bankMismatch.ID, Message: "Perhaps another model: " + result.Summary, Expected: r.declared, Observed: r.nearest()}
		if r.match.Unlisted() {
			found.Observed = "a model that is not in the bank"
		}
		if sign != "" {
			found.Rule, found.Message = bankCorroborated.ID, "Another model: "+result.Summary+", and "+sign
		}
		result.Findings = append(result.Findings, found)
	case !r.consistent():
		result.Skipped, coverage.Gap = true, result.Summary
	}
	result.Coverage = append(result.Coverage, coverage)
	return result
}

// signOfAnotherModel describes a wrong vocabulary or label, if there is one.
func signOfAnotherModel(w *window.Index, c counts, n naming) string {
	var vocabulary, label string
	if c.wrongVocabulary() {
		vocabulary = "it counts like " + c.vocabulary
	}
	if fault := n.mislabelled(w); !n.unknown && len(fault.Offenders) >= fault.Needed {
		label = "replies name " + fault.Observed
	}
	return cmp.Or(vocabulary, label)
}
