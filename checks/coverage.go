package checks

import (
	"cmp"
	"fmt"
	"slices"

	"driftgate/checks/baseline"
	"driftgate/checks/behaviour"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/probes/families"
)

// Reasons why a kind of request is not covered.
const (
	notInQuick  = "not in --suite quick"
	notEnrolled = "`driftgate approve --add` enrols them"
	notServed   = "could not be measured at approval"
	otherAPI    = "approved through another API"
)

// whyNot says why the window leaves out a family of the default suite, or nothing if it does not.
func whyNot(in Input, family families.Family) string {
	switch {
	case in.Quick && in.Baseline.Has(family):
		return notInQuick
	case in.wireBaseline() == nil:
		return otherAPI
	case !in.Baseline.Has(family):
		return notEnrolled
	default:
		return ""
	}
}

// behaviourCoverage lists the kinds of request on which the window compares behaviour, and those on which it does not.
func behaviourCoverage(in Input) []finding.Coverage {
	b := in.Baseline
	if b == nil {
		return nil
	}
	signatures := list.Where(b.Signatures(), func(s *behaviour.Signature) bool { return !s.Empty() })
	cover := func(kind string, family families.Family, has func(*behaviour.Signature) bool) finding.Coverage {
		gap := whyNot(in, family)
		if gap == "" && !slices.ContainsFunc(signatures, has) {
			gap = notServed
		}
		return finding.Coverage{Kind: kind, Gap: gap}
	}
	coverage := []finding.Coverage{{Kind: "short prompts"}}
	if b.Signature.Empty() {
		coverage[0].Gap = notServed
	}
	for _, condition := range families.Conditions() {
		covered := cover(condition.Kind(), families.Conversation, func(s *behaviour.Signature) bool {
			// Where no temperature is taken, every request is sampled.
			return s.Meets(condition) || condition == families.WhenSampled && s.Setting == families.InConversation && !s.Greedy
		})
		if needs := map[families.Condition]string{families.WhenSampled: "needs logprobs", families.WithRoom: "needs a model that answers lists"}; covered.Gap == notServed {
			covered.Gap = cmp.Or(needs[condition], notServed)
		}
		coverage = append(coverage, covered)
	}
	if b.Signature.Mode == families.Logprobs {
		coverage = append(coverage, cover("requests without logprobs", families.Conversation, func(s *behaviour.Signature) bool { return s.Mode != families.Logprobs }))
	}
	return append(coverage, longCoverage(in, b, cover)...)
}

func longCoverage(in Input, b *baseline.Baseline, cover func(string, families.Family, func(*behaviour.Signature) bool) finding.Coverage) []finding.Coverage {
	isLong := func(s *behaviour.Signature) bool { return s.Setting == families.AfterLongInput }
	signatures := b.Signatures()
	enrolled := slices.IndexFunc(signatures, isLong)
	if enrolled < 0 || whyNot(in, families.LongInput) != "" {
		return []finding.Coverage{cover("long input", families.LongInput, isLong)}
	}
	length := signatures[enrolled].Length
	beyond := finding.Coverage{Kind: "longer input", Gap: "set `context`"}
	if in.Context > length {
		beyond = finding.Coverage{Kind: fmt.Sprintf("input up to %d tokens", in.Context), Gap: notEnrolled}
	}
	coverage := []finding.Coverage{{Kind: fmt.Sprintf("input up to about %d tokens", length)}, beyond}
	if mode := signatures[enrolled].Mode; mode != families.Logprobs && mode != families.Items {
		// One continuation says too little of the model.
		coverage = append(coverage, finding.Coverage{Kind: "another model on long input alone", Gap: "needs logprobs, or a model that answers lists"})
	}
	return coverage
}
