package checks

import (
	"fmt"
	"slices"

	"driftgate/probes"
)

const reapprove = "Ask the provider what changed. If the change is wanted, run `driftgate approve` and commit the lock."

var (
	driftConfirmed = Rule{
		ID: "drift-confirmed", Verdict: DriftConfirmed, Default: Reject,
		Summary: "Behaviour moved from the baseline",
		Reason:  "Far more replies lay outside their prompt's honest range than noise explains, and reserved prompts confirmed it. Other weights, quantization or a hidden prompt do this.",
		Remedy:  reapprove,
	}
	driftCandidate = Rule{
		ID: "drift-candidate", Verdict: DriftCandidate, Default: NotScored,
		Summary: "Behaviour may have moved",
		Reason:  "Too many replies lay outside the honest range for a pass, and too few for a rejection, when the window ended.",
		Remedy:  "Run again with a higher --max-tokens or --timeout. If the endpoint is just noisy, approve it over a longer time with --rounds and --every.",
	}
	behaviourUnmeasured = Rule{
		ID: "behaviour-unmeasured", Verdict: Insufficient, Default: NotScored,
		Summary: "A channel that the baseline has could not be measured",
		Reason:  "A swap can hide behind missing logprobs, a refused temperature or replayed answers.",
		Remedy:  "Pin a provider that serves the channel. To compare endpoints that give no logprobs, approve with --no-logprobs.",
	}
	// Unenrollable is the rule for an endpoint whose behaviour no channel can measure.
	Unenrollable = Rule{
		ID: "unenrollable", Default: NotScored,
		Summary: "No channel can measure the endpoint's behaviour",
		Reason:  "Its logprobs and answers are missing, or vary as much as two models would. A swap within one vocabulary would pass.",
		Remedy:  "Pin the endpoint to one provider and model. To gate on token counts, labels and the wire alone, waive this rule and approve again.",
	}
	routeChange = Rule{
		ID: "route-change", Verdict: RouteChange, Default: Warn,
		Summary: "Replies came by a new route",
		Reason:  "The provider, a routing header, the id format or the counting of special tokens is new. Behaviour measures the same, so this is not model drift.",
		Remedy:  "If the route is expected, fold it in with `driftgate approve --add`.",
	}
)

const noBaseline = "no baseline to compare with"

func judgeCheck() Check {
	rules := []Rule{driftConfirmed, glitchesChanged, driftCandidate, behaviourUnmeasured, Unenrollable, routeChange}
	return Check{
		Name: "judge", Question: "Did behaviour move from the baseline, route by route?", Rules: rules,
		Run: func(e *Evidence) Result {
			if e.Baseline == nil {
				return skipped(noBaseline)
			}
			result := e.judgeBehaviour()
			e.judgeGlitches(&result)
			clean := Stable
			if e.behaviourMovement() != Same {
				clean = Insufficient
			}
			result.conclude(rules, clean, e.behaviour.worth())
			return result
		},
	}
}

// obstacle says why the window cannot measure behaviour, if something other than an outage stops it.
func (e *Evidence) obstacle() string {
	c := e.behaviour
	switch {
	case c.Mode == probes.Greedy && c.alarmed() && e.scattered():
		return "greedy replies vary as if sampled, so they say nothing of the model"
	case c.Outcome == Confirmed:
		return ""
	case e.replay != "" && (c.Outcome == Cleared || c.Shifted.Tells == 0):
		// Replays can hide a swap but cannot fake one, so a window with tells goes on.
		return "replies were replayed from a cache"
	case c.Outcome == Undecided && len(c.wants) == 0 && c.lacking > c.Foreign.Tells:
		return fmt.Sprintf("%s on %d of %d replies", errLacking(c.Mode), c.lacking, c.asked)
	case c.Outcome == Undecided && len(c.wants) == 0 && c.Shifted.Tells == 0:
		return "too few prompts got a reply that could be scored"
	default:
		return ""
	}
}

// behaviourMovement is the one reading of the comparison that the judge and template checks share.
func (e *Evidence) behaviourMovement() Movement {
	switch {
	case e.behaviour.signature.empty():
		return Skipped
	case e.obstacle() != "", e.doubtsTemperature():
		return Unmeasured
	case e.behaviour.Outcome == Confirmed:
		return Moved
	case e.behaviour.Outcome == Cleared:
		return Same
	default:
		return Unmeasured
	}
}

