package checks

import (
	"cmp"
	"fmt"
	"strings"

	"driftgate/checks/baseline"
	"driftgate/checks/behaviour"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/internal/words"
	"driftgate/probes/families"
)

const reapprove = "Ask the provider what changed. If the change is wanted, run `driftgate approve --replace REASON` and commit the lock."

var (
	driftConfirmed = finding.Rule{
		ID: "drift-confirmed", Verdict: finding.DriftConfirmed, Default: finding.Reject,
		Summary: "Another model answers",
		Reason:  "Replies lie as far from the approved ones as another model's do, on all or nearly all requests. Other weights or a hidden prompt do this.",
		Remedy:  reapprove,
	}
	grayRouting = finding.Rule{
		ID: "gray-routing", Verdict: finding.GrayCandidate, Default: finding.Reject,
		Summary: "Part of the traffic goes to another backend",
		Reason:  "Some replies are as approved and others are not: at random, on the same prompts, on one route, or on one kind of request.",
		Remedy:  "Ask the provider where those requests go, or pin the endpoint to one backend.",
	}
	// SmallShift is the rule for a change that is too small to be another model.
	SmallShift = finding.Rule{
		ID: "small-shift", Verdict: finding.DriftConfirmed, Default: finding.Reject,
		Summary: "The model has shifted a little",
		Reason:  "Replies moved by more than honest days move them, and by less than another model would. Quantization, a fine-tune and other engine settings do this. A waiver of this rule admits no other model.",
		Remedy:  reapprove + " If the host takes turns between two states, waive this rule once and run `driftgate approve --add`.",
	}
	// MixedEndpoint is the rule for an approval whose own replies come from different backends.
	MixedEndpoint = finding.Rule{
		ID: "mixed-endpoint", Default: finding.Reject,
		Summary: "The endpoint serves more than one backend",
		Reason:  "At approval, replies to one prompt fell into distant clusters. A baseline of both would admit either.",
		Remedy:  "Pin the endpoint to one backend, or name the reply header that tells its backends apart with --route-header.",
	}
	driftCandidate = finding.Rule{
		ID: "drift-candidate", Verdict: finding.DriftCandidate, Default: finding.NotScored,
		Summary: "Behaviour may have moved",
		Reason:  "Too many replies lay outside the honest range for a pass, and too few for a rejection, when the window ended.",
		Remedy:  "Run again. If the window was cut short, raise --max-tokens or --timeout.",
	}
	errorsSingleOut = finding.Rule{
		ID: "errors-single-out", Verdict: finding.Insufficient, Default: finding.NotScored,
		Summary: "Errors single out the probes that measure behaviour",
		Reason:  "They keep failing while plain requests sent beside them do not, so this is no outage. A backend that cannot serve them may be answering your other traffic.",
		Remedy:  "Pin the endpoint to the providers that serve logprobs, or run `driftgate approve --replace REASON --no-logprobs` to measure all of them.",
	}
	unusualShift = finding.Rule{
		ID: "unusual-shift", Default: finding.Warn,
		Summary: "Replies have shifted as far as the roughest honest days move them",
		Reason:  "The shift is real, but such hosts show this much on some days, and the baseline has seen too few to tell.",
		Remedy:  "Watch whether it lasts. If it is harmless, fold the window in with `driftgate approve --add --observations LOG`.",
	}
	oddPrompt = finding.Rule{
		ID: "odd-prompt", Default: finding.Warn,
		Summary: "A prompt gets another reply again and again",
		Reason:  "All the other prompts are as approved. A near-tie that tipped over does this, and so does a balancer that sends a few prompts elsewhere.",
		Remedy:  "Watch whether more prompts follow; `driftgate history` counts repeats.",
	}
	behaviourUnmeasured = finding.Rule{
		ID: "behaviour-unmeasured", Verdict: finding.Insufficient, Default: finding.NotScored,
		Summary: "Behaviour that the baseline has could not be measured",
		Reason:  "A swap can hide behind missing logprobs, a refused temperature or replayed answers.",
		Remedy:  "Pin a provider that serves what is missing. To compare endpoints that give no logprobs, run `driftgate approve --replace REASON --no-logprobs`.",
	}
	// Unenrollable is the rule for an endpoint whose behaviour no channel can measure.
	Unenrollable = finding.Rule{
		ID: "unenrollable", Default: finding.NotScored,
		Summary: "The endpoint's behaviour cannot be measured",
		Reason:  "Its logprobs and answers are missing, or vary as much as two models would. A swap within one vocabulary would pass.",
		Remedy:  "Pin the endpoint to one provider and model. To gate on token counts, labels and the wire alone, waive this rule and run `driftgate approve --replace REASON`.",
	}
	routeChange = finding.Rule{
		ID: "route-change", Verdict: finding.RouteChange, Default: finding.Warn,
		Summary: "Replies came by a new route",
		Reason:  "The provider, a routing header, the id format or the counting of special tokens is new. Behaviour measures the same, so this is not model drift.",
		Remedy:  "If the route is expected, fold it in with `driftgate approve --add`.",
	}
)

const noBaseline = "no baseline to compare with"

var judgeCheck = Check{
	Name: "judge", Question: "Did behaviour move from the baseline, route by route?",
	Rules: []finding.Rule{
		driftConfirmed, grayRouting, SmallShift, MixedEndpoint, glitchesChanged,
		driftCandidate, errorsSingleOut, behaviourUnmeasured, Unenrollable, routeChange, unusualShift, oddPrompt,
	},
}

