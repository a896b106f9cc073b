package gate_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/gate"
	"driftgate/gate/config"
	"driftgate/gate/lock"
	"driftgate/gate/report"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/sim"
)

func TestLaterWindowsWidenTheHonestRange(t *testing.T) {
	e := serve(t, apis.OpenAI, func(c *sim.Config) { c.Noise, c.Wander = 0.002, 0.021 }).approve()
	first := e.target.Approved
	assert.True(t, first.Provisional())

	e.set(func(c *sim.Config) { c.Hour, c.Backend.Fingerprints = 1, []string{"fp_later"} }).approve()
	second := e.target.Approved
	assert.False(t, second.Provisional())
	assert.Equal(t, first.Signature.Script, second.Signature.Script)
	assert.Greater(t, second.Signature.Range.ShiftLimit, first.Signature.Range.ShiftLimit)
	assert.Equal(t, []string{"fp_later"}, second.Fingerprints)
	assert.Equal(t, 1, first.Windows, "the earlier entry must not change under its holder")

	assert.Equal(t, report.Rejected, e.set(otherModel).tryApprove().Decision)
	assert.Same(t, second, e.target.Approved, "a window that the gate rejects is not folded in")
}

func TestALockEntryStaysSmallOverManyRounds(t *testing.T) {
	e := serve(t, apis.OpenAI)
	r, entries := e.gate.Approve(t.Context(), []gate.Target{e.target}, gate.Approval{Rounds: 4, Seed: "test"})
	require.Equal(t, report.Admitted, r.Decision)
	assert.Equal(t, 4, entries["chat"].Windows)
	assert.EqualValues(t, e.provider.Stats().Requests, r.Targets[0].Window.Requests)

	path := filepath.Join(t.TempDir(), lock.DefaultName)
	_, err := lock.Pin(path, entries)
	require.NoError(t, err)
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Less(t, info.Size(), int64(100_000))
}

func TestAnEndpointWithCannedAnswersNeedsAWaiver(t *testing.T) {
	e := serve(t, apis.OpenAI, noLogprobs, func(c *sim.Config) {
		c.Answer = func(string, string, []byte) (sim.Reply, bool) {
			return sim.Reply{Text: "I cannot help with that"}, true
		}
	})
	r := e.tryApprove()
	assert.Equal(t, report.NotScored, r.Decision)
	assert.Contains(t, messages(r), "unenrollable")

	e.gate.Policy.Waivers = []config.Waiver{{Rule: "unenrollable", Reason: "counts alone will do", Expires: "9999-01-01"}}
	require.NoError(t, e.approve().target.Approved.Validate())
	assert.Equal(t, report.Admitted, e.check().Decision)
	assert.Equal(t, report.Rejected, e.set(func(c *sim.Config) { c.InputPadding = 1 }).check().Decision)

	e.set(func(c *sim.Config) { c.InputPadding = 0 }).gate.Policy.Waivers = nil
	assert.Equal(t, report.NotScored, e.check().Decision, "without the waiver it is no pass")
}

func TestTheLock(t *testing.T) {
	entry := serve(t, apis.OpenAI).approve().target.Approved
	path := filepath.Join(t.TempDir(), lock.DefaultName)
	var approvals sync.WaitGroup
	for i := range 4 {
		approvals.Go(func() {
			_, err := lock.Pin(path, map[string]*lock.Entry{fmt.Sprint("target-", i): entry})
			assert.NoError(t, err)
		})
	}
	approvals.Wait()
	locked, err := lock.Load(path)
	require.NoError(t, err)
	assert.Len(t, locked.Names(), 4, "approvals side by side keep each other's entries")
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	clean := string(content)

	t.Run("opens whole, however it was saved", func(t *testing.T) {
		resaved, err := lock.Load(writeTemp(t, "lock.json", "\ufeff\r\n"+strings.ReplaceAll(clean, "\n", "\r\n")))
		require.NoError(t, err)
		assert.Equal(t, locked.Digest, resaved.Digest)
		stored, err := resaved.Entry("target-2")
		require.NoError(t, err)
		want, _ := json.Marshal(entry)
		got, _ := json.Marshal(stored)
		assert.JSONEq(t, string(want), string(got))
	})

	for name, tc := range map[string]struct{ content, want string }{
		"empty":          {"", "damaged.*restore it from git"},
		"cut short":      {clean[:len(clean)/2], "damaged: line"},
		"merge conflict": {strings.Replace(clean, "\n", "\n<<<<<<< HEAD\n", 1), "damaged: line 2"},
		"newer":          {`{"version": 3, "entries": []}`, "format version 3.*upgrade driftgate"},
		"not a lock":     {`{"version": 1}`, "no targets"},
		"a target twice": {strings.Replace(clean, "target-1", "target-0", 1), "twice"},
		"other probes":   {strings.Replace(clean, families.Behaviour.Hash(), "0000", 1), "probes that this driftgate does not have.*driftgate approve"},
		"broken sample":  {strings.Replace(clean, "w1 r0", "w1 rx", 1), "damaged sample"},
		"unknown API":    {strings.Replace(clean, `"openai"`, `"OpenAI"`, 1), "its api is none of"},
		"edited range":   {strings.Replace(clean, `"foreign_cap": 0.015`, `"foreign_cap": 1`, 1), "out of range"},
	} {
		t.Run(name, func(t *testing.T) {
			damaged, err := lock.Load(writeTemp(t, "lock.json", tc.content))
			if err == nil {
				_, err = damaged.Entry("target-0")
			}
			require.Error(t, err)
			assert.Regexp(t, tc.want, err.Error())
		})
	}
}

// A server with one slot repeats short prompts exactly, until it is restarted with other flags.
func TestApprovalFindsTheNoiseThatARepeatableServerHides(t *testing.T) {
	for name, channel := range map[string]change{"logprobs": unchanged} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repeatable := serve(t, apis.OpenAI, channel, func(c *sim.Config) { c.Noise = 0 })
			restarted := serve(t, apis.OpenAI, channel, func(c *sim.Config) { c.Noise, c.Seed = 0.1, 1 })
			restarted.target.Approved = repeatable.approve().target.Approved
			require.Equal(t, report.Rejected, restarted.check().Decision, "a server that shows no noise gets no room for any")

			const shortPromptBytes = 320
			oneSlot := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.ContentLength > shortPromptBytes {
					restarted.provider.ServeHTTP(w, r)
				} else {
					repeatable.provider.ServeHTTP(w, r)
				}
			}))
			defer oneSlot.Close()
			repeatable.target.Endpoint.BaseURL, repeatable.target.Approved = oneSlot.URL, nil
			restarted.target.Approved = repeatable.approve().target.Approved
			assert.Equal(t, report.Admitted, restarted.check().Decision)
			assert.Equal(t, report.Rejected, restarted.set(otherModel).check().Decision)
		})
	}
}
