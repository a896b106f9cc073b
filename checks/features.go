package checks

import (
	"fmt"
	"maps"
	"slices"

	"driftgate/checks/baseline"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/stats"
	"driftgate/probes"
	"driftgate/probes/families"
)

var featuresUnmeasured = finding.Rule{
	ID: "features-unmeasured", Verdict: finding.Insufficient, Default: finding.NotScored,
	Summary: "A kind of request that worked at approval kept failing",
	Reason:  "Errors that may be an outage kept it from being checked.",
	Remedy:  "Run again. If it persists, send the endpoint such a request by hand.",
}

var featuresCheck = Check{
	Name: "features", Question: "Does every part of a request reach the model, and every part of a reply come back?",
	Rules: []finding.Rule{
		inputCut, partDropped, reasoningLeaked, toolCallsLost, schemaIgnored, streamCorrupt, outputClamped,
		inputRecounted, cacheDiscountLost, featuresUnmeasured, inputLimited,
	},
}

// leftOut names what a window without the family does not cover.
const leftOut = "streams that break, tool calls, schemas, long output"

// features holds conversations, long input, tools, schemas and streams against approval.
type features struct {
	*window.Index
	in Input
	// approved is nil where the window has only itself to go by.
	approved *baseline.FeaturesPart
	counts   counts
	// recounted holds the longer requests whose input count is not the approved one.
	recounted []recount
	// longMoved is set when behaviour has changed after long input, and not on short prompts.
	longMoved bool
}

func readFeatures(w *window.Index, in Input, c counts, moved conduct) features {
	f := features{Index: w, in: in, counts: c}
	if b := in.wireBaseline(); b != nil && b.Has(families.Features) {
		f.approved = &b.Delivery
		f.recounted = f.recounts()
	}
	f.longMoved = slices.ContainsFunc(list.Indexes(len(moved.further)), func(i int) bool {
		return moved.main.Change == "" && moved.further[i].Change != "" && in.further()[i].Setting == families.AfterLongInput
	})
	return f
}

// gap says why the window leaves the family out, or nothing if it does not.
func (f features) gap() string {
	switch {
	case f.in.Quick:
		return notInQuick
	case f.in.Baseline == nil, f.in.Enrolling && f.in.wireBaseline() != nil:
		return ""
	default:
		return whyNot(f.in, families.Features)
	}
}

// run leaves out the rules that other checks have established, so that one fault has one finding.
func (f features) run(established []string, replayed bool) finding.Result {
	if gap := f.gap(); gap != "" {
		result := finding.Skip(gap)
		result.Coverage = []finding.Coverage{{Kind: leftOut, Gap: gap}}
		return result
	} else if replayed {
		return finding.Skip("replayed replies say nothing about the wire")
	}
	var result finding.Result
	// Each test also sees the effects of the faults that those before it look for, and so waits for them.
	for _, test := range []func() finding.Result{f.leakedReasoning, f.longInput, f.droppedParts, f.clampedOutput, f.spoiltStreams, f.misdecodedReplies, f.lostAbilities, f.recountedInput} {
		result.Merge(test())
		if len(result.Wants) > 0 || slices.ContainsFunc(result.Findings, func(found finding.Finding) bool {
			return found.Rule != inputLimited.ID && found.Rule != finding.Unreproduced.ID
		}) {
			break
		}
	}
	result.Findings = list.Where(result.Findings, func(found finding.Finding) bool { return !slices.Contains(established, found.Rule) })
	if result.Urgent = len(result.Wants) > 0; !result.Urgent && f.Opened() {
		result.Wants = f.routine()
	}
	result.Merge(f.lostDiscount())
	result.Findings = append(result.Findings, f.unmeasured()...)
	result.Coverage = f.coverage()
	summary := "requests and replies arrive as whole as at approval"
	if f.approved == nil {
		summary = "no earlier turn is dropped"
	}
	result.Conclude(slices.Concat([]finding.Rule{streamCut, streamUnterminated, streamUsageDiffers}, featuresCheck.Rules), "", summary)
	return result
}

// echoes brings the streams that can show a cut or a broken character to 14. A fault in one stream of five then shows in 95% of windows.
const echoes = 10

// routine lists what a window sends while nothing looks wrong.
func (f features) routine() []probes.ID {
	if f.approved == nil {
		return f.firstSight()
	}
	var wants []probes.ID
	for _, id := range f.enrolledProbes() {
		wants = append(wants, f.Need(1, id)...)
	}
	if slices.Contains(f.enrolledProbes(), families.Echo.ID(0)) {
		wants = append(slices.DeleteFunc(wants, func(id probes.ID) bool { return id == families.Echo.ID(0) }), f.Need(f.echoes(), families.Echo.ID(0))...)
	}
	if f.in.FullSuite && f.in.Enrolling {
		wants = append(wants, f.Need(1, families.Marathon.ID(0))...)
	}
	return wants
}

