package checks

import (
	"driftgate/checks/baseline"
	"driftgate/probes"
	"driftgate/probes/reference"
)

// Input is what checks may know: the operator's declarations, the references and the window so far.
type Input struct {
	Model string     `json:"model"`
	API   probes.API `json:"api"`
	// AcceptedLabels are patterns for other names that replies may carry.
	AcceptedLabels []string `json:"accepted_labels,omitempty"`
	// Deployment is set when Model names an Azure deployment, which may be called anything.
	Deployment bool `json:"deployment,omitempty"`
	// Baseline is nil when only the baseline-free checks run. Script then supplies the prompts.
	Baseline *baseline.Baseline `json:"-"`
	Script   probes.Script      `json:"script"`
	// Reference is nil when the model's tokenizer is not public.
	Reference *reference.Expectation `json:"reference,omitempty"`
	Paths     PathFilter             `json:"paths,omitzero"`
	// Peers are the backends that this one must differ from.
	Peers []baseline.Known `json:"peers,omitempty"`
	// Templates are ranked against the endpoint when Identify is set.
	Templates []baseline.Known `json:"-"`
	Identify  bool             `json:"-"`
	// Enrolling is set when the window is to become a baseline.
	Enrolling bool `json:"-"`
	FullSuite bool `json:"full_suite,omitempty"`
	// MinScore is the least scorecard score that is admitted, or zero for any.
	MinScore float64 `json:"min_score,omitempty"`
	Alpha    float64 `json:"alpha"`

	Observations []probes.Observation `json:"-"`
}

// wireBaseline is the baseline, if it was recorded through the same API. Quirks and shapes belong to one.
func (in Input) wireBaseline() *baseline.Baseline {
	if in.Baseline == nil || in.Baseline.API != in.API {
		return nil
	}
	return in.Baseline
}
