package checks

import (
	"fmt"
	"slices"

	"driftgate/probes"
)

const fixTheHop = "Find the hop that does it with `driftgate trace`, and have its operator fix it. If you can live with it, waive the rule and approve again."

func wireRule(id string, action Action, summary, reason string) Rule {
	return Rule{ID: id, Default: action, Summary: summary, Reason: reason, Remedy: fixTheHop}
}

var (
	systemDropped = wireRule("system-prompt-dropped", Reject, "The system prompt does not reach the model",
		"A longer system prompt adds no input tokens, so it is discarded or replaced on the way.")
	streamCut = wireRule("stream-cut", Reject, "Streams end early",
		"Streamed replies stop before the same buffered ones do. Some gateways pass a broken upstream connection on as a clean stop.")
	temperatureIgnored = wireRule("temperature-ignored", Reject, "Temperature 0 is not honoured",
		"Greedy requests are sampled. The parameter is lost in forwarding; this is no model change.")
	keyLeaked = wireRule("error-leaks-key", Reject, "Error bodies contain a key",
		"Errors end up in logs and tickets, and this endpoint puts a whole credential in them.")
	capIgnored = wireRule("cap-ignored", Reject, "The output cap has no effect",
		"Replies run past the cap, and are billed for it.")
	capLowered = wireRule("cap-lowered", Reject, "Replies are cut far below the cap",
		"Replies say that they reached a cap that they are nowhere near.")
	stopIgnored = wireRule("stop-ignored", Reject, "Stop sequences have no effect",
		"Replies run through the stop sequences that were sent.")
	finishWrong = wireRule("finish-reason-wrong", Reject, "Finish reasons are missing, unknown or untrue",
		"Clients rely on the finish reason to notice a cut-off reply.")
	streamUnterminated = wireRule("stream-unterminated", Reject, "Streams lack their end mark",
		"Without it, a client cannot tell a whole stream from a broken one.")
	streamBroken = wireRule("stream-broken", Reject, "Streaming is refused or malformed",
		"A streamed request gets an error, a buffered body or events that do not parse, while the buffered one works.")
	streamUnbilled = wireRule("stream-usage-missing", Reject, "Streams report no usage",
		"Streamed traffic cannot be checked against the bill.")
	errorIn200 = wireRule("error-in-200", Warn, "Errors come with status 200",
		"Clients and monitors that go by the status take them for successes. They are retried like any other error, since an outage is never fraud.")
	upstreamLeaked = wireRule("error-leaks-upstream", Warn, "Error bodies show upstream details",
		"Stack traces and internal addresses tell callers about systems that they should not see.")
	protocolQuirk = Rule{
		ID: "protocol-quirk", Default: Warn,
		Summary: "The endpoint bends its API",
		Reason:  "Many honest servers do, so without a baseline this only warns. Approval records the quirk, and only a new one rejects.",
		Remedy:  "Check that your clients cope with it.",
	}
	streamUnmeasured = Rule{
		ID: "protocol-unmeasured", Verdict: Insufficient, Default: NotScored,
		Summary: "A protocol probe kept failing",
		Reason:  "Errors that may be an outage kept part of the wire from being checked.",
		Remedy:  "Run again. If it persists, send the endpoint a streamed request by hand.",
	}
)

func protocolCheck() Check {
	rules := []Rule{
		systemDropped, streamCut, temperatureIgnored, keyLeaked, capIgnored, capLowered, stopIgnored, finishWrong,
		streamUnterminated, streamBroken, streamUnbilled, streamUnmeasured, errorIn200, upstreamLeaked, protocolQuirk,
	}
	return Check{Name: "protocol", Question: "Is the wire intact, and do parameters take effect?", Rules: rules, Run: func(e *Evidence) Result {
		if e.replay != "" {
			return skipped("replayed replies say nothing about the wire")
		}
		wanted := []probes.ID{
			e.Script.Variant(probes.Buffered), e.Script.Variant(probes.Streamed), probes.StopID,
			probes.CountID(probes.ShortSystem), probes.CountID(probes.LongSystem),
		}
		result := Result{Wants: slices.Concat(e.need(1, wanted...), e.temperatureWants())}
		if len(e.byProbe[probes.MalformedID]) == 0 {
			result.Wants = append(result.Wants, probes.MalformedID)
		}
		for _, f := range e.wireFaults() {
			if b := e.wireBaseline(); b != nil && slices.Contains(b.Quirks, f.Rule) {
				continue
			} else if b == nil && f.tolerable {
				f.Subject, f.Rule = f.Rule, protocolQuirk.ID
			}
			e.reproduce(&result, f.fault)
		}
		for _, id := range where(wanted, func(id probes.ID) bool { return len(e.repliesTo(id)) == 0 && e.givenUp(id) }) {
			if last := e.byProbe[id][len(e.byProbe[id])-1]; !refused(last) && !hasIncident(probes.BadFraming)(last) {
				result.Findings = append(result.Findings, Finding{
					Rule: streamUnmeasured.ID, Subject: string(id.Kind()), Message: fmt.Sprintf("the %s probe failed: %s", id.Kind(), last.Failure),
				})
			}
		}
		result.conclude(rules, "", "no new fault in streams, parameters, finish reasons or errors")
		return result
	}}
}