type judge struct {
	*window.Index
	approved  *baseline.Baseline
	conduct   conduct
	routes    []RouteTally
	inputs    map[string]int
	fullSuite bool
	coverage  []finding.Coverage
}

func (j judge) run() finding.Result {
	if j.approved == nil {
		return finding.Skip(noBaseline)
	}
	result := j.judgeBehaviour()
	result.Coverage = j.coverage
	result.Merge(judgeGlitches(j.Index, j.approved, j.fullSuite))
	clean := finding.Stable
	if j.conduct.movement != finding.Same {
		clean = finding.Insufficient
	}
	// A warning leaves the summary to say what the pass rules out.
	result.Conclude(list.Where(judgeCheck.Rules, func(rule finding.Rule) bool { return rule.Verdict != "" || rule.Default != finding.Warn }), clean, j.conduct.main.Worth())
	if result.Verdict == finding.GrayCandidate {
		// That is the template check's word for it.
		result.Verdict = finding.DriftConfirmed
	}
	return result
}

func behaviourFinding(rule finding.Rule, message, observed string) finding.Finding {
	return finding.Finding{Rule: rule.ID, Message: message, Expected: "the baseline's behaviour", Observed: observed}
}

func (j judge) judgeBehaviour() finding.Result {
	c := j.conduct
	var result finding.Result
	switch {
	case c.movement == finding.Skipped:
		result.Findings = []finding.Finding{{Rule: Unenrollable.ID, Message: "the baseline has no behaviour to compare with"}}
	case c.obstacle != "":
		result.Findings = []finding.Finding{behaviourFinding(behaviourUnmeasured, c.obstacle, "unmeasurable behaviour")}
	case c.changed != nil && (c.changed.Urgent || c.change() != behaviour.SmallShift):
		result = changeResult(c)
	default:
		if c.changed != nil {
			result = changeResult(c)
		}
		// Dearer kinds of request wait until the first short prompts have shown no swap.
		result.Merge(openResult(c.main))
		for _, r := range c.further {
			if len(c.main.Replies) > 0 && !c.explains(r) {
				result.Merge(openResult(r))
			}
		}
	}
	if routes := j.newRoutes(); c.movement == finding.Same && len(routes) > 0 {
		result.Findings = append(result.Findings, finding.Finding{
			Rule: routeChange.ID, Message: "new route: " + words.Listed(routes), Expected: words.Listed(j.approved.Routes()), Observed: words.Listed(routes),
		})
	}
	signal := finding.Signal{Channel: baseline.ChannelOf(c.main.Mode), Movement: c.movement}
	if shown := cmp.Or(c.changed, c.main); shown.Shift != nil {
		signal.Detail, signal.Observed, signal.Expected = shown.Evidence(), "a shift of "+shown.ShiftSize(), "at most "+shown.ShiftLimit()
	}
	result.Signals = []finding.Signal{signal}
	return result
}

// changeResult reports a confirmed change once, by its kind.
func changeResult(c conduct) finding.Result {
	rule := map[behaviour.Change]finding.Rule{
		behaviour.AnotherModel: driftConfirmed, behaviour.PartOfTraffic: grayRouting, behaviour.SmallShift: SmallShift,
	}[c.change()]
	result := finding.Result{Findings: []finding.Finding{behaviourFinding(rule, c.changed.Cause(), strings.ReplaceAll(string(c.change()), "-", " "))}}
	if c.changed.Urgent {
		result.Wants, result.Urgent = c.changed.Wants, true
	}
	return result
}

// openResult is what a comparison still wants, doubts or warns of, short of a confirmed change.
func openResult(r *behaviour.Result) finding.Result {
	result := finding.Result{Wants: r.Wants}
	add := func(rule finding.Rule, message, observed string) {
		found := behaviourFinding(rule, message, observed)
		found.Subject = r.Subject()
		result.Findings = append(result.Findings, found)
	}
	switch {
	case r.Doubt == behaviour.SingledOut:
		add(errorsSingleOut, r.Obstacle(), "errors on behaviour probes alone")
	case r.Doubt == behaviour.Lacking:
		add(behaviourUnmeasured, r.Obstacle(), "unmeasurable behaviour")
	case r.Doubt == behaviour.Suspicious:
		add(driftCandidate, r.Evidence(), "doubtful behaviour")
	case r.Outcome != behaviour.Cleared:
	case r.Unusual():
		add(unusualShift, fmt.Sprintf("Replies have shifted by about %s, which is not surely beyond the %s that honest days can reach", r.ShiftSize(), r.ShiftLimit()), "an unusual shift")
	case r.OddPrompts() > 0:
		add(oddPrompt, fmt.Sprintf("%d of %d prompts got another reply, or none, again and again", r.OddPrompts(), r.Ledger.Prompts), "odd prompts")
	}
	return result
}

func (j judge) newRoutes() []string {
	var routes []string
	for _, tally := range j.routes {
		if tally.New {
			routes = append(routes, tally.Route)
		}
	}
	expected, enrolled := j.approved.Counts[families.SpecialTokens]
	hello := j.approved.Counts[families.Hello]
	counts := j.inputs
	if count, measured := counts[families.SpecialTokens]; enrolled && measured && len(j.approved.CountOffsets) == 0 &&
		count != expected && counts[families.Hello] == hello {
		routes = append(routes, fmt.Sprintf("special tokens count %d, not %d", count, expected))
	}
	return routes
}
