package checks

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"driftgate/checks/baseline"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/stats"
	"driftgate/checks/thinking"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

const restoreEffort = "Find the hop that rewrites the effort with `driftgate trace`. If the change is wanted, run `driftgate approve --replace REASON`."

var (
	effortIgnored = finding.Rule{
		ID: "effort-ignored", Default: finding.Reject, Remedy: restoreEffort,
		Summary: "The reasoning effort is ignored",
		Reason:  "Low and high effort think equally long, or the switch that turned thinking off no longer does. The parameter is lost on the way.",
	}
	effortLowered = finding.Rule{
		ID: "effort-lowered", Default: finding.Reject, Remedy: restoreEffort,
		Summary: "The model thinks less than at approval",
		Reason:  "One puzzle, asked again and again, gets far shorter thinking than it did. A lower default effort or a smaller budget does this, and hard requests get worse answers.",
	}
	thinkingMissing = finding.Rule{
		ID: "thinking-missing", Default: finding.Reject, Remedy: restoreEffort,
		Summary: "A request for thinking gets none",
		Reason:  "It got thinking at approval, and now gets none however often it is asked.",
	}
	effortRaised = finding.Rule{
		ID: "effort-raised", Default: finding.Warn, Remedy: restoreEffort,
		Summary: "The model thinks much longer than at approval",
		Reason:  "Replies take longer and cost more. A higher default effort does this.",
	}
)

var reasoningCheck = Check{
	Name: "reasoning", Question: "Does the model think as long as it did, and is only that billed?",
	Rules: []finding.Rule{reasoningInvented, effortIgnored, thinkingMissing, effortLowered, effortRaised},
}

const (
	// Approval asks the puzzle pilotPuzzles times. A model that thinks gets enrolledPuzzles, and contrastPuzzles at low and at high effort.
	pilotPuzzles, enrolledPuzzles, contrastPuzzles = 3, 12, 4
	// A check asks once, and on a tell goes on to these. It can reject at the last three.
	secondLook, firstVerdict, secondVerdict, lastVerdict = 3, 8, 16, 32
	verdicts                                             = 3
	// keptPuzzles bounds what folding adds to a lock.
	keptPuzzles = 32
	// One level of effort less thinks about a third as long. A reply under shortTell of the approved length is a
	// tell: with a deviation of 0.3 in the log, 97% of those at the lower level are, and 13% of honest ones.
	shortTell = 0.7
	// muchShorter lies halfway to that level, and muchLonger is the least that counts as another level upward.
	muchShorter, muchLonger = 0.6, 2.0
	// beyondAFork takes the place of both where lengths are fixed. High to medium is just under it.
	beyondAFork = 0.45
	// doubtfulChance keeps a drop under watch that is too small or too unsure to reject.
	doubtfulChance = 0.1
	// beyondADay is the least drop that rejects. It is assumed that honest days differ by less.
	beyondADay = 2.0 / 3
)

// puzzleTell is the share of the approved length under which more replies are drawn. With a deviation
// of 0.3 in the log, a first reply is under it 95% of the time if thinking is halved, and 30% if it is not.
func puzzleTell(replies int) float64 {
	const one, few, many = 0.85, 0.8, 0.75
	switch {
	case replies < secondLook:
		return one
	case replies < firstVerdict:
		return few
	default:
		return many
	}
}

// reasoning compares a window's thinking with the baseline's.
type reasoning struct {
	*window.Index
	in Input
}

func (r reasoning) id(effort apis.Effort) probes.ID { return r.in.Script.PuzzleAt(effort) }

func (r reasoning) now(effort apis.Effort) thinking.Lengths {
	return thinking.Of(r.RepliesTo(r.id(effort)))
}

func (r reasoning) approved(effort apis.Effort) thinking.Lengths {
	return r.in.Baseline.Reasoning.Efforts[effort]
}

