package checks

import (
	"cmp"
	"fmt"
	"slices"

	"driftgate/checks/behaviour"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/internal/words"
	"driftgate/checks/stats"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

var (
	inputRecounted = finding.Rule{
		ID: "input-recounted", Default: finding.Reject,
		Summary: "Some kinds of request count other input tokens than at approval",
		Reason:  "Short prompts count as they did. Padding that spares small or plain requests does this, and so does a chat template that writes tools, turns or schemas in another way.",
		Remedy:  inputCountChanged.Remedy,
	}
	cacheDiscountLost = finding.Rule{
		ID: "cache-discount-lost", Default: finding.Reject,
		Summary: "A marked prefix is no longer billed as cached",
		Reason:  "The API promises a discount on a prefix that is marked for caching, and gave it at approval. A hop drops the mark or the count.",
		Remedy:  disputeBill,
	}
)

// recount is a reply to a longer request, with its input count at approval.
type recount struct {
	CountPair
	reply probes.Observation
	// length is that of a passage or a long text in the request, and has lists its other parts.
	length int
	has    []string
}

// Parts that a chat template writes in a way of its own.
const hasTools, hasTurns, hasSchema = "tools", "earlier turns", "a JSON schema"

// comparedCounts pairs each longer request with approval. Routes may write tools and turns in
// their own ways, so where there are several, a reply is held only against its own route.
func (f features) comparedCounts() (all []recount) {
	b := f.in.Baseline
	add := func(o probes.Observation, own, other int, r recount) {
		if len(b.Routes()) < 2 {
			own = cmp.Or(own, other)
		} else if !slices.Contains(b.Routes(), window.RouteOf(o)) {
			return
		}
		if r.CountPair, r.reply = pairOf(o, o.Probe.Name(), own), o; own > 0 {
			all = append(all, r)
		}
	}
	for _, s := range f.in.further() {
		for _, prompt := range s.Prompts {
			id, r := s.Prompt(prompt.Index), recount{}
			if s.Setting != families.InConversation {
				r.length = prompt.Input
			}
			for _, condition := range s.Conditions(prompt.Index) {
				r.has = append(r.has, map[families.Condition]string{families.WithTools: hasTools, families.WithTurns: hasTurns}[condition])
			}
			for _, o := range f.BilledTo(id) {
				own := b.RouteCounts[window.RouteOf(o)][string(id)]
				if slices.ContainsFunc(prompt.Samples, func(sample behaviour.Sample) bool { return s.Routes[sample.Route] == window.RouteOf(o) }) {
					own = cmp.Or(own, prompt.Input)
				}
				add(o, own, prompt.Input, r)
			}
		}
	}
	for _, id := range f.Probes() {
		exercise, _ := families.ExerciseOf(id)
		r := recount{has: map[families.Exercise][]string{
			families.Chat: {hasTurns}, families.ToolLoop: {hasTools, hasTurns}, families.ThinkingLoop: {hasTools, hasTurns},
			families.BufferedCall: {hasTools}, families.StreamedCall: {hasTools}, families.SchemaReply: {hasSchema},
		}[exercise]}
		byRoute, other := f.approved.Replies[id].Input, 0
		for _, count := range byRoute {
			other = max(other, count)
		}
		for _, o := range f.BilledTo(id) {
			add(o, byRoute[window.RouteOf(o)], other, r)
		}
	}
	for _, o := range f.BilledTo(list.Where(f.Probes(), countedAlone)...) {
		approved := approvedBill(b, o).Input
		// The stop probe's words are new in each window, and no token is shorter than a byte.
		reworded := o.Probe == families.StopID && inputOf(o) <= approved+o.Sent.Bytes
		if !reworded && !countsAlike(inputOf(o), approved) {
			add(o, approved, 0, recount{})
		}
	}
	return all
}

// recounts allows what the greeting's count has moved by, which is a date or has a finding of its own.
func (f features) recounts() []recount {
	b := f.in.Baseline
	allowed := list.Where(b.CountOffsets, func(offset int) bool { return offset <= longestDateStep })
	for _, o := range f.BilledTo(families.CountID(families.Hello)) {
		allowed = append(allowed, abs(inputOf(o)-b.Counts[families.Hello]))
	}
	return list.Where(f.comparedCounts(), func(r recount) bool { return r.differs() && !slices.Contains(allowed, abs(r.excess())) })
}

func (f features) recountedInput() (result finding.Result) {
	if len(f.recounted) == 0 || len(f.counts.toBaseline.differing) > 0 {
		return result
	}
	// What becomes of a system message is for the count probes to say.
	if result.Wants = f.Need(1, systemProbes()...); len(result.Wants) > 0 {
		return result
	}
	pairs := list.Each(f.recounted, func(r recount) CountPair { return r.CountPair })
	widest := slices.MaxFunc(f.recounted, func(a, b recount) int { return abs(a.excess()) - abs(b.excess()) })
	expected, excess := totals(pairs)
	size := fmt.Sprintf("input counts are %s %s", words.Percent(stats.Share(abs(excess), expected)), map[bool]string{true: "high", false: "low"}[excess > 0])
	lead := map[bool]string{true: "Overbilled", false: "Undercounted"}[excess > 0]
	all := func(holds func(recount) bool) bool { return len(list.Where(f.recounted, holds)) == len(f.recounted) }
	shared := list.Where([]string{hasTools, hasTurns, hasSchema}, func(part string) bool {
		return all(func(r recount) bool { return slices.Contains(r.has, part) })
	})
	streamed := all(func(r recount) bool { return r.reply.Sent.Stream })
	found := finding.Finding{Rule: inputRecounted.ID, Expected: words.Plural(widest.Expected, "input token"), Observed: words.Plural(widest.Reported, "input token")}
	switch {
	case slices.Contains(shared, hasSchema) && excess < 0:
		found.Message = "The JSON schema is dropped or rewritten: " + size + " on requests that have one"
	case streamed && !slices.Contains(shared, hasSchema):
		found.Rule, found.Message = streamUsageDiffers.ID, "Streams are recounted: "+size+" on streamed requests alone"
	case len(shared) > 0 && excess > 0:
		found.Message = fmt.Sprintf("Overbilled: %s on requests with %s, by padding, a longer chat template or a hop that adds text", size, shared[0])
	case len(shared) > 0:
		found.Message = fmt.Sprintf("The chat template changed, or a hop rewrites requests: %s on requests with %s", size, shared[0])
	case all(func(r recount) bool { return countedAlone(r.reply.Probe) }):
		names := list.Set(list.Each(f.recounted, func(r recount) string { return probeWords(r.reply.Probe, nil) }))
		found.Message = fmt.Sprintf("%s: %s on %s", lead, size, words.Listed(names))
	default:
		least := slices.MinFunc(pairs, func(a, b CountPair) int { return a.Expected - b.Expected })
		found.Message = fmt.Sprintf("%s: %s on requests of about %s tokens and more", lead, size, about(least.Expected))
	}
	found.Message += fmt.Sprintf(" (%d against %d at approval)", widest.Reported, widest.Expected)
	f.Reproduce(&result, finding.Fault{Finding: found, Needed: 2, Offenders: list.Each(f.recounted, func(r recount) probes.Observation { return r.reply })})
	return result
}

// marksPrefixes reports whether the API caches on request. Elsewhere a hit is never promised, and its loss only warns.
func marksPrefixes(api apis.API) bool { return api == apis.Anthropic }

func (f features) lostDiscount() (result finding.Result) {
	// A reseller with a few accounts misses once on each.
	const tries = 5
	b := f.in.wireBaseline()
	if !f.in.FullSuite || b == nil || !marksPrefixes(b.API) || b.CachesPrompts == nil || !*b.CachesPrompts || cachedTokens(f.Index) > 0 {
		return result
	}
	replies := len(f.RepliesTo(families.CacheID))
	if result.Wants = f.Need(min(replies+1, tries), families.CacheID); replies >= tries {
		result.Findings = []finding.Finding{{
			Rule: cacheDiscountLost.ID, Expected: "cache hits", Observed: "no cache hits",
			Message: fmt.Sprintf("The cache discount is lost: a marked prefix was billed in full %d times running, and as cached at approval", replies),
		}}
	}
	return result
}
