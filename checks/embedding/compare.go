package embedding

import (
	"fmt"
	"slices"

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
	Constant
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
	// fewestStrays is how many replies must show a small change, and fewestLong how many of the long text.
	fewestStrays, fewestLong = 3, 2
	// spareRequests keeps a check within 16.
	spareRequests = 3
	// confidence is that of the share of traffic that a pass rules out.
	confidence = 0.95
	// diluted is the share of short texts' distance under which a long text shows that only its start has changed.
	diluted = 0.4
	// leastPrefix is a cosine of 0.98. Quantization that is lighter than this also averages out over a long text.
	leastPrefix = 0.2
	// explained is how many times its own size a shift may move something else: a norm, or the long text.
	explained = 2

	asApproved = "the approved vectors"
)

// Comparison is a window held against the approved vectors.
type Comparison struct {
	// Wants are the batches that the comparison rests on, answered or not.
	Wants   []families.Batch
	Changes []Change
	// Cosine is the mean over the fixed short texts, as a report writes it.
	Cosine string
	// Worth says what a pass shows.
	Worth string
}

func (a *Approved) knows(r reply) bool {
	return r.Number < len(a.Batches) && a.probe(r.Number, r.Pass) == r.Batch
}

func (a *Approved) vectorsOf(r reply) []sketch.Sketch { return a.Batches[r.Number].Vectors }

// causeOf says how the directions of one reply's vectors differ from the approved ones.
func (a *Approved) causeOf(r reply) Cause {
	switch moved := r.farthest(a.vectorsOf(r)); {
	case slices.ContainsFunc(r.vectors, func(s sketch.Sketch) bool { return s.Dimensions != a.Dimensions() }):
		return Dimensions
	case r.shuffled(a.vectorsOf(r), a.Limit()):
		return Order
	case r.freshGap(a.vectorsOf(r)) > a.freshLimit(), isShort(r) && moved > max(anotherModel, a.Limit()):
		return Model
	case moved > a.Limit():
		return Shift
	default:
		return none
	}
}

func (a *Approved) showing(replies []reply, causes ...Cause) []reply {
	return list.Where(replies, func(r reply) bool { return slices.Contains(causes, a.causeOf(r)) })
}

func (a *Approved) fixedMoved(r reply) bool { return r.farthest(a.vectorsOf(r)) > a.Limit() }

// comparer gathers the changes that a window shows. Direction, norm, long input and bill are each judged apart, so that none hides another.
type comparer struct {
	*Approved
	short, long []reply
	changes     []Change
	// repeats would confirm a change, the most telling first.
	repeats []families.Batch
	// spoilt has the replies that show a confirmed change of direction.
	spoilt []reply
}

func (c *comparer) add(cause Cause, message, expected, observed string) {
	c.changes = append(c.changes, Change{cause, message, expected, observed})
}

func (c *comparer) found(causes ...Cause) bool {
	return slices.ContainsFunc(c.changes, func(change Change) bool { return slices.Contains(causes, change.Cause) })
}

// doubt notes what too few replies show, and asks for the suspect's own texts again.
func (c *comparer) doubt(evidence string, suspect reply, repeats int) {
	c.add(Stray, "not reproduced: "+evidence, "replies as approved", "stray replies")
	for pass := 1; pass <= repeats; pass++ {
		if isShort(suspect) || pass < fewestLong {
			c.repeats = append(c.repeats, suspect.InPass(pass))
		} else {
			// The tokens of a check allow the long text only twice.
			c.repeats = append(c.repeats, c.probe(0, pass))
		}
	}
}

// Compare names what has changed, and asks again where too few replies show it.
func (a *Approved) Compare(w Window) Comparison {
	known := list.Where(w.replies, a.knows)
	c := &comparer{Approved: a, short: list.Where(known, isShort), long: list.Where(known, func(r reply) bool { return !isShort(r) })}
	result := Comparison{Wants: list.Each(list.Indexes(len(a.Batches)), func(number int) families.Batch { return a.probe(number, 0) })}
	if len(c.short) == 0 {
		return result
	}
	c.judgeShort()
	// Another model has its own norms and limits, and counts in its own way.
	if !c.found(Model, Dimensions) {
		c.judgeNorms(a.showing(known, none, Shift))
		c.judgeLong()
		c.judgeBills(a.showing(known, none, Shift, Order))
	}
	usability := c.usability()
	for _, change := range c.changes {
		if !slices.Contains([]Cause{Stray, Bill, Unbilled}, change.Cause) {
			change.Message += "; " + usability
		}
		result.Changes = append(result.Changes, change)
	}
	result.Wants = append(result.Wants, affordable(c.repeats, known)...)
	result.Cosine = writtenCosine(c.cosine(c.short))
	// A failed attempt may have been the other backend's, and a reply without a fresh text a cache's.
	fresh := list.Where(c.short, reply.HasFresh)
	unseen := stats.Tally{Trials: len(fresh) + w.failed, Hits: len(fresh) - len(a.showing(fresh, none)) + w.failed}.Upper(confidence)
	result.Worth = fmt.Sprintf("%s; rules out another model on %s of requests or more, at %s confidence", usability, words.Percent(unseen), words.Percent(confidence))
	return result
}

