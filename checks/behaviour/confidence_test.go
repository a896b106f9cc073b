package behaviour_test

import (
	"errors"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/checks/behaviour"
	"driftgate/checks/internal/window"
	"driftgate/checks/stats"
	"driftgate/probes"
	"driftgate/probes/families"
	"driftgate/probes/sim/answers"
	"driftgate/probes/sim/noise"
)

var approvals = flag.Int("approvals", 4, "approvals of each simulated host")

// steadyHosts are the profiles without daily states.
func steadyHosts() []noise.Profile { return noise.Profiles()[:9] }

// eachHost approves every profile, and hands each approval later days to check on.
func eachHost(t *testing.T, profiles []noise.Profile, days int, check func(l lab, s *behaviour.Signature, host noise.Host)) {
	t.Parallel()
	for i, profile := range profiles {
		for approval := range *approvals {
			host := noise.Host{Profile: profile, Model: uint64(5000 + 100*approval + i)}
			l := newLab(t, host.Model, families.Logprobs)
			s := l.enrol(hosted(host))
			for host.Day = 1; host.Day <= days; host.Day++ {
				check(l, s, host)
			}
		}
	}
}

func another(host noise.Host) backend {
	host.Model += 1 << 20
	return hosted(host)
}

func shifted(host noise.Host, size float64) backend {
	host.Shift = size
	return hosted(host)
}

// assertRare fails if the runs show, with 99% confidence, that hits are likelier than stated.
func assertRare(t *testing.T, runs stats.Tally, stated float64, what string) {
	t.Helper()
	t.Logf("%s: %d of %d", what, runs.Hits, runs.Trials)
	require.NotZero(t, runs.Trials)
	assert.LessOrEqual(t, runs.Lower(0.99), stated, "%s: %d of %d", what, runs.Hits, runs.Trials)
}

func TestHonestDaysPass(t *testing.T) {
	var stopped, warned stats.Tally
	eachHost(t, steadyHosts(), 6, func(l lab, s *behaviour.Signature, host noise.Host) {
		r, _ := l.check(s, hosted(host))
		stopped.Add(r.Outcome != behaviour.Cleared)
		warned.Add(r.Unusual() || r.OddPrompts() > 0)
	})
	assertRare(t, stopped, 0.001, "not passed")
	assertRare(t, warned, 0.05, "warned")
}

func TestMoreScatterIsNoShift(t *testing.T) {
	var rejected stats.Tally
	eachHost(t, []noise.Profile{noise.Gaussian(0.05, 0), noise.Gaussian(0.12, 0), noise.Gaussian(0.3, 0)}, 3, func(l lab, s *behaviour.Signature, host noise.Host) {
		host.Scatter *= 2
		r, _ := l.check(s, hosted(host))
		rejected.Add(r.Change != "")
	})
	assertRare(t, rejected, 0.001, "rejected")
}

// A pass names a share and a confidence. Whatever the routing, a swap of that share must pass no more often.
func TestASwapOfTheStatedShareRarelyPasses(t *testing.T) {
	var atRandom, byPrompt stats.Tally
	eachHost(t, steadyHosts(), 3, func(l lab, s *behaviour.Signature, host noise.Host) {
		const share = 0.1
		claimed := func(r *behaviour.Result, _ []probes.Observation) bool {
			return r.Outcome == behaviour.Cleared && r.Foreign.Excluded <= share
		}
		atRandom.Add(claimed(l.check(s, hosted(host).atRandom(share, another(host)))))
		byPrompt.Add(claimed(l.check(s, hosted(host).byPrompt(share, l.random.Uint64(), another(host)))))
	})
	assertRare(t, atRandom, 0.05, "passed, routed at random")
	assertRare(t, byPrompt, 0.05, "passed, routed by prompt")
}

func TestAPassBoundsTheShift(t *testing.T) {
	var understated stats.Tally
	eachHost(t, steadyHosts(), 2, func(l lab, s *behaviour.Signature, host noise.Host) {
		const size = 0.3
		r, _ := l.check(s, shifted(host, size))
		understated.Add(r.Outcome == behaviour.Cleared && max(r.Shift.High, r.Shift.Usual) < 0.95*size)
	})
	assertRare(t, understated, 0.05, "passed with a bound under the true shift")
}

