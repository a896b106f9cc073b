package checks

import (
	"math"
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/stats"
	"driftgate/probes"
	"driftgate/probes/families"
	"driftgate/probes/reference"
)

// Bill is how an endpoint's counts stand to others. A part is absent when it was compared with nothing.
type Bill struct {
	Input  *Overbilling `json:"overbilling,omitempty"`
	Output *Overbilling `json:"output_overbilling,omitempty"`
}

// Overbilling is how far the sum of all compared counts lies above the expected one. It is negative if it lies below.
type Overbilling struct {
	Percent float64 `json:"percent"`
	// Peak is the percentage on the request that differs most, where that is far from Percent.
	Peak float64 `json:"peak_percent,omitempty"`
	// Against names the source of the expected counts.
	Against string `json:"against"`
}

// High reports whether the counts were compared, and lie above the expected ones.
func (o *Overbilling) High() bool { return o != nil && o.Percent > 0 }

// Low reports whether the counts were compared, and lie below the expected ones.
func (o *Overbilling) Low() bool { return o != nil && o.Percent < 0 }

// Dearest takes each part from the comparison that shows the greater excess, or else any difference. b wins a tie.
func (b Bill) Dearest(other Bill) Bill {
	pick := func(x, y *Overbilling) *Overbilling {
		if x == nil || y.High() && y.Percent > x.Percent || y.Low() && x.Percent == 0 {
			return y
		}
		return x
	}
	return Bill{pick(b.Input, other.Input), pick(b.Output, other.Output)}
}

// Excess keeps the parts that are too high.
func (b Bill) Excess() (excess Bill) {
	if b.Input.High() {
		excess.Input = b.Input
	}
	if b.Output.High() {
		excess.Output = b.Output
	}
	return excess
}

// overbilling is nil without pairs. A difference never rounds to zero.
func overbilling(pairs []CountPair, against string) *Overbilling {
	if len(pairs) == 0 {
		return nil
	}
	percent := func(of []CountPair) float64 {
		expected, excess := totals(of)
		return 100 * stats.Share(excess, expected)
	}
	mean, o := percent(pairs), &Overbilling{Against: against}
	if mean == 0 {
		return o
	}
	o.Percent = math.Copysign(max(0.1, math.Round(10*math.Abs(mean))/10), mean)
	// A peak nearer to the mean than this adds nothing for a reader.
	const farFactor = 1.2
	for _, alike := range list.Groups(pairs, func(pair CountPair) string { return pair.Probe }) {
		if own := percent(alike); own/mean > farFactor && math.Abs(own) > max(1, math.Abs(o.Peak)) {
			o.Peak = math.Round(own)
		}
	}
	return o
}

// inputOverbilling gives the rate that explains every pair, if there is one. It lets pass what a date in the template can do.
func inputOverbilling(pairs []CountPair, against string) *Overbilling {
	if len(pairs) == 0 {
		return nil
	}
	if !slices.ContainsFunc(pairs, func(pair CountPair) bool { return !countsAlike(pair.Reported, pair.Expected) }) {
		return &Overbilling{Against: against}
	}
	if rate, proportional := fitRate(pairs, reference.Range{}); proportional {
		return &Overbilling{Percent: float64(rate.percent), Against: against}
	}
	return overbilling(pairs, against)
}

func (c countComparison) overbilling(against string) *Overbilling {
	if c.rate != nil {
		return &Overbilling{Percent: float64(c.rate.percent), Against: against}
	}
	return overbilling(c.pairs, against)
}

// knownBill holds the count probes against the model's known counts.
func (r *Reading) knownBill() (bill Bill) {
	if c := r.counts; len(c.toReference.differing) > 0 || c.label == "" {
		bill.Input = c.toReference.overbilling("known counts")
	}
	return bill
}

