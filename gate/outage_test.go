package gate_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/checks/finding"
	"driftgate/gate"
	"driftgate/gate/record"
	"driftgate/gate/report"
	"driftgate/probes/apis"
	"driftgate/probes/sim"
	"driftgate/probes/transport"
	"driftgate/reporters"
)

func always(kind sim.ChaosKind) change {
	return func(c *sim.Config) { c.Chaos = sim.Chaos{Share: 1, Kinds: []sim.ChaosKind{kind}} }
}

func TestAnOutageIsNeitherAPassNorFraud(t *testing.T) {
	for name, tc := range map[string]struct {
		outage  change
		message string
	}{
		"wrong key, echoed":  {func(c *sim.Config) { c.Key, c.ErrorsEchoKey = "another", true }, "HTTP 401"},
		"no credit":          {func(c *sim.Config) { c.QuotaExhausted = true }, "HTTP 429"},
		"unknown model":      {func(c *sim.Config) { c.Models = []string{"other"} }, "HTTP 404"},
		"a web page":         {always(sim.ChaosHTML), "HTML page|no events"},
		"a hang":             {always(sim.ChaosHang), "deadline"},
		"an endless body":    {always(sim.ChaosEndless), "larger than|deadline"},
		"resets":             {always(sim.ChaosReset), "reset|EOF|forcibly"},
		"errors in a 200":    {func(c *sim.Config) { c.ErrorIn200 = true }, "HTTP 200|deadline"},
		"a long Retry-After": {func(c *sim.Config) { c.ThrottleShare, c.RetryAfter = 1, time.Hour }, "past the deadline"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := serve(t, apis.OpenAI).approve().set(tc.outage)
			e.gate.Timeout = 3 * time.Second
			// No policy may turn not knowing into a pass.
			e.gate.Policy.Actions = map[string]finding.Action{"insufficient": finding.Ignore, "drift-candidate": finding.Ignore}
			r := e.check()
			assert.Equal(t, report.NotScored, r.Decision)
			require.NotNil(t, r.Window.Outage)
			assert.Regexp(t, tc.message, r.Window.Outage.Message)
			assert.NotEmpty(t, r.Next)
			assertNoKey(t, r)

			e.target.Approved = nil
			assert.Equal(t, report.NotScored, e.tryApprove().Decision)
			assert.Nil(t, e.target.Approved)
		})
	}
}

func assertNoKey(t *testing.T, value any) {
	t.Helper()
	written, err := json.Marshal(value)
	require.NoError(t, err)
	assert.NotContains(t, string(written), secretKey[8:])
}

func TestTheSpendingCapHolds(t *testing.T) {
	e := serve(t, apis.OpenAI).approve()
	e.gate.MaxTokens = 400
	r := e.check()
	assert.Equal(t, report.NotScored, r.Decision)
	assert.Equal(t, transport.CauseBudget, r.Window.Outage.Cause)
	assert.LessOrEqual(t, r.Window.Tokens, 400)

	e.target.Approved, e.gate.MaxTokens = nil, 2000
	assert.Equal(t, report.NotScored, e.tryApprove().Decision, "the checks pass, but enrolment is cut short")
	assert.Nil(t, e.target.Approved)
}

func TestAnInterruptedRunIsNotScored(t *testing.T) {
	e := serve(t, apis.OpenAI).approve()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	e.gate.OnProgress = func(step gate.Progress) {
		if step.Stage == "round 2" {
			interrupt()
		}
	}
	report := e.gate.Check(ctx, []gate.Target{e.target})
	assert.Equal(t, 3, report.ExitCode)
	assert.Equal(t, transport.CauseInterrupted, report.Targets[0].Window.Outage.Cause)
}

func TestARejectionOutranksAnOutage(t *testing.T) {
	down := serve(t, apis.OpenAI, func(c *sim.Config) { c.Key = "another" })
	lying := serve(t, apis.OpenAI, func(c *sim.Config) { c.Label = "gpt-3.5-turbo" })
	honest := serve(t, apis.OpenAI)
	r := honest.gate.Check(t.Context(), []gate.Target{down.target, lying.target, honest.target})
	assert.Equal(t, 1, r.ExitCode)
	for i, want := range []report.Decision{report.NotScored, report.Rejected, report.Admitted} {
		assert.Equal(t, want, r.Targets[i].Decision)
	}
}

func TestAKeyThatTheEndpointEchoesIsNeverKept(t *testing.T) {
	e := serve(t, apis.OpenAI, func(c *sim.Config) { c.EchoKey = true })
	e.target.Labels = []string{"*"}
	var windows []any
	e.gate.OnWindow = func(w record.Window) { windows = append(windows, w, w.Input.Observations) }
	report := e.approve().check()
	assert.Contains(t, report.Identity.Claimed.Labels[0], "[redacted]")
	assertNoKey(t, []any{report, e.target.Approved, windows})
}

var chaosRuns = flag.Int("chaos-runs", 8, "seeded runs for TestChaosNeverRejectsAnHonestBackend")

func TestChaosNeverRejectsAnHonestBackend(t *testing.T) {
	const deadline = 3 * time.Second
	decisions := make([]report.Decision, *chaosRuns)
	overruns := make([]time.Duration, *chaosRuns)
	t.Cleanup(func() {
		tally := map[report.Decision]int{}
		for _, decision := range decisions {
			tally[decision]++
		}
		t.Logf("decisions: %v; longest time past the deadline: %v", tally, slices.Max(overruns))
	})
	for seed := range *chaosRuns {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			api := apis.All()[seed%len(apis.All())]
			e := serve(t, api, []change{unchanged, noLogprobs, reasoning}[seed%3], func(c *sim.Config) {
				c.Seed, c.Backend.Weights, c.Backend.Fingerprints = uint64(seed), uint64(seed), []string{"fp_a"}
			}).approve()
			// Every fifth run is a storm of one kind. The others mix all kinds at a lower rate.
			chaos := sim.Chaos{Share: 0.03 * float64(1+seed%7)}
			if seed%5 == 4 {
				chaos = sim.Chaos{Share: 0.6, Kinds: []sim.ChaosKind{sim.ChaosKind(seed / 5 % (int(sim.ChaosHTML) + 1))}}
			}
			e.set(func(c *sim.Config) {
				c.Chaos, c.RetryAfter, c.Backend.Fingerprints = chaos, time.Millisecond, []string{"fp_b"}
			})
			e.gate.Timeout = deadline
			r := e.gate.Check(t.Context(), []gate.Target{e.target})
			decisions[seed], overruns[seed] = r.Decision, max(0, r.EndedAt.Sub(r.StartedAt)-deadline)

			target := r.Targets[0]
			assert.NotEqual(t, report.Rejected, r.Decision, "%v", messages(target))
			if outage := target.Window.Outage; outage != nil {
				assert.NotEqual(t, transport.CauseCrash, outage.Cause, outage.Message)
			}
			for _, format := range reporters.Formats() {
				var written bytes.Buffer
				require.NoError(t, format.Write(&written, r), format.Name)
				require.NoError(t, format.Verify(written.Bytes(), r), format.Name)
				assertNoKey(t, written.String())
			}
		})
	}
}
