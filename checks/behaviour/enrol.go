package behaviour

import (
	"errors"
	"slices"

	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/stats"
	"driftgate/probes"
)

// ChannelOf returns the channel that a mode of measuring behaviour feeds.
func ChannelOf(mode probes.Kind) finding.Channel { return metricFor(mode).channel }

// Plan lists the probes of one enrolment window.
type Plan struct {
	// Pilot is a cheap trial of the script, to be judged by [Enrolment.TryPilot].
	Pilot []probes.ID
	// Passes are sent one after another, so that each prompt meets a cold and a warm cache.
	Passes [][]probes.ID
	// Serial is sent one request at a time, with repeats next to each other.
	Serial []probes.ID
}

// Enrolment is a window on its way to becoming part of a signature.
type Enrolment struct {
	signature Signature
	index     *window.Index
	// extends is set when the signature comes from earlier windows.
	extends bool
}

// NewEnrolment folds observations into earlier, or starts a signature for the script if that is nil.
func NewEnrolment(script probes.Script, earlier *Signature, observations []probes.Observation) Enrolment {
	e := Enrolment{signature: Signature{Script: script}, index: window.New(observations), extends: earlier != nil}
	if e.extends {
		e.signature = *earlier
	}
	return e
}

// enrolledIndexes returns the prompts that a window enrols: all of the script's, or those already kept.
func (e Enrolment) enrolledIndexes() []int {
	if e.extends {
		return list.Each(e.signature.Prompts, func(prompt Prompt) int { return prompt.Index })
	}
	indexes := make([]int, metricFor(e.signature.Script.Mode).prompts)
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}

// Plan returns what is still to be sent before [Enrolment.Enrol].
func (e Enrolment) Plan() Plan {
	prompts := list.Each(e.enrolledIndexes(), e.signature.Script.Prompt)
	m := metricFor(e.signature.Script.Mode)
	passes := m.passes
	if len(e.index.Routes) > 1 {
		passes *= 2
	}
	plan := Plan{Pilot: e.index.Need(2, prompts[:min(firstLook, len(prompts))]...)}
	for pass := 1; pass <= passes; pass++ {
		plan.Passes = append(plan.Passes, list.Where(prompts, func(id probes.ID) bool { return len(e.index.RepliesTo(id)) < pass }))
	}
	plan.Serial = slices.Clone(prompts[:min(m.serial, len(prompts))])
	for _, id := range e.pairedProbes() {
		plan.Serial = append(plan.Serial, id, id)
	}
	return plan
}

// TryPilot says why the script is not worth enrolling, if the pilot shows that.
func (e Enrolment) TryPilot() error {
	s := Signature{Script: e.signature.Script}
	lacking, unstable := 0, 0
	for index := range firstLook {
		prompt, measured := s.fold(Prompt{}, e.index.RepliesTo(s.Prompt(index)), 1)
		s.ByRoute = len(s.Routes) > 1
		if !measured {
			lacking++
		} else if !s.stable(prompt.Samples) {
			unstable++
		}
	}
	switch {
	case lacking > firstLook/4:
		return ErrLacking(s.Mode)
	case unstable > 3*firstLook/4 && s.Mode != probes.Items:
		return errors.New("two replies to one prompt hardly ever agree")
	default:
		return nil
	}
}

// ErrNoLogprobs says why the L channel is not usable.
var ErrNoLogprobs = errors.New("logprobs are absent, refused or degenerate")

// ErrLacking says what replies lack when a mode cannot measure them.
func ErrLacking(mode probes.Kind) error {
	switch mode {
	case probes.Logprobs:
		return ErrNoLogprobs
	case probes.Greedy:
		return errors.New("the endpoint refuses a temperature")
	default:
		return errors.New("the replies have no text")
	}
}

// Enrol returns the signature with the window, numbered from 1, folded in.
func (e Enrolment) Enrol(window int) (Signature, error) {
	s := e.signature
	earlier := s.Prompts
	s.Prompts, s.Routes = nil, slices.Clone(s.Routes)
	indexes := e.enrolledIndexes()
	lacking := 0
	for position, index := range indexes {
		prompt := Prompt{Index: index}
		if earlier != nil {
			prompt = earlier[position]
		}
		if prompt, measured := s.fold(prompt, e.index.RepliesTo(s.Prompt(index)), window); !measured {
			lacking++
		} else if len(prompt.Samples) > 0 {
			s.Prompts = append(s.Prompts, prompt)
		}
	}
	if stats.Share(lacking, len(indexes)) > 0.1 {
		return Signature{}, ErrLacking(s.Mode)
	}
	err := s.calibrate(e.pairGaps(&s))
	return s, err
}
