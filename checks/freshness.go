package checks

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"driftgate/checks/baseline"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/internal/words"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

var cachedReplies = finding.Rule{
	ID: "cached-replies", Verdict: finding.Insufficient, Default: finding.NotScored,
	Summary: "Replies were replayed from a cache",
	Reason:  "A response cache can replay the approved model's answers long after a swap. Every request carries a nonce, and this cache ignored it.",
	Remedy:  "Turn the gateway's response cache off for this key, or put its bypass header or body field in the target's config.",
}

var samplingChanged = finding.Rule{
	ID: "sampling-changed", Default: finding.Reject,
	Summary: "Sampled requests get the greedy reply",
	Reason:  "Replies at temperature 1 varied at approval, and now all equal the greedy one. The server samples from one token, as with `--top-k 1`, or the temperature is lost on the way. A cache that ignores the temperature looks the same.",
	Remedy:  "Restore the server's sampling settings. If you want greedy replies, run `driftgate approve --replace REASON` and commit the lock.",
}

// samplingTrials is how many sampled replies must all differ at approval, or all agree now, to mean something.
const samplingTrials = 5

var freshnessCheck = Check{
	Name: "freshness", Question: "Were the replies made now, or replayed from a cache?",
	Rules: []finding.Rule{cachedReplies, samplingChanged},
}

// freshness looks for the signs of a response cache.
type freshness struct {
	*window.Index
	script families.Script
	// approved is nil without a baseline.
	approved *baseline.Baseline
}

// checkFreshness is told whether behaviour has raised an alarm that awaits confirmation.
func checkFreshness(f freshness, replay string, alarmed bool) finding.Result {
	var result finding.Result
	sampled := f.script.Variant(families.Sampled)
	switch {
	case replay != "":
		result.Findings = []finding.Finding{{Rule: cachedReplies.ID, Message: replay, Expected: "fresh replies", Observed: "replayed replies"}}
	case !f.Opened(), alarmed:
		// A swap that is about to be confirmed needs no proof that it is fresh.
		result.Wants = f.Need(1, families.StopID, families.CountID(families.Hello))
	case f.sampledAlike(2):
		if result.Wants = slices.Concat(f.Need(samplingTrials, sampled), f.controls(), f.Need(1, f.unsampled()...)); len(result.Wants) == 0 && f.sampledAlike(samplingTrials) {
			result.Findings = []finding.Finding{{
				Rule: samplingChanged.ID, Expected: "sampled replies that vary", Observed: "the greedy reply",
				Message: fmt.Sprintf("Sampling is off: %d replies at temperature 1 all equal the greedy reply, though they varied at approval", len(f.sampledTexts())),
			}}
		}
	default:
		result.Wants = slices.Concat(f.Need(2, sampled), f.controls())
	}
	result.Conclude(freshnessCheck.Rules, "", "no sign of a response cache")
	return result
}

// controls lists the probes that the signs of a cache still lack.
func (f freshness) controls() []probes.ID {
	if stale := f.staleReplies(); len(stale) >= 2 {
		return slices.Concat(f.Need(clockTrials, stale[0].Probe, families.StopID), f.Need(1, f.script.Prompt(0), f.underOtherCap()))
	}
	return f.Need(1, families.StopID, f.script.Prompt(0), f.underOtherCap())
}

// findReplay describes the first sign of a response cache.
func (f freshness) findReplay() string {
	if hits := list.Where(f.Replies, func(o probes.Observation) bool { return o.CacheHit }); len(hits) > 0 {
		return "the headers of " + words.Plural(len(hits), "reply") + " report a cache hit"
	}
	if repeats := f.repeatedIDs(); repeats > 0 {
		return words.Plural(repeats, "reply") + " had the id of an earlier reply to the same prompt"
	}
	if stale := f.staleReplies(); len(stale) >= 2 && len(f.Need(clockTrials, stale[0].Probe, families.StopID)) == 0 {
		return words.Plural(len(stale), "reply") + " were created well before they were asked for"
	}
	if f.ignoresParameters() {
		return "one prompt got the same reply under two different caps"
	}
	if f.sampledAlike(samplingTrials) && len(f.Need(1, f.unsampled()...)) == 0 && !f.sampledGreedily() {
		return fmt.Sprintf("%d replies at temperature 1 are identical, though they varied at approval", samplingTrials)
	}
	return ""
}