func (r reasoning) run(replayed bool) finding.Result {
	if replayed {
		return finding.Skip("replayed replies say nothing about thinking")
	}
	curbed := r.curbed()
	result := curbed.invented()
	result.Coverage = r.coverage()
	if !r.in.Quick && r.in.wireBaseline() != nil && r.Opened() && !result.Has(reasoningInvented) {
		result.Merge(r.judgeEfforts(curbed))
	}
	if !result.Has(reasoningInvented) && !result.Has(effortIgnored) && len(result.Wants) == 0 {
		result.Findings = append(result.Findings, curbed.switchIgnored()...)
	}
	// Thinking where there was none moves behaviour too, and the other checks would name only that.
	result.Urgent = curbed.risen
	summary := "no new thinking is billed"
	if now := r.now(apis.AsConfigured).Thought(); len(now) > 0 {
		summary = fmt.Sprintf("thinks for about %d tokens, against %d at approval", now.Typical(), r.approved(apis.AsConfigured).Thought().Typical())
	}
	result.Conclude(reasoningCheck.Rules, "", summary)
	return result
}

func (r reasoning) judgeEfforts(curbed curbedThinking) finding.Result {
	result := r.judgeEffort(apis.AsConfigured, "at your effort")
	if r.in.FullSuite {
		result.Merge(r.judgeEffort(apis.HighEffort, "at high effort"))
	}
	changed := slices.ContainsFunc(result.Findings, func(f finding.Finding) bool { return f.Rule != finding.Incomplete.ID })
	if !changed && !curbed.risen && !curbed.longer {
		return result
	}
	// An ignored effort explains any other change, so that is settled first.
	switch contrast := r.judgeContrast(); {
	case contrast.Has(effortIgnored):
		return contrast
	case len(contrast.Wants) > 0:
		result.Findings, result.Wants = nil, append(result.Wants, contrast.Wants...)
	}
	return result
}

func (r reasoning) judgeEffort(effort apis.Effort, where string) (result finding.Result) {
	id, was, now := r.id(effort), r.approved(effort), r.now(effort)
	if len(was) == 0 || effort != apis.AsConfigured && len(was.Thought()) == 0 {
		return result
	}
	if len(now) == 0 {
		if result.Wants = r.Need(1, id); len(result.Wants) == 0 {
			result.Findings = []finding.Finding{{Rule: finding.Incomplete.ID, Message: fmt.Sprintf("the puzzle %s failed: %s", where, r.Asked(id)[0].Failure)}}
		}
		return result
	}
	if len(was.Thought()) == 0 {
		return r.newThinking(id, len(was), where)
	}
	alpha, ratio := r.in.Alpha/verdicts, now.Thought().Ratio(was.Thought())
	rule, chance, message := suspectThinking(was, now, puzzleTell(len(now)), alpha)
	if rule.ID == "" && ratio < shortTell && len(was.Thought()) >= pilotPuzzles {
		// Only fixed lengths get here, and more of them would say no more.
		return finding.Result{Findings: []finding.Finding{{
			Rule: finding.Unreproduced.ID, Subject: effortLowered.ID,
			Message: "within what a fork in greedy thinking allows: " + where + " " + thinkingLengths(was, now),
		}}}
	}
	lowered := rule.ID == effortLowered.ID
	if rule.ID == "" || lowered && len(now) >= firstVerdict && ratio >= muchShorter && chance > doubtfulChance {
		return result
	}
	found := finding.Finding{
		Rule: rule.ID, Subject: string(effort), Message: fmt.Sprintf(message, where),
		Expected: fmt.Sprintf("about %d tokens of thinking", was.Thought().Typical()), Observed: fmt.Sprint("about ", now.Thought().Typical()),
	}
	if len(now) < firstVerdict || chance > alpha || lowered && ratio >= beyondADay {
		looks := list.Where([]int{secondLook, firstVerdict, secondVerdict, lastVerdict}, func(look int) bool { return look > len(now) })
		if result.Wants = r.Need(append(looks, 0)[0], id); len(result.Wants) > 0 {
			return result
		}
		found.Rule, found.Subject, found.Message = finding.Unreproduced.ID, rule.ID, "within what chance allows: "+found.Message
	}
	result.Findings = []finding.Finding{found}
	return result
}

