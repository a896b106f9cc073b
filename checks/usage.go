package checks

import (
	"fmt"
	"slices"

	"driftgate/probes"
)

const disputeBill = "Compare your invoices with your own token counts, and raise it with the provider or the gateway's operator."

var (
	usageMissing = Rule{
		ID: "usage-missing", Default: Reject,
		Summary: "Replies come without token counts",
		Reason:  "A bill that the replies do not state cannot be checked.",
		Remedy:  "Have the gateway pass usage through, or waive this rule for an endpoint that you are not billed for.",
	}
	usageArithmetic = Rule{
		ID: "usage-arithmetic", Default: Reject,
		Summary: "Token counts do not add up",
		Reason:  "Totals, cached tokens and reasoning tokens break the API's own arithmetic, so something rewrote them.",
		Remedy:  disputeBill,
	}
	inputConstant = Rule{
		ID: "input-constant", Default: Reject,
		Summary: "Input counts do not grow with the input",
		Reason:  "Texts of very different lengths get one count, so the counts are made up.",
		Remedy:  disputeBill,
	}
	inputImplausible = Rule{
		ID: "input-implausible", Default: Reject,
		Summary: "A greeting counts hundreds of input tokens",
		Reason:  "No common chat template is that long. The rest is a hidden prompt or padding; counts alone cannot tell which.",
		Remedy:  "Ask the provider what it adds. If it is the model's own default prompt, waive this rule to approve it.",
	}
	streamUsageDiffers = Rule{
		ID: "stream-usage-differs", Default: Reject,
		Summary: "One request is billed differently when streamed",
		Reason:  "A gateway that recounts streams with its own tokenizer bills tokens that the model never saw. This is no model change.",
		Remedy:  disputeBill,
	}
)

func usageCheck() Check {
	rules := []Rule{usageMissing, usageArithmetic, inputConstant, inputImplausible, outputPadded, streamUsageDiffers}
	return Check{Name: "usage", Question: "Is the bill present, consistent and no larger than the work?", Rules: rules, Run: func(e *Evidence) Result {
		result := Result{Wants: e.need(1, append(probes.CountIDs(), e.Script.Variant(probes.Buffered), e.Script.Variant(probes.Streamed))...)}
		faults := []fault{e.missingUsage(), e.brokenArithmetic(), e.constantInput(), e.implausibleInput()}
		// Replies that a cache mixed up say nothing about each other.
		if e.replay == "" {
			faults = append(faults, e.paddedOutput(), e.streamBilledDifferently())
		}
		for _, f := range faults {
			e.reproduce(&result, f)
		}
		result.conclude(rules, "", plural(len(where(e.replies, billed)), "bill")+" add up and fit their replies")
		return result
	}}
}

func (e *Evidence) missingUsage() fault {
	offenders := where(e.replies, func(o probes.Observation) bool { return !billed(o) && o.Probe.Kind() != probes.Streamed })
	if e.Baseline != nil && len(e.Baseline.Counts) == 0 {
		offenders = nil
	}
	return fault{offenders: offenders, needed: 2, Finding: Finding{
		Rule: usageMissing.ID, Expected: "usage", Observed: "no usage",
		Message: fmt.Sprintf("%d of %d replies report no usage", len(offenders), len(e.replies)),
	}}
}

// arithmeticError describes what is wrong with a reply's counts, if anything.
func arithmeticError(o probes.Observation) string {
	u := o.Usage
	// Some hosts show a reasoning model's thinking in the total alone.
	hiddenThinking := u.Total > u.Input+u.Output && u.Reasoning == 0 && (o.Sent.Reasoning || o.Text.Bytes == 0)
	switch {
	case u.Input <= 0 || min(u.Output, u.Cached, u.Reasoning, u.Total) < 0:
		return fmt.Sprintf("%d input and %d output tokens", u.Input, u.Output)
	case u.Total != 0 && u.Total != u.Input+u.Output && !hiddenThinking:
		return fmt.Sprintf("a total of %d for %d input and %d output tokens", u.Total, u.Input, u.Output)
	case u.Cached > u.Input:
		return fmt.Sprintf("%d cached tokens of %d input tokens", u.Cached, u.Input)
	case u.CacheSplit != 0 && u.CacheSplit != u.Input:
		return fmt.Sprintf("%d cache hits and misses for %d input tokens", u.CacheSplit, u.Input)
	case u.Reasoning > u.Output:
		return fmt.Sprintf("%d reasoning tokens of %d output tokens", u.Reasoning, u.Output)
	default:
		return ""
	}
}