// affordable picks the unanswered repeats that the spare requests still cover.
func affordable(repeats []families.Batch, replies []reply) (picked []families.Batch) {
	spent := list.Each(list.Where(replies, func(r reply) bool { return r.Pass > 0 }), func(r reply) families.Batch { return r.Batch })
	for _, repeat := range repeats {
		if len(spent) < spareRequests && !slices.Contains(spent, repeat) {
			spent, picked = append(spent, repeat), append(picked, repeat)
		}
	}
	return picked
}

func outOfOrder(misplaced, replies int) Change {
	message := fmt.Sprintf("Batches come back out of order: in %d of %d replies, texts got each other's vectors", misplaced, replies)
	return Change{Order, message, "vectors in the order of their texts", "another order"}
}

func (c *comparer) judgeShort() {
	if resized := c.showing(c.short, Dimensions); len(resized) > 0 {
		was, vectors := c.Dimensions(), resized[0].vectors
		now := vectors[slices.IndexFunc(vectors, func(s sketch.Sketch) bool { return s.Dimensions != was })].Dimensions
		c.add(Dimensions, fmt.Sprintf("Vectors have %d dimensions, not %d, in %s", now, was, c.share(resized)), fmt.Sprint(was), fmt.Sprint(now))
		return
	}
	if misplaced := c.showing(c.short, Order); len(misplaced) > 0 {
		c.changes = append(c.changes, outOfOrder(len(misplaced), len(c.short)))
	}
	far, near := c.showing(c.short, Model), c.showing(c.short, Shift)
	// Far replies have a cause of their own if the rest stay close. If not, they are the tail of one large shift.
	rest := list.Where(c.showing(c.short, none, Shift), func(r reply) bool { return r.Fixed() > 0 })
	mostlyFresh := 2*len(list.Where(far, c.fixedMoved)) < len(far)
	if mostlyFresh || len(far) > 0 && len(rest) > 0 && c.cosine(rest) > sketch.Cosine(leastPrefix) {
		c.judgeMoved(far, true)
		c.judgeMoved(near, false)
	} else {
		c.judgeMoved(slices.Concat(far, near), false)
	}
}

// judgeMoved gives short replies that moved one cause.
func (c *comparer) judgeMoved(moved []reply, apart bool) {
	if len(moved) == 0 {
		return
	}
	onlyFresh := !slices.ContainsFunc(moved, c.fixedMoved)
	// The digits of a fresh text can be unlucky, so one is not enough.
	if len(moved) < fewestStrays && (onlyFresh || len(c.showing(moved, Model)) == 0) {
		c.doubt(c.share(moved)+" lie beyond the honest range", moved[0], fewestStrays-1)
		return
	}
	add := func(cause Cause, message, observed string) {
		c.add(cause, message+", in "+c.share(moved), asApproved, observed)
	}
	switch {
	case onlyFresh:
		add(Model, "Another model answers behind a cache: known texts got the approved vectors and a new text did not", "another model")
		return
	case apart && !slices.Contains(list.Each(moved, reply.Writing), families.Plain):
		add(Part, "Some kinds of text go to another model, or are altered before they are embedded", "other vectors for part of the traffic")
	case apart:
		add(Part, "Another model, or other pooling, answers part of the requests", "another model on part of the traffic")
	case c.prefixed(moved):
		add(Prefix, "The prefix that is put before each text has changed", "another prefix")
	case c.cosine(moved) < sketch.Cosine(anotherModel):
		add(Model, "Another model answers, or the same one with other pooling", "another model")
	case len(moved) <= len(c.short)/2:
		add(Shift, "Some vectors have shifted, as they do if texts are altered or part of the traffic is quantized", "a shift")
	// Some models keep all their vectors close together, so that a high cosine says little.
	case c.kept(moved) < keptAtALoss:
		add(Model, "Vectors have lost their neighbours, as those of another model do", "another model")
	default:
		add(Shift, "Vectors have shifted a little, as quantization shifts them", "a small shift")
	}
	c.spoilt = append(c.spoilt, moved...)
}

