package behaviour

import (
	"errors"
	"fmt"
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/probes"
)

// Signature is a backend's behaviour on one script, with its honest range.
type Signature struct {
	probes.Script
	Shifted Band `json:"shifted"`
	Foreign Band `json:"foreign"`
	// TypicalGap is the median gap of held-out replies, and TellRate their share outside Shifted.
	TypicalGap float64 `json:"typical_gap"`
	TellRate   float64 `json:"tell_rate"`
	// Grid is the step to which the host rounds its logits, if it does.
	Grid   float64  `json:"grid,omitempty"`
	Routes []string `json:"routes"`
	// ByRoute is set when a known route's replies are compared with that route's samples alone.
	ByRoute bool     `json:"by_route,omitempty"`
	Prompts []Prompt `json:"prompts"`
}

// Prompt is what approval saw of one behaviour probe.
type Prompt struct {
	Index int `json:"index"`
	// Input is the input token count of its first reply.
	Input int `json:"input,omitempty"`
	// Stamp is the id of its first reply, which a response cache would replay.
	Stamp   probes.Hash `json:"stamp,omitempty"`
	Samples []Sample    `json:"samples"`
}

// reserved keeps every fourth prompt back, so that an alarm is confirmed on evidence that had no part in it.
func (p Prompt) reserved() bool { return p.Index%4 == 3 }

const (
	fewestPrompts  = 12
	fewestReserved = 4
	// mostSamples keeps a lock entry under 100 KB however many windows are folded in.
	mostSamples = 10
	mostRoutes  = 32
)

// sampleOf extracts what the signature measures. It fails for a reply that lacks the channel.
func (s *Signature) sampleOf(o probes.Observation) (Sample, bool) {
	sample := Sample{Route: slices.Index(s.Routes, o.Provenance.Route()), Serial: o.Serial, Count: 1}
	if s.Mode == probes.Logprobs {
		sample.Top = o.Top
		return sample, o.Top != nil
	}
	sample.Answer = o.Answer
	return sample, o.Answer != nil && (o.Sent.Greedy || s.Mode == probes.Items)
}

// gap scores a sample. It fails when the sample's route has no stable samples of the prompt.
func (s *Signature) gap(sample Sample, enrolled []Sample) (float64, bool) {
	m := metricFor(s.Mode)
	if !s.ByRoute {
		if len(enrolled) == 0 {
			return 0, false
		}
		return m.gap(sample, enrolled), true
	}
	// A new route may behave like any approved one.
	nearest, scored := float64(DisjointGap), false
	for route := range s.Routes {
		if own := onRoute(enrolled, route); (sample.Route < 0 || sample.Route == route) && len(own) > 0 && m.stable(own) {
			nearest, scored = min(nearest, m.gap(sample, own)), true
		}
	}
	return nearest, scored
}

func onRoute(samples []Sample, route int) []Sample {
	return list.Where(samples, func(sample Sample) bool { return sample.Route == route })
}

// stable reports whether a prompt can be judged, on some route if routes are kept apart.
func (s *Signature) stable(enrolled []Sample) bool {
	if len(enrolled) == 0 {
		return false
	}
	if s.ByRoute {
		_, scored := s.gap(Sample{Route: -1}, enrolled)
		return scored
	}
	return metricFor(s.Mode).stable(enrolled)
}

// fold adds one window's replies to a prompt. It fails if any lacked the channel.
func (s *Signature) fold(prompt Prompt, replies []probes.Observation, window int) (Prompt, bool) {
	samples := slices.Clone(prompt.Samples)
	for _, o := range replies {
		if route := o.Provenance.Route(); !slices.Contains(s.Routes, route) && len(s.Routes) < mostRoutes {
			s.Routes = append(s.Routes, route)
		}
		sample, measured := s.sampleOf(o)
		if !measured {
			return prompt, false
		}
		sample.Window, sample.Route = window, max(sample.Route, 0)
		if i := slices.IndexFunc(samples, sample.sameState); i >= 0 {
			samples[i].Count++
		} else {
			samples = append(samples, sample)
		}
		if prompt.Input == 0 && o.Usage != nil {
			prompt.Input = o.Usage.Input
		}
		if prompt.Stamp == "" {
			prompt.Stamp = o.Stamp
		}
	}
	for len(samples) > mostSamples {
		// Thinning the fullest window keeps a little of every day.
		fullest, _ := list.Commonest(list.Each(samples, func(sample Sample) int { return sample.Window }))
		i := slices.IndexFunc(samples, func(sample Sample) bool { return sample.Window == fullest })
		samples = slices.Delete(samples, i, i+1)
	}
	prompt.Samples = samples
	return prompt, true
}

// Empty reports whether the backend was approved, under a waiver, without its behaviour.
func (s *Signature) Empty() bool { return len(s.Prompts) == 0 }

// enough reports whether the prompts suffice to raise an alarm and to confirm it.
func (s *Signature) enough() bool {
	reserved := len(list.Where(s.Prompts, Prompt.reserved))
	return reserved >= fewestReserved && len(s.Prompts)-reserved >= fewestPrompts
}

// Validate rejects a stored signature that could not have been enrolled.
func (s *Signature) Validate() error {
	if !slices.Contains([]probes.Kind{probes.Logprobs, probes.Greedy, probes.Items}, s.Mode) || s.Seed == "" {
		return errors.New("the signature has no seed or an unknown mode")
	}
	if s.Empty() && s.Shifted == (Band{}) {
		return nil
	}
	for _, band := range []Band{s.Shifted, s.Foreign} {
		if band.Cap <= 0 || band.Cap > highestCap || band.Tolerance < 0 || band.Tolerance > metricFor(s.Mode).widest {
			return errors.New("the signature's tolerances are out of range")
		}
	}
	if !s.enough() {
		return errors.New("the signature has too few prompts")
	}
	for _, prompt := range s.Prompts {
		broken := func(sample Sample) bool {
			return sample.Route >= len(s.Routes) || (sample.Top != nil) != (s.Mode == probes.Logprobs)
		}
		if len(prompt.Samples) == 0 || slices.ContainsFunc(prompt.Samples, broken) {
			return fmt.Errorf("prompt %d has missing or damaged samples", prompt.Index)
		}
	}
	return nil
}

// FirstReply is what a signature keeps of a prompt's first reply, besides behaviour.
type FirstReply struct {
	Probe probes.ID
	// Name is how reports call the prompt.
	Name  string
	Input int
	Stamp probes.Hash
}

// FirstReplies serves the checks that compare token counts and reply ids with approval.
func (s *Signature) FirstReplies() []FirstReply {
	return list.Each(s.Prompts, func(prompt Prompt) FirstReply {
		return FirstReply{s.Prompt(prompt.Index), fmt.Sprintf("prompt %d", prompt.Index), prompt.Input, prompt.Stamp}
	})
}

// Portable drops what belongs to the host.
func (s *Signature) Portable() Signature {
	portable := *s
	portable.Prompts = list.Each(s.Prompts, func(prompt Prompt) Prompt {
		prompt.Stamp = ""
		return prompt
	})
	return portable
}

// Describe says what the signature measures, and how well. heldOut names what calibration held out.
func (s *Signature) Describe(heldOut string) string {
	return fmt.Sprintf("%s on %d stable prompts; tolerance %.3g, which %.1f%% of held-out %s exceed",
		metricFor(s.Mode).description, len(s.Prompts), s.Shifted.Tolerance, 100*s.TellRate, heldOut)
}
