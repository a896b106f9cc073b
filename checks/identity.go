package checks

import (
	"fmt"
	"slices"

	"driftgate/probes"
)

var (
	labelMismatch = Rule{
		ID: "label-mismatch", Default: Reject,
		Summary: "Replies name another model",
		Reason:  "A gateway that does not know a model may answer with its default one. A label can count against an endpoint, never for it.",
		Remedy:  "Check the model's name. If the label is your gateway's name for the same model, accept it with --accept-label.",
	}
	labelChanged = Rule{
		ID: "label-changed", Default: Warn,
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

// Claimed collects the endpoint's own words.
func (e *Evidence) Claimed() Claimed {
	return Claimed{
		Labels:       set(each(e.replies, func(o probes.Observation) string { return o.Label })),
		Fingerprints: set(each(e.replies, func(o probes.Observation) string { return o.Provenance.Fingerprint })),
	}
}

func identityCheck() Check {
	rules := []Rule{labelMismatch, labelChanged}
	return Check{Name: "identity", Question: "Do replies carry the declared model's name?", Rules: rules, Run: func(e *Evidence) Result {
		result := Result{Wants: e.need(1, probes.CountID(probes.Hello))}
		labels := e.Claimed().Labels
		switch {
		case len(labels) == 0 && len(result.Wants) == 0:
			return skipped("replies carry no model name")
		case e.anyLabelFits():
			return skipped(deploymentsName + "; replies name " + listed(labels))
		}
		e.reproduce(&result, e.mislabelled())
		approved := e.approvedLabels()
		fresh := where(labels, func(label string) bool { return !slices.Contains(approved, label) && e.labelFits(label) })
		if len(approved) > 0 && len(fresh) > 0 {
			result.Findings = append(result.Findings, Finding{
				Rule: labelChanged.ID, Expected: listed(approved), Observed: listed(fresh),
				Message: fmt.Sprintf("replies name %s; at approval, %s", listed(fresh), listed(approved)),
			})
		}
		result.conclude(rules, "", "replies name "+listed(labels))
		return result
	}}
}

const deploymentsName = "a deployment's name need not be its model's"

func (e *Evidence) anyLabelFits() bool {
	return e.Deployment && e.Baseline == nil && len(e.AcceptedLabels) == 0
}

func (e *Evidence) approvedLabels() []string {
	if e.Baseline == nil {
		return nil
	}
	return e.Baseline.Labels
}

func (e *Evidence) labelFits(label string) bool {
	return sameModel(e.Model, label) || matchesAny(e.AcceptedLabels, label) ||
		slices.ContainsFunc(e.approvedLabels(), func(known string) bool { return sameModel(known, label) })
}

func (e *Evidence) mislabelled() fault {
	wrong := where(e.Claimed().Labels, func(label string) bool { return !e.labelFits(label) })
	offenders := where(e.replies, func(o probes.Observation) bool { return slices.Contains(wrong, o.Label) })
	return fault{offenders: offenders, needed: 2, Finding: Finding{
		Rule: labelMismatch.ID, Expected: e.Model, Observed: listed(wrong),
		Message: fmt.Sprintf("asked for %s; %d of %d replies name %s", e.Model, len(offenders), len(e.replies), listed(wrong)),
	}}
}