// showsThinking leaves out thinking that is only inferred from the size of a bill.
func showsThinking(o probes.Observation) bool {
	return o.ReasoningBytes > 0 || window.Billed(o) && o.Usage.Reasoning > 0
}

// newThinking judges a puzzle that got no thinking in any of approval's passes. A model that
// thinks adaptively can do that, so it rejects only if every reply thinks, for longer than chance allows.
func (r reasoning) newThinking(id probes.ID, passes int, where string) (result finding.Result) {
	replies := r.RepliesTo(id)
	thought := thinking.Of(list.Where(replies, showsThinking))
	if len(thought) == 0 {
		return result
	}
	rates := fmt.Sprintf("%s %d of %d replies to the puzzle were billed about %d tokens of thinking, against none of %d at approval",
		where, len(thought), len(replies), thought.Typical(), passes)
	found := finding.Finding{Rule: reasoningInvented.ID, Message: "Overbilled: " + rates, Expected: "no thinking", Observed: "reasoning tokens"}
	depth := rejectingDepth(float64(passes), r.in.Alpha)
	if always := len(thought) == len(replies); !always || len(replies) < depth {
		if always {
			if result.Wants = r.Need(min(secondLook*len(replies), depth), id); len(result.Wants) > 0 {
				return result
			}
		}
		found.Rule, found.Subject, found.Message = finding.Unreproduced.ID, found.Rule, "as adaptive thinking can be: "+rates
	}
	result.Findings = []finding.Finding{found}
	return result
}

func thinkingLengths(was, now thinking.Lengths) string {
	before, after := was.Thought(), now.Thought()
	return fmt.Sprintf("the model thinks for about %d tokens, against %d at approval (%d and %d replies)", after.Typical(), before.Typical(), len(after), len(before))
}

// suspectThinking names the change that the lengths suggest, if any, and its chance on an honest endpoint.
// The message has a verb for where it was seen.
func suspectThinking(was, now thinking.Lengths, tell, alpha float64) (rule finding.Rule, chance float64, message string) {
	before, after := was.Thought(), now.Thought()
	lengths := "%s " + thinkingLengths(was, now)
	if before.Fixed() && after.Fixed() {
		tell = beyondAFork
	}
	switch ratio := after.Ratio(before); {
	// Silence is a tell only where approval thought so steadily that enough of it would settle the matter.
	case len(after) == 0 && thinking.Oftener(was.Tally(), stats.Tally{Trials: lastVerdict}) <= alpha && len(before) >= len(was)-len(was)/enrolledPuzzles:
		return thinkingMissing, thinking.Oftener(was.Tally(), now.Tally()),
			fmt.Sprintf("Thinking is missing: %%s none of %d replies thought, against %d of %d at approval", len(now), len(before), len(was))
	case len(before) < pilotPuzzles:
	case ratio < tell:
		return effortLowered, thinking.Excess([]thinking.Lengths{before}, []thinking.Lengths{after}), "Effort is lowered: " + lengths
	case ratio > muchLonger:
		return effortRaised, thinking.Excess([]thinking.Lengths{after}, []thinking.Lengths{before}), "Effort is raised: " + lengths
	}
	return finding.Rule{}, 1, ""
}

