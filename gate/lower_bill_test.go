package gate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"driftgate/gate/config"
	"driftgate/probes/apis"
	"driftgate/probes/sim"
)

func TestPaddingThatEndsIsNoCut(t *testing.T) {
	for _, padding := range []sim.Fault{{Kind: sim.InflateInput, Over: 200, Percent: 50}, {Kind: sim.InflateInput, Over: 1000, Percent: 12}} {
		e := serve(t, apis.OpenAI, suffering(padding))
		e.gate.Policy.Waivers = []config.Waiver{{Rule: "reference-mismatch", Reason: "the bill is agreed", Expires: "9999-01-01"}}
		got := e.approve().set(suffering()).check()
		assert.NotContains(t, messages(got), "input-cut")
		assert.Regexp(t, `^Undercounted: input counts are \d+% low`, firstRejection(got))
		assert.Regexp(t, "^Input is cut at about 2,[01]00", firstRejection(e.set(suffering(sim.Fault{Kind: sim.CutInputStart, Over: 2048})).check()))
	}
}
