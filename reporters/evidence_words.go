package reporters

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"driftgate/checks/finding"
	"driftgate/probes"
)

func gravestCharges(charges []chargeFile) []chargeFile {
	gravity := []finding.Action{finding.Reject, finding.NotScored, finding.Warn}
	sorted := slices.Clone(charges)
	slices.SortStableFunc(sorted, func(a, b chargeFile) int { return slices.Index(gravity, a.Action) - slices.Index(gravity, b.Action) })
	return sorted[:min(len(sorted), summarisedCharges)]
}

func (doc *markdown) charge(c chargeFile) {
	doc.line("## %s\n", c.Message)
	expected, billed := 0, 0
	for _, e := range c.Exhibits {
		if e.Input > 0 {
			expected, billed = expected+e.Input, billed+e.Billed.Input
		}
	}
	switch requests := count(len(c.Exhibits), "request"); {
	case len(c.Exhibits) == 0:
		doc.line("Rule %s. No single request shows it.\n", c.Rule)
		return
	case expected > 0:
		doc.line("Rule %s. Over %s, %s were expected and %s billed.\n", c.Rule, requests, count(expected, "input token"), number(billed))
	case c.Exact:
		doc.line("Rule %s, from %s.\n", c.Rule, requests)
	default:
		doc.line("Rule %s. It rests on %s together, and not each of them need show it.\n", c.Rule, requests)
	}
	doc.table("Sent (UTC)", "Request id, reply id", "Expected", "Observed", "Files")
	for _, e := range c.Exhibits[:min(len(c.Exhibits), summarisedExhibits)] {
		doc.row(e.At.UTC().Format(millisecondTime), cmp.Or(join(", ", e.RequestID, e.ReplyID), "none given"),
			cmp.Or(e.Expected, c.Expected), e.Observed, cmp.Or(e.Files, "no text was kept"))
	}
	doc.line("")
}

// likeliest words the best candidates for the first token. A lock keeps only their hashes, so a token that no transcript spells has no text.
func likeliest(top []probes.Candidate, spellers ...*probes.Transcript) string {
	const shown = 3
	var words []string
	for _, candidate := range top[:min(len(top), shown)] {
		word := "a token not offered now"
		for _, t := range spellers {
			if t != nil && t.Tokens[candidate.Token] != "" {
				word = fmt.Sprintf("%q", t.Tokens[candidate.Token])
			}
		}
		words = append(words, fmt.Sprintf("%s at %.1f%%", word, 100*math.Exp(candidate.Logprob)))
	}
	return strings.Join(words, ", ")
}