// BillAgainstBaseline holds every bill that the baseline has a price for against it.
func (r *Reading) BillAgainstBaseline(name string) Bill {
	b := r.in.Baseline
	var input, output []CountPair
	switch {
	case b == nil:
		return Bill{}
	case r.in.embeds():
		for _, o := range list.Where(r.index.Replies, window.Billed) {
			if batch, known := families.ParseBatch(o.Probe); known && b.Vectors != nil && batch.Number < len(b.Vectors.Batches) && b.Vectors.Batches[batch.Number].Tokens > 0 {
				input = append(input, pairOf(o, string(o.Probe), b.Vectors.Batches[batch.Number].Tokens))
			}
		}
		return Bill{Input: inputOverbilling(input, name)}
	}
	input = slices.Clone(r.counts.toBaseline.pairs)
	if r.features.approved != nil {
		input = append(input, list.Each(r.features.comparedCounts(), func(c recount) CountPair { return c.CountPair })...)
	}
	if r.bills.sameAPI != nil {
		for _, alike := range r.bills.pricedGroups() {
			for _, q := range r.bills.quotes(alike) {
				output = append(output, outputPair(q.Probe, visible(q.Observation), q.fair, q.most))
			}
		}
	}
	bill := Bill{inputOverbilling(input, name), overbilling(output, name)}
	if !bill.Input.High() && len(r.counts.toBaseline.differing) > 0 {
		bill = Bill{Input: r.counts.toBaseline.overbilling(name)}.Dearest(bill)
	}
	return bill
}

func (b bills) pricedGroups() (groups [][]probes.Observation) {
	for _, id := range list.Where(b.Probes(), keepsBill) {
		groups = append(groups, list.Groups(b.priced(b.BilledTo(id)), billKeyOf)...)
	}
	return groups
}

// outputPair takes any count up to most for the fair one.
func outputPair(id probes.ID, billed, fair, most int) CountPair {
	if billed <= most {
		billed = fair
	}
	return CountPair{Probe: string(id), Expected: fair, Reported: billed}
}

// sameEverywhere reports whether a probe has as many tokens in every window.
func sameEverywhere(id probes.ID) bool {
	kind := id.Kind()
	return slices.Contains(comparableCounts(), id) || lengthOf(id) > 0 || kind.IsVariant() ||
		slices.Contains([]families.Kind{families.Feature, families.Kind(families.InConversation), families.Vectors, families.OwnRequest}, kind)
}

// BillBeside holds one endpoint's bills against those that another gave for the same requests.
func BillBeside(own, peer []probes.Observation, peerName string) Bill {
	ours, theirs := window.New(own), window.New(peer)
	var input, output []CountPair
	for _, o := range list.Where(ours.Replies, window.Billed) {
		alike := theirs.BilledTo(o.Probe)
		if counts := list.Where(list.Each(alike, inputOf), func(count int) bool { return count > 0 }); len(counts) > 0 && sameEverywhere(o.Probe) {
			// Routes count in their own ways, so anything within the peer's range is no difference.
			input = append(input, pairOf(o, string(o.Probe), min(max(inputOf(o), slices.Min(counts)), slices.Max(counts))))
		}
		if pair, priced := outputBeside(o, alike); priced {
			output = append(output, pair)
		}
	}
	return Bill{inputOverbilling(input, peerName), overbilling(output, peerName)}
}

// outputBeside prices a reply like the dearest one of the peer's with the same text. Thinking
// varies in length, so it counts only where the peer answers the request without any.
func outputBeside(o probes.Observation, peers []probes.Observation) (CountPair, bool) {
	cost, slack := func(o probes.Observation) int { return o.Usage.Output }, closingTokens
	sameText := list.Where(peers, func(peer probes.Observation) bool { return peer.Text == o.Text })
	// A request may have left room to think only because the baseline's endpoint needed it.
	showsThought := func(peer probes.Observation) bool { return peer.Thought || peer.Usage.Reasoning > 0 }
	if slices.ContainsFunc(peers, showsThought) || len(list.Where(peers, thinks)) == len(peers) {
		cost, slack = visible, slack+thinkingSlack(o)
		sameText = list.Where(sameText, func(peer probes.Observation) bool { return peer.Usage.Reasoning > 0 && o.Usage.Reasoning > 0 })
	}
	if len(sameText) == 0 || o.Text.Bytes == 0 {
		return CountPair{}, false
	}
	fair, margin := slices.Max(list.Each(sameText, cost)), sameTextMargin
	if len(o.Calls) > 0 {
		margin = sameCallMargin
	}
	return outputPair(o.Probe, cost(o), fair, max(int(margin*float64(fair)), fair+slack)), fair > 0
}
