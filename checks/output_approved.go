package checks

import (
	"cmp"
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
	"driftgate/checks/thinking"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

const (
	// keptTexts bounds what one probe adds to a lock, and variedTexts are enough to show how its price varies.
	keptTexts, variedTexts = 5, 3
	// closingTokens covers trimmed white space, an empty pair of think tags and the end of the text.
	closingTokens = mostInvisible / 2
	// These are how many times its approved cost a reply may honestly have, and all are assumed. A model can spell
	// one text in other tokens, and a server rewrites the white space in a call's arguments. A text that varies
	// is held against the dearest of several, and any other may have forked into figures or another language.
	sameTextMargin, sameCallMargin, variedTextMargin, forkedTextMargin = 1.1, 1.5, 1.4, 2.0
	// dearTries is how many replies to one probe must all be too dear. A fair one ends the matter.
	dearTries = 16
)

// countedAlone reports whether no family's baseline holds the probe's input count.
func countedAlone(id probes.ID) bool {
	kind := id.Kind()
	return kind == families.Puzzle || kind == families.Glitch || kind.IsVariant() || id == families.TemperatureID || id == families.StopID
}

// keepsBill leaves out the behaviour prompts, which run into their cap or are lists with a price per word,
// and the probes whose prompt is new in each window.
func keepsBill(id probes.ID) bool {
	_, number := families.ExerciseOf(id)
	return countedAlone(id) || id.Kind() == families.OwnRequest || id.Kind() == families.Feature && number == 0
}

// billKey is what replies to one probe share if they are billed alike.
type billKey struct {
	route    probes.Hash
	thinking bool
}

func billKeyOf(o probes.Observation) billKey {
	return billKey{families.ShortHash(window.RouteOf(o)), o.Sent.Reasoning && isCurbed(o.Probe)}
}

// approvedBill finds how a reply's probe was billed. Where there are several routes, only its own counts.
func approvedBill(b *baseline.Baseline, o probes.Observation) (found baseline.ProbeBill) {
	key, oneRoute := billKeyOf(o), len(b.Routes()) < 2
	if !oneRoute && !slices.Contains(b.Routes(), window.RouteOf(o)) {
		return found
	}
	for _, bill := range b.Output.Probes[o.Probe] {
		if bill.Thinking == key.thinking && (bill.Route == key.route || oneRoute && found.Route == "") {
			found = bill
		}
	}
	return found
}

// priced keeps the replies whose output count, less the thinking, is for a whole text and nothing else.
func (b bills) priced(replies []probes.Observation) []probes.Observation {
	itemises := func(route string) bool {
		return slices.ContainsFunc(b.Replies, func(o probes.Observation) bool {
			return window.Billed(o) && o.Usage.Reasoning > 0 && window.RouteOf(o) == route
		})
	}
	// A request at the user's effort always leaves room to think, and the puzzle shows whether the model uses it.
	unthinking := func() bool {
		puzzles := thinking.Of(b.RepliesTo(b.script.PuzzleAt(apis.AsConfigured)))
		return len(puzzles) > 0 && len(puzzles.Thought()) == 0
	}
	return list.Where(replies, func(o probes.Observation) bool {
		ended := o.Finish == apis.FinishStop || o.Finish == apis.FinishTool
		return ended && o.Text.Bytes > 0 && o.Probe != families.StopID &&
			(!thinks(o) || o.Usage.Reasoning > 0 || !o.Thought && (itemises(window.RouteOf(o)) || !isCurbed(o.Probe) && unthinking()))
	})
}

// enrolProbeBills keeps the input counts of an earlier approval, and adds to its texts.
func (b bills) enrolProbeBills(earlier map[probes.ID][]baseline.ProbeBill) map[probes.ID][]baseline.ProbeBill {
	all := map[probes.ID][]baseline.ProbeBill{}
	maps.Copy(all, earlier)
	for _, id := range list.Where(b.Probes(), keepsBill) {
		for _, alike := range list.Groups(b.BilledTo(id), billKeyOf) {
			key, others := billKeyOf(alike[0]), []baseline.ProbeBill{}
			bill := baseline.ProbeBill{Route: key.route, Thinking: key.thinking}
			for _, known := range all[id] {
				if known.Route == key.route && known.Thinking == key.thinking {
					bill = known
				} else {
					others = append(others, known)
				}
			}
			if counts := list.Set(list.Each(alike, inputOf)); countedAlone(id) && len(counts) == 1 {
				bill.Input = cmp.Or(bill.Input, counts[0])
			}
			if bill.Texts = withTexts(bill.Texts, b.priced(alike)); bill.Input > 0 || len(bill.Texts) > 0 {
				all[id] = append(others, bill)
				slices.SortStableFunc(all[id], func(a, b baseline.ProbeBill) int { return cmp.Compare(a.Route, b.Route) })
			}
		}
	}
	return all
}

// withTexts keeps the texts that cost most for their length.
func withTexts(earlier map[probes.Hash]baseline.TextCost, replies []probes.Observation) map[probes.Hash]baseline.TextCost {
	texts := map[probes.Hash]baseline.TextCost{}
	maps.Copy(texts, earlier)
	for _, o := range replies {
		tokens := visible(o) + o.Usage.Reasoning/reasoningEstimateError
		texts[o.Text.Hash] = baseline.TextCost{Bytes: o.Text.Bytes, Tokens: max(texts[o.Text.Hash].Tokens, tokens)}
	}
	price := func(text probes.Hash) float64 { return stats.Share(texts[text].Tokens, texts[text].Bytes) }
	dearestFirst := slices.SortedFunc(maps.Keys(texts), func(a, b probes.Hash) int { return cmp.Or(cmp.Compare(price(b), price(a)), cmp.Compare(a, b)) })
	for _, text := range dearestFirst[min(len(texts), keptTexts):] {
		delete(texts, text)
	}
	return texts
}

// quote is a reply with what its text would have cost at approval, and the most that it can honestly cost now.
type quote struct {
	probes.Observation
	fair, most int
}

// quotes prices the replies that one route gave to one probe, and leaves out those that approval says nothing about.
func (b bills) quotes(replies []probes.Observation) (quotes []quote) {
	texts := approvedBill(b.sameAPI, replies[0]).Texts
	distinct := len(list.Set(list.Each(replies, func(o probes.Observation) probes.Hash { return o.Text.Hash })))
	varied := len(texts) >= variedTexts && distinct >= min(variedTexts, len(replies))
	for _, o := range replies {
		fair, margin := 0.0, forkedTextMargin
		if cost := texts[o.Text.Hash]; cost.Bytes == o.Text.Bytes {
			if fair, margin = float64(cost.Tokens), sameTextMargin; len(o.Calls) > 0 {
				margin = sameCallMargin
			}
		} else if b.sameBehaviour {
			// Another model's texts have other prices, and that is no padding.
			if fair = costByLength(texts, o); varied && len(o.Calls) == 0 {
				margin = variedTextMargin
			}
		}
		slack := closingTokens
		if margin != sameTextMargin {
			slack = mostInvisible
		}
		if fair > 0 {
			quotes = append(quotes, quote{o, int(math.Round(fair)), int(max(fair*margin, fair+float64(slack))) + thinkingSlack(o)})
		}
	}
	return quotes
}

// costByLength prices a new text like the dearest known one. A call's framing does not
// shrink with its arguments, and a stream that lost text has a finding of its own.
func costByLength(texts map[probes.Hash]baseline.TextCost, o probes.Observation) (fair float64) {
	for _, cost := range texts {
		scale := stats.Share(o.Text.Bytes, cost.Bytes)
		if len(o.Calls) > 0 || o.Sent.Stream {
			scale = max(1, scale)
		}
		fair = max(fair, scale*float64(cost.Tokens))
	}
	return fair
}

// dearerOutput finds padding that stays within the cap. It pursues one probe at a time, the cheapest first.
func (b bills) dearerOutput() (result finding.Result) {
	if b.sameAPI == nil {
		return result
	}
	var suspects [][]quote
	for _, id := range list.Where(b.Probes(), keepsBill) {
		for _, alike := range list.Groups(b.priced(b.BilledTo(id)), billKeyOf) {
			if quotes := b.quotes(alike); len(quotes) > 0 && !slices.ContainsFunc(quotes, func(q quote) bool { return visible(q.Observation) <= q.most }) {
				suspects = append(suspects, quotes)
			}
		}
	}
	slices.SortStableFunc(suspects, func(a, b []quote) int { return cmp.Or(len(b)-len(a), a[0].Usage.Billed()-b[0].Usage.Billed()) })
	for _, quotes := range suspects {
		id, found := quotes[0].Probe, b.overbilled(quotes)
		if len(quotes) >= dearTries {
			return finding.Result{Findings: []finding.Finding{found}}
		}
		// Tripling lets an honest probe go soon. Replies on other routes, or cut at the cap, use up tries too.
		const growth, mostReplies = 3, 3 * dearTries
		more := min(growth*len(quotes), dearTries) - len(quotes)
		if wants := b.Need(min(len(b.RepliesTo(id))+more, mostReplies), id); len(wants) > 0 {
			return finding.Result{Wants: wants}
		}
		found.Rule, found.Subject, found.Message = finding.Unreproduced.ID, found.Rule, "not reproduced: "+found.Message
		result.Findings = []finding.Finding{found}
	}
	return result
}

func (b bills) overbilled(quotes []quote) finding.Finding {
	reported, fair := 0, 0
	for _, q := range quotes {
		reported, fair = reported+visible(q.Observation), fair+q.fair
	}
	return finding.Finding{
		Rule: outputPadded.ID, Expected: "output counts as at approval", Observed: "padded output counts",
		Message: fmt.Sprintf("Overbilled: %s to %s billed %d output tokens, where such text cost %d at approval (+%s)",
			words.Plural(len(quotes), "reply"), probeWords(quotes[0].Probe, b.own), reported, fair, words.Percent(stats.Share(reported-fair, fair))),
	}
}

// probeWords names a probe in a sentence.
func probeWords(id probes.ID, own []OwnRequest) string {
	if i := slices.IndexFunc(own, func(request OwnRequest) bool { return request.ID == id }); i >= 0 {
		return fmt.Sprintf("your request (%s)", own[i].Name)
	}
	exercise, _ := families.ExerciseOf(id)
	name := cmp.Or(string(exercise), string(id.Kind()))
	if id.Kind() == families.Wire {
		name = id.Name()
	}
	return fmt.Sprintf("the %s probe", name)
}
