package sketch

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/floats"
)

func TestDistancesSurviveAtAnySize(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, dimensions := range []int{64, 384, 3072} {
		for _, step := range []float64{0.003, 0.02, 0.5} {
			a, b := make([]float64, dimensions), make([]float64, dimensions)
			for i := range a {
				// The offset is the common direction that real models' vectors have.
				a[i] = 1 + random.NormFloat64()
				b[i] = a[i] + step*random.NormFloat64()
			}
			cosine := floats.Dot(a, b) / floats.Norm(a, 2) / floats.Norm(b, 2)
			assert.InEpsilon(t, math.Sqrt(2-2*cosine), Of(a).Distance(Of(b)), 0.25, "%d dimensions, step %v", dimensions, step)
		}
	}
}

func TestAVectorWithoutDirectionIsInvalid(t *testing.T) {
	for _, vector := range [][]float64{nil, {0, 0}, {1, math.NaN()}, {math.Inf(1)}, {1e300}} {
		assert.False(t, Of(vector).Valid(), vector)
	}
}

// Locks hold sketches, so other signs would make every honest endpoint look swapped.
func TestTheSignsAreFrozen(t *testing.T) {
	s, signs := Of(slices.Repeat([]float64{1}, 24)), ""
	for bucket := range 24 {
		signs += map[bool]string{true: "+", false: "-"}[s.at(bucket) > 0]
	}
	assert.Equal(t, "+-+-+-+--+-+--+--++++++-", signs)
}