// reusesIDs reports whether different prompts got one id, which no cache would cause.
func (f freshness) reusesIDs() bool {
	prompts := map[probes.Hash]probes.ID{}
	for _, o := range f.Replies {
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

func (f freshness) repeatedIDs() int {
	// So many replies show a server that reuses its ids.
	const fewestForIDs = 8
	if f.approved != nil && f.approved.ReusesIDs || len(f.Replies) < fewestForIDs || f.reusesIDs() {
		return 0
	}
	enrolled := map[probes.ID]probes.Hash{}
	if f.approved != nil {
		for _, first := range f.approved.FirstReplies() {
			enrolled[first.Probe] = first.Stamp
		}
	}
	fromApproval, withinWindow := 0, 0
	for _, id := range f.Probes() {
		stamps := list.Where(list.Each(f.RepliesTo(id), func(o probes.Observation) probes.Hash { return o.Stamp }), func(stamp probes.Hash) bool { return stamp != "" })
		withinWindow += len(stamps) - len(list.Set(stamps))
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

// clockTrials is how often an old-looking prompt and a fresh one are each sent. Replicas with other
// clocks keep the one old and the other new on six more tries with a chance of at most 4^-6.
const clockTrials = 7

// staleReplies returns the replies to the prompts that were only ever answered with an old date.
// It reads the server's clock off a prompt that no cache can have seen, at the slowest that it showed.
func (f freshness) staleReplies() []probes.Observation {
	// Kerberos allows the clocks of one site to be this far apart.
	const slack = 5 * time.Minute
	lag := func(o probes.Observation) time.Duration { return o.At.Sub(time.Unix(o.Created, 0)) }
	fresh := list.Where(f.RepliesTo(families.StopID), func(o probes.Observation) bool { return o.Created != 0 })
	if len(fresh) == 0 {
		return nil
	}
	clock := slices.MaxFunc(fresh, func(a, b probes.Observation) int { return cmp.Compare(lag(a), lag(b)) })
	oldest := lag(clock) + slack + time.Duration(clock.LatencyMS)*time.Millisecond
	onRoute := list.Where(f.Replies, func(o probes.Observation) bool { return window.RouteOf(o) == window.RouteOf(clock) })
	var stale []probes.Observation
	for _, replies := range list.Groups(onRoute, func(o probes.Observation) probes.ID { return o.Probe }) {
		// A server may give every reply one date, such as its own start.
		recent := func(o probes.Observation) bool {
			return o.Created == 0 || o.Created == clock.Created || lag(o) <= oldest
		}
		if !slices.ContainsFunc(replies, recent) {
			stale = append(stale, replies...)
		}
	}
	return stale
}

// underOtherCap names the script's first prompt with another cap. A list's buffered variant keeps the cap.
func (f freshness) underOtherCap() probes.ID {
	if f.script.Mode == families.Items {
		return f.script.Variant(families.Clipped)
	}
	return f.script.Variant(families.Buffered)
}

// ignoresParameters catches a cache that keys on the messages alone and hides its other traces.
func (f freshness) ignoresParameters() bool {
	first, variant := f.BilledTo(f.script.Prompt(0)), f.BilledTo(f.underOtherCap())
	if len(first) == 0 || len(variant) == 0 || slices.ContainsFunc(f.RepliesTo(families.CountIDs()...), overCap) {
		return false
	}
	a, b := first[0], variant[0]
	// The fresh prompt shows that the larger cap is otherwise honoured.
	honoured := !slices.ContainsFunc(f.RepliesTo(families.StopID), cutBelowCap)
	capsMatter := a.Finish == apis.FinishLength || b.Probe.Kind() == families.Clipped && visible(b) > b.Sent.Cap
	// A reply that is whole at the smaller cap is the same under the larger, but then ends for another reason.
	same := a.Text == b.Text && a.Text.Bytes > 0 && a.Usage.Output == b.Usage.Output && a.Finish == b.Finish
	return honoured && capsMatter && same && a.Sent.Cap != b.Sent.Cap
}

func (f freshness) sampledTexts() []probes.Hash {
	return list.Each(f.RepliesTo(f.script.Variant(families.Sampled)), textOf)
}

func (f freshness) samplingVaries() bool { return len(list.Set(f.sampledTexts())) >= samplingTrials }

// sampledAlike reports whether at least n sampled replies are all the same, where that is news.
func (f freshness) sampledAlike(n int) bool {
	texts := f.sampledTexts()
	return f.approved != nil && f.approved.SamplingVaries && len(texts) >= n && len(list.Set(texts)) == 1
}

// unsampled names the probes that send the sampled probe's prompt and cap in another request.
func (f freshness) unsampled() []probes.ID {
	return []probes.ID{f.script.Variant(families.Buffered), f.script.Variant(families.Streamed)}
}

// sampledGreedily tells a server that has stopped sampling from a cache, which would hold a true
// sample. Where no temperature is sent, only the streamed request differs from the sampled one.
func (f freshness) sampledGreedily() bool {
	return slices.ContainsFunc(f.RepliesTo(f.unsampled()...), func(o probes.Observation) bool {
		return (o.Sent.Greedy || !window.Buffered(o)) && textOf(o) == f.sampledTexts()[0]
	})
}

// enrolmentWants lists the probes that enrol needs.
func (f freshness) enrolmentWants() []probes.ID {
	return f.Need(samplingTrials, f.script.Variant(families.Sampled))
}

// enrol records which signs of a response cache can be trusted.
func (f freshness) enrol(b *baseline.Baseline) {
	b.SamplingVaries = f.samplingVaries() && (b.SamplingVaries || b.Windows == 1)
	b.ReusesIDs = b.ReusesIDs || f.reusesIDs()
}
