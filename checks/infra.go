package checks

import (
	"fmt"
	"math"

	"driftgate/probes"
)

// firstTokenMS is the median latency of the count probes, which end with their first token.
func (e *Evidence) firstTokenMS() float64 {
	latencies := each(e.repliesTo(probes.CountIDs()...), func(o probes.Observation) float64 { return o.LatencyMS })
	return math.Round(quantile(0.5, latencies))
}

func (e *Evidence) compareSpeed(result *Result) {
	// Load alone doubles latency, and tens of milliseconds are the network's.
	const ratio, leastMS = 3, 150
	now, then := e.firstTokenMS(), e.Baseline.FirstTokenMS
	signal := Signal{Channel: Speed, Movement: Same, Observed: fmt.Sprintf("%.0f ms", now), Expected: fmt.Sprintf("%.0f ms", then)}
	switch {
	case e.Baseline.API == "":
		signal = Signal{Channel: Speed, Movement: Skipped, Detail: "a template has no speed"}
	case len(e.repliesTo(probes.CountIDs()...)) < firstLook:
		signal.Movement = Unmeasured
	case max(now, then) > ratio*min(now, then) && math.Abs(now-then) > leastMS:
		signal.Movement = Moved
		result.Findings = append(result.Findings, Finding{
			Rule: speedChanged.ID, Expected: signal.Expected, Observed: signal.Observed,
			Message: fmt.Sprintf("the first token takes %s, against %s at approval", signal.Observed, signal.Expected),
		})
	}
	result.Signals = append(result.Signals, signal)
}

// cachedTokens is the largest part of the long prefix that was billed as cached.
func (e *Evidence) cachedTokens() int {
	cached := 0
	for _, o := range e.billedTo(probes.CacheID) {
		// A few cached tokens are only the chat template's opening.
		if o.Usage.Cached > o.Usage.Input/10 {
			cached = max(cached, o.Usage.Cached)
		}
	}
	return cached
}

func (e *Evidence) compareCache(result *Result) {
	enrolled := e.Baseline.CachesPrompts
	if !e.FullSuite || enrolled == nil || !*enrolled {
		result.Signals = append(result.Signals, e.notInSuite(Cache))
		return
	}
	cached, replies := e.cachedTokens(), len(e.repliesTo(probes.CacheID))
	signal := Signal{Channel: Cache, Movement: Same, Expected: "cache hits", Observed: plural(cached, "cached token")}
	if cached == 0 {
		// One at a time, since a prefix can be read only after it has been written. Hits are never guaranteed.
		if wants := e.need(min(replies+1, enrolmentRepeats), probes.CacheID); len(wants) > 0 {
			signal.Movement, result.Wants = Unmeasured, append(result.Wants, wants...)
		} else {
			signal.Movement = Moved
			result.Findings = append(result.Findings, Finding{
				Rule: cacheChanged.ID, Expected: signal.Expected, Observed: "no cache hits",
				Message: fmt.Sprintf("no cache hit in %s to one long prefix; the baseline had hits", plural(replies, "reply")),
			})
		}
	}
	result.Signals = append(result.Signals, signal)
}
