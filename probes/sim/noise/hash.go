package noise

// Mix folds value into a hash, with the finalizer of SplitMix64.
func Mix(hash, value uint64) uint64 {
	z := hash*0xd1342543de82ef95 + (value+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// MixText folds text into a hash.
func MixText(hash uint64, text string) uint64 {
	hash = Mix(hash, 0)
	for i := range len(text) {
		hash = (hash ^ uint64(text[i])) * 0x100000001b3
	}
	return Mix(hash, uint64(len(text)))
}

// Uniform maps a hash to [0, 1).
func Uniform(hash uint64) float64 { return float64(hash>>11) / (1 << 53) }
