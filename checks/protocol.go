package checks

import (
	"fmt"
	"slices"

	"driftgate/checks/baseline"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/internal/words"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

const fixTheHop = "Find the hop that does it with `driftgate trace`, and have its operator fix it. If you can live with it, waive the rule and run `driftgate approve --replace REASON`."

func wireRule(id string, action finding.Action, summary, reason string) finding.Rule {
	return finding.Rule{ID: id, Default: action, Summary: summary, Reason: reason, Remedy: fixTheHop}
}

var (
	systemDropped = wireRule("system-prompt-dropped", finding.Reject, "The system prompt does not reach the model",
		"A longer system prompt adds no input tokens, so it is discarded or replaced on the way.")
	streamCut = wireRule("stream-cut", finding.Reject, "Streams end early",
		"Streamed replies stop before the same buffered ones do. Some gateways pass a broken upstream connection on as a clean stop.")
	temperatureIgnored = wireRule("temperature-ignored", finding.Reject, "Temperature 0 is not honoured",
		"Greedy requests are sampled. The parameter is lost in forwarding; this is no model change.")
	keyLeaked = wireRule("error-leaks-key", finding.Reject, "Error bodies contain a key",
		"Errors end up in logs and tickets, and this endpoint puts a whole credential in them.")
	capIgnored = wireRule("cap-ignored", finding.Reject, "The output cap has no effect",
		"Replies run past the cap, and are billed for it.")
	capLowered = wireRule("cap-lowered", finding.Reject, "Replies are cut far below the cap",
		"Replies say that they reached a cap that they are nowhere near.")
	stopIgnored = wireRule("stop-ignored", finding.Reject, "Stop sequences have no effect",
		"Replies run through the stop sequences that were sent.")
	finishWrong = wireRule("finish-reason-wrong", finding.Reject, "Finish reasons are missing, unknown or untrue",
		"Clients rely on the finish reason to notice a cut-off reply.")
	streamUnterminated = wireRule("stream-unterminated", finding.Reject, "Streams lack their end mark",
		"Without it, a client cannot tell a whole stream from a broken one.")
	streamBroken = wireRule("stream-broken", finding.Reject, "Streaming is refused or malformed",
		"A streamed request gets an error, a buffered body or events that do not parse, while the buffered one works.")
	streamUnbilled = wireRule("stream-usage-missing", finding.Reject, "Streams report no usage",
		"Streamed traffic cannot be checked against the bill.")
	errorIn200 = wireRule("error-in-200", finding.Warn, "Errors come with status 200",
		"Clients and monitors that go by the status take them for successes. They are retried like any other error, since an outage is never fraud.")
	upstreamLeaked = wireRule("error-leaks-upstream", finding.Warn, "Error bodies show upstream details",
		"Stack traces and internal addresses tell callers about systems that they should not see.")
	protocolQuirk = finding.Rule{
		ID: "protocol-quirk", Default: finding.Warn,
		Summary: "The endpoint bends its API",
		Reason:  "Many honest servers do, so without a baseline this only warns. Approval records the quirk, and only a new one rejects.",
		Remedy:  "Check that your clients cope with it.",
	}
	streamUnmeasured = finding.Rule{
		ID: "protocol-unmeasured", Verdict: finding.Insufficient, Default: finding.NotScored,
		Summary: "A protocol probe kept failing",
		Reason:  "Errors that may be an outage kept part of the wire from being checked.",
		Remedy:  "Run again. If it persists, send the endpoint a streamed request by hand.",
	}
)

var protocolCheck = Check{
	Name: "protocol", Question: "Is the wire intact, and do parameters take effect?",
	Rules: []finding.Rule{
		systemDropped, streamCut, temperatureIgnored, keyLeaked, capIgnored, capLowered, stopIgnored, finishWrong,
		streamUnterminated, streamBroken, streamUnbilled, streamUnmeasured, errorIn200, upstreamLeaked, protocolQuirk,
	},
}

// checkProtocol takes the baseline only if it was recorded through the same API.
func checkProtocol(w wire, b *baseline.Baseline, faults []wireFault, temperatureWants []probes.ID, replayed bool) finding.Result {
	if replayed {
		return finding.Skip("replayed replies say nothing about the wire")
	}
	wanted := []probes.ID{w.script.Variant(families.Buffered), w.script.Variant(families.Streamed), families.StopID}
	// With this family, they are sent once the count of a conversation is off.
	if system := systemProbes(); b == nil || !b.Has(families.Features) || len(w.Asked(system[0])) > 0 {
		wanted = append(wanted, system...)
	}
	result := finding.Result{Wants: slices.Concat(w.Need(1, wanted...), temperatureWants)}
	if len(w.Asked(families.MalformedID)) == 0 {
		result.Wants = append(result.Wants, families.MalformedID)
	}
	for _, f := range faults {
		if b != nil && slices.Contains(b.Quirks, f.Rule) {
			continue
		} else if b == nil && f.tolerable {
			f.Subject, f.Rule = f.Rule, protocolQuirk.ID
		}
		w.Reproduce(&result, f.Fault)
	}
	for _, id := range list.Where(wanted, func(id probes.ID) bool { return len(w.RepliesTo(id)) == 0 && w.GivenUp(id) }) {
		if last := w.Asked(id)[len(w.Asked(id))-1]; !window.Refused(last) && !window.HasIncident(apis.BadFraming)(last) {
			result.Findings = append(result.Findings, finding.Finding{
				Rule: streamUnmeasured.ID, Subject: string(id.Kind()), Message: fmt.Sprintf("the %s probe failed: %s", id.Kind(), last.Failure),
			})
		}
	}
	result.Conclude(protocolCheck.Rules, "", "no new fault in streams, parameters, finish reasons or errors")
	return result
}

// wireFault is a protocol fault. A tolerable one is common among honest servers, and rejects only when it is new.
type wireFault struct {
	finding.Fault
	tolerable bool
}

// faults is the one list of protocol tests.
func (w wire) faults(t temperature) []wireFault {
	// Four of eight tries tell a habit from an accident on a bad network.
	const habit = 4
	test := func(rule finding.Rule, tolerable bool, needed int, offenders []probes.Observation, expected, observed string) wireFault {
		message := fmt.Sprintf("%s (%s)", observed, words.Plural(len(offenders), "reply"))
		return wireFault{finding.Fault{
			Finding: finding.Finding{Rule: rule.ID, Message: message, Expected: expected, Observed: observed}, Offenders: offenders, Needed: needed,
		}, tolerable}
	}
	replies := list.Where(w.Replies, func(o probes.Observation) bool { return o.Probe != families.LearnID && !leavesCapOpen(o) })
	streamed := w.script.Variant(families.Streamed)
	cut := test(streamCut, false, habit, w.cutStreams(), "whole streams", "the streamed reply ends before the same buffered one does")
	cut.Control = []probes.ID{w.script.Variant(families.Buffered)}
	dropped := test(systemDropped, false, 2, w.droppedSystem(), "a system prompt that counts", "a longer system prompt adds no input tokens")
	broken := test(streamBroken, true, habit, w.brokenStreams(), "an event stream", "a streamed request gets no valid event stream")
	broken.Control = cut.Control
	return []wireFault{
		dropped, cut, broken, t.lost(),
		test(keyLeaked, false, 2, w.leakedKeys(), "errors without keys", "an error body contains a key"),
		test(capIgnored, true, habit, list.Where(replies, overCap), "replies within the cap", "replies have more words than the cap has tokens"),
		test(capLowered, true, habit, list.Where(replies, cutBelowCap), "replies up to the cap", "replies end for length at under half the cap"),
		test(stopIgnored, true, habit, list.Where(w.RepliesTo(families.StopID), func(o probes.Observation) bool { return o.Sent.Stop && !window.FullMarks(o) }),
			"replies that stop", "replies run through a stop sequence"),
		test(finishWrong, true, habit, wrongFinishes(replies), "true finish reasons", "the finish reason is missing, unknown, or a clean stop at the cap"),
		test(streamUnterminated, true, habit, list.Where(w.RepliesTo(streamed), window.HasIncident(apis.NoEndMark)), "an end mark", "the stream closes without its end mark"),
		test(streamUnbilled, true, habit, w.unbilledStreams(), "usage in streams", "the stream reports no usage"),
		test(errorIn200, false, 1, list.Where(w.Observations, window.HasIncident(apis.ErrorIn200)), "errors with an error status", "an error came inside a 200 reply"),
		test(upstreamLeaked, false, 1, list.Where(w.Observations, window.HasIncident(apis.LeaksUpstream)), "plain errors", "an error body has a stack trace or an internal address"),
	}
}

// enrolQuirks records the faults that approval saw. One sighting is enough for a
// tolerable fault, so that an occasional one does not look new later.
func (w wire) enrolQuirks(b *baseline.Baseline, faults []wireFault) {
	seen := list.Where(faults, func(f wireFault) bool {
		return len(f.Offenders) >= f.Needed || f.tolerable && len(f.Offenders) > 0 ||
			f.Rule == finishWrong.ID && slices.ContainsFunc(w.Replies, oddFinish) ||
			f.Rule == stopIgnored.ID && slices.ContainsFunc(w.RepliesTo(families.StopID), metNoStop)
	})
	b.Quirks = list.Set(b.Quirks, list.Each(seen, func(f wireFault) string { return f.Rule }))
}

// metNoStop is true of a reply that cannot show stop sequences at work, such as one that happens to have few vowels.
func metNoStop(o probes.Observation) bool {
	return o.Sent.Stop && (o.Finish != apis.FinishStop || o.Text.Words > 2 && len(o.Answer) > 0)
}