func (e *Evidence) brokenArithmetic() fault {
	// Learning probes are sent before it is known whether the model thinks.
	offenders := where(e.replies, func(o probes.Observation) bool {
		return billed(o) && o.Probe != probes.LearnID && arithmeticError(o) != ""
	})
	if len(offenders) == 0 {
		return fault{}
	}
	return fault{offenders: offenders, needed: 2, Finding: Finding{
		Rule: usageArithmetic.ID, Expected: "counts that add up", Observed: "counts that do not",
		Message: fmt.Sprintf("%d of %d replies, such as %s", len(offenders), len(e.replies), arithmeticError(offenders[0])),
	}}
}

func (e *Evidence) constantInput() fault {
	replies := e.billedTo(probes.CountIDs()...)
	counts := set(each(replies, inputOf))
	if len(counts) != 1 || len(e.inputCounts()) < firstLook {
		return fault{}
	}
	return fault{offenders: replies, needed: 2, Finding: Finding{
		Rule: inputConstant.ID, Expected: "counts that vary", Observed: "always " + plural(counts[0], "input token"),
		Message: fmt.Sprintf("%d different prompts all count %s", len(e.inputCounts()), plural(counts[0], "input token")),
	}}
}

// implausibleInput is the fallback for a model with neither a reference nor a baseline.
func (e *Evidence) implausibleInput() fault {
	// Of the templates in common use, the longest add a default prompt of about 250 tokens.
	const longestTemplate = 300
	offenders := where(e.billedTo(probes.CountIDs()...), func(o probes.Observation) bool { return o.Usage.Input > o.Sent.Bytes+longestTemplate })
	if len(offenders) == 0 || e.Reference != nil || e.Baseline != nil {
		return fault{}
	}
	const typicalGreeting = 10
	least := slices.Min(each(offenders, inputOf))
	message := fmt.Sprintf("about %d input tokens that were not sent: a hidden prompt or padding", least-typicalGreeting)
	if !slices.ContainsFunc(offenders, func(o probes.Observation) bool { return o.Sent.System }) {
		message = "without a system message, " + message
	}
	return fault{offenders: offenders, needed: 2, Finding: Finding{
		Rule: inputImplausible.ID, Message: message,
		Expected: fmt.Sprintf("under %d input tokens", longestTemplate), Observed: plural(least, "input token"),
	}}
}

// oddStreams returns the streamed replies that differ from every buffered one. A
// second route or a fork in the text soon gives a buffered reply that they agree with.
func (e *Evidence) oddStreams(differ func(streamed, buffered probes.Observation) bool) []probes.Observation {
	buffered := e.repliesTo(e.Script.Variant(probes.Buffered))
	return where(e.repliesTo(e.Script.Variant(probes.Streamed)), func(streamed probes.Observation) bool {
		controls := buffered
		if len(e.routeTallies()) > 1 {
			controls = where(buffered, func(o probes.Observation) bool { return routeOf(o) == routeOf(streamed) })
		}
		return len(controls) > 0 && !slices.ContainsFunc(controls, func(o probes.Observation) bool { return !differ(streamed, o) })
	})
}

func (e *Evidence) streamBilledDifferently() fault {
	offenders := e.oddStreams(func(streamed, buffered probes.Observation) bool {
		if !billed(streamed) || !billed(buffered) {
			return false
		}
		// Hosts differ on whether the end-of-text token counts.
		sameText := streamed.Text == buffered.Text && !streamed.Sent.Reasoning
		return streamed.Usage.Input != buffered.Usage.Input || sameText && abs(streamed.Usage.Output-buffered.Usage.Output) > 1
	})
	if len(offenders) == 0 {
		return fault{}
	}
	describe := func(u *probes.Usage) string { return fmt.Sprintf("%d in, %d out", u.Input, u.Output) }
	streamed, buffered := offenders[0].Usage, e.billedTo(e.Script.Variant(probes.Buffered))[0]
	excess := streamed.Input + streamed.Output - buffered.Usage.Input - buffered.Usage.Output
	return fault{offenders: offenders, needed: 4, control: []probes.ID{buffered.Probe}, Finding: Finding{
		Rule: streamUsageDiffers.ID, Expected: "one bill for both", Observed: "another bill when streamed",
		Message: fmt.Sprintf("one request counts %s when buffered and %s when streamed (%+d tokens, %s)", describe(buffered.Usage),
			describe(streamed), excess, percent(share(abs(excess), buffered.Usage.Input+buffered.Usage.Output))),
	}}
}
