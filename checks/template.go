package checks

import (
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
		Summary: "A new fingerprint came with behaviour that cannot be measured",
		Reason:  "The provider signals a new backend, and the window does not show that it behaves like the known one.",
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
	graveChanges  = []finding.Rule{checkpointChanged, inputCountChanged, countsUnmeasured}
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
	if changed := t.conduct.changed; changed != nil {
		// The judge reports the change. This check only says whether it was announced.
		verdict, summary := finding.GrayCandidate, "behaviour changed with no new fingerprint, as the judge reports"
		if changed.Announced() {
			verdict, summary = finding.CheckpointChange, "behaviour changed with the new fingerprint "+words.Listed(list.Where(t.fingerprints, t.approved.NewFingerprint))+", as the judge reports"
		}
		if result.Verdict, result.Summary, result.Skipped = verdict, summary, true; verdict == finding.GrayCandidate {
			result.Conclude(graveChanges, verdict, summary)
		}
		return result
	}
	if t.conduct.movement == finding.Unmeasured {
		result.Conclude(graveChanges, finding.Insufficient, "behaviour was not settled")
		return result
	}
	result.Conclude(mildChanges, finding.Stable, "everything that it measures is as approved")
	result.Conclude(graveChanges, result.Verdict, result.Summary)
	return result
}

func (t checkpoint) classifyBehaviour(result *finding.Result) {
	b, c := t.approved, t.conduct.main
	fresh := list.Where(t.fingerprints, b.NewFingerprint)
	found := finding.Finding{Expected: "fingerprint " + words.Listed(b.Fingerprints), Observed: "fingerprint " + words.Listed(fresh)}
	switch movement := t.conduct.movement; {
	case movement == finding.Same && len(fresh) > 0:
		found.Rule, found.Message = fingerprintChanged.ID, "new fingerprint "+words.Listed(fresh)+"; behaviour measures the same"
	case len(fresh) > 0 && (movement == finding.Skipped || movement == finding.Unmeasured && c.Doubt == behaviour.Lacking && c.Ledger.Unscored > len(c.Replies)):
		// An outage also leaves behaviour unmeasured, but that is not the endpoint's choice.
		found.Rule, found.Message = checkpointChanged.ID, "new fingerprint "+words.Listed(fresh)+", and its behaviour cannot be measured"
	default:
		return
	}
	result.Findings = append(result.Findings, found)
}
