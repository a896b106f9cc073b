package checks

import (
	"slices"

	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/scorecard"
)

var scorecardCheck = Check{Name: "scorecard", Question: "Is the endpoint fit for production?", Rules: scorecard.Rules()}

// scorecardInput sorts the suspected faults into the scorecard's items.
func scorecardInput(in Input, w *window.Index, n naming, c counts, bill billFaults, wire []wireFault, replayed bool) scorecard.Input {
	under := func(rules ...finding.Rule) []finding.Fault {
		own := list.Where(wire, func(f wireFault) bool {
			return slices.ContainsFunc(rules, func(rule finding.Rule) bool { return rule.ID == f.Rule })
		})
		return list.Each(own, func(f wireFault) finding.Fault { return f.Fault })
	}
	differ := func(source string, compared countComparison) finding.Fault {
		return finding.Fault{Finding: finding.Finding{Message: "input counts differ from " + source}, Offenders: compared.differing, Needed: 2}
	}
	input := scorecard.Input{
		Observations: in.Observations, Script: in.Script, Approved: in.wireBaseline(), Enrolling: in.Enrolling, MinScore: in.MinScore, Replayed: replayed,
		Faults: scorecard.Faults{
			Label:        []finding.Fault{n.mislabelled(w)},
			SystemPrompt: under(systemDropped), Temperature: under(temperatureIgnored), Stop: under(stopIgnored),
			Cap: under(capIgnored, capLowered), Finish: under(finishWrong),
			ErrorBodies: under(keyLeaked, upstreamLeaked, errorIn200),
			Streaming:   under(streamBroken, streamCut, streamUnterminated),
			Unreported:  []finding.Fault{bill.missing}, Arithmetic: []finding.Fault{bill.arithmetic}, OutputCounts: []finding.Fault{bill.output},
			InputCounts:  slices.Concat(bill.input, []finding.Fault{differ("the official tokenizer's", c.toReference), differ("the baseline's", c.toBaseline)}),
			StreamCounts: append([]finding.Fault{bill.streams}, under(streamUnbilled)...),
		},
	}
	if n.unknown {
		input.LabelMoot = deploymentsName
	}
	return input
}