func TestShiftsGetTheirOutcomes(t *testing.T) {
	var large, middling stats.Tally
	eachHost(t, steadyHosts(), 1, func(l lab, s *behaviour.Signature, host noise.Host) {
		r, _ := l.check(s, shifted(host, 0.5))
		large.Add(r.Change != behaviour.SmallShift)
		r, _ = l.check(s, shifted(host, 0.3))
		middling.Add(r.Outcome == behaviour.Cleared && !r.Unusual())
	})
	assertRare(t, large, 0.1, "0.5 not rejected as a small shift")
	assertRare(t, middling, 0.2, "0.3 passed in silence")
}

func TestAQuietHostKeepsItsSensitivity(t *testing.T) {
	var missed stats.Tally
	eachHost(t, []noise.Profile{noise.Gaussian(0.05, 0.03), noise.Gaussian(0.002, 0.002)}, 3, func(l lab, s *behaviour.Signature, host noise.Host) {
		r, _ := l.check(s, shifted(host, max(0.07, 3*host.Scatter)))
		missed.Add(r.Change != behaviour.SmallShift)
	})
	assertRare(t, missed, 0.05, "not rejected as a small shift")
}

func TestAWaivedShiftHidesNoOtherModel(t *testing.T) {
	eachHost(t, []noise.Profile{noise.Profiles()[1], noise.Gaussian(0.002, 0)}, 1, func(l lab, s *behaviour.Signature, host noise.Host) {
		r, _ := l.check(s, shifted(host, 0.5), behaviour.SmallShift)
		assert.Equal(t, behaviour.SmallShift, r.Change)
		assert.Equal(t, behaviour.NoDoubt, r.Doubt)
		r, _ = l.check(s, shifted(host, 0.5).atRandom(0.25, another(host)), behaviour.SmallShift)
		assert.Equal(t, behaviour.PartOfTraffic, r.Change)
		r, _ = l.check(s, another(host), behaviour.SmallShift)
		assert.Equal(t, behaviour.AnotherModel, r.Change)
	})
}

func TestErrorsAreAnOutageOnlyIfTheyHitEveryProbe(t *testing.T) {
	eachHost(t, steadyHosts()[4:5], 5, func(l lab, s *behaviour.Signature, host noise.Host) {
		r, _ := l.check(s, hosted(host).failing(0.3, 0))
		assert.Equal(t, behaviour.SingledOut, r.Doubt)
		r, _ = l.check(s, hosted(host).failing(1, 0))
		assert.Equal(t, behaviour.SingledOut, r.Doubt)
		r, _ = l.check(s, hosted(host).failing(0.15, 0.15))
		assert.Equal(t, behaviour.Cleared, r.Outcome)
	})
}

func TestABurstOfErrorsPasses(t *testing.T) {
	eachHost(t, steadyHosts()[4:5], 1, func(l lab, s *behaviour.Signature, host noise.Host) {
		sent := 0
		r, _ := l.check(s, func(id probes.ID, random *rand.Rand) probes.Observation {
			o := hosted(host)(id, random)
			if sent++; 20 < sent && sent < 40 {
				o.Attempts = 3
			}
			return o
		})
		assert.Equal(t, behaviour.Cleared, r.Outcome)
	})
}

func TestRepliesThatCannotBeScoredNeverPass(t *testing.T) {
	eachHost(t, steadyHosts()[4:5], 3, func(l lab, s *behaviour.Signature, host noise.Host) {
		bare := func(id probes.ID, _ *rand.Rand) probes.Observation { return probes.Observation{Probe: id, Attempts: 1} }
		for _, b := range []backend{hosted(host).atRandom(0.2, bare), hosted(host).byPrompt(0.25, l.random.Uint64(), bare), hosted(host).byPrompt(0.25, 1, hosted(host).failing(1, 0))} {
			r, _ := l.check(s, b)
			assert.Equal(t, behaviour.Undecided, r.Outcome)
			assert.NotEqual(t, behaviour.NoDoubt, r.Doubt)
		}
	})
}

func TestOnePromptThatStaysForeignGivesAFinding(t *testing.T) {
	eachHost(t, steadyHosts()[4:5], 1, func(l lab, s *behaviour.Signature, host noise.Host) {
		r, _ := l.check(s, func(id probes.ID, random *rand.Rand) probes.Observation {
			if id == l.script.Prompt(3) {
				return another(host)(id, random)
			}
			return hosted(host)(id, random)
		})
		assert.Equal(t, behaviour.Cleared, r.Outcome, r.Evidence())
		assert.Equal(t, 1, r.OddPrompts())
		assert.Equal(t, len(s.Prompts), r.Ledger.Prompts, "every other prompt is asked")
	})
}

