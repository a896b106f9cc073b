package families

import (
	"fmt"
	"strings"

	"driftgate/probes/apis"
)

// WireProbes tests the protocol rather than the model.
var WireProbes = Family{
	Name: "wire", Version: 1, Claims: []ID{StopID, MalformedID, LearnID, TemperatureID},
	Data:  func() any { return []any{words().Frames, words().Adjectives, words().Nouns} },
	Build: wireProbe,
}

// Probes that exist once.
const (
	// StopID has a prompt that no cache has seen, and stop sequences that any reply meets.
	StopID ID = "wire/stop"
	// MalformedID provokes an error, to see what error bodies give away.
	MalformedID ID = "wire/malformed"
	// LearnID is sent in one dialect after another, to find the best.
	LearnID ID = "wire/learn"
	// TemperatureID is so open that sampled replies to it seldom agree.
	TemperatureID ID = "wire/temperature"
)

func wireProbe(id ID, window string) (Probe, error) {
	random := seeded(window)
	switch id {
	case StopID:
		user := fmt.Sprintf("%s %d", phrase(random), random.IntN(1000))
		return Probe{Prompt: apis.Prompt{User: user, Cap: variantCap, Stop: []string{"e", "a", "o"}}, Grade: stopsAtVowel, Answer: vowelsPassed}, nil
	case MalformedID:
		return Probe{Prompt: apis.Prompt{Cap: 1, Malformed: true}, MayFail: true}, nil
	case LearnID:
		return Probe{Prompt: apis.Prompt{User: phrase(random), Cap: 8, Logprobs: 1}, ShowsDialect: true}, nil
	case TemperatureID:
		return Probe{Prompt: apis.Prompt{User: "Six random nouns, nothing else", Cap: variantCap}}, nil
	default:
		return Probe{}, fmt.Errorf("unknown probe %q", id)
	}
}

// stopsAtVowel allows a few vowels, as some servers keep the token that held the stop.
func stopsAtVowel(reply apis.Reply) float64 {
	text := reply.Text
	return credit(strings.Count(text, "e")+strings.Count(text, "a")+strings.Count(text, "o") <= 4)
}

// vowelsPassed lists the stop sequences that a reply holds.
func vowelsPassed(text string) (passed []Hash) {
	for _, vowel := range []string{"e", "a", "o"} {
		if strings.Contains(text, vowel) {
			passed = append(passed, ShortHash(vowel))
		}
	}
	return passed
}

// Wire is the kind of the probes that exist once, here and in [Cache].
const Wire Kind = "wire"
