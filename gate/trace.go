package gate

import (
	"context"
	"fmt"

	"driftgate/checks"
	"driftgate/checks/finding"
	"driftgate/gate/config"
	"driftgate/gate/lock"
	"driftgate/gate/report"
	"driftgate/probes/transport"
)

// Trace enrols the first hop of a chain, compares the others with it in the same
// window, and names the first hop at which each thing changed. It needs no lock.
func (g *Gate) Trace(ctx context.Context, hops []Target) *report.Report {
	r := g.newReport("trace")
	f := g.newFleet(hops)
	windows := make([]*window, len(hops))
	var entry *lock.Entry
	r.Targets = f.each(hops[:1], func(_ int, origin Target) (outcome report.Target) {
		windows[0] = f.open(origin, config.DefaultApproveTokens)
		windows[0].thorough = true
		outcome, entry = windows[0].approve(ctx, randomID())
		return outcome
	})
	r.Targets = append(r.Targets, f.each(hops[1:], func(i int, hop Target) report.Target {
		if entry == nil {
			message := fmt.Sprintf("%s, the first hop, could not be measured", hops[0].Name)
			return hop.unscored(&transport.Failure{Cause: transport.CauseUnreachable, Message: message})
		}
		hop.Approved = entry
		windows[i+1] = f.open(hop, config.DefaultCheckTokens)
		windows[i+1].thorough = true
		return windows[i+1].check(ctx)
	})...)
	compareShapesWithUpstream(windows, r.Targets)
	for i := range r.Targets {
		r.Targets[i].Caveats, r.Targets[i].Enrolment = nil, nil
	}
	r.Trace = blame(r.Targets)
	return r.finish()
}

// compareShapesWithUpstream judges each hop's fields against the hop before it, so that a field is blamed once.
func compareShapesWithUpstream(windows []*window, reports []report.Target) {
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
func blame(hops []report.Target) []report.HopChange {
	type thing struct{ rule, subject string }
	var changes []report.HopChange
	latest := map[thing]report.HopChange{}
	upstream := ""
	for _, hop := range hops {
		for _, check := range hop.Checks {
			for i, found := range check.Findings {
				key := thing{found.Rule, found.Subject}
				earlier, seen := latest[key]
				rule, _ := checks.RuleByID(found.Rule)
				switch {
				case found.Rule == finding.Incomplete.ID, found.Action == finding.Ignore:
				// No two timings are the same, so only the first change of speed is one.
				case seen && (earlier.After == found.Observed || rule.Verdict == finding.InfraChange):
					check.Findings[i].Message += " (inherited from " + earlier.Hop + ")"
				default:
					change := report.HopChange{
						Hop: hop.Name, Upstream: upstream, Rule: found.Rule, Subject: found.Subject, Action: found.Action,
						Before: found.Expected, After: found.Observed, Message: found.Message,
					}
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
