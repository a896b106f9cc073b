package checks

import (
	"fmt"

	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/internal/words"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

var (
	reasoningLeaked = wireRule("reasoning-leaked", finding.Reject, "Reasoning leaks into the answer",
		"The text of replies begins with a think tag, and never did at approval. The server no longer parses reasoning out.")
	outputClamped = wireRule("output-clamped", finding.Reject, "Output is clamped",
		"Replies end for length well before they did at approval, under the same cap or none.")
)

func hasThinkTag(o probes.Observation) bool { return o.ThinkTag }

func (f features) leakedReasoning() (result finding.Result) {
	const habit = 4
	if offenders := list.Where(f.Replies, hasThinkTag); f.approved != nil && !f.approved.ThinkTags {
		f.Reproduce(&result, finding.Fault{Offenders: offenders, Needed: habit, Finding: finding.Finding{
			Rule: reasoningLeaked.ID, Expected: "answers without think tags", Observed: "a think tag",
			Message: fmt.Sprintf("Reasoning leaks into the answer: %d of %d replies begin with a think tag", len(offenders), len(f.Replies)),
		}})
	}
	return result
}

// clamped reports whether a reply ended for length well before it did at approval.
func (f features) clamped(o probes.Observation) bool {
	// A count that met the cap is exact. Estimates, short thinking and the bytes in as many tokens vary far more.
	const ofExact, ofRough = 0.9, 0.6
	then := f.approved.Replies[o.Probe]
	switch exact := abs(then.Output-o.Sent.Cap) <= mostInvisible/2 && (!thinks(o) || o.Probe == families.Marathon.ID(0)); {
	case o.Finish != apis.FinishLength:
		return false
	case !window.Billed(o) || then.Output == 0:
		return !thinks(o) && float64(o.Text.Bytes) < ofRough*float64(then.Bytes)
	case exact:
		return float64(o.Usage.Output) < ofExact*float64(then.Output)
	default:
		return o.Usage.Output > 0 && float64(o.Usage.Output) < ofRough*float64(min(then.Output, o.Sent.Cap))
	}
}

func (f features) clampedOutput() (result finding.Result) {
	if f.approved == nil {
		return result
	}
	for _, exercise := range []families.Exercise{families.Story, families.OpenStory, families.Marathon} {
		offenders := list.Where(f.RepliesTo(exercise.ID(0)), f.clamped)
		if len(offenders) == 0 {
			continue
		}
		first := offenders[0]
		end, request := words.Plural(first.Text.Bytes, "byte"), fmt.Sprintf("a cap of %d", first.Sent.Cap)
		if window.Billed(first) {
			end = words.Plural(first.Usage.Output, "token")
		}
		if leavesCapOpen(first) {
			request = "a request without a cap"
		}
		f.Reproduce(&result, finding.Fault{Offenders: offenders, Needed: 3, Finding: finding.Finding{
			Rule: outputClamped.ID, Expected: "replies as long as at approval", Observed: "replies of " + end,
			Message: fmt.Sprintf("Output is clamped: %s ends at %s, and went further at approval", request, end),
		}})
		break
	}
	return result
}
