package checks

import (
	"fmt"

	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/internal/words"
	"driftgate/checks/stats"
	"driftgate/probes"
	"driftgate/probes/families"
)

// longQuestion is more tokens than a long probe has beside its passage.
const longQuestion = 100

// boundedLongBills returns the replies to long probes whose honest count is known. Where short prompts are off, they say why.
func (c counts) boundedLongBills(w *window.Index) []probes.Observation {
	if c.official == nil || c.label != "" || len(c.toReference.pairs) == 0 || len(c.toReference.differing) > 0 {
		return nil
	}
	_, measured := c.official.PassageRate()
	return list.Where(w.Replies, func(o probes.Observation) bool { return measured && window.Billed(o) && lengthOf(o.Probe) > 0 })
}

// paddedLongInput finds padding that spares short prompts.
func (c counts) paddedLongInput(w *window.Index) (f finding.Fault) {
	if c.recounted {
		return f
	}
	for _, o := range c.boundedLongBills(w) {
		rate, _ := c.official.PassageRate()
		text := rate.Tokens * float64(lengthOf(o.Probe))
		if inputOf(o) <= int(text*rate.Margin)+longQuestion+c.official.Hello.Max {
			continue
		}
		fair := int(text) + c.inputs[families.Hello]
		f.Offenders, f.Needed = append(f.Offenders, o), 2
		f.Finding = finding.Finding{
			Rule: referenceMismatch.ID, Expected: "about " + about(fair) + " input tokens", Observed: grouped(inputOf(o)) + " input tokens",
			Message: fmt.Sprintf("Overbilled: input counts are about %s high on long requests (%s for a text of about %s in %s)",
				words.Percent(stats.Share(inputOf(o)-fair, fair)), grouped(inputOf(o)), about(fair), c.official.Family),
		}
	}
	return f
}
