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
	"driftgate/probes/families"
	"driftgate/probes/modelname"
)

var (
	labelMismatch = finding.Rule{
		ID: "label-mismatch", Default: finding.Reject,
		Summary: "Replies name another model",
		Reason:  "A gateway that does not know a model may answer with its default one. A label can count against an endpoint, never for it.",
		Remedy:  "Check the model's name. If the label is your gateway's name for the same model, accept it with --accept-label.",
	}
	labelChanged = finding.Rule{
		ID: "label-changed", Default: finding.Warn,
		Summary: "Replies spell the model differently than at approval",
		Reason:  "The label still fits the declared model, but an alias may have moved to another snapshot.",
		Remedy:  "None is needed if behaviour is stable. `driftgate approve --add` records the new label.",
	}
)

// Claimed is what the endpoint says of itself.
type Claimed struct {
	Labels       []string `json:"labels,omitempty"`
	Fingerprints []string `json:"fingerprints,omitempty"`
}

// claimedIn collects the endpoint's own words.
func claimedIn(w *window.Index) Claimed {
	return Claimed{
		Labels:       list.Set(list.Each(w.Replies, func(o probes.Observation) string { return o.Label })),
		Fingerprints: list.Set(list.Each(w.Replies, func(o probes.Observation) string { return o.Provenance.Fingerprint })),
	}
}

var identityCheck = Check{
	Name: "identity", Question: "Do replies carry the declared model's name?",
	Rules: []finding.Rule{labelMismatch, labelChanged},
}

func checkIdentity(w *window.Index, n naming) finding.Result {
	result := finding.Result{Wants: w.Need(1, families.CountID(families.Hello))}
	labels := n.labels
	switch {
	case len(labels) == 0 && len(result.Wants) == 0:
		return finding.Skip("replies carry no model name")
	case n.unknown:
		return finding.Skip(deploymentsName + "; replies name " + words.Listed(labels))
	}
	w.Reproduce(&result, n.mislabelled(w))
	approved := n.approved
	fresh := list.Where(labels, func(label string) bool { return !slices.Contains(approved, label) && n.labelFits(label) })
	if len(approved) > 0 && len(fresh) > 0 {
		result.Findings = append(result.Findings, finding.Finding{
			Rule: labelChanged.ID, Expected: words.Listed(approved), Observed: words.Listed(fresh),
			Message: fmt.Sprintf("replies name %s; at approval, %s", words.Listed(fresh), words.Listed(approved)),
		})
	}
	result.Conclude(identityCheck.Rules, "", "replies name "+words.Listed(labels))
	return result
}

const deploymentsName = "a deployment's name need not be its model's"

// naming sets the labels that replies carry beside the names that they may carry.
type naming struct {
	model string
	// accepted holds the operator's patterns, and approved the baseline's labels.
	labels, accepted, approved []string
	// unknown is set when nothing says which model a deployment serves.
	unknown bool
}

func readNaming(in Input, labels []string) naming {
	n := naming{model: in.Model, labels: labels, accepted: in.AcceptedLabels}
	n.unknown = in.Deployment && in.Baseline == nil && len(in.AcceptedLabels) == 0
	if in.Baseline != nil {
		n.approved = in.Baseline.Labels
	}
	return n
}

func (n naming) labelFits(label string) bool {
	return modelname.Same(n.model, label) || matchesAny(n.accepted, label) ||
		slices.ContainsFunc(n.approved, func(known string) bool { return modelname.Same(known, label) })
}

func (n naming) mislabelled(w *window.Index) finding.Fault {
	wrong := list.Where(n.labels, func(label string) bool { return !n.labelFits(label) })
	offenders := list.Where(w.Replies, func(o probes.Observation) bool { return slices.Contains(wrong, o.Label) })
	return finding.Fault{Offenders: offenders, Needed: 2, Finding: finding.Finding{
		Rule: labelMismatch.ID, Expected: n.model, Observed: words.Listed(wrong),
		Message: fmt.Sprintf("asked for %s; %d of %d replies name %s", n.model, len(offenders), len(w.Replies), words.Listed(wrong)),
	}}
}

// mostValues bounds the labels and fingerprints that a baseline keeps.
const mostValues = 32

func enrolClaims(b *baseline.Baseline, claimed Claimed) {
	b.Labels, b.Fingerprints = list.Set(b.Labels, claimed.Labels), list.Set(b.Fingerprints, claimed.Fingerprints)
	b.Labels, b.Fingerprints = b.Labels[:min(len(b.Labels), mostValues)], b.Fingerprints[:min(len(b.Fingerprints), mostValues)]
}
