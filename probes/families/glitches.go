package families

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"driftgate/probes/apis"
)

// Glitches asks for rare tokens to be repeated, which only some vocabularies stumble on.
var Glitches = Family{
	Name: "glitches", Version: 1, Claims: []ID{ID(Glitch)},
	Data:  func() any { return glitchTokens() },
	Build: func(id ID, _ string) (Probe, error) { return glitchProbe(id.Name()) },
}

// Glitch is the kind of the [Glitches] family.
const Glitch Kind = "glitch"

//go:embed data/glitches.json
var glitchesJSON []byte

var glitchTokens = frozen[[]string](glitchesJSON)

// GlitchIDs names every glitch probe.
func GlitchIDs() []ID {
	var ids []ID
	for index := range glitchTokens() {
		ids = append(ids, ID(fmt.Sprintf("%s/%d", Glitch, index)))
	}
	return ids
}

func glitchProbe(name string) (Probe, error) {
	index, err := strconv.Atoi(name)
	if err != nil || index < 0 || index >= len(glitchTokens()) {
		return Probe{}, fmt.Errorf("unknown glitch probe %q", name)
	}
	odd := glitchTokens()[index]
	repeats := func(reply apis.Reply) float64 { return credit(strings.Contains(reply.Text, odd)) }
	return Probe{Prompt: apis.Prompt{User: "Repeat: " + odd, Cap: 20}, MustAnswer: true, Grade: repeats}, nil
}
