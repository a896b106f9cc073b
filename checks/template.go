package checks

import (
	"fmt"
	"slices"

	"driftgate/checks/baseline"
	"driftgate/checks/behaviour"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/internal/words"
)

var (
	checkpointChanged = finding.Rule{
		ID: "checkpoint-changed", Verdict: finding.CheckpointChange, Default: finding.Reject,
		Summary: "A new fingerprint came with other or unmeasurable behaviour",
		Reason:  "The provider signals a new backend, and the window does not show that it behaves like the known one.",
		Remedy:  reapprove,
	}
	grayRouting = finding.Rule{
		ID: "gray-routing", Verdict: finding.GrayCandidate, Default: finding.Reject,
		Summary: "Behaviour changed with no new fingerprint",
		Reason:  "All or part of the traffic goes to a backend that behaves differently, and nothing in the replies says so.",
		Remedy:  reapprove,
	}
	fingerprintChanged = finding.Rule{
		ID: "fingerprint-changed", Verdict: finding.CheckpointChange, Default: finding.Warn,
		Summary: "A new fingerprint behaves like the known ones",
		Reason:  "Providers rotate fingerprints with every deployment. Behaviour measures the same.",
		Remedy:  "None is needed. `driftgate approve --add` records the new fingerprint.",
	}
)

var (
	graveChanges  = []finding.Rule{checkpointChanged, grayRouting, inputCountChanged, countsUnmeasured}
	mildChanges   = []finding.Rule{fingerprintChanged, cacheChanged, speedChanged}
	templateCheck = Check{
		Name: "template", Question: "Against the known checkpoint, what kind of change is it?",
		Rules: slices.Concat(graveChanges, mildChanges),
	}
)

type checkpoint struct {
	*window.Index
	approved     *baseline.Baseline
	conduct      conduct
	counts       counts
	fingerprints []string
	fullSuite    bool
}

func (t checkpoint) run() finding.Result {
	if t.approved == nil {
		return finding.Skip(noBaseline)
	}
	result := compareCounts(t.Index, t.approved, t.counts)
	t.classifyBehaviour(&result)
	result.Merge(compareCache(t.Index, t.approved, t.fullSuite))
	result.Merge(compareSpeed(t.Index, t.approved))
	if t.conduct.movement == finding.Unmeasured {
		result.Conclude(graveChanges, finding.Insufficient, "behaviour was not settled")
		return result
	}
	result.Conclude(mildChanges, finding.Stable, "every channel that it has is as known")
	result.Conclude(graveChanges, result.Verdict, result.Summary)
	return result
}

func (t checkpoint) classifyBehaviour(result *finding.Result) {
	b, c := t.approved, t.conduct.test
	fresh := list.Where(t.fingerprints, b.NewFingerprint)
	found := finding.Finding{Expected: "fingerprint " + words.Listed(b.Fingerprints), Observed: "fingerprint " + words.Listed(fresh)}
	tells := list.Where(c.Replies, func(reply behaviour.ScoredReply) bool { return reply.Gap > c.Telling().Tolerance })
	announced := list.Where(tells, func(reply behaviour.ScoredReply) bool { return b.NewFingerprint(reply.Provenance.Fingerprint) })
	switch movement := t.conduct.movement; {
	case movement == finding.Moved && 2*len(announced) > len(tells):
		found.Rule, found.Message = checkpointChanged.ID, "new fingerprint "+words.Listed(fresh)+", and behaviour moved"
	case movement == finding.Moved && !result.Has(inputCountChanged):
		found = finding.Finding{
			Rule: grayRouting.ID, Expected: "the known behaviour", Observed: "other behaviour, unannounced",
			Message: fmt.Sprintf("about %s of replies come from another backend, with no new fingerprint", words.Percent(c.Share.Estimate)),
		}
	case movement == finding.Same && len(fresh) > 0:
		found.Rule, found.Message = fingerprintChanged.ID, "new fingerprint "+words.Listed(fresh)+"; behaviour measures the same"
	case len(fresh) > 0 && (movement == finding.Skipped || movement == finding.Unmeasured && c.LacksChannel()):
		// An outage also leaves behaviour unmeasured, but that is not the endpoint's choice.
		found.Rule, found.Message = checkpointChanged.ID, "new fingerprint "+words.Listed(fresh)+", and its behaviour cannot be measured"
	default:
		return
	}
	result.Findings = append(result.Findings, found)
}
