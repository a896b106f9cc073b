package families

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"driftgate/probes/apis"
)

// Kinds whose probes think as much as the user's traffic does. All others are curbed.
const (
	Puzzle     Kind = "reasoning"
	OwnRequest Kind = "request"
)

// PuzzleCap bounds the cost of one reply, and is above the least thinking budget that Anthropic's API takes.
const PuzzleCap = 2048

// The puzzle takes a few steps, so that an adaptive model thinks and more effort has something to do.
const puzzle = "Find the least whole number above %d with remainder %d modulo 7, %d modulo 11 and %d modulo 13. Give only the number."

// Reasoning is one puzzle that follows from a seed, asked at each effort.
var Reasoning = Family{
	Name: "reasoning", Version: 1, Claims: []ID{ID(Puzzle)},
	Data: func() any { return []any{puzzle, PuzzleCap} },
	Build: func(id ID, _ string) (Probe, error) {
		effort, seed, _ := strings.Cut(id.Name(), "/")
		if !slices.Contains([]apis.Effort{apis.AsConfigured, apis.LowEffort, apis.HighEffort}, apis.Effort(effort)) {
			return Probe{}, fmt.Errorf("unknown reasoning probe %q", id)
		}
		random := seeded(seed)
		user := fmt.Sprintf(puzzle, between(random, 2000, 9000), between(random, 1, 6), between(random, 1, 10), between(random, 1, 12))
		return Probe{Prompt: apis.Prompt{User: user, Cap: PuzzleCap, Effort: apis.Effort(effort)}, MayFail: true}, nil
	},
}

// PuzzleAt names the script's puzzle at an effort.
func (s Script) PuzzleAt(effort apis.Effort) ID {
	return ID(fmt.Sprintf("%s/%s/%s", Puzzle, effort, s.Seed))
}

// Requests is the user's own requests. Only their file can build them, so [All] leaves the family out.
var Requests = Family{
	Name: "requests", Version: 1, Claims: []ID{ID(OwnRequest)},
	Data:  func() any { return nil },
	Build: func(ID, string) (Probe, error) { return Probe{}, errors.New("the target has no such request") },
}
