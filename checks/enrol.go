package checks

import (
	"slices"

	"driftgate/checks/baseline"
	"driftgate/checks/behaviour"
	"driftgate/checks/scorecard"
	"driftgate/probes"
)

// enrolmentRepeats is how often the full suite's probes are sent at approval.
const enrolmentRepeats = 3

func (r *Reading) enrolment() behaviour.Enrolment {
	var earlier *behaviour.Signature
	if r.in.Baseline != nil {
		earlier = &r.in.Baseline.Signature
	}
	return behaviour.NewEnrolment(r.in.Script, earlier, r.in.Observations)
}

// EnrolmentPlan returns what is still to be sent before [Reading.Enrol].
func (r *Reading) EnrolmentPlan() behaviour.Plan {
	plan := r.enrolment().Plan()
	plan.Passes[0] = slices.Concat(plan.Passes[0], r.index.Need(2, probes.CountIDs()...), r.freshness.enrolmentWants())
	if r.in.FullSuite {
		for pass := range enrolmentRepeats {
			plan.Passes[pass] = slices.Concat(plan.Passes[pass], probes.GlitchIDs())
			plan.Serial = append(plan.Serial, probes.CacheID)
		}
	}
	return plan
}

// SystemSavesTokens reports whether a short system message replaces a longer default one.
func (r *Reading) SystemSavesTokens() bool { return r.counts.systemSavesTokens() }

// TryPilot says why the script is not worth enrolling, if the pilot shows that.
func (r *Reading) TryPilot() error { return r.enrolment().TryPilot() }

// Enrol derives a baseline from the window, folded into the input's own
// baseline if it has one. It fails when behaviour cannot be measured with the script.
func (r *Reading) Enrol() (*baseline.Baseline, error) {
	b := r.EnrolWire()
	signature, err := r.enrolment().Enrol(b.Windows)
	if err != nil {
		return nil, err
	}
	b.Signature = signature
	return b, nil
}

// EnrolWire is [Reading.Enrol] for everything but behaviour.
func (r *Reading) EnrolWire() *baseline.Baseline {
	b := &baseline.Baseline{ProbeSet: probes.SetHash(), API: r.in.API, Signature: behaviour.Signature{Script: r.in.Script}}
	if r.in.Baseline != nil {
		*b = *r.in.Baseline
	}
	b.Windows++
	enrolClaims(b, r.claimed)
	enrolCounts(b, r.index, r.counts)
	enrolShape(b, r.index)
	r.wire.enrolQuirks(b, r.wireFaults)
	r.freshness.enrol(b)
	b.Output = r.bills.enrolOutput(b.Output)
	b.FirstTokenMS = firstTokenMS(r.index)
	if r.in.FullSuite {
		b.Repeats = enrolGlitches(r.index, b.Repeats)
		b.Features = scorecard.EnrolFeatures(r.in.Observations, b.Features)
		b.CachesPrompts = new(cachedTokens(r.index) > 0)
	}
	return b
}
