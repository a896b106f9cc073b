package checks

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"driftgate/checks/baseline"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/internal/words"
	"driftgate/checks/stats"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

var outputPadded = finding.Rule{
	ID: "output-padded", Default: finding.Reject,
	Summary: "Output counts exceed the output",
	Reason:  "Replies are billed more output tokens than the cap allows, or than the same text cost at approval. Reasoning and formatting tokens are allowed for.",
	Remedy:  disputeBill,
}

// mostInvisible is the most formatting tokens that an endpoint gets without a baseline to vouch for them.
const mostInvisible = 8

func visible(o probes.Observation) int { return max(0, o.Usage.Output-o.Usage.Reasoning) }

// thinks reports whether a reply's output may hold thinking, which can come and go between requests.
func thinks(o probes.Observation) bool {
	return o.Sent.Reasoning || o.Thought || window.Billed(o) && o.Usage.Reasoning > 0
}

// reasoningEstimateError divides a reasoning count that a router estimated. The estimates on record are off by up to an eighth.
const reasoningEstimateError = 8

// thinkingSlack allows for the marks around thinking, and for an estimated reasoning count.
func thinkingSlack(o probes.Observation) int {
	if o.Usage.Reasoning == 0 {
		return 0
	}
	return mostInvisible + o.Usage.Reasoning/reasoningEstimateError
}

// overCap reports whether the text itself passed the cap. No word takes less than a token.
func overCap(o probes.Observation) bool { return o.Text.Words > o.Sent.Cap }

// outputBills returns the replies whose bill can be held against their cap.
func (b bills) outputBills() []probes.Observation {
	return list.Where(b.Replies, func(o probes.Observation) bool {
		return window.Billed(o) && o.Probe != families.LearnID && !leavesCapOpen(o)
	})
}

func beyondCap(replies []probes.Observation) int {
	excess := 0
	for _, o := range replies {
		excess = max(excess, visible(o)-o.Sent.Cap)
	}
	return excess
}

func (b bills) listBills() []probes.Observation {
	return list.Where(b.outputBills(), func(o probes.Observation) bool {
		return o.Probe.Kind() == families.Items && o.Finish == apis.FinishStop && o.Text.Words > 0
	})
}

func perWord(o probes.Observation) float64 { return stats.Share(visible(o), o.Text.Words) }

func (b bills) enrolOutput(earlier baseline.OutputBill) baseline.OutputBill {
	bill := baseline.OutputBill{Invisible: min(mostInvisible, max(earlier.Invisible, beyondCap(b.outputBills()))), Texts: map[probes.Hash]int{}}
	if ratios := list.Each(b.listBills(), perWord); len(ratios) > 0 {
		bill.PerWord = []float64{stats.Rounded(stats.Quantile(0.5, ratios)), stats.Rounded(stats.Quantile(0.9, ratios))}
	}
	bill.Probes = b.enrolProbeBills(earlier.Probes)
	maps.Copy(bill.Texts, earlier.Texts)
	for _, o := range list.Where(b.fixedReplies(), func(o probes.Observation) bool { return window.Billed(o) && !thinks(o) }) {
		bill.Texts[o.Text.Hash] = max(bill.Texts[o.Text.Hash], visible(o))
	}
	return bill
}

// billedAtCap reports whether a reply that ended by itself is billed its whole cap, which its text is far too short to fill.
func billedAtCap(o probes.Observation) bool {
	ended := o.Finish == apis.FinishStop || o.Finish == apis.FinishTool
	return ended && o.Usage.Output == o.Sent.Cap && o.Text.Bytes > 0 && visible(o) > 2*(o.Text.Bytes+mostInvisible)
}

// fixedReplies returns the replies to the requests whose text is mostly the same from one window to the next.
func (b bills) fixedReplies() []probes.Observation {
	return append(greedyReplies(b.Index, b.script), b.RepliesTo(families.Echo.ID(0))...)
}

// paddedOutput holds each reply against the most that it can honestly cost.
func (b bills) paddedOutput() finding.Fault {
	// Padding by a percentage grows with the cap, while formatting tokens show in full at a cap of one.
	bill := baseline.OutputBill{Invisible: min(mostInvisible, beyondCap(b.BilledTo(families.CountIDs()...)))}
	if b.sameAPI != nil {
		bill = b.sameAPI.Output
	}
	capHolds := len(list.Where(b.outputBills(), overCap)) < 2
	fixed := list.Each(b.fixedReplies(), func(o probes.Observation) probes.ID { return o.Probe })
	// A quartile of fewer lists is too unsteady to hold against approval.
	const fewestLists = 16
	lists := b.listBills()
	dearLists := len(bill.PerWord) == 2 && len(lists) >= fewestLists && b.sameBehaviour &&
		stats.Quantile(0.25, list.Each(lists, perWord)) > bill.PerWord[1]

	var offenders []probes.Observation
	reported, honest := 0, 0
	for _, o := range b.outputBills() {
		fair, allowance := math.MaxInt32, bill.Invisible+thinkingSlack(o)
		if capHolds && !overCap(o) {
			fair = o.Sent.Cap
		}
		if b.approved == nil && o.Finish == apis.FinishStop {
			// A reply that ends by itself can have closing tokens that one cut at the cap lacks.
			allowance = max(allowance, mostInvisible/2)
		}
		if cost, known := bill.Texts[o.Text.Hash]; known && slices.Contains(fixed, o.Probe) && !thinks(o) && cost+1 < fair {
			// The echo is sent so often that a route which counts a few marks more would soon reproduce.
			if fair, allowance = cost, 1; o.Probe.Kind() == families.Feature {
				allowance = mostInvisible
			}
		}
		if billedAtCap(o) {
			fair = o.Text.Bytes
		}
		if dearLists && o.Probe.Kind() == families.Items {
			fair, allowance = int(math.Round(bill.PerWord[0]*float64(o.Text.Words))), 0
		}
		if visible(o) > fair+allowance {
			offenders = append(offenders, o)
			reported, honest = reported+visible(o), honest+fair
		}
	}
	lead := "Overbilled"
	if 2*len(list.Where(offenders, func(o probes.Observation) bool { return o.Usage.Output == o.Sent.Cap })) > len(offenders) {
		lead = "Output is billed at the cap"
	}
	return finding.Fault{Offenders: offenders, Needed: 3, Finding: finding.Finding{
		Rule: outputPadded.ID, Expected: "output counts within the cap and the text", Observed: "padded output counts",
		Message: fmt.Sprintf("%s: %s billed %d output tokens for at most %d (+%d tokens, +%s)", lead, words.Plural(len(offenders), "reply"),
			reported, honest, reported-honest, words.Percent(stats.Share(reported-honest, honest))),
	}}
}
