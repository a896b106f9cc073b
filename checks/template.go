package checks

import (
	"fmt"

	"driftgate/probes"
)

var (
	checkpointChanged = Rule{
		ID: "checkpoint-changed", Verdict: CheckpointChange, Default: Reject,
		Summary: "A new fingerprint came with other or unmeasurable behaviour",
		Reason:  "The provider signals a new backend, and the window does not show that it behaves like the known one.",
		Remedy:  reapprove,
	}
	grayRouting = Rule{
		ID: "gray-routing", Verdict: GrayCandidate, Default: Reject,
		Summary: "Behaviour changed with no new fingerprint",
		Reason:  "All or part of the traffic goes to a backend that behaves differently, and nothing in the replies says so.",
		Remedy:  reapprove,
	}
	inputCountChanged = Rule{
		ID: "input-count-changed", Verdict: ConfigChange, Default: Reject,
		Summary: "The same prompts count other input tokens",
		Reason:  "Input counts are exact. They move only with the tokenizer, the chat template, an injected prompt or padding.",
		Remedy:  reapprove,
	}
	countsUnmeasured = Rule{
		ID: "counts-unmeasured", Verdict: Insufficient, Default: NotScored,
		Summary: "Input counts that the baseline has could not be measured",
		Reason:  "Count probes that were answered at approval now fail or come without usage.",
		Remedy:  "Check that the endpoint accepts the same requests as at approval and reports usage.",
	}
	fingerprintChanged = Rule{
		ID: "fingerprint-changed", Verdict: CheckpointChange, Default: Warn,
		Summary: "A new fingerprint behaves like the known ones",
		Reason:  "Providers rotate fingerprints with every deployment. Behaviour measures the same.",
		Remedy:  "None is needed. `driftgate approve --add` records the new fingerprint.",
	}
	cacheChanged = Rule{
		ID: "cache-changed", Verdict: ConfigChange, Default: Warn,
		Summary: "Prompt caching changed",
		Reason:  "A repeated prefix is billed differently than at approval. A protocol bridge that drops cache reads costs you the discount.",
		Remedy:  "Ask the provider whether cache discounts still apply.",
	}
	speedChanged = Rule{
		ID: "speed-changed", Verdict: InfraChange, Default: Warn,
		Summary: "Time to the first token changed a lot",
		Reason:  "Other hardware, another region or load can do this. Speed says nothing about the model, so it never rejects by default.",
		Remedy:  "None is needed, unless the new speed is a problem in itself.",
	}
)

func templateCheck() Check {
	grave := []Rule{checkpointChanged, grayRouting, inputCountChanged, countsUnmeasured}
	mild := []Rule{fingerprintChanged, cacheChanged, speedChanged}
	return Check{
		Name: "template", Question: "Against the known checkpoint, what kind of change is it?",
		Rules: append(grave[:len(grave):len(grave)], mild...),
		Run: func(e *Evidence) Result {
			if e.Baseline == nil {
				return skipped(noBaseline)
			}
			var result Result
			e.compareCounts(&result)
			e.classifyBehaviour(&result)
			e.compareCache(&result)
			e.compareSpeed(&result)
			if e.behaviourMovement() == Unmeasured {
				result.conclude(grave, Insufficient, "behaviour was not settled")
				return result
			}
			result.conclude(mild, Stable, "every channel that it has is as known")
			result.conclude(grave, result.Verdict, result.Summary)
			return result
		},
	}
}

func (e *Evidence) compareCounts(result *Result) {
	b := e.Baseline
	if len(b.Counts) == 0 {
		result.Signals = append(result.Signals, Signal{Channel: Tokens, Movement: Skipped, Detail: "the endpoint reported no usage at approval"})
		return
	}
	enrolled := where(probes.CountIDs(), func(id probes.ID) bool { return b.Counts[id.Name()] != 0 })
	result.Wants = e.need(1, enrolled...)
	pairs, offenders := e.countsAgainst(b)
	finding := e.countFinding(inputCountChanged, pairs, b.Vocabulary)
	e.reproduce(result, fault{Finding: finding, offenders: offenders, needed: 2})

	signal := Signal{Channel: Tokens, Movement: Same, Detail: plural(len(pairs)-len(offenders), "input count") + " as known"}
	missing := where(enrolled, func(id probes.ID) bool { return id.Name() != probes.SpecialTokens && len(e.billedTo(id)) == 0 })
	switch {
	case result.has(inputCountChanged):
		signal = Signal{Tokens, Moved, finding.Observed, finding.Expected, finding.Message}
	case len(result.Wants) > 0:
		signal.Movement = Unmeasured
	case len(missing) > 0:
		signal.Movement = Unmeasured
		result.Findings = append(result.Findings, Finding{Rule: countsUnmeasured.ID, Message: "no input count for " + listed(each(missing, probes.ID.Name))})
	}
	result.Signals = append(result.Signals, signal)
}

func (e *Evidence) classifyBehaviour(result *Result) {
	b, c := e.Baseline, e.behaviour
	fresh := where(e.Claimed().Fingerprints, b.newFingerprint)
	finding := Finding{Expected: "fingerprint " + listed(b.Fingerprints), Observed: "fingerprint " + listed(fresh)}
	tells := where(c.Replies, func(reply ScoredReply) bool { return reply.Gap > c.telling().Tolerance })
	announced := where(tells, func(reply ScoredReply) bool { return b.newFingerprint(reply.provenance.Fingerprint) })
	switch movement := e.behaviourMovement(); {
	case movement == Moved && 2*len(announced) > len(tells):
		finding.Rule, finding.Message = checkpointChanged.ID, "new fingerprint "+listed(fresh)+", and behaviour moved"
	case movement == Moved && !result.has(inputCountChanged):
		finding = Finding{
			Rule: grayRouting.ID, Expected: "the known behaviour", Observed: "other behaviour, unannounced",
			Message: fmt.Sprintf("about %s of replies come from another backend, with no new fingerprint", percent(c.Share.Estimate)),
		}
	case movement == Same && len(fresh) > 0:
		finding.Rule, finding.Message = fingerprintChanged.ID, "new fingerprint "+listed(fresh)+"; behaviour measures the same"
	case len(fresh) > 0 && (movement == Skipped || movement == Unmeasured && c.lacksChannel()):
		// An outage also leaves behaviour unmeasured, but that is not the endpoint's choice.
		finding.Rule, finding.Message = checkpointChanged.ID, "new fingerprint "+listed(fresh)+", and its behaviour cannot be measured"
	default:
		return
	}
	result.Findings = append(result.Findings, finding)
}
