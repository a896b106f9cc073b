package probes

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
		probe, err := build(id, "any window")
		require.NoError(t, err)
		assert.Equal(t, want, request{probe.System, probe.User, probe.Cap}, id)
	}
	assert.Equal(t, []Hash{"a00f44", "a09b05", "a8f127", "fea38a", "95a29e"}, prefixHashes("Once upon a time, in a land far away, there lived a fox."))
	assert.Equal(t, []Hash{"164776", "3a7bd3", "4e0740", "77af77"}, itemHashes("Blue, apple, 3. Cat")[:4])
}
