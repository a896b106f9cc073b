package checks

import (
	"fmt"
	"slices"

	"driftgate/checks/baseline"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/internal/words"
	"driftgate/checks/stats"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

const disputeBill = "Compare your invoices with your own token counts, and raise it with the provider or the gateway's operator."

var (
	usageMissing = finding.Rule{
		ID: "usage-missing", Default: finding.Reject,
		Summary: "Replies come without token counts",
		Reason:  "A bill that the replies do not state cannot be checked.",
		Remedy:  "Have the gateway pass usage through, or waive this rule for an endpoint that you are not billed for.",
	}
	usageArithmetic = finding.Rule{
		ID: "usage-arithmetic", Default: finding.Reject,
		Summary: "Token counts do not add up",
		Reason:  "Totals, cached tokens and reasoning tokens break the API's own arithmetic, so something rewrote them.",
		Remedy:  disputeBill,
	}
	inputConstant = finding.Rule{
		ID: "input-constant", Default: finding.Reject,
		Summary: "Input counts do not grow with the input",
		Reason:  "Texts of very different lengths get one count, so the counts are made up.",
		Remedy:  disputeBill,
	}
	inputImplausible = finding.Rule{
		ID: "input-implausible", Default: finding.Reject,
		Summary: "A greeting counts hundreds of input tokens",
		Reason:  "No common chat template is that long. The rest is a hidden prompt or padding; counts alone cannot tell which.",
		Remedy:  "Ask the provider what it adds. Waive this rule only for the model's own default prompt, never for padding.",
	}
	streamUsageDiffers = finding.Rule{
		ID: "stream-usage-differs", Default: finding.Reject,
		Summary: "One request is billed differently when streamed",
		Reason:  "A gateway that recounts streams with its own tokenizer bills tokens that the model never saw. This is no model change.",
		Remedy:  disputeBill,
	}
)

var usageCheck = Check{
	Name: "usage", Question: "Is the bill present, consistent and no larger than the work?",
	Rules: []finding.Rule{usageMissing, usageArithmetic, inputConstant, inputImplausible, inputVaries, outputPadded, streamUsageDiffers, reasoningUnverified},
}

// countsDue lists the count probes of a window. Against a baseline every prompt's count is compared, so a few will do until one differs.
func countsDue(in Input, c counts) []probes.ID {
	few := func(names ...string) []probes.ID { return list.Each(names, families.CountID) }
	switch b := in.wireBaseline(); {
	case b == nil, !c.asApproved, in.Enrolling, in.FullSuite:
		return families.CountIDs()
	case in.Quick:
		return few(families.Hello, families.ShortSystem, families.LongSystem, families.SpecialTokens)
	case b.Has(families.Features) && b.Signature.Greedy:
		// Conversations show what becomes of a system message. A model that thinks needs the others for its speed.
		return few(families.Hello)
	default:
		return families.CountIDs()
	}
}

func checkUsage(b bills, found billFaults, due []probes.ID, replayed bool) finding.Result {
	w := b.Index
	result := finding.Result{Wants: w.Need(1, append(due, b.script.Variant(families.Buffered), b.script.Variant(families.Streamed))...)}
	faults := append([]finding.Fault{found.missing, found.arithmetic}, found.input...)
	// Replies that a cache mixed up say nothing about each other.
	if !replayed {
		faults = append(faults, found.output, found.streams)
	}
	for _, f := range faults {
		w.Reproduce(&result, f)
	}
	if !replayed && !result.Has(outputPadded) {
		result.Findings = append(result.Findings, b.reasoningBeyondCap()...)
	}
	if !replayed && !result.Has(outputPadded) && !result.Has(streamUsageDiffers) {
		result.Merge(b.dearerOutput())
	}
	result.Conclude(usageCheck.Rules, "", b.assurance())
	return result
}

// assurance says what vouches for the counts. Bills that merely agree with each other can all be padded.
func (b bills) assurance() string {
	billed := words.Plural(len(list.Where(b.Replies, window.Billed)), "bill")
	switch c := b.counts; {
	case c.official != nil && c.label == "" && len(c.toReference.pairs) > 0 && len(c.toReference.differing) == 0:
		return billed + " add up; " + b.unverifiedParts()
	case c.asApproved && len(c.toBaseline.pairs) > 0:
		return billed + " as at approval, not verified: no public tokenizer vouches for the counts"
	default:
		return "billing not verified: nothing vouches for the counts of " + billed
	}
}

// unverifiedParts names what the count probes do not vouch for. No text is kept, so output is never recounted.
func (b bills) unverifiedParts() string {
	switch {
	case b.sameAPI != nil:
		return "output is held against approval, not recounted"
	case len(b.counts.boundedLongBills(b.Index)) == 0:
		return "billing of long input and of output is not verified"
	default:
		return "output billing is not verified"
	}
}

// bills is what it takes to audit a window's usage.
type bills struct {
	*window.Index
	script families.Script
	counts counts
	// approved is the baseline, and sameAPI the same one if it was recorded through this API. Either may be nil.
	approved, sameAPI *baseline.Baseline
	// sameBehaviour is set when behaviour measures as at approval.
	sameBehaviour bool
	own           []OwnRequest
}

// billFaults holds the suspected faults of a window's usage.
type billFaults struct {
	missing, arithmetic, output, streams finding.Fault
	input                                []finding.Fault
}

func (b bills) audit() billFaults {
	return billFaults{
		missing: b.missingUsage(), arithmetic: b.brokenArithmetic(), output: b.paddedOutput(), streams: b.streamBilledDifferently(),
		input: []finding.Fault{b.constantInput(), b.implausibleInput(), b.varyingInput()},
	}
}

func (b bills) missingUsage() finding.Fault {
	offenders := list.Where(b.Replies, func(o probes.Observation) bool {
		// A prompt that a filter stopped, or that is still queued, has cost nothing.
		unanswered := o.Text.Bytes == 0 && (o.Finish == apis.FinishFiltered || o.Finish == apis.FinishUnknown)
		return !window.Billed(o) && window.Buffered(o) && !unanswered
	})
	if b.approved != nil && len(b.approved.Counts) == 0 {
		offenders = nil
	}
	return finding.Fault{Offenders: offenders, Needed: 2, Finding: finding.Finding{
		Rule: usageMissing.ID, Expected: "usage", Observed: "no usage",
		Message: fmt.Sprintf("%d of %d replies report no usage", len(offenders), len(b.Replies)),
	}}
}

// longestTemplate is above what chat templates and hosts add to a prompt. The longest in common use add about 250 tokens.
const longestTemplate = 300

// arithmeticError describes what is wrong with a reply's counts, if anything.
func arithmeticError(o probes.Observation) string {
	// Routers recount reasoning with a tokenizer of their own. The most on record is 22 tokens for 16.
	const mostRecount = 2
	u := o.Usage
	switch {
	// Some hosts price a file by its size, and count no input beside it.
	case u.Input == 0 && !o.Sent.Extras, min(u.Input, u.Output, u.Cached, u.Reasoning, u.Total) < 0:
		return fmt.Sprintf("%d input and %d output tokens", u.Input, u.Output)
	case u.Total != 0 && !totalAddsUp(o):
		return fmt.Sprintf("a total of %d for %d input and %d output tokens", u.Total, u.Input, u.Output)
	// A host may count its own preamble as cached without billing it as input.
	case u.Cached > u.Input+longestTemplate:
		return fmt.Sprintf("%d cached tokens of %d input tokens", u.Cached, u.Input)
	case u.CacheSplit != 0 && u.CacheSplit != u.Input:
		return fmt.Sprintf("%d cache hits and misses for %d input tokens", u.CacheSplit, u.Input)
	case u.Reasoning > mostRecount*u.Output:
		return fmt.Sprintf("%d reasoning tokens of %d output tokens", u.Reasoning, u.Output)
	default:
		return ""
	}
}

// totalAddsUp allows for work that some hosts show in the total alone: thinking, tokens past a
// stop sequence, and files. Unless the model is known to think, what it generated must fit the
// cap, and so a padded total still shows on every reply that is cut there.
func totalAddsUp(o probes.Observation) bool {
	u := o.Usage
	unitemised, room := u.Total-u.Input-u.Output, max(0, o.Sent.Cap-u.Output)
	if o.Sent.Stop && o.Finish == apis.FinishStop {
		room += mostInvisible
	}
	hiddenThinking := u.Reasoning == 0 && (thinks(o) || o.Text.Bytes == 0)
	return unitemised >= 0 && (unitemised <= room || hiddenThinking || o.Sent.Extras)
}

// varyingInput leaves to the baseline what that already shows.
func (b bills) varyingInput() finding.Fault {
	if len(b.counts.toBaseline.differing) > 0 {
		return finding.Fault{}
	}
	return b.counts.variation.fault()
}

func (b bills) brokenArithmetic() finding.Fault {
	// Learning probes are sent before it is known whether the model thinks.
	offenders := list.Where(b.Replies, func(o probes.Observation) bool {
		return window.Billed(o) && o.Probe != families.LearnID && arithmeticError(o) != ""
	})
	if len(offenders) == 0 {
		return finding.Fault{}
	}
	return finding.Fault{Offenders: offenders, Needed: 2, Finding: finding.Finding{
		Rule: usageArithmetic.ID, Expected: "counts that add up", Observed: "counts that do not",
		Message: fmt.Sprintf("Bills do not add up: %d of %d replies, such as %s", len(offenders), len(b.Replies), arithmeticError(offenders[0])),
	}}
}

func (b bills) constantInput() finding.Fault {
	// No vocabulary counts so many of the probes alike.
	const fewestTexts = 8
	replies := b.BilledTo(families.CountIDs()...)
	counts := list.Set(list.Each(replies, inputOf))
	if len(counts) != 1 || len(b.counts.inputs) < fewestTexts {
		return finding.Fault{}
	}
	return finding.Fault{Offenders: replies, Needed: 2, Finding: finding.Finding{
		Rule: inputConstant.ID, Expected: "counts that vary", Observed: "always " + words.Plural(counts[0], "input token"),
		Message: fmt.Sprintf("Made-up counts: %d different prompts all count %s", len(b.counts.inputs), words.Plural(counts[0], "input token")),
	}}
}

// implausibleInput is the fallback for a model with neither a reference nor a baseline.
func (b bills) implausibleInput() finding.Fault {
	offenders := list.Where(b.BilledTo(families.CountIDs()...), func(o probes.Observation) bool { return o.Usage.Input > o.Sent.Bytes+longestTemplate })
	if len(offenders) == 0 || b.counts.official != nil && b.counts.label == "" || b.approved != nil {
		return finding.Fault{}
	}
	const typicalGreeting = 10
	least := slices.Min(list.Each(offenders, inputOf))
	message := fmt.Sprintf("about %d input tokens that were not sent: a hidden prompt or padding", least-typicalGreeting)
	if !slices.ContainsFunc(offenders, func(o probes.Observation) bool { return o.Sent.System }) {
		message = "without a system message, " + message
	}
	return finding.Fault{Offenders: offenders, Needed: 2, Finding: finding.Finding{
		Rule: inputImplausible.ID, Message: "Overbilled: " + message,
		Expected: fmt.Sprintf("under %d input tokens", longestTemplate), Observed: words.Plural(least, "input token"),
	}}
}

func (b bills) streamBilledDifferently() finding.Fault {
	offenders := wire{b.Index, b.script}.oddStreams(func(streamed, buffered probes.Observation) bool {
		if !window.Billed(streamed) || !window.Billed(buffered) {
			return false
		}
		// Hosts differ on whether the end-of-text token counts.
		sameText := streamed.Text == buffered.Text && !thinks(streamed) && !thinks(buffered)
		return streamed.Usage.Input != buffered.Usage.Input || sameText && abs(streamed.Usage.Output-buffered.Usage.Output) > 1
	})
	if len(offenders) == 0 {
		return finding.Fault{}
	}
	describe := func(u *apis.Usage) string { return fmt.Sprintf("%d in, %d out", u.Input, u.Output) }
	streamed, buffered := offenders[0].Usage, b.BilledTo(b.script.Variant(families.Buffered))[0]
	excess := streamed.Input + streamed.Output - buffered.Usage.Input - buffered.Usage.Output
	return finding.Fault{Offenders: offenders, Needed: 4, Control: []probes.ID{buffered.Probe}, Finding: finding.Finding{
		Rule: streamUsageDiffers.ID, Expected: "one bill for both", Observed: "another bill when streamed",
		Message: fmt.Sprintf("Streams are recounted: one request counts %s when buffered and %s when streamed (%+d tokens, %s)", describe(buffered.Usage),
			describe(streamed), excess, words.Percent(stats.Share(abs(excess), buffered.Usage.Input+buffered.Usage.Output))),
	}}
}
