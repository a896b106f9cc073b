package checks

import (
	"cmp"
	"slices"

	"driftgate/checks/baseline"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/probes"
	"driftgate/probes/families"
	"driftgate/probes/reference"
)

// counts is what a window's input counts show.
type counts struct {
	// inputs holds each count probe's commonest input count.
	inputs map[string]int
	// vocabulary is the known family that counts alike, if any.
	vocabulary string
	// official is nil when the model's counts are not known.
	official *reference.Expectation
	// label is set when official is the tokenizer of the model that replies name, and not of the declared one.
	label string
	// maker is that of the declared model, if it is a closed one.
	maker *reference.Maker
	// asApproved is set while there is a baseline with counts, and none of the window's differs from it.
	asApproved bool
	// recounted is set when a longer request's count differs from approval, which has a finding of its own.
	recounted               bool
	variation               variation
	toBaseline, toReference countComparison
}

// countComparison sets replies' input counts against the expected ones.
type countComparison struct {
	pairs []CountPair
	// differing holds the replies whose count is not the expected one.
	differing []probes.Observation
	// rate is set when one percentage explains every count.
	rate *rateFit
}

func (c *countComparison) add(o probes.Observation, pair CountPair) {
	if c.pairs = append(c.pairs, pair); pair.differs() {
		c.differing = append(c.differing, o)
	}
}

func pairOf(o probes.Observation, name string, expected int) CountPair {
	return CountPair{Probe: name, Expected: expected, Reported: o.Usage.Input, system: o.Sent.System}
}

// readCounts takes a nil baseline or declared reference where there is none.
func readCounts(w *window.Index, b *baseline.Baseline, declared *reference.Expectation) counts {
	c := counts{inputs: inputCounts(w), official: declared, variation: readVariation(w)}
	c.vocabulary = vocabularyOf(c.inputs, declared)
	replies := w.BilledTo(comparableCounts()...)
	if declared == nil {
		c.label, c.official = labelsReference(replies)
		replies = list.Where(replies, func(o probes.Observation) bool { return o.Label == c.label })
	}
	if c.official != nil {
		// Under a label nothing says which modes were asked for.
		// Thinking that only an impossible bill attests excuses nothing.
		mayThink := func(o probes.Observation) bool { return o.Thought || o.Sent.Reasoning }
		if c.label != "" || slices.ContainsFunc(replies, mayThink) && len(unseenBeyondCap(w.Replies)) < fewestBeyondCap {
			c.official = new(c.official.WhileThinking())
		}
		c.toReference = countsAgainstReference(replies, c.official, c.variation.dateStep)
	}
	if b != nil {
		// A label never counts for an endpoint, so only the declared model excuses a date.
		c.toBaseline = countsAgainst(w, b, declared != nil && declared.EmbedsDate)
		c.asApproved = len(b.Counts) > 0 && len(c.toBaseline.differing) == 0
	}
	if c.asApproved && len(c.inputs) > 0 {
		// A short window has too few counts to name a vocabulary by itself.
		c.vocabulary = cmp.Or(c.vocabulary, b.Vocabulary)
	}
	return c
}

// closedMaker is nil unless the declared name is a closed model's. A reference that the user built overrules the name.
func closedMaker(in Input) *reference.Maker {
	if maker, closed := reference.MakerOf(in.Model); closed && !in.Deployment && (in.Reference == nil || in.Reference.AnyTemplate) {
		return &maker
	}
	return nil
}

// anotherMakers reports whether a closed model counts like a vocabulary that its maker has never used.
func (c counts) anotherMakers() bool {
	return c.maker != nil && c.vocabulary != "" && !slices.Contains(c.maker.Vocabularies, c.vocabulary)
}

// wrongVocabulary reports whether the counts are those of a known vocabulary that cannot be the model's.
func (c counts) wrongVocabulary() bool {
	return c.anotherMakers() || len(c.toReference.differing) > 0 && c.vocabulary != "" && c.vocabulary != c.official.Family
}

// shown picks the pairs that a report shows: the baseline's, unless only the reference's differ.
func (c counts) shown(b *baseline.Baseline) []CountPair {
	if b == nil || len(c.toBaseline.differing) == 0 && len(c.toReference.differing) > 0 {
		return c.toReference.pairs
	}
	return list.Where(c.toBaseline.pairs, func(pair CountPair) bool { return pair.differs() || b.Counts[pair.Probe] != 0 })
}

// systemSavesTokens reports whether a short system message replaces a longer default one.
func (c counts) systemSavesTokens() bool {
	return 0 < c.inputs[families.ShortSystem] && c.inputs[families.ShortSystem] < c.inputs[families.Hello]
}

// comparableCounts leaves out the probe that honest routes count differently.
func comparableCounts() []probes.ID {
	return list.Where(families.CountIDs(), func(id probes.ID) bool { return id.Name() != families.SpecialTokens })
}

func inputOf(o probes.Observation) int { return o.Usage.Input }

// inputCounts returns each count probe's commonest input count.
func inputCounts(w *window.Index) map[string]int {
	counts := map[string]int{}
	for _, id := range families.CountIDs() {
		if count, replies := list.Commonest(list.Each(w.BilledTo(id), inputOf)); replies > 0 {
			counts[id.Name()] = count
		}
	}
	return counts
}

func (p CountPair) excess() int   { return p.Reported - p.Expected }
func (p CountPair) differs() bool { return p.excess() != 0 }

func abs(n int) int { return max(n, -n) }

// deltasOf returns each separating probe's count less Hello's, which no chat template affects.
func deltasOf(counts map[string]int) map[string]int {
	deltas := map[string]int{}
	hello, measured := counts[families.Hello]
	for _, probe := range families.CountProbes() {
		if count, counted := counts[probe.Name]; measured && counted && probe.Separates {
			deltas[probe.Name] = count - hello
		}
	}
	return deltas
}

// deltaDistance counts the separating probes on which two vocabularies are not seen to agree.
func deltaDistance(a, b map[string]int) int {
	return len(list.Where(families.CountProbes(), func(probe families.CountProbe) bool {
		delta, measured := a[probe.Name]
		return probe.Separates && (!measured || delta != b[probe.Name])
	}))
}

// sameVocabulary allows one probe to differ. Known vocabularies differ on far more.
func sameVocabulary(a, b map[string]int) bool { return deltaDistance(a, b) <= 1 }

// vocabularyOf names the known family that counts like the endpoint, if there is one.
func vocabularyOf(inputs map[string]int, ref *reference.Expectation) string {
	deltas := deltasOf(inputs)
	families := reference.Families()
	if ref != nil {
		families = append([]reference.Expectation{*ref}, families...)
	}
	nearest := slices.MinFunc(families, func(a, b reference.Expectation) int {
		return deltaDistance(deltas, a.Deltas) - deltaDistance(deltas, b.Deltas)
	})
	if sameVocabulary(deltas, nearest.Deltas) {
		return nearest.Family
	}
	return ""
}
