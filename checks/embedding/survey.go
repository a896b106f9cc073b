package embedding

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/checks/stats"
	"driftgate/probes/families"
	"driftgate/probes/sketch"
)

// apart is how many times the usual scatter a reply must lie out to belong to another cluster.
const apart = 10

// Survey is what a window shows without a baseline: whether its replies agree with each other.
type Survey struct {
	Changes []Change
	// Approved has the batches that were answered, and is whole once all were.
	Approved Approved
}

// Survey holds each batch's replies against the one that lies amid them.
func (w Window) Survey(seed string) Survey {
	s := Survey{Approved: Approved{Seed: seed}}
	groups := list.Groups(w.replies, func(r reply) families.Batch { return r.InPass(0) })
	slices.SortStableFunc(groups, func(a, b []reply) int { return cmp.Compare(a[0].Number, b[0].Number) })
	outlying := min(anotherModel, max(roughestHost, apart*usualScatter(groups)))
	var far, outliers, misplaced, dearer, absurd int
	for _, group := range groups {
		centre := slices.MinFunc(group, func(a, b reply) int { return cmp.Compare(remoteness(a, group), remoteness(b, group)) })
		// A cache of single texts bills less for the later replies, so the first one stands.
		first := slices.MinFunc(group, func(a, b reply) int { return cmp.Compare(a.Pass, b.Pass) })
		s.Approved.Batches = append(s.Approved.Batches, Batch{Length: centre.Length, Tokens: first.tokens, Vectors: centre.vectors})
		for _, r := range group {
			switch gap, freshGap := r.farthest(centre.vectors), r.freshGap(centre.vectors); {
			case r.shuffled(centre.vectors, outlying):
				misplaced++
			// No text's digits halve its cosine.
			case gap > anotherModel, freshGap > 1:
				far++
			case gap > outlying, r.rescaled(centre.vectors, outlying) >= 0:
				outliers++
			default:
				s.Approved.Scatter = max(s.Approved.Scatter, rounded(gap))
				s.Approved.FreshScatter = max(s.Approved.FreshScatter, rounded(freshGap))
			}
			if r.tokens > first.tokens && first.tokens > 0 {
				dearer++
			}
			if r.impossible() {
				absurd++
			}
		}
	}
	switch {
	case misplaced > 0 && far == 0:
		s.Changes = []Change{outOfOrder(misplaced, w.Replies())}
	case far > 0 || outliers >= fewestStrays:
		message := fmt.Sprintf("More than one backend answers: %d of %d replies lie apart from the others to the same texts", far+outliers+misplaced, w.Replies())
		s.Changes = []Change{{Mixed, message, "one backend", "several backends"}}
	case alike(groups, max(leastLimit, s.Approved.Scatter)):
		s.Changes = []Change{{Constant, "Different texts get the same vector, so no search can tell them apart", "a vector for each text", "one vector"}}
	case absurd >= fewestBills:
		s.Changes = []Change{{Bill, "Overbilled: " + impossibleBills(absurd, w.Replies()), "at most a token a byte", "more"}}
	case dearer >= fewestBills:
		s.Changes = []Change{{Bill, fmt.Sprintf("Overbilled: %d of %d replies bill more than an earlier one for as many tokens", dearer, w.Replies()), "one bill", "bills that vary"}}
	}
	return s
}

// alike reports whether most pairs of different English texts lie no farther apart than replies to one text do.
func alike(groups [][]reply, scatter float64) bool {
	var vectors []sketch.Sketch
	var same stats.Tally
	for _, group := range groups {
		if group[0].Writing() != families.Plain {
			continue
		}
		for _, vector := range group[0].vectors {
			for _, other := range vectors {
				same.Add(vector.Distance(other) <= scatter)
			}
			vectors = append(vectors, vector)
		}
	}
	return 2*same.Hits > same.Trials
}

func rounded(distance float64) float64 { return math.Round(distance*1e4) / 1e4 }

func remoteness(r reply, group []reply) (sum float64) {
	for _, other := range group {
		if sum += r.farthest(other.vectors); r.Fixed() == 0 {
			sum += r.freshGap(other.vectors)
		}
	}
	return sum
}

// usualScatter is the lower quartile of the distances from a short batch's reply to its nearest twin, which a second backend does not raise.
func usualScatter(groups [][]reply) float64 {
	var nearest []float64
	for _, group := range groups {
		for i, r := range group {
			if others := slices.Delete(slices.Clone(group), i, i+1); len(others) > 0 && isShort(r) && r.Fixed() > 0 {
				nearest = append(nearest, slices.Min(list.Each(others, func(other reply) float64 { return r.farthest(other.vectors) })))
			}
		}
	}
	if len(nearest) == 0 {
		return 0
	}
	slices.Sort(nearest)
	return nearest[len(nearest)/4]
}

// Fold returns the baseline with an admitted window's scatter in it. That is bounded, so that folds cannot creep to another model.
func (a *Approved) Fold(w Window) *Approved {
	folded := *a
	for _, r := range w.replies {
		if a.knows(r) {
			if distance := r.farthest(a.vectorsOf(r)); distance <= roughestHost {
				folded.Scatter = max(folded.Scatter, rounded(distance))
			}
		}
	}
	return &folded
}