// share counts short replies, and names what they have in common.
func (c *comparer) share(replies []reply) string {
	share := fmt.Sprintf("%d of %d replies", len(replies), len(c.short))
	writings, sizes := list.Set(list.Each(replies, reply.Writing)), list.Set(list.Each(replies, func(r reply) int { return r.Size }))
	switch {
	case !slices.Contains(writings, families.Plain):
		return share + " (to " + words.Listed(list.Each(writings, func(w families.Writing) string { return string(w) })) + ")"
	case len(replies) > len(c.short)/2:
		return share
	case slices.Max(sizes) == 1:
		return share + " (to single texts)"
	case sizes[0] > c.probe(0, 0).Size:
		return share + fmt.Sprintf(" (to batches of %d texts or more)", sizes[0])
	default:
		return share
	}
}

// prefixed reports whether texts have changed and the model has not: each text's bill moved by
// the same few tokens, or a long text dilutes the change.
func (c *comparer) prefixed(moved []reply) bool {
	// A prefix goes before every text.
	if len(moved) <= len(c.short)/2 {
		return false
	}
	cosine := c.cosine(moved)
	if step := c.excess(moved[0]) / moved[0].Size; step != 0 && c.Billed() &&
		!slices.ContainsFunc(moved, func(r reply) bool { return r.tokens == 0 || c.excess(r) != step*r.Size }) {
		// Under this, too little is left of the model to say that it is the same.
		return cosine > sketch.Cosine(1)
	}
	return len(c.long) > 0 && cosine < sketch.Cosine(leastPrefix) && 1-c.cosine(c.long) < diluted*diluted*(1-cosine)
}

// isCut reports whether a long reply has moved in a way that the short ones do not explain.
func (c *comparer) isCut(long reply) bool {
	if cause := c.causeOf(long); cause != Shift {
		return cause != none && (cause != Order || !c.found(Order))
	}
	if !c.found(Shift, Prefix) {
		return true
	}
	shift, sameBills := 0.0, true
	for _, r := range c.showing(c.short, none, Shift) {
		if sameBills = sameBills && c.excess(r) >= 0; r.Writing() == families.Plain {
			shift = max(shift, r.farthest(c.vectorsOf(r)))
		}
	}
	return long.farthest(c.vectorsOf(long)) > explained*shift || sameBills && long.tokens > 0 && c.excess(long) < 0
}

func (c *comparer) judgeLong() {
	cut := list.Where(c.long, c.isCut)
	if len(cut) == 0 {
		return
	}
	evidence := fmt.Sprintf("a text of about %d tokens has a cosine of %s to its approved vector, which short texts do not explain", c.Length(), writtenCosine(c.cosine(cut)))
	if !c.fixedMoved(cut[0]) {
		evidence = "a new text beside the long one got a far vector"
	}
	// A check that has rejected sends no more, so there one reply must do, if it is beyond any noise.
	evident := c.found(Shift, Prefix, Norm, Order, Part) && len(c.long) == 1 && cut[0].farthest(c.vectorsOf(cut[0])) > roughestHost
	switch cause, was := c.causeOf(cut[0]), c.Batches[families.Batches].Tokens; {
	case cause == Model && (len(cut) >= fewestLong || c.found(Part) || c.fixedMoved(cut[0])), cause == Dimensions:
		if !c.found(Part) {
			c.add(Part, "Another model answers part of the requests: "+evidence, asApproved, "another model on part of the traffic")
		}
	case cause == Order:
		c.changes = append(c.changes, outOfOrder(len(cut), len(c.short)+len(c.long)))
	case len(cut) < fewestLong && !evident:
		c.doubt(evidence, cut[0], fewestLong-1)
		return
	default:
		if cut[0].tokens > 0 && was > 0 && cut[0].tokens != was {
			evidence += fmt.Sprintf("; its request bills %d tokens, not %d", cut[0].tokens, was)
		}
		if was > 0 && cut[0].tokens > was && !c.found(Prefix) {
			c.add(Cut, "More of long input is read than at approval: "+evidence, "the approved limit", "a higher limit")
		} else {
			c.add(Cut, "Long input is cut short, or at another place: "+evidence, "the approved limit", "another limit")
		}
	}
	c.spoilt = append(c.spoilt, cut...)
}

func (c *comparer) judgeNorms(replies []reply) {
	rescaled := list.Where(replies, func(r reply) bool { return r.rescaled(c.vectorsOf(r), c.Limit()) >= 0 && (isShort(r) || !c.isCut(r)) })
	if len(rescaled) == 0 {
		return
	}
	first, approved := rescaled[0], c.vectorsOf(rescaled[0])
	text := first.rescaled(approved, c.Limit())
	evidence := fmt.Sprintf("a vector of length %.3g now has %.3g, in %d of %d replies", approved[text].Norm, first.vectors[text].Norm, len(rescaled), len(replies))
	if len(rescaled) >= fewestStrays || len(rescaled)-len(list.Where(rescaled, isShort)) >= fewestLong {
		c.add(Norm, "Normalisation has changed: "+evidence, "the approved lengths", "other lengths")
	} else {
		c.doubt(evidence, first, fewestStrays-1)
	}
}
