package gate

import (
	"cmp"
	"context"
	"math"
	"time"

	"driftgate/gate/lock"
	"driftgate/probes/transport"
)

const (
	// longestWindow is the replies of a check that doubt has extended as far as it can, with its other probes.
	longestWindow = 600
	// longProbes is how many long prompts a check can send, each of which may find the cache cold.
	longProbes = 8
	// leastPerReply stands in where an entry shows no latency, or so little that a busy runner's own work would count.
	leastPerReply = time.Second
	// attemptsInTimeout gives a request that hangs another try while there is still time for one.
	attemptsInTimeout = 3
	// shortestSilence is ten times the median reply of the slowest recorded host.
	shortestSilence = 30 * time.Second
)

// recordedPace is zero without an entry. Version 1 and templates know the time to the first token at most.
func (w *window) recordedPace() lock.Pace {
	if w.target.Approved == nil {
		return lock.Pace{}
	}
	pace := w.target.Approved.Pace
	pace.LatencyMS = cmp.Or(pace.LatencyMS, int(w.target.Approved.FirstTokenMS))
	pace.SlowestMS = max(pace.SlowestMS, pace.LatencyMS)
	return pace
}

// measuredPace keeps an earlier window's slowest reply, since only the first finds the long prompts cold.
func (w *window) measuredPace() lock.Pace {
	total, replies, slowest := 0.0, 0, float64(w.recordedPace().SlowestMS)
	for _, o := range w.input.Observations {
		if o.OK() {
			total, replies, slowest = total+o.LatencyMS, replies+1, max(slowest, o.LatencyMS)
		}
	}
	return lock.Pace{LatencyMS: int(math.Ceil(total / float64(max(replies, 1)))), SlowestMS: int(math.Ceil(slowest)), RequestsPerMinute: w.client.Rate()}
}

func milliseconds(count int) time.Duration { return time.Duration(count) * time.Millisecond }

// spacing is the time that each request takes under the lowest of the limits. Zero is no limit.
func spacing(perMinute ...float64) time.Duration {
	var longest time.Duration
	for _, limit := range perMinute {
		if limit > 0 {
			longest = max(longest, time.Duration(float64(time.Minute)/limit))
		}
	}
	return longest
}

// fitDeadline gives a comparison without a timeout the time that its longest window would take, if the
// host served one request at a time to all windows that share it. A dead endpoint ends sooner, as a stall.
func (w *window) fitDeadline() {
	if w.settings.Timeout > 0 || w.target.Approved == nil {
		return
	}
	pace := w.recordedPace()
	perReply := max(leastPerReply, milliseconds(pace.LatencyMS), spacing(pace.RequestsPerMinute, w.settings.RequestsPerMinute))
	alone := longestWindow*perReply + longProbes*milliseconds(pace.SlowestMS)
	w.deadline = time.Now().Add(transport.LongestStall + time.Duration(w.host.sharers)*alone)
}

// slowButSound is how long a reply may take before the endpoint is to blame.
func (w *window) slowButSound() time.Duration { return 2 * milliseconds(w.recordedPace().SlowestMS) }

// attemptTimeout is zero for the client's default.
func (w *window) attemptTimeout() time.Duration {
	if w.settings.Timeout == 0 {
		return 0
	}
	return max(w.settings.Timeout/attemptsInTimeout, w.slowButSound())
}

// bounded ends ctx at the window's deadline, if it has one.
func (w *window) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if w.deadline.IsZero() {
		return ctx, func() {}
	}
	return context.WithDeadline(ctx, w.deadline)
}

// excuse takes the blame for a deadline off an endpoint that was well. Otherwise a
// config with a short timeout would turn any check into an outage, which may be allowed.
func (w *window) excuse(outage *transport.Failure) *transport.Failure {
	if outage == nil || w.deadline.IsZero() {
		return outage
	}
	waitTooLong := outage.Cause == transport.CauseThrottled && time.Until(w.deadline) < transport.LongestStall
	if outage.Cause != transport.CauseDeadline && !waitTooLong || w.client.Ailing(max(shortestSilence, w.slowButSound())) {
		return outage
	}
	return &transport.Failure{Cause: transport.CauseOutOfTime, Message: "the deadline left too little time, and no outage had shown: " + outage.Message}
}
