package embedding

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/stat"

	"driftgate/checks/internal/list"
	"driftgate/checks/internal/words"
	"driftgate/checks/stats"
	"driftgate/probes/families"
	"driftgate/probes/sketch"
)

// Cause is a kind of change.
type Cause int

// Causes. Where a window shows several, the first is the one to report.
const (
	none Cause = iota
	Dimensions
	Model
	Order
	Shift
	Norm
	Part
	Prefix
	Cut
	Mixed
	Bill
	Unbilled
	// Stray is a small change in too few replies to be more than noise.
	Stray
)

// Change is one cause, with its evidence.
type Change struct {
	Cause                       Cause
	Message, Expected, Observed string
}

const (
	// fewestStrays is how many replies must show a small change, and fewestBills a higher bill.
	fewestStrays, fewestBills = 3, 2
	// confidence is that of the share of traffic that a pass rules out.
	confidence = 0.95
	// diluted is the share of short texts' distance under which a long text shows that only its start has changed.
	diluted = 0.4
	// leastPrefix is a cosine of 0.98. Quantization that is lighter than this also averages out over a long text.
	leastPrefix = 0.2
)

// Comparison is a window held against the approved vectors.
type Comparison struct {
	// Wants are the batches that the comparison rests on, answered or not.
	Wants   []families.Batch
	Changes []Change
	// Cosine is the mean over the fixed short texts.
	Cosine float64
	// Worth says what a pass shows.
	Worth string
}

func (a *Approved) knows(r reply) bool {
	return r.Number < len(a.Batches) && a.Batches[r.Number].Length == r.Length
}

// causeOf says how one reply's vectors differ from the approved ones.
func (a *Approved) causeOf(r reply) Cause {
	approved := a.Batches[r.Number].Vectors
	gaps := distances(r.vectors, approved)
	switch moved := slices.Max(fixed(gaps)); {
	case slices.ContainsFunc(r.vectors, func(s sketch.Sketch) bool { return s.Dimensions != a.Dimensions() }):
		return Dimensions
	case shuffled(r.vectors, approved, a.Limit()):
		return Order
	case gaps[len(gaps)-1] > a.freshLimit(), isShort(r) && moved > max(anotherModel, a.Limit()):
		return Model
	case moved > a.Limit():
		return Shift
	case rescaled(r.vectors, approved, a.Limit()):
		return Norm
	default:
		return none
	}
}

// comparer holds the replies that a baseline knows.
type comparer struct {
	*Approved
	short, long []reply
	// moved is the short replies that are not as approved.
	moved []reply
}

// Compare names what has changed, and asks again where too few replies show it.
func (a *Approved) Compare(w Window) Comparison {
	known := list.Where(w.replies, a.knows)
	c := comparer{Approved: a, short: list.Where(known, isShort), long: list.Where(known, func(r reply) bool { return !isShort(r) })}
	c.moved = list.Where(c.short, func(r reply) bool { return a.causeOf(r) != none })
	result := Comparison{Wants: list.Each(list.Indexes(len(a.Batches)), func(number int) families.Batch { return a.probe(number, 0) })}
	if len(c.short) == 0 {
		return result
	}
	change := c.shortChange()
	switch change.Cause {
	case Stray:
		for pass := 1; pass < fewestStrays; pass++ {
			result.Wants = append(result.Wants, a.probe(c.moved[0].Number, pass))
		}
		fallthrough
	case none:
		cut := list.Where(c.long, func(r reply) bool { return a.causeOf(r) != none })
		if len(cut) > 0 {
			result.Wants = append(result.Wants, a.probe(families.Batches, 1))
			result.Changes = append(result.Changes, c.longChange(cut))
		}
	}
	result.Changes = append(result.Changes, change)
	// Another model counts in its own way, and a prefix is billed.
	if change.Cause != Prefix && change.Cause != Model {
		result.Changes = append(result.Changes, c.billChange(list.Where(known, func(r reply) bool { return !slices.Contains([]Cause{Model, Dimensions}, a.causeOf(r)) })))
	}
	result.Changes = list.Where(result.Changes, func(change Change) bool { return change.Cause != none })
	result.Cosine = c.cosine(c.short)
	// A failed attempt may have been the other backend's.
	unseen := stats.Tally{Trials: len(c.short) + w.failed, Hits: len(c.moved) + w.failed}.Upper(confidence)
	result.Worth = fmt.Sprintf("%s; rules out another model on %s of requests or more, at %s confidence",
		c.usability(c.short), words.Percent(unseen), words.Percent(confidence))
	return result
}