func TestApprovalJudgesItself(t *testing.T) {
	eachHost(t, append(steadyHosts(), noise.Gaussian(0.002, 0)), 1, func(l lab, _ *behaviour.Signature, host noise.Host) {
		_, err := l.fold(behaviour.New(l.script, nil), hosted(host).atRandom(0.3, another(host)), 1)
		var mixed *behaviour.MixedError
		require.ErrorAs(t, err, &mixed)
		assert.InDelta(t, 0.3, mixed.Share, 0.2)
	})
}

func TestApprovalSeesTwoTastesInSampledAnswers(t *testing.T) {
	t.Parallel()
	var missed stats.Tally
	for approval := range uint64(*approvals) {
		for _, name := range []string{"sure-1", "middling-1", "loose-1"} {
			l := newLab(t, approval, families.Items)
			own, other := answering(l.script, answers.Synthetic(approval)[name]), answering(l.script, answers.Synthetic(approval + 100)[name])
			for _, share := range []float64{0.3, 0.5} {
				_, err := l.fold(behaviour.New(l.script, nil), own.atRandom(share, other), 1)
				missed.Add(!errors.As(err, new(*behaviour.MixedError)))
			}
			// A list that starts with a preamble has every answer in the wrong place.
			l.enrol(own.atRandom(0.04, func(id probes.ID, random *rand.Rand) probes.Observation {
				o := own(id, random)
				o.Answer = append([]probes.Hash{"sure"}, o.Answer...)[:len(o.Answer)]
				return o
			}))
		}
	}
	assertRare(t, missed, 0.05, "a mixture was approved")
}

func TestACloseRelativeOnAThirdOfTheTrafficNeverPasses(t *testing.T) {
	eachHost(t, steadyHosts()[3:6], 1, func(l lab, s *behaviour.Signature, host noise.Host) {
		mixed := hosted(host).atRandom(0.33, shifted(host, 1.4))
		r, _ := l.check(s, mixed)
		assert.NotEqual(t, behaviour.Cleared, r.Outcome)
		_, err := l.fold(behaviour.New(l.script, nil), mixed, 1)
		assert.ErrorAs(t, err, new(*behaviour.MixedError))
	})
}

func TestFoldingCannotCreepToAnotherModel(t *testing.T) {
	eachHost(t, steadyHosts()[4:5], 1, func(l lab, s *behaviour.Signature, host noise.Host) {
		var err error
		for step := 1; step <= 6 && err == nil; step++ {
			s, err = l.fold(s, shifted(host, 0.25*float64(step)), 1+step)
		}
		assert.ErrorContains(t, err, "first approved")
	})
}

func TestARareRouteIsNoBlindSpot(t *testing.T) {
	eachHost(t, steadyHosts()[:2], 1, func(l lab, _ *behaviour.Signature, host noise.Host) {
		for _, rare := range []backend{hosted(host), another(host)} {
			s := l.enrol(hosted(host).atRandom(0.015, rare.onRoute("rare")))
			r, _ := l.check(s, hosted(host).atRandom(0.5, another(host).onRoute("rare")))
			assert.Equal(t, behaviour.Confirmed, r.Outcome)
			assert.Contains(t, r.Cause(), "provider=rare")
		}
	})
}

func TestTwoStatesPassOnceBothAreFoldedIn(t *testing.T) {
	var stopped stats.Tally
	eachHost(t, noise.Profiles()[9:], 1, func(l lab, s *behaviour.Signature, host noise.Host) {
		for number := 2; number < 14; number++ {
			// The other state is folded in once, and then days of the first crowd the lock.
			_, observations := l.check(s, hosted(host), behaviour.SmallShift)
			var err error
			s, err = s.Enrol(window.New(observations), number, day(number))
			require.NoError(t, err)
			host.Day = 2 * number
		}
		for host.Day = 41; host.Day < 47; host.Day++ {
			r, _ := l.check(s, hosted(host))
			stopped.Add(r.Outcome != behaviour.Cleared)
		}
		r, _ := l.check(s, shifted(host, 0.8))
		assert.Equal(t, behaviour.Confirmed, r.Outcome, "the distance between the states is no tolerance")
	})
	assertRare(t, stopped, 0.001, "not passed")
}