// wireFault is a protocol fault. A tolerable one is common among honest servers, and rejects only when it is new.
type wireFault struct {
	fault
	tolerable bool
}

func hasIncident(incident probes.Incident) func(probes.Observation) bool {
	return func(o probes.Observation) bool { return slices.Contains(o.Incidents, incident) }
}

// wireFaults is the one list of protocol tests.
func (e *Evidence) wireFaults() []wireFault {
	// Four of eight tries tell a habit from an accident on a bad network.
	const habit = 4
	test := func(rule Rule, tolerable bool, needed int, offenders []probes.Observation, expected, observed string) wireFault {
		message := fmt.Sprintf("%s (%s)", observed, plural(len(offenders), "reply"))
		return wireFault{fault{Finding{Rule: rule.ID, Message: message, Expected: expected, Observed: observed}, offenders, needed, nil}, tolerable}
	}
	replies := where(e.replies, func(o probes.Observation) bool { return o.Probe != probes.LearnID })
	streamed := e.Script.Variant(probes.Streamed)
	cut := test(streamCut, false, habit, e.cutStreams(), "whole streams", "the streamed reply ends before the same buffered one does")
	cut.control = []probes.ID{e.Script.Variant(probes.Buffered)}
	dropped := test(systemDropped, false, 2, e.droppedSystem(), "a system prompt that counts", "a longer system prompt adds no input tokens")
	broken := test(streamBroken, true, habit, e.brokenStreams(), "an event stream", "a streamed request gets no valid event stream")
	broken.control = cut.control
	return []wireFault{
		dropped, cut, broken, e.lostTemperature(),
		test(keyLeaked, false, 2, e.leakedKeys(), "errors without keys", "an error body contains a key"),
		test(capIgnored, true, habit, where(replies, overCap), "replies within the cap", "replies have more words than the cap has tokens"),
		test(capLowered, true, habit, where(replies, cutBelowCap), "replies up to the cap", "replies end for length at under half the cap"),
		test(stopIgnored, true, habit, where(e.repliesTo(probes.StopID), func(o probes.Observation) bool { return o.Sent.Stop && !repeated(o) }),
			"replies that stop", "replies run through a stop sequence"),
		test(finishWrong, true, habit, wrongFinishes(replies), "true finish reasons", "the finish reason is missing, unknown, or a clean stop at the cap"),
		test(streamUnterminated, true, habit, where(e.repliesTo(streamed), hasIncident(probes.NoEndMark)), "an end mark", "the stream closes without its end mark"),
		test(streamUnbilled, true, habit, e.unbilledStreams(), "usage in streams", "the stream reports no usage"),
		test(errorIn200, false, 1, where(e.Observations, hasIncident(probes.ErrorIn200)), "errors with an error status", "an error came inside a 200 reply"),
		test(upstreamLeaked, false, 1, where(e.Observations, hasIncident(probes.LeaksUpstream)), "plain errors", "an error body has a stack trace or an internal address"),
	}
}

// quirksSeen lists the faults that approval records. One sighting is enough for a
// tolerable fault, so that an occasional one does not look new later.
func (e *Evidence) quirksSeen() []string {
	seen := where(e.wireFaults(), func(f wireFault) bool {
		return len(f.offenders) >= f.needed || f.tolerable && len(f.offenders) > 0 ||
			f.Rule == finishWrong.ID && slices.ContainsFunc(e.replies, oddFinish)
	})
	return each(seen, func(f wireFault) string { return f.Rule })
}
