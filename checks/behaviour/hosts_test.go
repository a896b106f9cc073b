package behaviour_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"driftgate/checks/behaviour"
	"driftgate/checks/internal/window"
	"driftgate/probes"
	"driftgate/probes/families"
	"driftgate/probes/sim/answers"
	"driftgate/probes/sim/noise"
	"driftgate/probes/transport"
)

const alpha = 1e-4

// backend answers one request in memory.
type backend func(id probes.ID, random *rand.Rand) probes.Observation

func promptKey(id probes.ID) uint64 { return noise.MixText(0, string(id)) }

func hosted(host noise.Host) backend {
	return func(id probes.ID, random *rand.Rand) probes.Observation {
		o := probes.Observation{Probe: id, Attempts: 1}
		for _, entry := range host.Top(promptKey(id), random.Uint64()) {
			o.Top = append(o.Top, probes.Candidate{Token: probes.Hash(rune('a' + entry.Token)), Logprob: math.Round(entry.Logprob*1e4) / 1e4})
		}
		return o
	}
}

func answering(script families.Script, model *answers.Model) backend {
	questions := map[probes.ID][]string{}
	for index := range 64 {
		questions[script.Prompt(index)] = script.Questions(index)
	}
	return func(id probes.ID, random *rand.Rand) probes.Observation {
		o := probes.Observation{Probe: id, Attempts: 1}
		for _, question := range questions[id] {
			o.Answer = append(o.Answer, probes.Hash(model.Draw(question, random.Uint64())))
		}
		return o
	}
}

// atRandom sends a share of the requests to another backend.
func (b backend) atRandom(share float64, other backend) backend {
	return func(id probes.ID, random *rand.Rand) probes.Observation {
		if random.Float64() < share {
			return other(id, random)
		}
		return b(id, random)
	}
}

// byPrompt always sends the same share of the prompts there.
func (b backend) byPrompt(share float64, salt uint64, other backend) backend {
	return func(id probes.ID, random *rand.Rand) probes.Observation {
		if noise.Uniform(noise.Mix(promptKey(id), salt)) < share {
			return other(id, random)
		}
		return b(id, random)
	}
}

func (b backend) onRoute(provider string) backend {
	return func(id probes.ID, random *rand.Rand) probes.Observation {
		o := b(id, random)
		o.Provenance.Provider = provider
		return o
	}
}

// failing fails attempts at the given rates, and retries them as the client would.
func (b backend) failing(prompts, others float64) backend {
	return func(id probes.ID, random *rand.Rand) probes.Observation {
		o, rate := b(id, random), prompts
		if id.Kind() == families.Control || id.Kind() == families.Count {
			rate = others
		}
		for ; random.Float64() < rate; o.Attempts++ {
			if o.Attempts == 4 {
				return probes.Observation{Probe: id, Attempts: o.Attempts, Failure: &transport.Failure{Cause: transport.CauseServer}}
			}
		}
		return o
	}
}

// lab runs windows as the gate does.
type lab struct {
	testing.TB
	random *rand.Rand
	script families.Script
}

func newLab(t testing.TB, seed uint64, mode families.Kind) lab {
	return lab{t, rand.New(rand.NewPCG(seed, 1)), families.Script{Seed: fmt.Sprint(seed), Mode: mode}}
}

func (l lab) send(b backend, observations []probes.Observation, ids []probes.ID) []probes.Observation {
	for _, id := range ids {
		observations = append(observations, b(id, l.random))
	}
	return observations
}

func day(number int) time.Time { return time.Date(2027, 1, number, 0, 0, 0, 0, time.UTC) }

func (l lab) fold(s *behaviour.Signature, b backend, number int) (*behaviour.Signature, error) {
	var observations []probes.Observation
	for wants := s.Wanted(window.New(nil)); len(wants) > 0; wants = s.Wanted(window.New(observations)) {
		observations = l.send(b, observations, wants)
	}
	return s.Enrol(window.New(observations), number, day(number))
}

