package reference

// PassageRate is what a vocabulary makes of the long probes' generated text.
type PassageRate struct {
	// Tokens is the count for each token of the text's nominal length, and Margin the factor by which it may be off.
	Tokens, Margin float64
}

// PassageRate reports false for a vocabulary that the text was not counted in. Each rate is the most of six
// random texts, by tiktoken 0.14.0 or ctok 1.3.0. The latter is a reconstruction, and so gets more room.
func (e Expectation) PassageRate() (PassageRate, bool) {
	const published, reconstructed = 1.03, 1.1
	rate, measured := map[string]PassageRate{
		"o200k": {1, published}, "cl100k": {1.01, published}, claude3: {1.06, reconstructed}, claude47: {1.64, reconstructed},
	}[e.Family]
	return rate, measured
}
