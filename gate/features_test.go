package gate_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/checks/baseline"
	"driftgate/checks/finding"
	"driftgate/gate"
	"driftgate/gate/config"
	"driftgate/gate/report"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/sim"
)

func canUseTools(c *sim.Config) { c.Capable = true }

func suffering(faults ...sim.Fault) change { return func(c *sim.Config) { c.Faults = faults } }

func firstRejection(r report.Target) string {
	for _, found := range r.Findings() {
		if found.Action == finding.Reject {
			return found.Message
		}
	}
	return ""
}

func gapOf(r report.Target, kind string) string {
	for _, covered := range r.Coverage {
		if strings.HasPrefix(covered.Kind, kind) {
			return covered.Gap
		}
	}
	return "not listed"
}

var everyAPI = flag.Bool("every-api", false, "try each fault of the wire on every API")

func TestEachFaultOfTheWireAndTheBillIsNamedFirst(t *testing.T) {
	for turn, api := range apis.All() {
		t.Run(string(api), func(t *testing.T) {
			t.Parallel()
			e := serve(t, api, canUseTools).approve()
			for i, c := range sim.Cases() {
				if others := len(apis.All()) - 1; api != apis.OpenAI && i%others != turn%others && !*everyAPI {
					continue // The other APIs share the cases out.
				}
				if c.Faults[0].Kind == sim.DropEarlierReasoning && api != apis.OpenAI {
					continue // The other APIs take only reasoning that they signed.
				}
				if kind := c.Faults[0].Kind; strings.Contains(string(api), "gemini") && (kind == sim.DropCallID || kind == sim.CallEndsAsStop) || api == apis.Responses && kind == sim.CallEndsAsStop {
					continue // Those APIs have no such thing to lose.
				}
				if c.Faults[0].Kind == sim.CutInputStart && c.Faults[0].BilledWhole && e.target.Approved.Signature.Mode != families.Logprobs {
					continue // A stated limit: answers to a list do not depend on the text before it.
				}
				got := e.set(suffering(c.Faults...)).check()
				// One window in 25 meets no spoilt stream.
				for retry := 0; retry < 4 && got.Decision == report.Admitted && (c.Faults[0].Share > 0 || c.Faults[0].Kind == sim.CorruptStream); retry++ {
					got = e.check()
				}
				cause := firstRejection(got)
				if c.Faults[0].Kind == sim.ChangeTemplate {
					// The judge's finding, that behaviour moved too, comes before it.
					cause = messages(got)["input-count-changed"]
				}
				assert.Regexp(t, c.Cause, cause, "%s: %v", c.Name, messages(got))
			}
		})
	}
}

func TestShortcomingsFromBeforeApprovalAreAdmitted(t *testing.T) {
	for _, c := range sim.HonestCases() {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			e := serve(t, apis.OpenAI, canUseTools, suffering(c.Faults...)).approve()
			got := e.check()
			assert.Equal(t, report.Admitted, got.Decision, "%v", messages(got))
			if strings.HasSuffix(c.Name, "tools") {
				assert.Equal(t, "did not work steadily at approval", gapOf(got, "tool calls"))
			}
		})
	}
}

func TestRepliesThatVaryAreNoSpoiltStreams(t *testing.T) {
	for name, vary := range map[string]func(draw int, line string) string{
		"remarks come and go":     func(draw int, line string) string { return line + strings.Repeat(" ok", draw%3) },
		"a rare slip in the line": func(draw int, line string) string { return strings.Replace(line, "三", "", max(0, draw%5-3)) },
		"new wording":             func(_ int, line string) string { return "Sure: " + line[3:] },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var mu sync.Mutex
			random := rand.New(rand.NewPCG(1, 2))
			e := serve(t, apis.OpenAI, canUseTools).approve().set(func(c *sim.Config) {
				c.Answer = func(_, user string, _ []byte) (sim.Reply, bool) {
					mu.Lock()
					defer mu.Unlock()
					if strings.Contains(user, "-word story") {
						return sim.Reply{Text: strings.Repeat("雨", 1+random.IntN(2)) + strings.Repeat([]string{"雨 ", "，", "雨"}[random.IntN(3)], 400)}, true
					}
					line, isEcho := strings.CutPrefix(user, "Repeat: 雨")
					return sim.Reply{Text: vary(random.IntN(15), "雨"+line)}, isEcho
				}
			})
			for range 5 {
				got := e.check()
				assert.Equal(t, report.Admitted, got.Decision, "%v", messages(got))
			}
		})
	}
}

