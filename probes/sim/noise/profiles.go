package noise

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
)

// Profile is how one host's logits move on honest days. The zero value has no noise.
type Profile struct {
	Name string
	// Grid rounds logits to its multiples, if positive.
	Grid float64
	// Scatter is how far an ordinary reply lies from its prompt's mean, rounding included.
	Scatter float64
	// States is how many fixed states a prompt's replies hop among. Without any, scatter is Gaussian.
	States int
	// FarShare of replies lie FarSize away. The share goes from none to twice that, by the day.
	// They come on top of Scatter: gpt-4o-mini's alone would exceed its measured 0.19.
	FarShare, FarSize float64
	// MedianShift and LargestShift are distances between two days. A day moves every prompt, each its own way.
	MedianShift, LargestShift float64
	// TwoStates puts odd days LargestShift from even ones, and days of one kind MedianShift apart.
	TwoStates bool
}

// hostedStates is the "few dozen" distinct lists that a recorded prompt shows.
const hostedStates = 36

// Profiles returns ten hosts, as measured from TrackLLM's hourly logprobs (Timothee Chauvin): one
// prompt a host, over 4 to 8 quiet days. Far states were measured on gpt-4o-mini, and their size
// on azure-gpt-4o. The others are assumed: 2% of replies, at four times the scatter.
func Profiles() []Profile {
	return []Profile{
		{"gpt-4o-mini", 1.0 / 8, 0.19, hostedStates, 0.07, 0.8, 0.01, 0.17, false},
		{"azure-gpt-4o-mini", 1.0 / 8, 0.12, hostedStates, 0.02, 0.48, 0, 0.08, false},
		{"gpt-4.1", 1.0 / 4, 0.58, hostedStates, 0.02, 2.32, 0, 0.23, false},
		{"gpt-4.1-mini", 1.0 / 8, 0.21, hostedStates, 0.02, 0.84, 0.05, 0.16, false},
		{"gpt-4.1-nano", 1.0 / 8, 0.12, hostedStates, 0.02, 0.48, 0.01, 0.07, false},
		{"azure-gpt-4o", 1.0 / 4, 0.13, hostedStates, 0.02, 1.3, 0, 0.18, false},
		{"deepseek-v3", 1.0 / 8, 0.27, hostedStates, 0.02, 1.08, 0.07, 0.16, false},
		{"grok-3", 0, 0.30, hostedStates, 0.02, 1.2, 0.04, 0.17, false},
		{"llama-3.3-70b", 0, 0.18, hostedStates, 0.02, 0.72, 0.05, 0.08, false},
		{"qwen3-30b", 1.0 / 16, 0.34, hostedStates, 0.02, 1.36, 0.24, 0.65, true},
	}
}

// Named returns one of [Profiles].
func Named(name string) (Profile, error) {
	var names []string
	for _, profile := range Profiles() {
		names = append(names, profile.Name)
	}
	index := slices.Index(names, name)
	if index < 0 {
		return Profile{}, fmt.Errorf("host %q is not one of %v", name, names)
	}
	return Profiles()[index], nil
}

// Gaussian returns a profile with Gaussian scatter, in which any two days are equally far apart.
func Gaussian(scatter, betweenDays float64) Profile {
	return Profile{Name: "gaussian", Scatter: scatter, MedianShift: betweenDays, LargestShift: betweenDays}
}

// UnmarshalJSON takes the name of one of [Profiles], or the fields.
func (p *Profile) UnmarshalJSON(data []byte) (err error) {
	var name string
	if json.Unmarshal(data, &name) == nil {
		*p, err = Named(name)
		return err
	}
	type fields Profile
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode((*fields)(p))
}
