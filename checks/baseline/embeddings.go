package baseline

import (
	"fmt"

	"driftgate/checks/embedding"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/probes/families"
)

// SetVectors makes this the baseline of an embedding model. Its signature has only the script, by which saved windows find it.
func (b *Baseline) SetVectors(vectors *embedding.Approved) {
	b.Vectors, b.Signature.Script = vectors, families.Script{Seed: vectors.Seed, Mode: families.Vectors}
	b.Enrolled = list.Set(b.Enrolled, []string{families.Embeddings.Name})
}

func (b *Baseline) embeddingChannels() []Usability {
	v := b.Vectors
	counts := Usability{finding.Tokens, true, fmt.Sprintf("input counts of %d batches", len(v.Batches))}
	if !v.Billed() {
		counts = Usability{finding.Tokens, false, "the endpoint reports no usage"}
	}
	return []Usability{counts, {finding.Vectors, true, fmt.Sprintf("%d dimensions; a cosine under %.5f to the approved vector is a change", v.Dimensions(), v.LeastCosine())}}
}
