package families

import (
	"fmt"
	"strconv"
	"strings"
)

// DefaultLength passes 4,096 tokens, the commonest place for input to be cut, with room for a tokenizer that packs better.
const DefaultLength = 4300

// itemsPerLongList makes the one reply that a check buys say as much as three short ones.
const itemsPerLongList = 48

// LongInput is behaviour prompts at the end of a long text. Their ids give its length in tokens.
var LongInput = Family{
	Name: "long-input", Version: 1, Claims: []ID{ID(AfterLongInput)},
	Data: func() any { return words() },
	Build: func(id ID, _ string) (Probe, error) {
		size, base, _ := strings.Cut(id.Name(), "/")
		length, badLength := strconv.Atoi(size)
		probe, err := behaviourProbe(ID(base))
		if err != nil || badLength != nil || length <= 0 {
			return Probe{}, fmt.Errorf("unknown long probe %q", id)
		}
		if ID(base).Kind() == Items {
			probe.askList(seeded(ID(base).Name()), itemsPerLongList)
		}
		seed, _, _ := strings.Cut(ID(base).Name(), "/")
		// One seed gives one text, so a shorter probe is the start of a longer one, and prompt caches lower the cost.
		probe.User, probe.MayFail = passage(seeded(seed), length)+"\n\n"+probe.User, true
		if probe.Logprobs > 0 {
			// Another model can agree on one token by chance, and there are too few of these probes to wait for that to pass.
			probe.Cap, probe.Logprobs = passageTokensRead, passageTokensRead
		}
		return probe, nil
	},
}
