package checks

import (
	"fmt"
	"slices"

	"driftgate/checks/baseline"
	"driftgate/checks/behaviour"
	"driftgate/checks/finding"
	"driftgate/checks/internal/window"
	"driftgate/checks/internal/words"
	"driftgate/probes"
)

const reapprove = "Ask the provider what changed. If the change is wanted, run `driftgate approve` and commit the lock."

var (
	driftConfirmed = finding.Rule{
		ID: "drift-confirmed", Verdict: finding.DriftConfirmed, Default: finding.Reject,
		Summary: "Behaviour moved from the baseline",
		Reason:  "Far more replies lay outside their prompt's honest range than noise explains, and reserved prompts confirmed it. Other weights, quantization or a hidden prompt do this.",
		Remedy:  reapprove,
	}
	driftCandidate = finding.Rule{
		ID: "drift-candidate", Verdict: finding.DriftCandidate, Default: finding.NotScored,
		Summary: "Behaviour may have moved",
		Reason:  "Too many replies lay outside the honest range for a pass, and too few for a rejection, when the window ended.",
		Remedy:  "Run again with a higher --max-tokens or --timeout. If the endpoint is just noisy, approve it over a longer time with --rounds and --every.",
	}
	behaviourUnmeasured = finding.Rule{
		ID: "behaviour-unmeasured", Verdict: finding.Insufficient, Default: finding.NotScored,
		Summary: "A channel that the baseline has could not be measured",
		Reason:  "A swap can hide behind missing logprobs, a refused temperature or replayed answers.",
		Remedy:  "Pin a provider that serves the channel. To compare endpoints that give no logprobs, approve with --no-logprobs.",
	}
	// Unenrollable is the rule for an endpoint whose behaviour no channel can measure.
	Unenrollable = finding.Rule{
		ID: "unenrollable", Default: finding.NotScored,
		Summary: "No channel can measure the endpoint's behaviour",
		Reason:  "Its logprobs and answers are missing, or vary as much as two models would. A swap within one vocabulary would pass.",
		Remedy:  "Pin the endpoint to one provider and model. To gate on token counts, labels and the wire alone, waive this rule and approve again.",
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
	Rules: []finding.Rule{driftConfirmed, glitchesChanged, driftCandidate, behaviourUnmeasured, Unenrollable, routeChange},
}

type judge struct {
	*window.Index
	approved  *baseline.Baseline
	conduct   conduct
	routes    []RouteTally
	inputs    map[string]int
	fullSuite bool
}

func (j judge) run() finding.Result {
	if j.approved == nil {
		return finding.Skip(noBaseline)
	}
	result := j.judgeBehaviour()
	result.Merge(judgeGlitches(j.Index, j.approved, j.fullSuite))
	clean := finding.Stable
	if j.conduct.movement != finding.Same {
		clean = finding.Insufficient
	}
	result.Conclude(judgeCheck.Rules, clean, j.conduct.test.Worth())
	return result
}

func (j judge) judgeBehaviour() finding.Result {
	c := j.conduct.test
	var result finding.Result
	add := func(rule finding.Rule, message, expected, observed string) {
		result.Findings = append(result.Findings, finding.Finding{Rule: rule.ID, Message: message, Expected: expected, Observed: observed})
	}
	switch movement, obstacle := j.conduct.movement, j.conduct.obstacle; {
	case movement == finding.Skipped:
		add(Unenrollable, "the baseline has no behaviour to compare with", "", "")
	case obstacle != "":
		add(behaviourUnmeasured, obstacle, "measurable behaviour", "unmeasurable behaviour")
	case movement == finding.Moved:
		add(driftConfirmed, c.Describe()+"; confirmed on reserved prompts"+j.blamedRoute(), "the baseline's behaviour", "other behaviour")
	case movement == finding.Same:
		if routes := j.newRoutes(); len(routes) > 0 {
			add(routeChange, "new route: "+words.Listed(routes), words.Listed(j.approved.Routes()), words.Listed(routes))
		}
	default:
		result.Wants = c.Wants
		// The first reserved prompts are worth sending even once something else has rejected.
		result.Urgent = c.AwaitsReserve()
		if c.Sounded() || c.Telling().Tells > 0 || len(c.Wants) == 0 {
			add(driftCandidate, c.Describe(), "the baseline's behaviour", "doubtful behaviour")
		}
	}
	result.Signals = []finding.Signal{{
		Channel: behaviour.ChannelOf(c.Mode), Movement: j.conduct.movement, Detail: c.Describe(),
		Observed: fmt.Sprintf("median gap %.3g", c.MedianGap), Expected: fmt.Sprintf("at most %.3g", c.Shifted.Tolerance),
	}}
	return result
}

// blamedRoute names the route with the tells, where there are several or it is new.
func (j judge) blamedRoute() string {
	routes := j.routes
	worst := slices.MaxFunc(routes, func(a, b RouteTally) int { return a.Tells - b.Tells })
	if len(routes) == 1 && !worst.New {
		return ""
	}
	return fmt.Sprintf("; %d of them on route %s", worst.Tells, worst.Route)
}

func (j judge) newRoutes() []string {
	var routes []string
	for _, tally := range j.routes {
		if tally.New {
			routes = append(routes, tally.Route)
		}
	}
	expected, enrolled := j.approved.Counts[probes.SpecialTokens]
	hello := j.approved.Counts[probes.Hello]
	counts := j.inputs
	if count, measured := counts[probes.SpecialTokens]; enrolled && measured && len(j.approved.CountOffsets) == 0 &&
		count != expected && counts[probes.Hello] == hello {
		routes = append(routes, fmt.Sprintf("special tokens count %d, not %d", count, expected))
	}
	return routes
}
