// Package sketch reduces an embedding of any size to 256 bytes that keep its distances to others.
//
// It is a count sketch (Charikar, Chen and Farach-Colton, 2002): components get fixed random signs and are
// summed into buckets. A distance is then off by about 6% of itself, however small it is.
package sketch

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

const (
	buckets = 128
	// bucketBytes makes rounding move a direction by 0.0001, a hundredth of what 8-bit weights do.
	bucketBytes = 2
)

// Sketch stands for one vector. The zero value is one that had no direction.
type Sketch struct {
	Dimensions int     `json:"dimensions"`
	Norm       float32 `json:"norm"`
	// Direction is a unit vector of little-endian 16-bit integers.
	Direction []byte `json:"direction"`
}

// Of sketches a vector.
func Of(vector []float64) Sketch {
	signs := rand.NewChaCha8([32]byte{})
	sums := make([]float64, buckets)
	for i, component := range vector {
		sums[i%buckets] += component * (float64(signs.Uint64()&1)*2 - 1)
	}
	norm, length := float32(floats.Norm(vector, 2)), floats.Norm(sums, 2)
	if !(norm > 0 && norm <= math.MaxFloat32 && length > 0) {
		return Sketch{}
	}
	s := Sketch{Dimensions: len(vector), Norm: norm}
	for _, sum := range sums {
		s.Direction = binary.LittleEndian.AppendUint16(s.Direction, uint16(int16(math.Round(sum/length*math.MaxInt16))))
	}
	return s
}

// Valid reports whether the sketch can be compared.
func (s Sketch) Valid() bool {
	return s.Dimensions > 0 && s.Norm > 0 && len(s.Direction) == buckets*bucketBytes
}

func (s Sketch) at(bucket int) float64 {
	return float64(int16(binary.LittleEndian.Uint16(s.Direction[bucket*bucketBytes:]))) / math.MaxInt16
}

// Distance is that between the directions of two valid sketches: 0 if they are the same, and √2 if they are unrelated.
func (s Sketch) Distance(other Sketch) float64 {
	if s.Dimensions != other.Dimensions {
		return math.Sqrt2
	}
	sum := 0.0
	for bucket := range buckets {
		gap := s.at(bucket) - other.at(bucket)
		sum += gap * gap
	}
	return math.Sqrt(sum)
}

// Cosine is that of two directions at a distance.
func Cosine(distance float64) float64 { return 1 - distance*distance/2 }