func outOfOrder(misplaced, replies int) string {
	return fmt.Sprintf("Batches come back out of order: in %d of %d replies, texts got each other's vectors", misplaced, replies)
}

// shortChange gives all the short replies that moved one cause.
func (c comparer) shortChange() Change {
	if len(c.moved) == 0 {
		return Change{}
	}
	causes := list.Each(c.moved, c.causeOf)
	cause, first := slices.Min(causes), c.moved[slices.Index(causes, slices.Min(causes))]
	share := fmt.Sprintf("%d of %d replies", len(c.moved), len(c.short))
	onlyFresh := !slices.ContainsFunc(c.moved, c.fixedMoved)
	vectors := func(cause Cause, message, observed string) Change {
		return Change{cause, fmt.Sprintf("%s, in %s; %s", message, share, c.usability(c.moved)), "the approved vectors", observed}
	}
	switch {
	case cause == Dimensions:
		was := c.Dimensions()
		now := first.vectors[slices.IndexFunc(first.vectors, func(s sketch.Sketch) bool { return s.Dimensions != was })].Dimensions
		return Change{cause, fmt.Sprintf("Vectors have %d dimensions, not %d, in %s; stored vectors are no longer usable", now, was, share), fmt.Sprint(was), fmt.Sprint(now)}
	case cause == Order:
		return Change{cause, outOfOrder(len(c.moved), len(c.short)), "vectors in the order of their texts", "another order"}
	// The digits of a fresh text can be unlucky, so one is not enough.
	case (cause != Model || onlyFresh) && len(c.moved) < fewestStrays:
		return Change{Stray, fmt.Sprintf("not reproduced: %s lie beyond the honest range, at a cosine of %.5f", share, c.cosine(c.moved)), "the approved vectors", "stray vectors"}
	case cause == Norm:
		message := fmt.Sprintf("Normalisation has changed: a vector of length %.3g now has %.3g, in %s; stored vectors are usable by cosine, but not by dot product or distance",
			c.Batches[first.Number].Vectors[0].Norm, first.vectors[0].Norm, share)
		return Change{cause, message, "the approved lengths", "other lengths"}
	case onlyFresh:
		message := fmt.Sprintf("Another model answers behind a cache: in %s, known texts got the approved vectors and a new text did not; stored vectors are no longer usable", share)
		return Change{Model, message, "the approved vectors", "another model"}
	case len(c.moved) < len(c.short) && cause == Model:
		return vectors(Part, "Another model, or other pooling, answers part of the requests", "another model on part of the traffic")
	case c.prefixed():
		return vectors(Prefix, "The prefix that is put before each text has changed", "another prefix")
	case c.cosine(c.moved) < sketch.Cosine(anotherModel):
		return vectors(Model, "Another model answers, or the same one with other pooling", "another model")
	default:
		return vectors(Shift, "Vectors have shifted a little, as quantization shifts them", "a small shift")
	}
}

func (c comparer) fixedMoved(r reply) bool {
	return farthest(r.vectors, c.Batches[r.Number].Vectors) > c.Limit()
}

// prefixed reports whether texts have changed and the model has not: each text's bill moved by
// the same few tokens, or a long text dilutes the change.
func (c comparer) prefixed() bool {
	cosine := c.cosine(c.moved)
	steps := map[int]bool{}
	for _, r := range c.moved {
		steps[r.tokens-c.Batches[r.Number].Tokens] = true
	}
	if step := slices.Collect(maps.Keys(steps))[0]; len(steps) == 1 && step != 0 && step%c.moved[0].Size() == 0 && c.Billed() && c.moved[0].tokens > 0 {
		// Under this, too little is left of the model to say that it is the same.
		return cosine > sketch.Cosine(1)
	}
	return len(c.long) > 0 && cosine < sketch.Cosine(leastPrefix) && 1-c.cosine(c.long) < diluted*diluted*(1-cosine)
}