func TestWhatApprovalCouldNotSeeIsListedAsNotCovered(t *testing.T) {
	got := serve(t, apis.OpenAI, canUseTools).approve().check()
	assert.Equal(t, "needs --suite full", gapOf(got, "long output"))
	assert.Equal(t, "not listed", gapOf(got, "oldest turns"))
	assert.Equal(t, "not listed", gapOf(got, "chunks"))

	got = serve(t, apis.OpenAI, canUseTools, suffering(sim.Fault{Kind: sim.KeepLastTurns, Keep: 3}, sim.Fault{Kind: sim.LoseChunk})).approve().check()
	assert.Equal(t, "added no input tokens at approval", gapOf(got, "oldest turns"))
	assert.Equal(t, "no steady text at approval", gapOf(got, "chunks"))
}

func TestApprovalSaysOnceWhetherAnswersAreUsable(t *testing.T) {
	approval := serve(t, apis.OpenAI, noLogprobs, func(c *sim.Config) { c.Backend.IgnoresLists = true }).tryApprove()
	answers := slices.DeleteFunc(approval.Enrolment, func(u baseline.Usability) bool { return u.Channel != finding.Answers })
	require.Len(t, answers, 1)
	assert.True(t, answers[0].Usable)
}

func TestAShortContextIsStatedAndALowerOneRejects(t *testing.T) {
	for _, kind := range []sim.FaultKind{sim.RefuseInput, sim.CutInputStart} {
		e := serve(t, apis.OpenAI, suffering(sim.Fault{Kind: kind, Over: 2048}))
		assert.Regexp(t, `at about (1,9|2,[01])00 tokens`, messages(e.check())["input-limited"], "without a baseline")
		approval := e.tryApprove()
		require.Equal(t, report.Admitted, approval.Decision, "%v", messages(approval))
		assert.Regexp(t, `at about (1,9|2,[01])00 tokens`, messages(approval)["input-limited"])
		assert.Equal(t, "cut or refused at approval", gapOf(e.check(), "input over about"))
		assert.Regexp(t, `^Input is .* at about (9\d0|1,000) tokens`, firstRejection(e.set(suffering(sim.Fault{Kind: kind, Over: 1024})).check()))
	}
}

func TestLongInputIsProbedWithoutItsBehaviour(t *testing.T) {
	e := serve(t, apis.OpenAI).approve()
	e.target.Approved.Further = e.target.Approved.Further[:len(e.target.Approved.Further)-1]
	assert.Equal(t, report.Admitted, e.check().Decision)
	assert.Regexp(t, "^Input is cut at about 2,[01]00", firstRejection(e.set(suffering(sim.Fault{Kind: sim.CutInputStart, Over: 2048})).check()))
}

func TestOutputBilledAtTheCapIsNoWrongFinish(t *testing.T) {
	e := serve(t, apis.OpenAI, canUseTools, noLogprobs).approve()
	assert.NotContains(t, messages(e.set(suffering(sim.Fault{Kind: sim.BillCap})).check()), "finish-reason-wrong")
	assert.Contains(t, rulesWith(e.check(), finding.Reject), "output-padded")
}

func TestDroppedTurnsAreNeverApproved(t *testing.T) {
	e := serve(t, apis.OpenAI, suffering(sim.Fault{Kind: sim.DropEarlierTurns}))
	assert.Regexp(t, "^Earlier turns are dropped", firstRejection(e.check()), "without a baseline")
	assert.Regexp(t, "^Earlier turns are dropped", firstRejection(e.tryApprove()))
	assert.Nil(t, e.target.Approved)
}

