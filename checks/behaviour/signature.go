package behaviour

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/checks/stats"
	"driftgate/probes"
	"driftgate/probes/families"
)

// Signature is a backend's behaviour on one script. Everything but its samples, days
// and hidden noise follows from those, and is stored so that a lock's diff shows it.
type Signature struct {
	families.Script
	// Greedy is set when temperature 0 was sent, so that text which is sampled now cannot be compared.
	Greedy bool  `json:"greedy,omitempty"`
	Noise  Noise `json:"noise"`
	Range  Range `json:"range"`
	// Days lists the dates of the windows that were folded in.
	Days   []string `json:"days,omitempty"`
	Routes []string `json:"routes"`
	// States are the ways in which the backend was seen to behave. Most have one.
	States  []State  `json:"states,omitempty"`
	Prompts []Prompt `json:"prompts"`

	// main is the signature of short prompts that this one goes beside, if any.
	main *Signature
}

// Noise is how replies to one prompt differ within a window, in the metric's sizes.
type Noise struct {
	Scatter float64 `json:"scatter"`
	// Hop is the scatter that a restart would show, going by those replies that differ at all.
	Hop float64 `json:"hop,omitempty"`
	// Hidden is the scatter between a cold and a cached prompt, which a server with one slot shows nowhere else.
	Hidden float64 `json:"hidden,omitempty"`
	// Grid is the step to which the host rounds its logits, if it does.
	Grid float64 `json:"grid,omitempty"`
}

// Range is what counts as honest.
type Range struct {
	// A shift over UsualShift warns, and one beyond ShiftLimit rejects.
	UsualShift float64 `json:"usual_shift"`
	ShiftLimit float64 `json:"shift_limit"`
	// A reply whose gap exceeds Far keeps a window open, and one that exceeds Foreign counts against the endpoint.
	Far     float64 `json:"far"`
	Foreign float64 `json:"foreign"`
	// ForeignCap is the highest honest rate of foreign replies.
	ForeignCap float64 `json:"foreign_cap"`
	// Pooling weighs the answers that a question got in other lists.
	Pooling float64 `json:"pooling,omitempty"`
}

// Prompt is what approval saw of one behaviour probe.
type Prompt struct {
	Index int `json:"index"`
	// Input is the input token count of its first reply.
	Input int `json:"input,omitempty"`
	// Bytes is the length of its shortest text.
	Bytes int `json:"bytes,omitempty"`
	// Stamp is the id of its first reply, which a response cache would replay.
	Stamp   probes.Hash `json:"stamp,omitempty"`
	Samples []Sample    `json:"samples"`
}

// Beside lets a signature of few prompts draw on the main one, which knows far more of the model's answers and routes.
func (s *Signature) Beside(main Signature) { s.main = &main }

func (s *Signature) metric() metric { return metrics[s.Mode] }

// Empty reports whether the backend was approved, under a waiver, without its behaviour.
func (s *Signature) Empty() bool { return len(s.Prompts) == 0 }

// matureDays is how many days a baseline must have seen before its own history sets its limit.
// The recordings that give the default limits are 4 to 8 days long.
const matureDays = 8

// Mature reports whether the signature has seen enough days to know what its host's honest ones do.
func (s *Signature) Mature() bool { return len(s.Days) >= matureDays }

// Validate rejects a stored signature that could not have been enrolled.
func (s *Signature) Validate() error {
	if s.metric() == nil || s.Seed == "" {
		return errors.New("the signature has no seed or an unknown mode")
	}
	if s.Empty() && s.Range == (Range{}) {
		return nil
	}
	r, widest := s.Range, s.metric().traits().widest
	if r.ForeignCap <= 0 || r.ForeignCap > highestCap || r.UsualShift <= 0 || r.UsualShift > r.ShiftLimit || r.ShiftLimit > 1 ||
		r.Far <= 0 || r.Far > r.Foreign || r.Foreign > widest || s.Noise.Scatter < 0 || s.Noise.Scatter > widest {
		return errors.New("the signature's tolerances are out of range")
	}
	// Version 1 approved lists with fewer steady prompts than approval now needs.
	if 2*len(s.Prompts) < s.design().fewest || len(s.States) == 0 {
		return errors.New("the signature has too few prompts or no state")
	}
	return s.validateSamples()
}

func (s *Signature) validateSamples() error {
	for _, prompt := range s.Prompts {
		broken := func(sample Sample) bool {
			return sample.Route >= len(s.Routes) || (sample.Top != nil) != (s.Mode == families.Logprobs) || (sample.Top != nil) == (sample.Answer != nil)
		}
		if len(prompt.Samples) == 0 || slices.ContainsFunc(prompt.Samples, broken) {
			return fmt.Errorf("prompt %d has missing or damaged samples", prompt.Index)
		}
	}
	return nil
}

// Meets reports whether enough of the prompts meet a condition for a change to them to be rejected.
func (s *Signature) Meets(condition families.Condition) bool {
	const fewest = 3
	return tally(s.Prompts, func(prompt Prompt) bool { return slices.Contains(s.Conditions(prompt.Index), condition) }).Hits >= fewest
}

// Repeats reports whether the backend gave one prompt nearly the same text every time, so that replies which vary are news.
func (s *Signature) Repeats() bool {
	// Two replies then differ in 3% of their answers or prefixes.
	const mostScatter = 0.12
	return !s.Empty() && !s.metric().traits().mixable && s.Noise.Scatter < mostScatter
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

func root(square float64) float64 { return math.Sqrt(max(square, 0)) }

func tally[T any](items []T, hit func(T) bool) stats.Tally {
	var t stats.Tally
	for _, item := range items {
		t.Add(hit(item))
	}
	return t
}