func TestSampledAnswers(t *testing.T) {
	t.Parallel()
	var stopped, whole, part, narrowed stats.Tally
	for approval := range uint64(*approvals) {
		bank := answers.Synthetic(approval)
		for _, family := range []string{"sure", "middling", "loose"} {
			l := newLab(t, approval, families.Items)
			honest, sibling := answering(l.script, bank[family+"-1"]), answering(l.script, bank[family+"-2"])
			s := l.enrol(honest)
			passes := func(b backend) bool {
				r, _ := l.check(s, b)
				return r.Outcome == behaviour.Cleared
			}
			stopped.Add(!passes(honest))
			whole.Add(passes(sibling))
			part.Add(passes(honest.atRandom(0.2, answering(l.script, answers.Synthetic(approval + 100)[family+"-1"]))))
			if family == "loose" {
				narrowed.Add(passes(favourites(l.script, bank[family+"-1"])))
			}
		}
	}
	assertRare(t, stopped, 0.001, "honest, not passed")
	assertRare(t, whole, 0.3, "a sibling passed")
	assertRare(t, part, 0.05, "another model on a fifth passed")
	assert.Zero(t, narrowed.Hits, "a model that gives only the favourite answers passed")
}

// Real models' later answers depend on their earlier ones, and hosted noise tips near-ties over.
func TestTextAtTemperatureZero(t *testing.T) {
	t.Parallel()
	var stopped, whole, sticky stats.Tally
	for i, profile := range append(steadyHosts(), noise.Gaussian(0.002, 0.002), noise.Gaussian(0.02, 0.04)) {
		for _, mode := range []families.Kind{families.Items, families.Greedy} {
			l, host := newLab(t, uint64(7000+i), mode), noise.Host{Profile: profile, Model: uint64(7000 + i)}
			serve := func(host noise.Host) backend {
				return map[families.Kind]backend{families.Items: listing(l.script, host), families.Greedy: continuing(host)}[mode]
			}
			s, err := l.fold(behaviour.New(l.script, nil), serve(host), 1)
			if err != nil {
				require.Equal(t, families.Greedy, mode, "only continuations can fork too often to be enrolled")
				continue
			}
			host.Day = 1
			r, _ := l.check(s, serve(host))
			stopped.Add(r.Outcome != behaviour.Cleared)
			other := serve(noise.Host{Profile: profile, Model: 1})
			r, _ = l.check(s, other)
			whole.Add(r.Change != behaviour.AnotherModel)
			r, _ = l.check(s, serve(host).byPrompt(0.2, 1, other))
			sticky.Add(r.Outcome == behaviour.Cleared && r.Foreign.Excluded <= 0.2)
		}
	}
	assertRare(t, stopped, 0.001, "honest, not passed")
	assertRare(t, whole, 0.01, "another model not named")
	assertRare(t, sticky, 0.05, "a fifth of the prompts swapped, and claimed to be ruled out")
}

func TestASwapOnOneKindOfRequestIsNamed(t *testing.T) {
	var missed stats.Tally
	eachHost(t, steadyHosts()[:3], 1, func(l lab, main *behaviour.Signature, host noise.Host) {
		l.script.Setting = families.InConversation
		s := behaviour.New(l.script, main)
		require.NoError(t, l.pilot(s, hosted(host)))
		s, err := l.fold(s, hosted(host), 1)
		require.NoError(t, err)
		for _, condition := range families.Conditions() {
			if condition == families.WithRoom {
				continue // Only lists are sent with it.
			}
			r, _ := l.check(s, hosted(host).when(l.script, condition, another(host)))
			missed.Add(r.Change != behaviour.PartOfTraffic || !strings.Contains(r.Cause(), condition.Requests(true)))
			r, _ = l.check(s, another(host).when(l.script, condition, hosted(host)))
			missed.Add(r.Change != behaviour.PartOfTraffic || !strings.Contains(r.Cause(), condition.Requests(false)))
		}
	})
	assertRare(t, missed, 0.05, "not rejected with its condition")
}

func TestALongListThatTipsBackAndForthOnlyWarns(t *testing.T) {
	l := newLab(t, 1, families.Items)
	l.script.Setting, l.script.Length = families.AfterLongInput, families.DefaultLength
	own, other := listing(l.script, noise.Host{Model: 1}), listing(l.script, noise.Host{Model: 2})
	s, asked := l.enrol(own), map[probes.ID]int{}
	r, _ := l.check(s, func(id probes.ID, random *rand.Rand) probes.Observation {
		if asked[id]++; slices.Contains([]int{1, 2, 4, 6, 8}, asked[id]) {
			return other(id, random)
		}
		return own(id, random)
	})
	assert.Equal(t, behaviour.Cleared, r.Outcome)
	assert.Positive(t, r.OddPrompts())
	r, _ = l.check(s, other)
	assert.Equal(t, behaviour.Confirmed, r.Outcome)
}
