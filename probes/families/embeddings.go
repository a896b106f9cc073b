package families

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"driftgate/probes/apis"
)

// Vectors is the way to measure an embedding model.
const Vectors Kind = "vectors"

// Sizes of the embedding probes, which keep a check within 2,500 tokens even if it repeats its long text.
const (
	// Batches is how many different batches of short texts there are, each of shortTexts fixed ones and a fresh one.
	Batches, shortTexts = 12, 3
	// EmbeddedLength passes 512 tokens, the commonest limit of embedding engines.
	EmbeddedLength           = 600
	shortTokens, freshTokens = 9, 18
	// freshDigits are spaced, so that every tokenizer counts them alike whichever they are.
	freshDigits = 5
)

// Embeddings is batches of texts to embed. All but one of a batch are fixed by the seed. The last ends in digits
// that no cache has seen, so that its vector comes from the model and yet lies near the approved one.
var Embeddings = Family{
	Name: "embeddings", Version: 1, Claims: []ID{ID(Vectors)},
	Data: func() any { return []any{words(), Batches, shortTexts, shortTokens, freshTokens, freshDigits} },
	Build: func(id ID, window string) (Probe, error) {
		batch, known := ParseBatch(id)
		if !known {
			return Probe{}, fmt.Errorf("unknown embedding probe %q", id)
		}
		random := seeded(fmt.Sprint(batch.Seed, "/", batch.Number))
		var texts []string
		for range batch.Size() - 1 {
			texts = append(texts, passage(random, max(batch.Length, shortTokens)))
		}
		fresh, digits := passage(random, freshTokens), seeded(window+string(id))
		for range freshDigits {
			// T5's vocabulary has no " 0".
			fresh += " " + strconv.Itoa(between(digits, 1, 9))
		}
		return Probe{Prompt: apis.Prompt{Inputs: rotated(append(texts, fresh), batch.Pass)}, MayFail: batch.Length > 0}, nil
	},
}

// Batch names one request for embeddings.
type Batch struct {
	Seed   string
	Number int
	// Length is set, in tokens, for a batch that has one long text in place of the short ones.
	Length int
	// Pass counts repeats. Each sends the texts in another order.
	Pass int
}

// ID names the batch's probe.
func (b Batch) ID() ID {
	return ID(fmt.Sprintf("%s/%d/%d/%d/%s", Vectors, b.Number, b.Length, b.Pass, b.Seed))
}

// ParseBatch is the inverse of [Batch.ID].
func ParseBatch(id ID) (b Batch, known bool) {
	const numbers = 3
	parts := strings.SplitN(id.Name(), "/", numbers+1)
	if id.Kind() != Vectors || len(parts) <= numbers {
		return b, false
	}
	_, err := fmt.Sscan(strings.Join(parts[:numbers], " "), &b.Number, &b.Length, &b.Pass)
	b.Seed = parts[numbers]
	return b, err == nil && min(b.Number, b.Length, b.Pass) >= 0
}

// Size counts the batch's texts.
func (b Batch) Size() int {
	if b.Length > 0 {
		return 2
	}
	return shortTexts + 1
}

// InFirstOrder puts what came back for each text of a batch in the order of its first pass.
func InFirstOrder[T any](b Batch, results []T) []T {
	return rotated(results, len(results)-b.Pass%len(results))
}

func rotated[T any](items []T, by int) []T {
	by %= len(items)
	return slices.Concat(items[by:], items[:by])
}
