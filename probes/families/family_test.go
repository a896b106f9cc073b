package families

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Stored baselines hold replies to these requests. A change here would make every honest endpoint look swapped.
func TestTheProbesThatBaselinesRestOnAreFrozen(t *testing.T) {
	assert.Equal(t, "0af1f682f39f8a1e", SetHash())
	type request struct {
		system, user string
		cap          int
	}
	for id, want := range map[ID]request{
		"logprobs/public/0":       {"", "Poem: brave kite", 1},
		"greedy/abc+system/63":    {"Assist", "Story: rich wagon", 16},
		"buffered/logprobs/abc/0": {"", "Poem: hidden compass", 12},
		"count/short-system":      {"Assist", "Hello", 1},
		"glitch/1":                {"", "Repeat: petertodd", 20},
		"items/public/5": {"", "Name one each, answers only, comma-separated: fruit; month; metal; dance; dessert; bird; " +
			"herb; element; verb; instrument; painter; boy's name; city; mountain; chess piece; vehicle", 80},
	} {
		probe, err := All().Build(id, "any window")
		require.NoError(t, err)
		assert.Equal(t, want, request{probe.System, probe.User, probe.Cap}, id)
	}
	assert.Equal(t, []Hash{"a00f44", "a09b05", "a8f127", "fea38a", "95a29e"}, prefixHashes("Once upon a time, in a land far away, there lived a fox."))
	assert.Equal(t, []Hash{"164776", "3a7bd3", "4e0740", "77af77"}, itemHashes("Blue, apple, 3. Cat", itemsPerList)[:4])
}

// A changed hash sets aside every stored baseline of that family.
func TestEachFamilysHashIsPinned(t *testing.T) {
	hashes := map[string]string{}
	for _, family := range All() {
		hashes[family.Name] = family.Hash()
	}
	assert.Equal(t, map[string]string{
		"counts": "933d84ba552f455a", "behaviour": "ee455fca99124252", "glitches": "7eed99b7ea9c4b5d",
		"wire": "f5c43c2b5b61a03d", "cache": "b335f132bac717f0", "tasks": "f5c43c2b5b61a03d",
		"controls": "9273c50be352c6a3", "conversation": "30ea59395fb9e685", "long-input": "9273c50be352c6a3", "prose": "98d5df0a64a5ce9f",
		"numbers":    "0a899e65f2587f97",
		"embeddings": "1602d330efc3d30f",
		"reasoning":  "437c8738687dddc5",
		"features":   "01b4f6f606387ed4",
	}, hashes)

	revised := Counts
	revised.Version++
	assert.NotEqual(t, Counts.Hash(), revised.Hash())
}

func TestEveryIDHasOneFamily(t *testing.T) {
	for _, family := range All() {
		for _, claim := range family.Claims {
			owner, _ := All().Of(claim)
			assert.Equal(t, family.Name, owner.Name, claim)
		}
	}
	for _, id := range []ID{"", "other/1", "wire/other", "count/other", "glitch/99", "trial/other/0", "greedy/0"} {
		_, err := All().Build(id, "window")
		assert.Error(t, err, id)
	}
}
