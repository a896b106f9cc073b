package checks

import (
	"fmt"
	"slices"

	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/internal/words"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

var (
	streamCorrupt = wireRule("stream-corrupt", finding.Reject, "Streams corrupt text",
		"Streamed replies hold U+FFFD where the same buffered ones do not. A hop decodes each chunk alone, and breaks the characters that span two.")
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

func (f features) featureStreams() []probes.Observation {
	return list.Where(f.Replies, func(o probes.Observation) bool { return o.Probe.Kind() == families.Feature && o.Sent.Stream })
}

func isProse(id probes.ID) bool {
	exercise, _ := families.ExerciseOf(id)
	return exercise == families.Echo || exercise == families.Story || exercise == families.OpenStory
}

func garbled(o probes.Observation) bool {
	if isProse(o.Probe) {
		return o.Score != nil && !window.FullMarks(o)
	}
	return o.Garbled > 0 && o.Finish != apis.FinishLength
}

// twinOf names the buffered request to hold a stream against.
func twinOf(id probes.ID) probes.ID { return id.As(families.Unstreamed) }

// cutShort reports whether a stream is shorter than at approval, and than every buffered twin.
func (f features) cutShort(o probes.Observation) bool {
	whole := f.approved.Replies[o.Probe].Bytes
	if o.Probe == families.Echo.ID(0) {
		// A model may leave out a remark that it made at approval.
		whole = min(whole, families.EchoedBytes)
	}
	for _, twin := range f.RepliesTo(twinOf(o.Probe)) {
		whole = min(whole, twin.Text.Bytes)
	}
	// Texts that run to the cap differ more in length than those that end by themselves.
	share := 0.85
	if o.Finish == apis.FinishLength || o.Probe != families.Echo.ID(0) {
		share = 0.6
	}
	return float64(o.Text.Bytes) < share*float64(whole)
}

// streamDefect is one way in which a stream can be spoilt.
type streamDefect struct {
	rule       finding.Rule
	cause, how string
	shows      func(probes.Observation) bool
}

func (f features) spoiltStreams() (result finding.Result) {
	if f.approved == nil || f.approved.Replies[families.Echo.ID(0)].Bytes == 0 {
		return result
	}
	defects := []streamDefect{{streamCut, "Streams are cut", "the streamed reply ends before the same buffered one does", f.cutShort}}
	if !f.approved.Garbles {
		defects = append(defects, streamDefect{streamCorrupt, "Streams corrupt text", "the streamed reply holds U+FFFD and the same buffered one does not", func(o probes.Observation) bool {
			return garbled(o) && !slices.ContainsFunc(f.RepliesTo(twinOf(o.Probe)), garbled)
		}})
	}
	if !slices.Contains(f.in.Baseline.Quirks, streamUnterminated.ID) {
		defects = append(defects, streamDefect{streamUnterminated, "Streams break off", "the stream closes without its end mark", func(o probes.Observation) bool {
			return o.Attempts == 1 && window.HasIncident(apis.NoEndMark)(o)
		}})
	}
	for _, defect := range defects {
		if result.Merge(f.pursue(defect)); len(result.Wants) > 0 || result.Has(defect.rule) {
			break
		}
	}
	return result
}

// pursue sends a suspect request streamed and buffered equally often. If streaming makes no
// difference, the 12 worst of those replies are all streams with a chance of 1 in 4,096.
func (f features) pursue(defect streamDefect) (result finding.Result) {
	const convincing = 12
	suspects := list.Where(f.featureStreams(), defect.shows)
	if len(suspects) == 0 {
		return result
	}
	// The echo is cheapest, but a fault between chunks may show only in a longer text.
	id, on := families.Echo.ID(0), func(id probes.ID) []probes.Observation { return list.Where(f.RepliesTo(id), defect.shows) }
	if story := families.Story.ID(0); len(on(id)) == 0 && len(on(story)) > 0 && len(f.RepliesTo(id)) > 2*convincing {
		id = story
	}
	streams, odd := len(f.RepliesTo(id)), len(on(id))
	// One stream in five is convincing by the last stage 999 times in 1,000. Each stage needs a few more to go on.
	for _, stage := range []struct{ spoilt, pairs int }{{0, 12}, {0, 36}, {2, 72}, {6, 128}} {
		if odd < stage.spoilt || odd >= convincing && streams <= len(f.RepliesTo(twinOf(id))) {
			break
		}
		pairs := max(stage.pairs, streams)
		if result.Wants = slices.Concat(f.Need(stage.pairs, id), f.Need(pairs, twinOf(id))); len(result.Wants) > 0 {
			// A longer text that the model itself ends early, or spoils, is cleared by a twin of its own.
			for _, o := range list.Where(suspects, func(o probes.Observation) bool { return o.Probe != id && o.Probe != families.OpenStory.ID(0) }) {
				result.Wants = append(result.Wants, f.Need(1, twinOf(o.Probe))...)
			}
			return result
		}
	}
	if odd > 0 {
		found := finding.Finding{
			Rule: defect.rule.ID, Expected: "whole streams", Observed: defect.how,
			Message: fmt.Sprintf("%s: in %d of %d tries, %s", defect.cause, odd, streams, defect.how),
		}
		if odd < convincing || len(f.RepliesTo(twinOf(id))) < streams {
			found.Subject, found.Rule, found.Message = found.Rule, finding.Unreproduced.ID, "not reproduced: "+found.Message
		}
		result.Findings = []finding.Finding{found}
	}
	return result
}
