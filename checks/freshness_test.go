package checks

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"driftgate/probes"
)

func TestAOneTokenAnswerUnderTwoCapsIsNoReplay(t *testing.T) {
	script := probes.Script{Seed: "test", Mode: probes.Logprobs}
	reply := func(id probes.ID, limit int, finish probes.Finish) probes.Observation {
		return probes.Observation{
			Probe: id, Sent: probes.Sent{Cap: limit}, Finish: finish,
			Text: probes.Text{Hash: "yes", Bytes: 3, Words: 1}, Usage: &probes.Usage{Input: 10, Output: 1},
		}
	}
	replay := func(finish probes.Finish) string {
		return Read(Input{Script: script, Observations: []probes.Observation{
			reply(script.Prompt(0), 1, probes.FinishLength), reply(script.Variant(probes.Buffered), 12, finish),
		}}).replay
	}
	assert.Empty(t, replay(probes.FinishStop))
	assert.Contains(t, replay(probes.FinishLength), "two different caps")
}
