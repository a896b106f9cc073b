package checks

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"driftgate/probes"
)

var outputPadded = Rule{
	ID: "output-padded", Default: Reject,
	Summary: "Output counts exceed the output",
	Reason:  "Replies are billed more output tokens than the cap allows, or than the same text cost at approval. Reasoning and formatting tokens are allowed for.",
	Remedy:  disputeBill,
}

// OutputBill is how a backend billed its output at approval.
type OutputBill struct {
	// Invisible is how many formatting tokens it bills beyond the cap.
	Invisible int `json:"invisible,omitempty"`
	// PerWord is the median and the 90th percentile of tokens per word, in lists of answers.
	PerWord []float64 `json:"per_word,omitempty"`
	// Texts holds the cost of the replies that the protocol probes got.
	Texts map[probes.Hash]int `json:"texts,omitempty"`
}

// mostInvisible is the most formatting tokens that an endpoint gets without a baseline to vouch for them.
const mostInvisible = 8

func visible(o probes.Observation) int { return o.Usage.Output - o.Usage.Reasoning }

// overCap reports whether the text itself passed the cap. No word takes less than a token.
func overCap(o probes.Observation) bool { return o.Text.Words > o.Sent.Cap }

// outputBills returns the replies whose bill can be held against their cap.
func (e *Evidence) outputBills() []probes.Observation {
	return where(e.replies, func(o probes.Observation) bool { return billed(o) && o.Probe != probes.LearnID })
}

func beyondCap(replies []probes.Observation) int {
	excess := 0
	for _, o := range replies {
		excess = max(excess, visible(o)-o.Sent.Cap)
	}
	return excess
}

func (e *Evidence) listBills() []probes.Observation {
	return where(e.outputBills(), func(o probes.Observation) bool {
		return o.Probe.Kind() == probes.Items && o.Finish == probes.FinishStop && o.Text.Words > 0
	})
}

func perWord(o probes.Observation) float64 { return share(visible(o), o.Text.Words) }

func (e *Evidence) enrolOutput(earlier OutputBill) OutputBill {
	bill := OutputBill{Invisible: min(mostInvisible, max(earlier.Invisible, beyondCap(e.outputBills()))), Texts: map[probes.Hash]int{}}
	if ratios := each(e.listBills(), perWord); len(ratios) > 0 {
		bill.PerWord = []float64{rounded(quantile(0.5, ratios)), rounded(quantile(0.9, ratios))}
	}
	maps.Copy(bill.Texts, earlier.Texts)
	for _, o := range where(e.greedyReplies(), billed) {
		bill.Texts[o.Text.Hash] = max(bill.Texts[o.Text.Hash], visible(o))
	}
	return bill
}

// paddedOutput holds each reply against the most that it can honestly cost.
func (e *Evidence) paddedOutput() fault {
	// Padding by a percentage grows with the cap, while formatting tokens show in full at a cap of one.
	bill := OutputBill{Invisible: min(mostInvisible, beyondCap(e.billedTo(probes.CountIDs()...)))}
	if b := e.wireBaseline(); b != nil {
		bill = b.Output
	}
	capHolds := len(where(e.outputBills(), overCap)) < 2
	fixed := each(e.greedyReplies(), func(o probes.Observation) probes.ID { return o.Probe })
	lists := e.listBills()
	dearLists := len(bill.PerWord) == 2 && len(lists) >= 2*firstLook && e.behaviourMovement() == Same &&
		quantile(0.25, each(lists, perWord)) > bill.PerWord[1]

	var offenders []probes.Observation
	reported, honest := 0, 0
	for _, o := range e.outputBills() {
		fair, allowance := math.MaxInt32, bill.Invisible
		if capHolds && !overCap(o) {
			fair = o.Sent.Cap
		}
		if e.Baseline == nil && o.Finish == probes.FinishStop {
			// A reply that ends by itself can have closing tokens that one cut at the cap lacks.
			allowance = max(allowance, mostInvisible/2)
		}
		if cost, known := bill.Texts[o.Text.Hash]; known && slices.Contains(fixed, o.Probe) && cost+1 < fair {
			fair, allowance = cost, 1
		}
		if dearLists && o.Probe.Kind() == probes.Items {
			fair, allowance = int(math.Round(bill.PerWord[0]*float64(o.Text.Words))), 0
		}
		if visible(o) > fair+allowance {
			offenders = append(offenders, o)
			reported, honest = reported+visible(o), honest+fair
		}
	}
	return fault{offenders: offenders, needed: 3, Finding: Finding{
		Rule: outputPadded.ID, Expected: "output counts within the cap and the text", Observed: "padded output counts",
		Message: fmt.Sprintf("%s billed %d output tokens for at most %d (+%d tokens, +%s)", plural(len(offenders), "reply"),
			reported, honest, reported-honest, percent(share(reported-honest, honest))),
	}}
}