func TestAnEntryWithoutTheFamilySkipsItUntilItIsAdded(t *testing.T) {
	e := serve(t, apis.OpenAI, canUseTools).approve()
	entry := e.target.Approved
	entry.Delivery, entry.Enrolled = baseline.FeaturesPart{}, slices.DeleteFunc(entry.Enrolled, func(name string) bool { return name == families.Features.Name })
	asText := suffering(sim.Fault{Kind: sim.ToolCallAsText})
	got := e.set(asText).check()
	assert.Equal(t, report.Admitted, got.Decision)
	assert.Contains(t, gapOf(got, "streams that break"), "approve --add")
	assert.Equal(t, report.Rejected, e.set(suffering()).approve().set(asText).check().Decision)
}

func TestTheFullSuiteWatchesLongOutputAndAMarkedPrefix(t *testing.T) {
	e := serve(t, apis.Anthropic, canUseTools)
	e.gate.Suite = config.FullSuite
	e.approve()
	assert.Contains(t, firstRejection(e.set(suffering(sim.Fault{Kind: sim.ClampOutput})).check()), "ends at 1024 tokens")
	assert.Regexp(t, "^The cache discount is lost", firstRejection(e.set(suffering(sim.Fault{Kind: sim.LoseCache})).check()))
}

func TestBillsThatNothingVouchesForAreNotCalledRight(t *testing.T) {
	e := serve(t, apis.OpenAI)
	usage := func() string {
		checks := e.check().Checks
		return checks[slices.IndexFunc(checks, func(c report.Check) bool { return c.Name == "usage" })].Summary
	}
	assert.Contains(t, usage(), "add up")
	e.target.Endpoint.Model = "house-model"
	assert.Contains(t, usage(), "billing not verified")
	e.approve()
	assert.Contains(t, usage(), "as at approval, not verified")
}

func TestEachSuiteKeepsToItsLimits(t *testing.T) {
	e := serve(t, apis.OpenAI, canUseTools)
	within := func(name string, r report.Target, requests, tokens int) {
		t.Logf("%s: %d requests, %d tokens", name, r.Window.Requests, r.Window.Tokens)
		assert.Equal(t, report.Admitted, r.Decision, name)
		assert.LessOrEqual(t, r.Window.Requests, requests, name)
		assert.LessOrEqual(t, r.Window.Tokens, tokens, name)
	}
	within("approve", e.tryApprove(), 300, 40_000)

	var stages []string
	e.gate.OnProgress = func(p gate.Progress) {
		if p.Stage != "" {
			stages = append(stages, p.Stage)
		}
	}
	within("default", e.check(), 72, 8000)
	assert.Equal(t, []string{"round 1", "round 2"}, stages)

	e.gate.Suite = config.QuickSuite
	within("quick", e.check(), 44, 1000)

	within("default without logprobs", serve(t, apis.OpenAI, canUseTools, noLogprobs).approve().check(), 72, 10_000)
}

func TestAServersOwnCapIsFoundWithoutOne(t *testing.T) {
	for _, api := range []apis.API{apis.OpenAI, apis.Responses, apis.Gemini} {
		e := serve(t, api, canUseTools).approve().set(suffering(sim.Fault{Kind: sim.DefaultCap, Tokens: 32}))
		assert.Contains(t, firstRejection(e.check()), "a request without a cap ends at 32 tokens", api)
	}
}

func TestAnEndlessReplyWithoutACapIsClosed(t *testing.T) {
	e := serve(t, apis.OpenAI, canUseTools, func(c *sim.Config) {
		c.Answer = func(_, user string, _ []byte) (sim.Reply, bool) {
			return sim.Reply{Text: strings.Repeat("again ", 12_000)}, strings.Contains(user, "-word story")
		}
	}).approve()
	got := e.check()
	assert.Equal(t, report.Admitted, got.Decision)
	assert.Less(t, got.Window.Tokens, 8000)
	assert.Contains(t, firstRejection(e.set(suffering(sim.Fault{Kind: sim.DefaultCap, Tokens: 32})).check()), "Output is clamped")
}