// longChange is for long replies that moved while the short ones did not.
func (c comparer) longChange(cut []reply) Change {
	evidence := fmt.Sprintf("a text of about %d tokens has a cosine of %.4f to its approved vector, while short ones are as approved", c.Length(), c.cosine(cut))
	switch cause := c.causeOf(cut[0]); {
	case cause == Model && (len(cut) > 1 || c.fixedMoved(cut[0])), cause == Dimensions:
		return Change{Part, "Another model answers part of the requests: " + evidence, "the approved vectors", "another model on part of the traffic"}
	case cause == Order:
		return Change{Order, outOfOrder(len(cut), len(c.short)+len(c.long)), "vectors in the order of their texts", "another order"}
	case len(cut) == 1:
		return Change{Stray, "not reproduced: " + evidence, "the approved vectors", "stray vectors"}
	}
	if was := c.Batches[families.Batches].Tokens; cut[0].tokens > 0 && was > 0 && cut[0].tokens != was {
		evidence += fmt.Sprintf("; its request bills %d tokens, not %d", cut[0].tokens, was)
		if cut[0].tokens > was {
			return Change{Cut, "More of long input is read than at approval: " + evidence, "the approved limit", "a higher limit"}
		}
	}
	return Change{Cut, "Long input is cut short, or at another place: " + evidence, "the approved limit", "another limit"}
}

func (c comparer) billChange(replies []reply) Change {
	var dearer, unbilled, was, now int
	for _, r := range replies {
		approved := c.Batches[r.Number].Tokens
		switch {
		case approved == 0:
		case r.tokens == 0:
			unbilled++
		// A long text that is read further is billed for more.
		case r.tokens > approved && (isShort(r) || c.causeOf(r) == none):
			dearer, was, now = dearer+1, was+approved, now+r.tokens
		}
	}
	excess := fmt.Sprintf("input counts are %s high in %d of %d replies", words.Percent(float64(now-was)/float64(max(was, 1))), dearer, len(replies))
	switch {
	case dearer >= fewestBills:
		return Change{Bill, "Overbilled: " + excess, words.Plural(was, "token"), words.Plural(now, "token")}
	case unbilled >= fewestBills:
		return Change{Unbilled, fmt.Sprintf("%d of %d replies state no usage, which they did at approval", unbilled, len(replies)), "usage", "none"}
	case dearer > 0:
		return Change{Stray, "not reproduced: " + excess, words.Plural(was, "token"), words.Plural(now, "token")}
	default:
		return Change{}
	}
}

// cosine is the mean over the replies' fixed texts.
func (c comparer) cosine(replies []reply) float64 {
	var cosines []float64
	for _, r := range replies {
		cosines = append(cosines, list.Each(fixed(distances(r.vectors, c.Batches[r.Number].Vectors)), sketch.Cosine)...)
	}
	return stat.Mean(cosines, nil)
}

// neighbours is how many nearest neighbours are compared.
const neighbours = 3

// kept searches the approved vectors with each new one, and returns the share of the approved one's neighbours that it finds.
func (c comparer) kept(replies []reply) float64 {
	var found stats.Tally
	for _, r := range replies {
		var stored []sketch.Sketch
		for number, batch := range c.Batches[:families.Batches] {
			if number != r.Number {
				stored = append(stored, batch.Vectors...)
			}
		}
		nearest := func(query sketch.Sketch) []int {
			gaps, order := list.Each(stored, query.Distance), list.Indexes(len(stored))
			slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(gaps[a], gaps[b]) })
			return order[:neighbours]
		}
		for i, vector := range fixed(r.vectors) {
			now := nearest(vector)
			for _, neighbour := range nearest(c.Batches[r.Number].Vectors[i]) {
				found.Add(slices.Contains(now, neighbour))
			}
		}
	}
	return found.Rate()
}

// usability says whether vectors that were stored at approval can still be searched with new ones.
func (c comparer) usability(replies []reply) string {
	// usable is the cosine of a good 8-bit copy.
	const usable = 0.98
	cosine, state := c.cosine(replies), "no longer usable"
	if cosine >= usable {
		state = "still usable"
	} else if cosine >= sketch.Cosine(anotherModel) {
		state = "usable at a loss"
	}
	return fmt.Sprintf("stored vectors are %s: the cosine to the approved ones is %.4f, and %s of nearest neighbours stay the same", state, cosine, words.Percent(c.kept(replies)))
}
