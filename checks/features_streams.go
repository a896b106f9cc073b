package checks

import (
	"fmt"
	"slices"

	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/stats"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

var streamCorrupt = wireRule("stream-corrupt", finding.Reject, "Streams corrupt text",
	"Streamed replies hold broken characters, or other text than the same buffered ones. A hop decodes each chunk alone or in the wrong encoding, or loses or repeats chunks.")

func (f features) featureStreams() []probes.Observation {
	return list.Where(f.Replies, func(o probes.Observation) bool { return o.Probe.Kind() == families.Feature && o.Sent.Stream })
}

func isProse(id probes.ID) bool {
	exercise, _ := families.ExerciseOf(id)
	return exercise == families.Echo || exercise == families.Story || exercise == families.OpenStory
}

func garbled(o probes.Observation) bool {
	if isProse(o.Probe) {
		return marked(o, families.Garbled)
	}
	return o.Garbled > 0 && o.Finish != apis.FinishLength
}

func misdecoded(o probes.Observation) bool { return isProse(o.Probe) && marked(o, families.Misdecoded) }

// bothWays returns a probe's replies, streamed and buffered.
func (f features) bothWays(id probes.ID) []probes.Observation { return f.RepliesTo(id, twinOf(id)) }

// twinOf names the buffered request to hold a stream against.
func twinOf(id probes.ID) probes.ID { return id.As(families.Unstreamed) }

// cutShort reports whether a stream is shorter than at approval, and than every buffered twin.
func (f features) cutShort(o probes.Observation) bool {
	whole := f.approved.Replies[o.Probe].Bytes
	if marked(o, families.EchoHasEnd) && f.approved.Echoes {
		return false
	} else if o.Probe == families.Echo.ID(0) {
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

// altered reports whether an echo is not as all were at approval, while its buffered twins agree on something else.
// Where the model varies its remarks, only the line itself is compared.
func (f features) altered(o probes.Observation) bool {
	twins := f.RepliesTo(twinOf(o.Probe))
	switch then := f.approved.Replies[o.Probe].Text; {
	case o.Probe != families.Echo.ID(0):
		return false
	case then != "":
		texts := list.Set(list.Each(twins, textOf))
		return textOf(o) != then && len(texts) <= 1 && !slices.Contains(texts, textOf(o))
	default:
		return f.approved.Echoes && !window.FullMarks(o) && len(list.Where(twins, window.FullMarks)) == len(twins)
	}
}

// alteration says how most of the altered echoes differ.
func (f features) alteration() string {
	whole := f.approved.Replies[families.Echo.ID(0)].Bytes
	how, _ := list.Commonest(list.Each(list.Where(f.featureStreams(), f.altered), func(o probes.Observation) string {
		switch {
		case o.Text.Bytes < whole:
			return "the streamed reply lacks a piece of the same buffered one"
		case o.Text.Bytes > whole:
			return "the streamed reply repeats a piece, or has one that the same buffered one lacks"
		default:
			return "the streamed reply has other text than the same buffered one"
		}
	}))
	return how
}

// secondLook asks for more echoes when a streamed call or schema has slipped, as only echoes can show that a chunk was at fault.
func (f features) secondLook() []probes.ID {
	slipped := slices.ContainsFunc(f.RepliesTo(families.StreamedCall.ID(0), families.SchemaReply.ID(0)), func(o probes.Observation) bool { return !window.FullMarks(o) })
	if !slipped {
		return nil
	}
	return f.Need(2*echoes, families.Echo.ID(0))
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
	if !f.approved.Misdecodes {
		defects = append(defects, streamDefect{streamCorrupt, "Streams corrupt text", "the streamed reply is UTF-8 read as Latin-1 and the same buffered one is not", func(o probes.Observation) bool {
			return misdecoded(o) && !slices.ContainsFunc(f.RepliesTo(twinOf(o.Probe)), misdecoded)
		}})
	}
	if !slices.Contains(f.in.Baseline.Quirks, streamUnterminated.ID) {
		defects = append(defects, streamDefect{streamUnterminated, "Streams break off", "the stream closes without its end mark", func(o probes.Observation) bool {
			return o.Attempts == 1 && window.HasIncident(apis.NoEndMark)(o)
		}})
	}
	if !f.approved.Garbles {
		defects = append(defects, streamDefect{streamCorrupt, "Streams alter text", f.alteration(), f.altered})
	}
	for _, defect := range defects {
		if result.Merge(f.pursue(defect)); len(result.Wants) > 0 || result.Has(defect.rule) {
			return result
		}
	}
	if result.Merge(f.shortStories()); len(result.Wants)+len(result.Findings) == 0 {
		result.Wants = f.secondLook()
	}
	return result
}

// shortStories finds streams that all lose their last part, which the echo is too short to have. If streaming
// makes no difference, 8 streams are all shorter than 8 buffered replies with a chance of 1 in 12,870.
func (f features) shortStories() (result finding.Result) {
	// Stories of as many tokens differ by about a tenth in bytes.
	const convincing, share = 8, 0.9
	id := families.Story.ID(0)
	then, streams, twins := f.approved.Replies[id], f.RepliesTo(id), f.RepliesTo(twinOf(id))
	if len(streams) == 0 || then.BufferedBytes == 0 || slices.ContainsFunc(streams, thinks) {
		return result
	}
	length := func(o probes.Observation) float64 { return float64(o.Text.Bytes) }
	longest, whole := slices.Max(list.Each(streams, length)), float64(then.Bytes)
	for _, twin := range twins {
		// Streams that were the shorter at approval may stay so.
		whole = min(whole, length(twin)*min(1, stats.Share(then.Bytes, then.BufferedBytes)))
	}
	if longest >= share*whole {
		return result
	}
	if min(len(streams), len(twins)) < convincing {
		// One pair clears most chance results.
		result.Wants = f.Need(min(2*len(twins)+1, convincing), id, twinOf(id))
		return result
	}
	result.Findings = []finding.Finding{{
		Rule: streamCut.ID, Expected: "whole streams", Observed: "the streamed reply ends before the same buffered one does",
		Message: fmt.Sprintf("Streams are cut: %d streamed replies end by %.0f bytes, and the same buffered ones have %.0f or more",
			len(streams), longest, slices.Min(list.Each(twins, length))),
	}}
	return result
}

// misdecodedReplies finds the wrong encoding where buffered replies have it too.
func (f features) misdecodedReplies() (result finding.Result) {
	const habit = 4
	if offenders := list.Where(f.RepliesTo(twinOf(families.Echo.ID(0))), misdecoded); f.approved != nil && !f.approved.Misdecodes {
		f.Reproduce(&result, finding.Fault{Offenders: offenders, Needed: habit, Finding: finding.Finding{
			Rule: streamCorrupt.ID, Expected: "text in UTF-8", Observed: "UTF-8 read as Latin-1",
			Message: "Replies corrupt text: streamed or not, they are UTF-8 read as Latin-1, and were not at approval",
		}})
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
