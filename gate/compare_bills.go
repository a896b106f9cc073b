package gate

import (
	"fmt"
	"slices"
	"strings"

	"driftgate/checks"
	"driftgate/checks/finding"
	"driftgate/gate/report"
)

var (
	// losingInput lists the rules of endpoints that bill less because less reaches the model.
	losingInput = []string{"input-cut", "input-limited", "request-part-dropped", "system-prompt-dropped"}
	// recounting lists the rules that hold input counts against a baseline's, whichever is the higher.
	recounting    = []string{"input-count-changed", "input-recounted"}
	billingOutput = []string{"output-padded", "reasoning-invented"}
)

// keep remembers what a window was billed, and whether that was for whole requests.
func (e *entrant) keep(w *window, outcome report.Target) {
	if w != nil {
		e.billed = append(e.billed, w.input.Observations...)
	}
	e.losesInput = e.losesInput || slices.ContainsFunc(outcome.Findings(), func(f report.Finding) bool { return slices.Contains(losingInput, f.Rule) })
}

func (e *entrant) billBeside(peer *entrant) checks.Bill {
	return checks.BillBeside(e.billed, peer.billed, peer.Name)
}

// billOverCheapest puts the endpoint's excess over the cheapest of its peers in its row, and words it.
func (e *entrant) billOverCheapest(peers []*entrant) string {
	var excess checks.Bill
	compared := false
	for _, peer := range where(peers, func(peer *entrant) bool { return peer != e && !peer.losesInput }) {
		bill := e.billBeside(peer)
		excess, compared = excess.Dearest(bill.Excess()), compared || bill.Input != nil
	}
	e.row.Bill, e.row.BillsLeast = e.row.Dearest(excess), compared && excess == checks.Bill{}
	more := func(part string, o *checks.Overbilling) string {
		if o == nil {
			return ""
		}
		words := fmt.Sprintf("%g%% more %s than %s", o.Percent, part, o.Against)
		if o.Peak != 0 {
			words += fmt.Sprintf(" (%g%% on some requests)", o.Peak)
		}
		return words
	}
	if parts := join(more("input", excess.Input), more("output", excess.Output)); parts != "" {
		return "Bills " + strings.ReplaceAll(parts, "; ", ", and ")
	}
	return ""
}

// billBesideTrusted fills the bills of a comparison with a trusted endpoint, which may itself be the one that pads.
func billBesideTrusted(trusted *entrant, others []*entrant) {
	var alike []*entrant
	for _, e := range others {
		bill := e.billBeside(trusted)
		e.row.Bill = e.row.Dearest(bill)
		rejections := e.outcome.Ranked(finding.Reject)
		otherFault := func(f report.Finding) bool { return f.Overbills() || !slices.Contains(recounting, f.Rule) }
		if e.reading().Likeness() != finding.Same || e.losesInput || slices.ContainsFunc(rejections, otherFault) {
			continue
		}
		if alike = append(alike, e); len(rejections) > 0 && bill.Input.Low() {
			e.excuseLowerBill(trusted.Name)
		}
	}
	if excess := trusted.billOverCheapest(alike); excess != "" {
		trusted.row.Reason = "Trusted by you, but it may overbill. " + excess
	}
}

// excuseLowerBill takes back a rejection for counts alone, which does not say which of the two is wrong.
func (e *entrant) excuseLowerBill(trusted string) {
	e.outcome.Decision = report.NotScored
	e.outcome.Next = "Ask the operator of " + trusted + " why it counts more, or compare again without --trust."
	for i := range e.outcome.Checks {
		check := &e.outcome.Checks[i]
		for j := range check.Findings {
			if found := &check.Findings[j]; found.Action == finding.Reject {
				found.Message = fmt.Sprintf("Bills less than %s, the trusted endpoint, which may be the one that overbills: %s",
					trusted, strings.TrimPrefix(found.Message, "Undercounted: "))
				found.Action, check.Status = finding.NotScored, report.Unscored
			}
		}
	}
}

// nameUnpricedExcess keeps the row from showing a fair bill beside a finding that the bill is too high.
func (e *entrant) nameUnpricedExcess() {
	for _, found := range e.outcome.Findings() {
		part, words := &e.row.Input, "some input is overbilled"
		switch {
		case found.Action == finding.Ignore:
			continue
		case slices.Contains(billingOutput, found.Rule):
			part, words = &e.row.Output, "some output is overbilled"
		case found.Rule == "input-varies":
			words = "input counts vary"
		case found.Rule == "stream-usage-differs":
			words = "streams are recounted"
		case !found.Overbills():
			continue
		}
		if e.row.BillsLeast = false; !(*part).High() && !slices.Contains(e.row.OtherOverbilling, words) {
			*part, e.row.OtherOverbilling = nil, append(e.row.OtherOverbilling, words)
		}
	}
}
