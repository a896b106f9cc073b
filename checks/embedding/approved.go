// Package embedding compares an endpoint's vectors with the approved ones.
//
// A reply is many numbers with next to no noise, so one reply settles what a chat
// model needs dozens for. The work is in naming the cause, and in the share of traffic.
package embedding

import (
	"errors"
	"math"
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/probes"
	"driftgate/probes/families"
	"driftgate/probes/sketch"
)

// Distances between directions. docs/embeddings.md has the measurements that they lie between.
const (
	// leastLimit is several times the rounding of 16-bit floats.
	leastLimit = 0.006
	// hostedNoise, in each component, is the fourth decimal in which OpenAI's vectors vary between calls.
	hostedNoise = 3e-4
	// margin is how far beyond the largest distance at approval an honest reply may lie.
	margin = 1.5
	// roughestHost is the most that a host which is quiet on most calls is taken to add on others: a cosine of 0.9988.
	roughestHost = 0.05
	// anotherModel is a cosine of 0.85, which is under that of 4-bit copies.
	anotherModel = 0.55
	// leastNormChange is ten times the rounding of 16-bit floats, as a share of the norm.
	leastNormChange = 0.01
)

// Approved is what approval saw of an embedding model.
type Approved struct {
	Seed string `json:"seed"`
	// Scatter is the largest honest distance between vectors of one text, and FreshScatter that for texts that differ in their digits.
	Scatter      float64 `json:"scatter"`
	FreshScatter float64 `json:"fresh_scatter"`
	// Batches has the short ones, and then a long one if the endpoint took any.
	Batches []Batch `json:"batches"`
}

// Batch is the approved reply to one request. Its last vector is that of the fresh text.
type Batch struct {
	Length  int             `json:"length,omitempty"`
	Tokens  int             `json:"tokens,omitempty"`
	Vectors []sketch.Sketch `json:"vectors"`
}

// Validate rejects a stored baseline that cannot be compared with.
func (a *Approved) Validate() error {
	whole := a.Seed != "" && (len(a.Batches) == families.Batches || len(a.Batches) == families.Batches+1)
	for number, batch := range a.Batches {
		whole = whole && scorable(a.probe(number, 0), batch.Vectors) && batch.Length >= 0 && (batch.Length > 0) == (number == families.Batches)
	}
	if !whole {
		return errors.New("its embeddings are damaged")
	}
	return nil
}

func (a *Approved) probe(number, pass int) families.Batch {
	return families.Batch{Seed: a.Seed, Number: number, Length: a.Batches[number].Length, Pass: pass}
}

// Dimensions is the size of the approved vectors.
func (a *Approved) Dimensions() int { return a.Batches[0].Vectors[0].Dimensions }

// Length is that of the long text in tokens, or zero if there is none.
func (a *Approved) Length() int { return a.Batches[len(a.Batches)-1].Length }

// Billed reports whether the endpoint stated its usage.
func (a *Approved) Billed() bool { return a.Batches[0].Tokens > 0 }

// Limit is how far an honest vector of a fixed text may lie from the approved one.
func (a *Approved) Limit() float64 {
	return max(leastLimit, hostedNoise*math.Sqrt(float64(a.Dimensions())), margin*a.Scatter)
}

func (a *Approved) freshLimit() float64 { return max(anotherModel, margin*a.FreshScatter) }

// reply is a scorable reply, with its vectors in the order of the batch's first pass.
type reply struct {
	families.Batch
	vectors []sketch.Sketch
	// tokens is zero without usage.
	tokens, bytes int
}

func scorable(batch families.Batch, vectors []sketch.Sketch) bool {
	return len(vectors) == batch.Size() && !slices.ContainsFunc(vectors, func(s sketch.Sketch) bool { return !s.Valid() })
}

// Window is the replies to one seed's batches.
type Window struct {
	replies []reply
	// Unscorable counts the replies that lack a vector, and Cached those that a gateway marked as replayed.
	Unscorable, Cached int
	// failed counts the attempts at short batches that got no reply.
	failed int
}

// Read picks the replies to a seed's batches.
func Read(seed string, observations []probes.Observation) Window {
	var w Window
	for _, o := range observations {
		batch, known := families.ParseBatch(o.Probe)
		if !known || batch.Seed != seed {
			continue
		}
		if batch.Length == 0 {
			w.failed += len(o.FailedAttempts)
		}
		switch {
		case !o.OK():
		case !scorable(batch, o.Vectors):
			w.Unscorable++
		default:
			r := reply{Batch: batch, vectors: families.InFirstOrder(batch, o.Vectors), bytes: o.Sent.Bytes}
			if o.Usage != nil {
				r.tokens = o.Usage.Billed()
			}
			if w.replies = append(w.replies, r); o.CacheHit {
				w.Cached++
			}
		}
	}
	return w
}

// Replies counts the replies that could be scored.
func (w Window) Replies() int { return len(w.replies) }

func isShort(r reply) bool { return r.Length == 0 }

// fixed leaves out the fresh text.
func fixed[T any](ofTexts []T) []T { return ofTexts[:len(ofTexts)-1] }

func distances(vectors, others []sketch.Sketch) []float64 {
	return list.Each(list.Indexes(len(vectors)), func(i int) float64 { return vectors[i].Distance(others[i]) })
}

// farthest is the largest distance of a fixed text.
func farthest(vectors, others []sketch.Sketch) float64 {
	return slices.Max(fixed(distances(vectors, others)))
}

// shuffled reports whether vectors that are far from their own texts' are all those of other texts of the batch.
func shuffled(vectors, approved []sketch.Sketch, limit float64) bool {
	return farthest(vectors, approved) > max(limit, anotherModel) && !slices.ContainsFunc(fixed(approved), func(wanted sketch.Sketch) bool {
		return !slices.ContainsFunc(vectors, func(s sketch.Sketch) bool { return s.Distance(wanted) <= limit })
	})
}

// rescaled reports whether the norm of a fixed text's vector has changed.
func rescaled(vectors, approved []sketch.Sketch, limit float64) bool {
	return slices.ContainsFunc(fixed(list.Indexes(len(vectors))), func(i int) bool {
		return math.Abs(float64(vectors[i].Norm/approved[i].Norm)-1) > max(limit, leastNormChange)
	})
}

// LeastCosine is [Approved.Limit] as a cosine.
func (a *Approved) LeastCosine() float64 { return sketch.Cosine(a.Limit()) }