// judgeContrast asks whether low and high effort still differ, if they did.
func (r reasoning) judgeContrast() (result finding.Result) {
	wasLow, wasHigh := r.approved(apis.LowEffort), r.approved(apis.HighEffort)
	if wasHigh.Ratio(wasLow) < muchLonger {
		return result
	}
	ids := []probes.ID{r.id(apis.LowEffort), r.id(apis.HighEffort)}
	if result.Wants = r.Need(secondLook, ids...); len(result.Wants) > 0 {
		return result
	}
	low, high := r.now(apis.LowEffort), r.now(apis.HighEffort)
	// No thinking at either effort is missing thinking.
	if high.Ratio(low) > min(muchLonger, math.Sqrt(wasHigh.Ratio(wasLow))) || len(high.Thought()) == 0 {
		return result
	}
	result.Wants = r.Need(firstVerdict, ids...)
	if len(result.Wants) == 0 && thinking.Excess([]thinking.Lengths{wasHigh, low}, []thinking.Lengths{wasLow, high}) <= r.in.Alpha {
		result.Findings = []finding.Finding{{
			Rule: effortIgnored.ID, Expected: "longer thinking at high effort", Observed: "the same at low and high",
			Message: fmt.Sprintf("Effort is ignored: low and high think for about %d and %d tokens, against %d and %d at approval",
				low.Typical(), high.Typical(), wasLow.Typical(), wasHigh.Typical()),
		}}
	}
	return result
}

func (r reasoning) coverage() []finding.Coverage {
	cover := func(kind string, effort apis.Effort, inSuite bool) finding.Coverage {
		lengths, asked := r.in.Baseline.Reasoning.Efforts[effort]
		gap := whyNot(r.in, families.Reasoning)
		switch {
		case !inSuite:
			gap = "needs --suite full"
		case gap != "":
		case !asked:
			gap = notEnrolled
		case len(lengths) == 0:
			gap = notServed
		case effort != apis.AsConfigured && len(lengths.Thought()) == 0:
			gap = "the model did not think at approval"
		}
		return finding.Coverage{Kind: kind, Gap: gap}
	}
	return []finding.Coverage{cover("reasoning at your effort", apis.AsConfigured, true), cover("reasoning at high effort", apis.HighEffort, r.in.FullSuite)}
}

// enrol adds the window's thinking to b, and returns the probes that it still wants.
func (r reasoning) enrol(b *baseline.Baseline) (wants []probes.ID) {
	if b.API != r.in.API {
		return nil
	}
	b.Enrolled = list.Set(b.Enrolled, []string{families.Reasoning.Name})
	b.Reasoning.Curbed = r.curbed().addTo(b.Reasoning.Curbed)
	if r.in.Quick {
		return nil
	}
	efforts := map[apis.Effort]thinking.Lengths{}
	maps.Copy(efforts, b.Reasoning.Efforts)
	b.Reasoning.Efforts = efforts
	ask := func(effort apis.Effort, pilot, ifItThinks int) (thinks bool) {
		now := r.now(effort)
		if thinks = len(now.Thought()) > 0; thinks {
			pilot = ifItThinks
		}
		// One request finds out whether the effort is refused.
		if len(now) == 0 && effort != apis.AsConfigured {
			pilot = 1
		}
		wants = append(wants, r.Need(pilot, r.id(effort))...)
		all := append(slices.Clone(efforts[effort]), now...)
		efforts[effort] = all[max(0, len(all)-keptPuzzles):]
		return thinks
	}
	thinks, high := ask(apis.AsConfigured, pilotPuzzles, enrolledPuzzles), contrastPuzzles
	if r.in.FullSuite {
		high = enrolledPuzzles
	}
	if (thinks || r.in.FullSuite) && ask(apis.HighEffort, pilotPuzzles, high) {
		ask(apis.LowEffort, contrastPuzzles, contrastPuzzles)
	}
	return wants
}

// ReasoningTokens is how far a tell about thinking can raise the cost of a window that is held against b, which may be nil.
func ReasoningTokens(b *baseline.Baseline) int {
	if b == nil {
		return 0
	}
	longest := 0
	for _, lengths := range b.Reasoning.Efforts {
		longest = max(longest, min(lengths.Thought().Typical(), families.PuzzleCap))
	}
	// The puzzles, and as much again for the cheap probes, which think too once their curb is ignored.
	return 2 * (lastVerdict + 2*firstVerdict) * longest
}
