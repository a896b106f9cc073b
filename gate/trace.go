package gate

import (
	"context"
	"fmt"

	"driftgate/checks"
	"driftgate/probes"
)

// Trace enrols the first hop of a chain, compares the others with it in the same
// window, and names the first hop at which each thing changed. It needs no lock.
func (g *Gate) Trace(ctx context.Context, hops []Target) *Report {
	report := g.newReport("trace")
	ctx, cancel := context.WithTimeout(ctx, g.Deadline())
	defer cancel()
	f := g.newFleet()
	windows := make([]*window, len(hops))
	var entry *Entry
	report.Targets = f.each(hops[:1], func(_ int, origin Target) (outcome TargetReport) {
		windows[0] = f.open(origin, DefaultApproveTokens)
		windows[0].thorough = true
		outcome, entry = windows[0].approve(ctx, randomID())
		return outcome
	})
	report.Targets = append(report.Targets, f.each(hops[1:], func(i int, hop Target) TargetReport {
		if entry == nil {
			message := fmt.Sprintf("%s, the first hop, could not be measured", hops[0].Name)
			return hop.unscored(&probes.Failure{Cause: probes.CauseUnreachable, Message: message})
		}
		hop.Approved = entry
		windows[i+1] = f.open(hop, DefaultCheckTokens)
		windows[i+1].thorough = true
		return windows[i+1].check(ctx)
	})...)
	compareShapesWithUpstream(windows, report.Targets)
	for i := range report.Targets {
		report.Targets[i].Caveats, report.Targets[i].Enrolment = nil, nil
	}
	report.Trace = blame(report.Targets)
	return report.finish()
}

// compareShapesWithUpstream judges each hop's fields against the hop before it, so that a field is blamed once.
func compareShapesWithUpstream(windows []*window, reports []TargetReport) {
	for i := 2; i < len(windows); i++ {
		w, upstream := windows[i], windows[i-1]
		if w == nil || upstream == nil || upstream.input.API != w.input.API {
			continue
		}
		if shape := checks.Read(upstream.input).Shape(); len(shape) > 0 {
			baseline := *w.input.Baseline
			baseline.Shape, w.input.Baseline = shape, &baseline
			reports[i] = w.report(w.assess())
		}
	}
}

// blame lists each finding at the first hop that has it, and marks it as inherited further down.
func blame(hops []TargetReport) []HopChange {
	type thing struct{ rule, subject string }
	var changes []HopChange
	latest := map[thing]HopChange{}
	upstream := ""
	for _, hop := range hops {
		for _, check := range hop.Checks {
			for i, finding := range check.Findings {
				key := thing{finding.Rule, finding.Subject}
				earlier, seen := latest[key]
				rule, _ := checks.RuleByID(finding.Rule)
				switch {
				case finding.Rule == checks.Incomplete.ID, finding.Action == checks.Ignore:
				// No two timings are the same, so only the first change of speed is one.
				case seen && (earlier.After == finding.Observed || rule.Verdict == checks.InfraChange):
					check.Findings[i].Message += " (inherited from " + earlier.Hop + ")"
				default:
					change := HopChange{hop.Name, upstream, finding.Rule, finding.Subject, finding.Action, finding.Expected, finding.Observed, finding.Message}
					if seen && check.Name != checks.ShapeName {
						change.Before = earlier.After
					}
					latest[key], changes = change, append(changes, change)
				}
			}
		}
		if hop.Window.Outage == nil {
			upstream = hop.Name
		}
	}
	return changes
}
