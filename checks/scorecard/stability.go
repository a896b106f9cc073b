package scorecard

import (
	"fmt"
	"math"
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/stats"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/transport"
)

// timedStreams is how many streams the time to the first token rests on.
const timedStreams = 5

func (g *grader) stabilityMarks() []mark {
	// Trials and the cache probe take as long as their size makes them, so only short requests are timed.
	short := list.Where(g.Observations, func(o probes.Observation) bool {
		return !o.Sent.MayFail && o.Probe != families.CacheID && o.Probe != families.LearnID
	})
	latencies := list.Each(list.Where(short, probes.Observation.OK), func(o probes.Observation) float64 { return o.LatencyMS })
	return []mark{
		speed("p50 latency", latencies, 0.5, 1000), speed("p95 latency", latencies, 0.95, 2500), speed("p99 latency", latencies, 0.99, 5000),
		g.firstToken(), successRate(short),
	}
}

// speed gives full marks up to goodMS and none from ten times that. Each doubling between costs the same.
func speed(name string, timesMS []float64, p, goodMS float64) mark {
	if len(timesMS) == 0 {
		return unscored(name, noReply)
	}
	ms := stats.Quantile(p, timesMS)
	return scored(name, max(0, 1-math.Log10(max(1, ms/goodMS))), fmt.Sprintf("%.0f ms, n=%d", ms, len(timesMS)))
}

func (g *grader) firstToken() mark {
	const name = "time to first token"
	first := g.in.Script.Variant(families.Streamed)
	streams := []probes.ID{first}
	for index := 1; index < timedStreams; index++ {
		streams = append(streams, g.in.Script.Prompt(index).As(families.Streamed))
	}
	// More streams are asked for only once one has worked, as a run of failures would end the window.
	if len(g.RepliesTo(first)) > 0 {
		g.Wants = append(g.Wants, g.Need(1, streams...)...)
	}
	replies := g.RepliesTo(streams...)
	times := list.Where(list.Each(replies, func(o probes.Observation) float64 { return o.FirstTokenMS }), func(ms float64) bool { return ms > 0 })
	if len(times) == 0 && (len(replies) > 0 || slices.ContainsFunc(g.Asked(first), window.Refused)) {
		return moot(name, "the endpoint streams no text")
	}
	return speed(name, times, 0.5, 1000)
}

// successRate takes little off for a 429 that a retry got past: that is the caller's rate limit at work.
func successRate(probed []probes.Observation) mark {
	const name, afterThrottling, afterError = "success rate", 0.9, 0.5
	faults := []transport.Cause{transport.CauseServer, transport.CauseNetwork, transport.CauseMalformed}
	var clean, throttled, retried, failed int
	for _, o := range probed {
		switch {
		case o.OK() && o.Attempts <= 1:
			clean++
		case o.OK() && window.HasIncident(apis.Throttled)(o):
			throttled++
		case o.OK():
			retried++
		case slices.Contains(faults, o.Failure.Cause):
			failed++
		}
	}
	n := clean + throttled + retried + failed
	if n == failed {
		return unscored(name, noReply)
	}
	credit := (float64(clean) + afterThrottling*float64(throttled) + afterError*float64(retried)) / float64(n)
	return scored(name, credit, fmt.Sprintf("%d at once, %d after throttling, %d after an error, %d failed, n=%d", clean, throttled, retried, failed, n))
}