func (e *Evidence) judgeBehaviour() Result {
	c := e.behaviour
	var result Result
	add := func(rule Rule, message, expected, observed string) {
		result.Findings = append(result.Findings, Finding{Rule: rule.ID, Message: message, Expected: expected, Observed: observed})
	}
	switch movement, obstacle := e.behaviourMovement(), e.obstacle(); {
	case movement == Skipped:
		add(Unenrollable, "the baseline has no behaviour to compare with", "", "")
	case obstacle != "":
		add(behaviourUnmeasured, obstacle, "measurable behaviour", "unmeasurable behaviour")
	case movement == Moved:
		add(driftConfirmed, c.describe()+"; confirmed on reserved prompts"+e.blamedRoute(), "the baseline's behaviour", "other behaviour")
	case movement == Same:
		if routes := e.newRoutes(); len(routes) > 0 {
			add(routeChange, "new route: "+listed(routes), listed(e.Baseline.Signature.Routes), listed(routes))
		}
	default:
		result.Wants = c.wants
		// The first reserved prompts are worth sending even once something else has rejected.
		result.Urgent = c.Outcome == Alarmed && c.reserve.all.foreign.replies == 0
		if c.alarmed() || c.telling().Tells > 0 || len(c.wants) == 0 {
			add(driftCandidate, c.describe(), "the baseline's behaviour", "doubtful behaviour")
		}
	}
	result.Signals = []Signal{{
		Channel: ChannelOf(c.Mode), Movement: e.behaviourMovement(), Detail: c.describe(),
		Observed: fmt.Sprintf("median gap %.3g", c.MedianGap), Expected: fmt.Sprintf("at most %.3g", c.Shifted.Tolerance),
	}}
	return result
}

func (c *comparison) describe() string {
	band := c.telling()
	gaps := each(c.Replies, func(reply ScoredReply) float64 { return reply.Gap })
	text := fmt.Sprintf("%d of %d replies lie outside the honest range", band.Tells, len(c.Replies))
	if band.Tells == 0 {
		return text
	}
	tells := where(gaps, func(gap float64) bool { return gap > band.Tolerance })
	return fmt.Sprintf("%s (gap %.2g, tolerance %.2g): %s of traffic (95%% interval %s to %s)", text,
		quantile(0.5, tells), band.Tolerance, percent(c.Share.Estimate), percent(c.Share.Low), percent(c.Share.High))
}

// worth says what a pass rules out.
func (c *comparison) worth() string {
	if c.Outcome != Cleared {
		return plural(len(c.Replies), "reply") + " scored"
	}
	return fmt.Sprintf("%d replies rule out a gap over %.2g on %s of traffic, or over %.2g on %s (%s confidence)", len(c.Replies),
		c.Foreign.Tolerance, percent(c.Foreign.Excluded), c.Shifted.Tolerance, percent(c.Shifted.Excluded), percent(c.Confidence))
}

// blamedRoute names the route with the tells, where there are several or it is new.
func (e *Evidence) blamedRoute() string {
	routes := e.routeTallies()
	worst := slices.MaxFunc(routes, func(a, b RouteTally) int { return a.Tells - b.Tells })
	if len(routes) == 1 && !worst.New {
		return ""
	}
	return fmt.Sprintf("; %d of them on route %s", worst.Tells, worst.Route)
}

func (e *Evidence) newRoutes() []string {
	var routes []string
	for _, tally := range e.routeTallies() {
		if tally.New {
			routes = append(routes, tally.Route)
		}
	}
	expected, enrolled := e.Baseline.Counts[probes.SpecialTokens]
	hello := e.Baseline.Counts[probes.Hello]
	counts := e.inputCounts()
	if count, measured := counts[probes.SpecialTokens]; enrolled && measured && len(e.Baseline.CountOffsets) == 0 &&
		count != expected && counts[probes.Hello] == hello {
		routes = append(routes, fmt.Sprintf("special tokens count %d, not %d", count, expected))
	}
	return routes
}