// echoes makes up for the streamed exercises that the model cannot do.
func (f features) echoes() int {
	idle := list.Where([]families.Exercise{families.StreamedCall, families.SchemaReply}, func(e families.Exercise) bool {
		return !slices.Contains(f.enrolledProbes(), e.ID(0))
	})
	return echoes + len(idle)
}

// enrolledProbes lists the probes of a check that were answered at approval.
func (f features) enrolledProbes() []probes.ID {
	exercises := []families.Exercise{families.Echo, families.Story, families.OpenStory, f.loop()}
	exercises = append(exercises, list.Where(f.approved.Working, func(e families.Exercise) bool { return e != f.loop() })...)
	if _, answered := f.approved.Replies[f.loop().ID(0)]; !answered {
		exercises = append(exercises, families.Chat)
	}
	if f.in.FullSuite {
		exercises = append(exercises, families.Marathon)
	}
	ids := list.Where(list.Each(exercises, func(e families.Exercise) probes.ID { return e.ID(0) }), func(id probes.ID) bool {
		_, answered := f.approved.Replies[id]
		return answered
	})
	if top := f.checkedLength(); top > 0 && !f.hasLongSignature() {
		ids = append(ids, families.RecallStart.ID(top))
	}
	return ids
}

// firstSight lists what a window without this family's baseline sends.
func (f features) firstSight() []probes.ID {
	wants := f.Need(1, families.Chat.ID(0), f.varied(families.EarlierTurns))
	if !f.in.Enrolling {
		// An approval has long probes of its own.
		return append(wants, f.Need(1, families.RecallStart.ID(f.in.length()))...)
	}
	// The twins show whether streaming makes a difference to the text.
	const forAMedian = 3
	echo, story := families.Echo.ID(0), families.Story.ID(0)
	wants = slices.Concat(wants, f.Need(forAMedian, echo), f.Need(1, story, twinOf(echo), twinOf(story)))
	if slices.ContainsFunc(f.RepliesTo(families.Echo.ID(0)), func(o probes.Observation) bool { return o.FirstTokenMS > 0 }) {
		// Only a true stream can be closed early.
		wants = append(wants, f.Need(1, families.OpenStory.ID(0))...)
	}
	if f.in.FullSuite {
		wants = append(wants, f.Need(1, families.Marathon.ID(0))...)
	}
	for _, a := range f.abilities() {
		wants = append(wants, f.enrolmentTrials(a.exercise)...)
	}
	for _, part := range f.parts()[1:] {
		if len(f.RepliesTo(f.plain(part))) > 0 {
			wants = append(wants, f.Need(1, f.varied(part))...)
		}
	}
	return wants
}

func (f features) unmeasured() (findings []finding.Finding) {
	if f.approved == nil {
		return nil
	}
	for _, id := range f.enrolledProbes() {
		exercise, _ := families.ExerciseOf(id)
		// A host may refuse a request that the model bungles, so other trials judge those.
		tried := slices.Contains(f.approved.Working, exercise) || exercise == families.RecallStart
		if len(f.RepliesTo(id)) > 0 || !f.GivenUp(id) {
			continue
		}
		// The end of the window says nothing of the probes that it cut off.
		if last := f.Asked(id)[len(f.Asked(id))-1]; !last.Failure.Cause.EndsAnyProbe() && (!window.Refused(last) || !tried && exercise != f.loop()) {
			findings = append(findings, finding.Finding{
				Rule: featuresUnmeasured.ID, Subject: string(exercise), Message: fmt.Sprintf("the %s probe failed: %s", exercise, last.Failure),
			})
		}
	}
	return findings
}

// seen is the baseline that the window is held against, or else the one that it would give.
func (f features) seen() baseline.FeaturesPart {
	if f.approved != nil {
		return *f.approved
	}
	part := baseline.FeaturesPart{
		Reaching:   list.Where(f.parts(), func(part families.Part) bool { return f.compareVaried(part).moved > 0 }),
		Garbles:    slices.ContainsFunc(f.featureStreams(), garbled),
		ThinkTags:  slices.ContainsFunc(f.Replies, hasThinkTag),
		Misdecodes: slices.ContainsFunc(f.Replies, misdecoded),
		CallFlaws:  f.callFlaws(),
	}
	echoes := f.bothWays(families.Echo.ID(0))
	part.Echoes = len(echoes) > 0 && len(list.Where(echoes, window.FullMarks)) == len(echoes)
	for _, a := range f.abilities() {
		if f.trialsOf(a.exercise).steady() {
			part.Working = append(part.Working, a.exercise)
		}
	}
	part.Replies = f.described()
	return part
}

