package training

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/checks/bank"
	"driftgate/checks/internal/list"
	"driftgate/probes/families"
)

// fileOf writes a run for every setting from each model. Models of one taste favour the same numbers.
func fileOf(tastes ...uint64) []byte {
	random := rand.New(rand.NewPCG(1, 1))
	var values []int
	var names, spans string
	for model, taste := range tastes {
		favourites := rand.New(rand.NewPCG(taste, 0)).Perm(families.LargestNumber)[:200]
		from := len(values)
		values = append(values, Settings)
		for range Settings * bank.Replies {
			values = append(values, families.FewestNumbers)
			for range families.FewestNumbers {
				values = append(values, 1+favourites[random.IntN(len(favourites))])
			}
		}
		names, spans = names+fmt.Sprintf(`,"m%d"`, model), spans+fmt.Sprintf(`,{"$f32":%d,"n":%d}`, from, len(values)-from)
	}
	header := fmt.Sprintf(`{"bank_built_at":"2026-01-02T03:04:05Z","model_ids":[%s],"rerank":[%s]}`, names[1:], spans[1:])
	file := append(binary.LittleEndian.AppendUint32(nil, uint32(len(header))), header...)
	file = append(file, make([]byte, -len(file)&(floatBytes-1))...)
	for plane := range floatBytes {
		file = append(file, list.Each(values, func(value int) byte { return byte(math.Float32bits(float32(value)) >> (8 * plane)) })...)
	}
	return file
}

func TestDamagedDataIsRefused(t *testing.T) {
	file := fileOf(1, 2)
	for _, damaged := range [][]byte{nil, []byte(`{"models":[]}`), file[:50], file[:len(file)-8]} {
		_, err := Decode(damaged)
		assert.ErrorIs(t, err, errLayout)
	}
}

func TestUnevenSettingsAreCutWhereLengthsChange(t *testing.T) {
	want := []int{0, 0, 1, 2, 3, 4, 4, 4, 5, 6, 7, 8, 9, 10, 11}
	runs := list.Each(want, func(setting int) [][]int { return [][]int{make([]int, 200+5*setting)} })
	runs[6][0] = runs[6][0][1:]
	assert.Equal(t, want, settingsOf(runs))
}

func TestAHeldOutSettingIsNamedWithoutBeingSeen(t *testing.T) {
	data, err := Decode(fileOf(1, 2, 3, 4, 5, 5))
	require.NoError(t, err)
	f := newFitter(data)
	without := f.fit(0, 1, 2, 3)
	folds := list.Each(list.Indexes(4), func(setting int) fold { return f.fold(without, setting) })
	calibrate(without, folds)
	assert.Equal(t, "2026-01-02", without.Date)
	assert.Equal(t, []string{"m0"}, without.Twins(0))
	assert.Equal(t, []string{"m4", "m5"}, without.Twins(5))
	for _, trial := range folds[0].trials {
		assert.True(t, folds[0].outcome(trial).RightGroup)
	}

	for i, run := range data.Runs {
		if run.Setting == 0 {
			data.Runs[i].Model = (run.Model + 1) % len(data.Models)
		}
	}
	assert.Equal(t, without.Models[0].Weights, newFitter(data).fit(0, 1, 2, 3).Models[0].Weights)
}

// A centre that still held the missing model would give it away, and flatter the figure for unlisted models.
func TestLeavingAModelOutMovesTheCentre(t *testing.T) {
	bankOf := func(means []complex128, at complex128) (*bank.Bank, bank.Position) {
		var centre complex128
		for _, mean := range means {
			centre += mean / complex(float64(len(means)), 0)
		}
		product := func(a, b complex128) float64 { return real(a-centre)*real(b-centre) + imag(a-centre)*imag(b-centre) }
		b := new(bank.Bank)
		for i, mean := range means {
			b.Models = append(b.Models, bank.Model{Group: i, Products: list.Each(means, func(other complex128) float32 { return float32(product(mean, other)) })})
		}
		return b, bank.Position{Products: list.Each(means, func(mean complex128) float64 { return product(mean, at) })}
	}
	means, at := []complex128{9 + 2i, 4 + 7i, -5 + 1i, 1 - 6i}, 8+3i
	whole, position := bankOf(means, at)
	got, nearest := fold{bank: whole}.unlisted(trial{Run{Model: 0}, position})
	rest, position := bankOf(slices.Clone(means[1:]), at)
	want := rest.Match(position)
	assert.Equal(t, 1, nearest)
	assert.InDeltaSlice(t, want.Behind, got.Behind, 1e-4)
	assert.InDelta(t, want.Reach, got.Reach, 1e-4)
}
