package checks

import (
	"fmt"
	"math"

	"driftgate/checks/baseline"
	"driftgate/checks/finding"
	"driftgate/checks/internal/window"
	"driftgate/checks/internal/words"
	"driftgate/checks/stats"
	"driftgate/probes/families"
)

var (
	cacheChanged = finding.Rule{
		ID: "cache-changed", Verdict: finding.ConfigChange, Default: finding.Warn,
		Summary: "Prompt caching changed",
		Reason:  "A repeated prefix is billed differently than at approval. A protocol bridge that drops cache reads costs you the discount.",
		Remedy:  "Ask the provider whether cache discounts still apply.",
	}
	speedChanged = finding.Rule{
		ID: "speed-changed", Verdict: finding.InfraChange, Default: finding.Warn,
		Summary: "Time to the first token changed a lot",
		Reason:  "Other hardware, another region or load can do this. Speed says nothing about the model, so it never rejects by default.",
		Remedy:  "None is needed, unless the new speed is a problem in itself.",
	}
)

// firstTokens lists how long short prompts took to their first token. Count probes and logprobs end with it.
func firstTokens(w *window.Index) (times []float64) {
	for _, o := range w.Replies {
		switch kind := o.Probe.Kind(); {
		case kind == families.Count, kind == families.Logprobs:
			times = append(times, o.LatencyMS)
		case o.Probe == families.Echo.ID(0) && o.FirstTokenMS > 0 && !thinks(o):
			times = append(times, o.FirstTokenMS)
		}
	}
	return times
}

func firstTokenMS(w *window.Index) float64 { return math.Round(stats.Quantile(0.5, firstTokens(w))) }

func compareSpeed(w *window.Index, b *baseline.Baseline) (result finding.Result) {
	// Load alone doubles latency, and tens of milliseconds are the network's.
	const ratio, leastMS = 3, 150
	// A median of fewer replies follows one slow connection.
	const fewestTimed = 8
	now, then := firstTokenMS(w), b.FirstTokenMS
	signal := finding.Signal{Channel: finding.Speed, Movement: finding.Same, Observed: fmt.Sprintf("%.0f ms", now), Expected: fmt.Sprintf("%.0f ms", then)}
	switch {
	case b.API == "":
		signal = finding.Signal{Channel: finding.Speed, Movement: finding.Skipped, Detail: "a template has no speed"}
	case len(firstTokens(w)) < fewestTimed:
		signal.Movement = finding.Unmeasured
	case max(now, then) > ratio*min(now, then) && math.Abs(now-then) > leastMS:
		signal.Movement = finding.Moved
		result.Findings = append(result.Findings, finding.Finding{
			Rule: speedChanged.ID, Expected: signal.Expected, Observed: signal.Observed,
			Message: fmt.Sprintf("the first token takes %s, against %s at approval", signal.Observed, signal.Expected),
		})
	}
	result.Signals = []finding.Signal{signal}
	return result
}

// cachedTokens is the largest part of the long prefix that was billed as cached.
func cachedTokens(w *window.Index) int {
	cached := 0
	for _, o := range w.BilledTo(families.CacheID) {
		// A few cached tokens are only the chat template's opening.
		if o.Usage.Cached > o.Usage.Input/10 {
			cached = max(cached, o.Usage.Cached)
		}
	}
	return cached
}

func compareCache(w *window.Index, b *baseline.Baseline, fullSuite bool) (result finding.Result) {
	enrolled := b.CachesPrompts
	if !fullSuite || enrolled == nil || !*enrolled {
		return finding.Result{Signals: []finding.Signal{notInSuite(finding.Cache, b, fullSuite)}}
	}
	cached, replies := cachedTokens(w), len(w.RepliesTo(families.CacheID))
	signal := finding.Signal{Channel: finding.Cache, Movement: finding.Same, Expected: "cache hits", Observed: words.Plural(cached, "cached token")}
	if cached == 0 {
		// One at a time, since a prefix can be read only after it has been written. Hits are never guaranteed.
		if wants := w.Need(min(replies+1, enrolmentRepeats), families.CacheID); len(wants) > 0 {
			signal.Movement, result.Wants = finding.Unmeasured, append(result.Wants, wants...)
		} else if signal.Movement = finding.Moved; !marksPrefixes(b.API) || !b.Has(families.Features) {
			result.Findings = append(result.Findings, finding.Finding{
				Rule: cacheChanged.ID, Expected: signal.Expected, Observed: "no cache hits",
				Message: fmt.Sprintf("no cache hit in %s to one long prefix; the baseline had hits", words.Plural(replies, "reply")),
			})
		}
	}
	result.Signals = []finding.Signal{signal}
	return result
}
