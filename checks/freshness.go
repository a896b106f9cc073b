package checks

import (
	"fmt"
	"slices"
	"time"

	"driftgate/probes"
)

var cachedReplies = Rule{
	ID: "cached-replies", Verdict: Insufficient, Default: NotScored,
	Summary: "Replies were replayed from a cache",
	Reason:  "A response cache can replay the approved model's answers long after a swap. Every request carries a nonce, and this cache ignored it.",
	Remedy:  "Turn the gateway's response cache off for this key, or put its bypass header or body field in the target's config.",
}

// samplingTrials is how many sampled replies must all differ at approval, or all agree now, to mean something.
const samplingTrials = 5

func freshnessCheck() Check {
	rules := []Rule{cachedReplies}
	return Check{Name: "freshness", Question: "Were the replies made now, or replayed from a cache?", Rules: rules, Run: func(e *Evidence) Result {
		var result Result
		sampled := e.Script.Variant(probes.Sampled)
		switch {
		case e.replay != "":
			result.Findings = []Finding{{Rule: cachedReplies.ID, Message: e.replay, Expected: "fresh replies", Observed: "replayed replies"}}
		case !e.opened(), e.Baseline != nil && e.behaviour.Outcome == Alarmed:
			// A swap that is about to be confirmed needs no proof that it is fresh.
			result.Wants = e.need(1, probes.StopID, probes.CountID(probes.Hello))
		case e.sampledAlike(2):
			result.Wants = e.need(samplingTrials, sampled)
		default:
			result.Wants = slices.Concat(e.need(2, sampled), e.need(1, probes.StopID, e.Script.Prompt(0), e.underOtherCap()))
		}
		result.conclude(rules, "", "no sign of a response cache")
		return result
	}}
}

// findReplay describes the first sign of a response cache.
func (e *Evidence) findReplay() string {
	if hits := where(e.replies, func(o probes.Observation) bool { return o.CacheHit }); len(hits) > 0 {
		return "the headers of " + plural(len(hits), "reply") + " report a cache hit"
	}
	if repeats := e.repeatedIDs(); repeats > 0 {
		return plural(repeats, "reply") + " had the id of an earlier reply to the same prompt"
	}
	if stale := e.staleReplies(); len(stale) >= 2 {
		return plural(len(stale), "reply") + " were created well before they were asked for"
	}
	if e.ignoresParameters() {
		return "one prompt got the same reply under two different caps"
	}
	if e.sampledAlike(samplingTrials) {
		return fmt.Sprintf("%d replies at temperature 1 are identical, though they varied at approval", samplingTrials)
	}
	return ""
}

// reusesIDs reports whether different prompts got one id, which no cache would cause.
func (e *Evidence) reusesIDs() bool {
	prompts := map[probes.Hash]probes.ID{}
	for _, o := range e.replies {
		// The variants share one prompt with the script's first probe.
		if o.Stamp == "" || o.Probe.Kind().IsVariant() {
			continue
		}
		if first, seen := prompts[o.Stamp]; seen && first.Name() != o.Probe.Name() {
			return true
		}
		prompts[o.Stamp] = o.Probe
	}
	return false
}

func (e *Evidence) repeatedIDs() int {
	if e.Baseline != nil && e.Baseline.ReusesIDs || len(e.replies) < firstLook || e.reusesIDs() {
		return 0
	}
	enrolled := map[probes.ID]probes.Hash{}
	if e.Baseline != nil {
		for _, prompt := range e.Baseline.Signature.Prompts {
			enrolled[e.Script.Prompt(prompt.Index)] = prompt.Stamp
		}
	}
	fromApproval, withinWindow := 0, 0
	for id := range e.byProbe {
		stamps := where(each(e.repliesTo(id), func(o probes.Observation) probes.Hash { return o.Stamp }), func(stamp probes.Hash) bool { return stamp != "" })
		withinWindow += len(stamps) - len(set(stamps))
		if slices.Contains(stamps, enrolled[id]) {
			fromApproval++
		}
	}
	// A server that numbers its replies afresh after a restart meets an enrolled id now and then.
	const byChance = 3
	if fromApproval <= byChance {
		return withinWindow
	}
	return withinWindow + fromApproval
}

// staleReplies reads the server's clock off a prompt that no cache can have seen, so clock skew does not matter.
func (e *Evidence) staleReplies() []probes.Observation {
	const slack = 30 * time.Second
	fresh := e.repliesTo(probes.StopID)
	if len(fresh) == 0 || fresh[0].Created == 0 {
		return nil
	}
	clock := fresh[0]
	// A server may give every reply one date, such as its own start.
	earliest := time.Unix(clock.Created, 0).Add(-slack - time.Duration(clock.LatencyMS)*time.Millisecond)
	return where(e.replies, func(o probes.Observation) bool {
		return o.Created != 0 && o.Created != clock.Created && routeOf(o) == routeOf(clock) &&
			time.Unix(o.Created, 0).Before(earliest.Add(o.At.Sub(clock.At)))
	})
}

// underOtherCap names the script's first prompt with another cap. A list's buffered variant keeps the cap.
func (e *Evidence) underOtherCap() probes.ID {
	if e.Script.Mode == probes.Items {
		return e.Script.Variant(probes.Clipped)
	}
	return e.Script.Variant(probes.Buffered)
}

// ignoresParameters catches a cache that keys on the messages alone and hides its other traces.
func (e *Evidence) ignoresParameters() bool {
	first, variant := e.billedTo(e.Script.Prompt(0)), e.billedTo(e.underOtherCap())
	if len(first) == 0 || len(variant) == 0 || slices.ContainsFunc(e.repliesTo(probes.CountIDs()...), overCap) {
		return false
	}
	a, b := first[0], variant[0]
	// The fresh prompt shows that the larger cap is otherwise honoured.
	honoured := !slices.ContainsFunc(e.repliesTo(probes.StopID), cutBelowCap)
	capsMatter := a.Finish == probes.FinishLength || b.Probe.Kind() == probes.Clipped && visible(b) > b.Sent.Cap
	// A reply that is whole at the smaller cap is the same under the larger, but then ends for another reason.
	same := a.Text == b.Text && a.Text.Bytes > 0 && a.Usage.Output == b.Usage.Output && a.Finish == b.Finish
	return honoured && capsMatter && same && a.Sent.Cap != b.Sent.Cap
}

func (e *Evidence) sampledTexts() []probes.Hash {
	return each(e.repliesTo(e.Script.Variant(probes.Sampled)), textOf)
}

func (e *Evidence) samplingVaries() bool { return len(set(e.sampledTexts())) >= samplingTrials }

// sampledAlike reports whether at least n sampled replies are all the same, where that is news.
func (e *Evidence) sampledAlike(n int) bool {
	texts := e.sampledTexts()
	return e.Baseline != nil && e.Baseline.SamplingVaries && len(texts) >= n && len(set(texts)) == 1
}
