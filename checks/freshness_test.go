package checks

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

func TestAOneTokenAnswerUnderTwoCapsIsNoReplay(t *testing.T) {
	script := families.Script{Seed: "test", Mode: families.Logprobs}
	reply := func(id probes.ID, limit int, finish apis.Finish) probes.Observation {
		return probes.Observation{
			Probe: id, Sent: probes.Sent{Cap: limit}, Finish: finish,
			Text: probes.Text{Hash: "yes", Bytes: 3, Words: 1}, Usage: &apis.Usage{Input: 10, Output: 1},
		}
	}
	replay := func(finish apis.Finish) string {
		return Read(Input{Script: script, Observations: []probes.Observation{
			reply(script.Prompt(0), 1, apis.FinishLength), reply(script.Variant(families.Buffered), 12, finish),
		}}).replay
	}
	assert.Empty(t, replay(apis.FinishStop))
	assert.Contains(t, replay(apis.FinishLength), "two different caps")
}
