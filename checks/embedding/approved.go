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

// Batch is the approved reply to one request. The vector of a fresh text comes last.
type Batch struct {
	Length  int             `json:"length,omitempty"`
	Tokens  int             `json:"tokens,omitempty"`
	Vectors []sketch.Sketch `json:"vectors"`
}

// Validate rejects a stored baseline that cannot be compared with.
func (a *Approved) Validate() error {
	whole := a.Seed != "" && (len(a.Batches) == families.Batches || len(a.Batches) == families.Batches+1)
	for number, batch := range a.Batches {
		whole = whole && a.probe(number, 0).Valid() && scorable(a.probe(number, 0), batch.Vectors)
	}
	if !whole {
		return errors.New("its embeddings are damaged")
	}
	return nil
}

func (a *Approved) probe(number, pass int) families.Batch {
	return families.Batch{Seed: a.Seed, Number: number, Length: a.Batches[number].Length, Size: len(a.Batches[number].Vectors), Pass: pass}
}

// Dimensions is the size of the approved vectors.
func (a *Approved) Dimensions() int { return a.Batches[0].Vectors[0].Dimensions }

// Length is that of the long text in tokens, or zero if there is none.
func (a *Approved) Length() int { return a.Batches[len(a.Batches)-1].Length }

// LargestBatch counts the texts of the largest batch that the endpoint took.
func (a *Approved) LargestBatch() int {
	return slices.Max(list.Each(a.Batches, func(b Batch) int { return len(b.Vectors) }))
}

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
	return len(vectors) == batch.Size && !slices.ContainsFunc(vectors, func(s sketch.Sketch) bool { return !s.Valid() })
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
			// A fixed text alone is the same request every time, which a cache may honestly know.
			if w.replies = append(w.replies, r); o.CacheHit && batch.HasFresh() {
				w.Cached++
			}
		}
	}
	return w
}

// Replies counts the replies that could be scored.
func (w Window) Replies() int { return len(w.replies) }

func isShort(r reply) bool { return r.Length == 0 }

// gaps has the distance of each fixed text's vector from its counterpart.
func (r reply) gaps(others []sketch.Sketch) []float64 {
	return list.Each(list.Indexes(r.Fixed()), func(i int) float64 { return r.vectors[i].Distance(others[i]) })
}

// farthest is the largest distance of a fixed text, or zero without one.
func (r reply) farthest(others []sketch.Sketch) float64 {
	return slices.Max(append(r.gaps(others), 0))
}

// freshGap is the distance of the fresh text, or zero without one.
func (r reply) freshGap(others []sketch.Sketch) float64 {
	if !r.HasFresh() {
		return 0
	}
	return r.vectors[r.Fixed()].Distance(others[r.Fixed()])
}

// shuffled reports whether vectors that are far from their own texts' are all those of other texts of the batch, shifted a little or not.
func (r reply) shuffled(approved []sketch.Sketch, limit float64) bool {
	among := func(wanted, pool []sketch.Sketch, within float64) bool {
		return !slices.ContainsFunc(wanted, func(w sketch.Sketch) bool {
			return !slices.ContainsFunc(pool, func(s sketch.Sketch) bool { return s.Distance(w) <= within })
		})
	}
	// Both ways, as texts that a model cannot read share one vector.
	return r.farthest(approved) > max(limit, anotherModel) && among(approved[:r.Fixed()], r.vectors, max(limit, leastPrefix)) && among(r.vectors, approved, 1)
}

// rescaled returns a fixed text whose norm has changed by more than its change of direction explains, or -1.
func (r reply) rescaled(approved []sketch.Sketch, limit float64) int {
	gaps := r.gaps(approved)
	return slices.IndexFunc(list.Indexes(len(gaps)), func(i int) bool {
		return math.Abs(math.Log(float64(r.vectors[i].Norm/approved[i].Norm))) > max(limit, leastNormChange, explained*gaps[i])
	})
}

// LeastCosine is [Approved.Limit] as a cosine.
func (a *Approved) LeastCosine() float64 { return sketch.Cosine(a.Limit()) }
