package gate_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"driftgate/checks/finding"
	"driftgate/gate"
	"driftgate/gate/config"
	"driftgate/gate/lock"
	"driftgate/gate/report"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/sim"
)

// reloaded returns the entry as a lock gives it back, after an edit of the file.
func reloaded(t *testing.T, entry *lock.Entry, edit func(string) string) *lock.Entry {
	t.Helper()
	path := filepath.Join(t.TempDir(), lock.DefaultName)
	_, err := lock.Pin(path, map[string]*lock.Entry{"chat": entry})
	require.NoError(t, err)
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	locked, err := lock.Load(writeTemp(t, lock.DefaultName, edit(string(content))))
	require.NoError(t, err)
	stored, err := locked.Entry("chat")
	require.NoError(t, err)
	return stored
}

func TestARevisedFamilyLeavesTheOthersValid(t *testing.T) {
	t.Parallel()
	e := serve(t, apis.OpenAI).approve()
	e.target.Approved = reloaded(t, e.target.Approved, func(content string) string {
		content = strings.Replace(content, families.Conversation.Hash(), "revised", 1)
		return strings.Replace(content, `"families": {`, `"families": {"future": {"version": 3, "hash": "x", "baseline": {"kept": true}},`, 1)
	})
	checked := e.check()
	assert.Equal(t, report.Admitted, checked.Decision)
	assert.Contains(t, checked.Coverage, finding.Coverage{Kind: "earlier turns", Gap: "`driftgate approve --add` enrols them"})
	assert.Equal(t, report.Rejected, e.set(otherModel).check().Decision)

	e.set(func(c *sim.Config) { c.Backend.Weights-- }).approve()
	assert.Contains(t, e.check().Coverage, finding.Coverage{Kind: "earlier turns"})
	written, err := json.Marshal(e.target.Approved)
	require.NoError(t, err)
	assert.True(t, gjson.GetBytes(written, "families.future.baseline.kept").Bool(), "a family of a later release must not be lost")
}

// What a pass lists as covered must be what it would have rejected.
func TestASwapOnACoveredKindOfRequestIsRejectedAndNamed(t *testing.T) {
	for mode, honest := range map[string]change{"logprobs": unchanged, "answers": noLogprobs} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			e := serve(t, apis.OpenAI, honest).approve()
			assert.Len(t, e.target.Approved.Further, map[string]int{"logprobs": 4, "answers": 3}[mode], "conversations are measured in two ways")
			covered := e.check().Coverage
			for _, tc := range []struct {
				when        sim.Condition
				kind, named string
			}{
				{sim.Streamed, "streams", "is streamed"},
				{sim.WithSystem, "system messages", "has a system message"},
				{sim.WithTurns, "earlier turns", "has earlier turns"},
				{sim.WithTools, "tools", "has tools"},
				{sim.Sampled, "sampled requests", "has a temperature above 0"},
				{sim.WithHighCap, "high output caps", "has a high output cap"},
				{sim.WithoutLogprobs, "requests without logprobs", "asks for no logprobs"},
				{sim.WithLongInput, "input up to about 4300 tokens", "after long input"},
			} {
				if tc.when == sim.WithoutLogprobs && mode != "logprobs" {
					continue
				}
				if tc.when == sim.Sampled && mode != "logprobs" {
					assert.Contains(t, covered, finding.Coverage{Kind: tc.kind, Gap: "needs logprobs"})
					continue
				}
				assert.Contains(t, covered, finding.Coverage{Kind: tc.kind})
				checked := e.set(func(c *sim.Config) {
					c.Others = []sim.Route{{Share: 1, When: tc.when, Backend: sim.Backend{Weights: 9}}}
				}).check()
				assert.Equal(t, report.Rejected, checked.Decision, tc.kind)
				assert.Contains(t, messages(checked)["gray-routing"], tc.named, "%v", messages(checked))
			}
			e.gate.Suite = config.QuickSuite
			assert.Contains(t, e.check().Coverage, finding.Coverage{Kind: "long input", Gap: "not in --suite quick"})
		})
	}
}

func TestOneWaiverAcceptsASmallShiftAndNoOtherModel(t *testing.T) {
	t.Parallel()
	e := serve(t, apis.OpenAI).approve().set(func(c *sim.Config) { c.Backend.Quantization = 0.3 })
	assert.Equal(t, []string{"small-shift"}, rulesWith(e.check(), finding.Reject))
	e.gate.Policy = gate.Policy{Waivers: []config.Waiver{{Rule: "small-shift", Reason: "four bits will do", Expires: "9999-01-01"}}}
	e.admits()
	assert.Equal(t, []string{"gray-routing"}, rulesWith(e.set(func(c *sim.Config) {
		c.Others = []sim.Route{{Share: 0.3, Backend: sim.Backend{Weights: 9}}}
	}).check(), finding.Reject))
	assert.Equal(t, []string{"drift-confirmed"}, rulesWith(e.set(otherModel).check(), finding.Reject))
}

func TestApprovalRefusesAMixedEndpoint(t *testing.T) {
	t.Parallel()
	e := serve(t, apis.OpenAI, func(c *sim.Config) { c.Others = []sim.Route{{Share: 0.3, Backend: sim.Backend{Weights: 9}}} })
	assert.Equal(t, []string{"mixed-endpoint"}, rulesWith(e.tryApprove(), finding.Reject))
	assert.Nil(t, e.target.Approved)
}
