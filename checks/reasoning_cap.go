package checks

import (
	"fmt"
	"slices"

	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

var reasoningUnverified = finding.Rule{
	ID: "reasoning-unverified", Default: finding.Warn,
	Summary: "Unseen reasoning is billed beyond the cap",
	Reason:  "Some hosts honestly leave thinking out of the cap. Where none is shown either, nothing bounds that part of the bill.",
	Remedy:  "Ask the provider whether this model thinks, and whether the cap covers that.",
}

// unseenBeyondCap returns the replies whose text was cut at the cap, and which are billed far more for thinking that
// they do not show. A hop that raises or drops the cap to make room for thinking lets the text run on instead.
func unseenBeyondCap(replies []probes.Observation) []probes.Observation {
	if slices.ContainsFunc(replies, func(o probes.Observation) bool {
		return o.Thought || o.Probe != families.LearnID && !leavesCapOpen(o) && overCap(o)
	}) {
		return nil
	}
	return list.Where(replies, func(o probes.Observation) bool {
		cut := o.Finish == apis.FinishLength && o.Text.Bytes > 0 && !leavesCapOpen(o)
		return cut && window.Billed(o) && visible(o) <= o.Sent.Cap+mostInvisible && o.Usage.Output > 2*(o.Sent.Cap+closingTokens) && o.Usage.Reasoning > mostInvisible
	})
}

// reasoningBeyondCap leaves what is new since approval to the reasoning check.
func (b bills) reasoningBeyondCap() []finding.Finding {
	offenders, maker := unseenBeyondCap(b.Replies), b.counts.maker
	if len(offenders) < fewestBeyondCap || b.approved != nil && b.approved.Reasoning.Curbed.BeyondCap == 0 || maker != nil && !maker.CapsThinking {
		return nil
	}
	first := offenders[0]
	found := finding.Finding{
		Rule: reasoningUnverified.ID, Expected: "reasoning within the cap", Observed: "reasoning beyond the cap",
		Message: fmt.Sprintf("%d replies were billed for reasoning that they do not show, such as %d tokens under a cap of %d", len(offenders), first.Usage.Reasoning, first.Sent.Cap),
	}
	if maker != nil {
		found.Rule, found.Message = outputPadded.ID, fmt.Sprintf("Overbilled: %s, though %s thinks within the cap", found.Message, maker.Models)
	}
	return []finding.Finding{found}
}
