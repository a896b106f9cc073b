package scorecard

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"driftgate/checks/internal/list"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/transport"
)

func TestStabilityTimesOnlyShortRequests(t *testing.T) {
	reply := func(probe probes.ID, ms float64) probes.Observation {
		return probes.Observation{Probe: probe, LatencyMS: ms, Attempts: 1}
	}
	hello := families.CountID(families.Hello)
	long := reply(families.LongOutput.Trial(0), 90_000)
	long.Sent.MayFail = true
	observations := []probes.Observation{reply(families.CacheID, 80_000), long, reply(hello, 50_000), reply(hello, 7906)}
	for range 19 {
		observations = append(observations, reply(hello, 400))
	}
	items := list.Each(newGrader(Input{Observations: observations}).stabilityMarks(), mark.item)
	assert.Equal(t, []ScoreItem{
		{"p50 latency", new(100.0), "400 ms, n=21"}, {"p95 latency", new(50.0), "7906 ms, n=21"}, {"p99 latency", new(0.0), "50000 ms, n=21"},
	}, items[:3])
}

func TestSuccessRateTellsThrottlingFromFailure(t *testing.T) {
	failure := func(cause transport.Cause) probes.Observation {
		return probes.Observation{Failure: &transport.Failure{Cause: cause}}
	}
	observations := []probes.Observation{
		failure(transport.CauseServer), failure(transport.CauseThrottled), failure(transport.CauseDeadline),
		{Attempts: 1}, {Attempts: 3, Incidents: []apis.Incident{apis.Throttled}}, {Attempts: 2},
	}
	assert.InDelta(t, (0+1+0.9+0.5)/4, successRate(observations).credit, 1e-9)
	assert.False(t, successRate(observations[:3]).measured)
}
