package families

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"driftgate/probes/apis"
)

// Vectors is the way to measure an embedding model.
const Vectors Kind = "vectors"

// Sizes of the embedding probes, which keep a check within 2,500 tokens even if it repeats its long text and its largest batch.
const (
	// Batches is how many different batches of short texts there are.
	Batches = len(shapes)
	// EmbeddedLength passes 512 tokens, the commonest limit of embedding engines.
	EmbeddedLength           = 600
	shortTokens, freshTokens = 9, 18
	// freshDigits are spaced, so that every tokenizer counts them alike whichever they are.
	freshDigits = 5
	// modestBatch is under the five texts of Vertex AI's smallest limit.
	modestBatch = 4
)

// Writing is a kind of text, by its name in a report.
type Writing string

// The kinds of text that a router or a cleaning step may tell apart.
const (
	Plain     Writing = "plain English"
	Figures   Writing = "texts with digits"
	Source    Writing = "code"
	Shouted   Writing = "capitals and punctuation"
	Alphabets Writing = "Cyrillic and other alphabets"
	EastAsian Writing = "East Asian scripts"
)

// Foreign reports whether an English-only model may honestly give all such texts one vector.
func (w Writing) Foreign() bool { return w == Alphabets || w == EastAsian }

// forms are taken in turn. Each gets two nouns and two numbers.
var forms = map[Writing][]string{
	Figures:   {"%[1]s order %[3]d costs $%[4]d", "Call 555-%[3]d about %[1]s v%[4]d"},
	Source:    {"if (%[1]s_id != nil) {\n\t%[2]s++ }", "<b id=\"%[1]s\">%[2]s</b>"},
	Shouted:   {"URGENT: Where's MY %[1]s?!", "The %[1]s (NOT the %[2]s); OK..."},
	Alphabets: {"Где мой новый %[1]s", "أين أجد %[1]s اليوم", "Café für %[1]s, señor"},
	EastAsian: {"我想买新的 %[1]s", "%[1]s はどこですか", "%[1]s 주문 취소 🙂"},
}

type shape struct {
	Size    int
	Writing Writing
	// FreshAlone picks the fresh text, not a fixed one, where the batch has room for only one.
	FreshAlone bool
}

// shapes vary as real traffic does: a query goes alone, and documents go in batches.
var shapes = [...]shape{
	{4, Plain, false}, {4, Plain, false}, {2, Plain, true}, {1, Plain, false}, {1, Plain, true}, {16, Plain, false}, {8, Plain, true},
	{3, Figures, false}, {3, Source, false}, {3, Shouted, false}, {4, Alphabets, false}, {4, EastAsian, false},
}

// Embeddings is batches of texts to embed. All but one of a batch are fixed by the seed. The last ends in digits
// that no cache has seen, so that its vector comes from the model and yet lies near the approved one.
var Embeddings = Family{
	Name: "embeddings", Version: 1, Claims: []ID{ID(Vectors)},
	Data: func() any { return []any{words(), shapes, forms, shortTokens, freshTokens, freshDigits} },
	Build: func(id ID, window string) (Probe, error) {
		batch, known := ParseBatch(id)
		if !known {
			return Probe{}, fmt.Errorf("unknown embedding probe %q", id)
		}
		random := seeded(fmt.Sprint(batch.Seed, "/", batch.Number))
		var texts []string
		for place := range batch.Fixed() {
			texts = append(texts, batch.text(random, place))
		}
		if batch.HasFresh() {
			fresh, digits := passage(random, freshTokens), seeded(window+string(id))
			for range freshDigits {
				// T5's vocabulary has no " 0".
				fresh += " " + strconv.Itoa(between(digits, 1, 9))
			}
			texts = append(texts, fresh)
		}
		return Probe{Prompt: apis.Prompt{Inputs: rotated(texts, batch.Pass)}, MayFail: batch.Length > 0 || batch.Size > modestBatch}, nil
	},
}

// Batch names one request for embeddings.
type Batch struct {
	Seed   string
	Number int
	// Length is set, in tokens, for the batch after the short ones, which has one long text.
	Length int
	// Size counts its texts.
	Size int
	// Pass counts repeats. Each sends the texts in another order.
	Pass int
}

func (b Batch) shape() shape {
	if b.Number < Batches {
		return shapes[b.Number]
	}
	return shape{2, Plain, false}
}

func (b Batch) text(random *rand.Rand, place int) string {
	options := forms[b.Writing()]
	if options == nil {
		return passage(random, max(b.Length, shortTokens))
	}
	return fmt.Sprintf(options[place%len(options)], nouns(random, 1), nouns(random, 1), between(random, 1000, 9999), between(random, 10, 99))
}

// Sizes lists the batch's full size, and then those for an endpoint that refuses it.
func (b Batch) Sizes() []int {
	full := b.shape().Size
	return slices.Compact([]int{full, min(full, modestBatch), 1})
}

// Writing is the kind of the batch's fixed texts.
func (b Batch) Writing() Writing { return b.shape().Writing }

// HasFresh reports whether the batch ends in a fresh text.
func (b Batch) HasFresh() bool { return b.Size > 1 || b.shape().FreshAlone }

// Fixed counts the texts that the seed alone decides. They come first.
func (b Batch) Fixed() int {
	if b.HasFresh() {
		return b.Size - 1
	}
	return b.Size
}

// Valid reports whether there is such a batch.
func (b Batch) Valid() bool {
	return min(b.Number, b.Length, b.Pass) >= 0 && b.Number <= Batches && (b.Length > 0) == (b.Number == Batches) && slices.Contains(b.Sizes(), b.Size)
}

// InPass returns a repeat of the batch.
func (b Batch) InPass(pass int) Batch {
	b.Pass = pass
	return b
}

// ID names the batch's probe.
func (b Batch) ID() ID {
	return ID(fmt.Sprintf("%s/%d/%d/%d/%d/%s", Vectors, b.Number, b.Length, b.Size, b.Pass, b.Seed))
}

// ParseBatch is the inverse of [Batch.ID].
func ParseBatch(id ID) (b Batch, known bool) {
	const numbers = 4
	parts := strings.SplitN(id.Name(), "/", numbers+1)
	if id.Kind() != Vectors || len(parts) <= numbers {
		return b, false
	}
	_, err := fmt.Sscan(strings.Join(parts[:numbers], " "), &b.Number, &b.Length, &b.Size, &b.Pass)
	b.Seed = parts[numbers]
	return b, err == nil && b.Valid()
}

// InFirstOrder puts what came back for each text of a batch in the order of its first pass.
func InFirstOrder[T any](b Batch, results []T) []T {
	return rotated(results, len(results)-b.Pass%len(results))
}

func rotated[T any](items []T, by int) []T {
	by %= len(items)
	return slices.Concat(items[by:], items[:by])
}
