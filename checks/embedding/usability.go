package embedding

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"driftgate/checks/internal/list"
	"driftgate/checks/internal/words"
	"driftgate/checks/stats"
	"driftgate/probes/families"
	"driftgate/probes/sketch"
)

const (
	// neighbours is how many nearest neighbours are compared.
	neighbours = 3
	// usableCosine and usableKept are a little under those of an 8-bit copy.
	usableCosine, usableKept = 0.98, 0.8
	// keptAtALoss is where a search finds more wrong neighbours than right ones.
	keptAtALoss = 0.5
)

// grade is how well stored vectors can be searched with new ones. Higher is worse.
type grade int

const (
	usable grade = iota
	lossy
	unusable
)

func (g grade) String() string {
	return [...]string{"still usable", "usable at a loss", "no longer usable"}[g]
}

func gradeOf(cosine, kept float64) grade {
	switch {
	case cosine < sketch.Cosine(anotherModel), kept < keptAtALoss:
		return unusable
	case cosine < usableCosine, kept < usableKept:
		return lossy
	default:
		return usable
	}
}

// writtenCosine rounds down, so that only unmoved vectors read as 1.
func writtenCosine(cosine float64) string {
	// rounding is what a sketch's own adds.
	const rounding = 1e-7
	return fmt.Sprintf("%.5f", math.Floor((cosine+rounding)*1e5)/1e5)
}

// cosine is the mean over the replies' fixed texts, or over fresh ones if they have no other.
func (a *Approved) cosine(replies []reply) float64 {
	var gaps, fresh []float64
	for _, r := range replies {
		gaps, fresh = append(gaps, r.gaps(a.vectorsOf(r))...), append(fresh, r.freshGap(a.vectorsOf(r)))
	}
	if len(gaps) == 0 {
		gaps = fresh
	}
	return stat.Mean(list.Each(gaps, sketch.Cosine), nil)
}

// kept searches the approved vectors with each new one, and returns the share of the approved one's neighbours that it finds.
func (a *Approved) kept(replies []reply) float64 {
	var found stats.Tally
	for _, r := range replies {
		var stored []sketch.Sketch
		for number, batch := range a.Batches[:families.Batches] {
			// Foreign texts may share one vector, among whose copies any order is right.
			if number != r.Number && !a.probe(number, 0).Writing().Foreign() {
				stored = append(stored, batch.Vectors...)
			}
		}
		nearest := func(query sketch.Sketch) []int {
			gaps, order := list.Each(stored, query.Distance), list.Indexes(len(stored))
			slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(gaps[a], gaps[b]) })
			return order[:neighbours]
		}
		for i, vector := range r.vectors[:max(r.Fixed(), 1)] {
			if i == r.Fixed() && slices.ContainsFunc(replies, func(r reply) bool { return r.Fixed() > 0 }) {
				break
			}
			now := nearest(vector)
			for _, neighbour := range nearest(a.vectorsOf(r)[i]) {
				found.Add(slices.Contains(now, neighbour))
			}
		}
	}
	return found.Rate()
}

func subjectOf(r reply) string {
	if isShort(r) {
		return string(r.Writing())
	}
	return "long input"
}

// usability says whether vectors that were stored at approval can still be searched with new ones. The worst change decides.
func (c *comparer) usability() string {
	const stored = "stored vectors are "
	if c.found(Order) {
		return "vectors that were stored through it are not usable"
	}
	if c.found(Dimensions) || c.found(Model) && len(c.spoilt) == 0 {
		return stored + unusable.String()
	}
	measured := c.spoilt
	if len(measured) == 0 {
		measured = c.short
	}
	cosine, kept := c.cosine(measured), c.kept(measured)
	worst := gradeOf(cosine, kept)
	figures := fmt.Sprintf("the cosine to the approved ones is %s, and %s of nearest neighbours stay the same", writtenCosine(cosine), words.Percent(kept))
	// A mean hides one kind of text that fares worse.
	if kinds := list.Groups(c.spoilt, subjectOf); len(kinds) > 1 {
		lowest := slices.MinFunc(kinds, func(a, b []reply) int { return cmp.Compare(c.cosine(a), c.cosine(b)) })
		if own := gradeOf(c.cosine(lowest), 1); own > worst {
			worst = own
			figures += fmt.Sprintf(", but the cosine is %s for %s", writtenCosine(c.cosine(lowest)), subjectOf(lowest[0]))
		}
	}
	state := worst.String()
	switch {
	case c.found(Model, Part):
		worst, state = unusable, unusable.String()
	case len(c.spoilt) == 0 && worst != usable:
		// The endpoint's own noise is no change.
		worst, state = usable, "as usable as at approval"
	}
	if c.found(Norm) && worst != unusable {
		state = "not usable by dot product or distance, and by cosine " + state
	}
	return stored + state + ": " + figures
}
