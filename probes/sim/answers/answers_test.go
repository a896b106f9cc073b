package answers_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes/sim/answers"
)

func load(t *testing.T, text string) (answers.Bank, error) {
	path := filepath.Join(t.TempDir(), "distributions.json")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return answers.Load(path)
}

func TestDrawsFollowTheFile(t *testing.T) {
	bank, err := load(t, "\ufeff"+`{"distributions": [
		{"model": "a", "task_id": "color-random", "lang": "en", "dist": {"blue": 0.7, "red": 0.3}},
		{"model": "a", "task_id": "city-random", "lang": "en", "dist": {"oslo": 1}},
		{"model": "b", "task_id": "color-random", "lang": "en", "dist": {}},
		{"model": "b", "task_id": "city-random", "lang": "en", "dist": {"lima": 1}}]}`)
	require.NoError(t, err)
	counts := map[string]int{}
	for draw := range uint64(1000) {
		counts[bank["a"].Draw("a Color", draw)]++
	}
	assert.InDelta(t, 700, counts["blue"], 45)
	assert.Equal(t, 1000, counts["blue"]+counts["red"])
	assert.Equal(t, "oslo", bank["a"].Draw("city", 0))
	assert.Equal(t, "lima", bank["b"].Draw("color", 0))
	assert.Contains(t, []string{"blue", "red", "oslo"}, bank["a"].Draw("cheese", 0))
}

func TestRefusesOtherFiles(t *testing.T) {
	for text, cause := range map[string]string{"{}": "holds no answers", "<html>": "invalid character"} {
		_, err := load(t, text)
		assert.ErrorContains(t, err, cause)
	}
}

func TestSyntheticModelsAreAsSureAsRecordedOnes(t *testing.T) {
	const items = 600
	favourite := func(model *answers.Model, item int) answers.Answer {
		return slices.MaxFunc(model.Distribution(fmt.Sprint("item", item)), func(a, b answers.Answer) int { return cmp.Compare(a.Share, b.Share) })
	}
	for seed := range uint64(5) {
		bank := answers.Synthetic(seed)
		for family, want := range map[string]float64{"sure": 0.89, "middling": 0.745, "loose": 0.555} {
			var sureness, shared float64
			for item := range items {
				first, second := favourite(bank[family+"-1"], item), favourite(bank[family+"-2"], item)
				if sureness += second.Share / items; first.Text == second.Text {
					shared += 1.0 / items
				}
			}
			assert.InDelta(t, want, sureness, 0.045, family)
			assert.InDelta(t, 0.7, shared, 0.2, family)
		}
	}
}