func (l lab) enrol(b backend) *behaviour.Signature {
	s, err := l.fold(behaviour.New(l.script, nil), b, 1)
	require.NoError(l, err)
	require.NoError(l, s.Validate())
	return s
}

// check stops at a confirmed change, unless that is waived.
func (l lab) check(s *behaviour.Signature, b backend, waived ...behaviour.Change) (*behaviour.Result, []probes.Observation) {
	observations := l.send(b, nil, families.CountIDs()[:6])
	for range 200 {
		r := s.Compare(window.New(observations), behaviour.Options{Alpha: alpha, Announces: func(string) bool { return false }})
		if len(r.Wants) == 0 || r.Change != "" && !r.Urgent && (len(waived) == 0 || waived[0] != r.Change) {
			return r, observations[6:]
		}
		observations = l.send(b, observations, r.Wants)
	}
	l.Fatal("the window never ended")
	return nil, nil
}

// favourites never gives a rare answer.
func favourites(script families.Script, model *answers.Model) backend {
	return func(id probes.ID, _ *rand.Rand) probes.Observation {
		o := probes.Observation{Probe: id, Attempts: 1}
		for index := range 64 {
			if script.Prompt(index) != id {
				continue
			}
			for _, question := range script.Questions(index) {
				best := slices.MaxFunc(model.Distribution(question), func(a, b answers.Answer) int { return cmp.Compare(a.Share, b.Share) })
				o.Answer = append(o.Answer, probes.Hash(best.Text))
			}
		}
		return o
	}
}

// continuing decodes greedily, so that one near-tie changes all that follows.
func continuing(host noise.Host) backend {
	return func(id probes.ID, random *rand.Rand) probes.Observation {
		o, context := probes.Observation{Probe: id, Attempts: 1, Sent: probes.Sent{Greedy: true}}, promptKey(id)
		for token := 1; token <= 16; token++ {
			context = noise.Mix(context, uint64(host.Top(context, random.Uint64())[0].Token))
			if slices.Contains([]int{2, 3, 6, 9, 16}, token) {
				o.Answer = append(o.Answer, probes.Hash(fmt.Sprint(context)))
			}
		}
		return o
	}
}

// listing answers lists at temperature 0. An answer that tips over changes the context of a third of those after it.
func listing(script families.Script, host noise.Host) backend {
	questions := map[probes.ID][]string{}
	for index := range 64 {
		questions[script.Prompt(index)] = script.Questions(index)
	}
	return func(id probes.ID, random *rand.Rand) probes.Observation {
		o, context := probes.Observation{Probe: id, Attempts: 1, Sent: probes.Sent{Greedy: true}}, promptKey(id)
		for position, question := range questions[id] {
			key := noise.MixText(0, question)
			logits := host.Logits(key)
			noise.Offset(logits[:], map[bool]uint64{true: context, false: promptKey(id) + key}[position%3 == 2], 2)
			host.Disturb(logits[:], promptKey(id)+key, random.Uint64())
			answer := slices.Index(logits[:], slices.Max(logits[:]))
			o.Answer, context = append(o.Answer, probes.Hash(fmt.Sprint(question, answer))), noise.Mix(context, uint64(answer))
		}
		return o
	}
}

// when sends the prompts that meet a condition to another backend.
func (b backend) when(script families.Script, condition families.Condition, other backend) backend {
	meets := map[probes.ID]bool{}
	for index := range 64 {
		meets[script.Prompt(index)] = slices.Contains(script.Conditions(index), condition)
	}
	return func(id probes.ID, random *rand.Rand) probes.Observation {
		if meets[id] {
			return other(id, random)
		}
		return b(id, random)
	}
}

func (l lab) pilot(s *behaviour.Signature, b backend) error {
	return s.TryPilot(window.New(l.send(b, nil, s.Pilot(window.New(nil)))))
}
