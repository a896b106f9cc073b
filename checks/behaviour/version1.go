package behaviour

import (
	"errors"
	"fmt"
	"math"

	"driftgate/probes/families"
)

// Version1 is a signature as version 1 of the lock and the template holds it.
type Version1 struct {
	families.Script
	Shifted    Band     `json:"shifted"`
	Foreign    Band     `json:"foreign"`
	TypicalGap float64  `json:"typical_gap"`
	TellRate   float64  `json:"tell_rate"`
	Grid       float64  `json:"grid,omitempty"`
	Routes     []string `json:"routes"`
	ByRoute    bool     `json:"by_route,omitempty"`
	Prompts    []Prompt `json:"prompts"`
}

// Upgrade calibrates the stored samples afresh.
func (v Version1) Upgrade(day string) (Signature, error) {
	s := Signature{Script: v.Script, Days: []string{day}, Routes: v.Routes, Prompts: v.Prompts}
	if s.metric() == nil || s.Empty() && v.Shifted == (Band{}) {
		return s, nil
	}
	if v.Shifted.Cap <= 0 || max(v.Shifted.Cap, v.Foreign.Cap) > 0.5 || v.Shifted.Tolerance < 0 || v.Shifted.Tolerance > 1 {
		return s, errors.New("the signature's tolerances are out of range")
	}
	if err := s.validateSamples(); err != nil {
		return s, err
	}
	s.Noise.Hidden = s.unexplained(v.hiddenNoise())
	// What version 1 approved must go on gating, however noisy it was.
	if err := s.calibrate(false); len(s.Prompts) == 0 {
		return s, fmt.Errorf("its samples cannot be compared with: %w", err)
	}
	s.Range.ForeignCap = min(s.Range.ForeignCap, highestCap)
	return s, nil
}

// hiddenNoise recovers what cold and cached pairs showed, which version 1 kept only as wider bands.
func (v Version1) hiddenNoise() float64 {
	const (
		// The tolerance was three times the pairs' mean absolute difference, which is four fifths of a root mean square.
		floor, margin, meanOverRoot = 0.0352, 3, 0.8
		// Greedy pairs that forked raised the cap from under this to 1.75 times their rate.
		plainCap, headroom = 0.1, 1.75
	)
	switch {
	case v.Mode == families.Logprobs && v.Shifted.Tolerance > floor && v.Shifted.Tolerance > 4.6*v.TypicalGap:
		return v.Shifted.Tolerance / margin / meanOverRoot / math.Sqrt2
	case v.Mode == families.Greedy && v.Foreign.Cap > plainCap:
		return root(v.Foreign.Cap / headroom / 2)
	default:
		return 0
	}
}