// described has the first wording of each exercise that was answered.
func (f features) described() map[probes.ID]baseline.FeatureReply {
	replies := map[probes.ID]baseline.FeatureReply{}
	for _, id := range list.Where(f.Probes(), func(id probes.ID) bool { return id.Kind() == families.Feature && len(f.RepliesTo(id)) > 0 }) {
		if _, number := families.ExerciseOf(id); number == 0 {
			replies[id] = f.describe(id)
		}
	}
	return replies
}

// enrol keeps what an earlier approval found, and adds the probes that it lacks.
func (f features) enrol(b *baseline.Baseline) {
	if f.gap() != "" {
		return
	}
	part := f.seen()
	if search := f.searchLength(); search.fresh {
		part.InputLimit, part.InputWhole = search.limit(), 0
		if search.mishap == "" && slices.ContainsFunc(f.Replies, func(o probes.Observation) bool { return lengthOf(o.Probe) == search.broken }) {
			part.InputWhole = search.broken
		}
	}
	replies := f.described()
	maps.Copy(replies, part.Replies)
	part.Replies = replies
	b.Delivery, b.Enrolled = part, list.Set(b.Enrolled, []string{families.Features.Name})
}

func (f features) describe(id probes.ID) baseline.FeatureReply {
	replies, length := f.RepliesTo(id), func(o probes.Observation) int { return o.Text.Bytes }
	median := func(of []probes.Observation, size func(probes.Observation) int) int {
		return int(stats.Quantile(0.5, list.Each(of, func(o probes.Observation) float64 { return float64(size(o)) })))
	}
	billed := list.Where(replies, window.Billed)
	reply := baseline.FeatureReply{
		Input: map[string]int{}, Bytes: median(replies, length), BufferedBytes: median(f.RepliesTo(twinOf(id)), length),
		Output: median(billed, func(o probes.Observation) int { return o.Usage.Output }),
	}
	if texts := list.Set(list.Each(f.bothWays(id), textOf)); len(texts) == 1 && id == families.Echo.ID(0) {
		reply.Text = texts[0]
	}
	for _, own := range list.Groups(billed, window.RouteOf) {
		if len(list.Set(list.Each(own, inputOf))) == 1 {
			reply.Input[window.RouteOf(own[0])] = inputOf(own[0])
		}
	}
	return reply
}

func (f features) coverage() []finding.Coverage {
	if f.approved == nil && !f.in.Enrolling {
		return []finding.Coverage{{Kind: leftOut, Gap: noBaseline}}
	}
	seen := f.seen()
	var coverage []finding.Coverage
	cover := func(kind string, covered bool, gap string) {
		if covered {
			gap = ""
		}
		coverage = append(coverage, finding.Coverage{Kind: kind, Gap: gap})
	}
	for _, part := range allParts {
		whole, isPiece := wholeOf[part]
		// The judge lists turns, tools and system messages where they are covered, and a piece goes with its whole.
		listed := isPiece || part == families.EarlierTurns || part == families.ToolList
		if reaches := slices.Contains(seen.Reaching, part); !listed || !reaches && (whole == "" || slices.Contains(seen.Reaching, whole)) {
			cover(part.Words(), reaches, "added no input tokens at approval")
		}
	}
	for _, a := range f.abilities() {
		cover(a.kind, slices.Contains(seen.Working, a.exercise), "did not work steadily at approval")
	}
	if _, enrolled := seen.Replies[families.Marathon.ID(0)]; !f.in.FullSuite {
		cover("long output", false, "needs --suite full")
	} else {
		cover("long output", enrolled || len(f.RepliesTo(families.Marathon.ID(0))) > 0, "needs an approval with --suite full")
	}
	if !seen.Echoes && seen.Replies[families.Echo.ID(0)].Text == "" {
		cover("chunks that streams lose or repeat", false, "no steady text at approval")
	}
	if seen.Garbles || seen.Misdecodes {
		cover("broken characters in streams", false, "seen at approval")
	}
	if seen.ThinkTags {
		cover("think tags in answers", false, "seen at approval")
	}
	if seen.InputLimit > 0 {
		cover(fmt.Sprintf("input over about %s tokens", about(seen.InputLimit)), false, "cut or refused at approval")
	}
	return coverage
}

// established lists the rules under which the usage and protocol checks have reproduced a fault.
func established(wire []wireFault, bill billFaults, b *baseline.Baseline) (rules []string) {
	for _, f := range append(list.Each(wire, func(f wireFault) finding.Fault { return f.Fault }), bill.streams) {
		if len(f.Offenders) >= max(1, f.Needed) || b != nil && f.Rule == streamUnterminated.ID && slices.Contains(b.Quirks, f.Rule) {
			rules = append(rules, f.Rule)
		}
	}
	if slices.Contains(rules, capLowered.ID) && (b == nil || !slices.Contains(b.Quirks, capLowered.ID)) {
		rules = append(rules, outputClamped.ID)
	}
	return rules
}
