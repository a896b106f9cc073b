package gate

import (
	"context"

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
		windows[0], outcome, entry = f.enrolForRun(ctx, origin, true)
		return outcome
	})
	r.Targets = append(r.Targets, f.each(hops[1:], func(i int, hop Target) (outcome report.Target) {
		if entry == nil {
			return hop.unscored(noYardstick(hops[0].Name + ", the first hop, could not be measured"))
		}
		windows[i+1], outcome = f.holdAgainst(ctx, hop, entry)
		return outcome
	})...)
	compareShapesWithUpstream(windows, r.Targets)
	for i := range r.Targets {
		r.Targets[i].Caveats, r.Targets[i].Enrolment = nil, nil
	}
	r.Trace = blame(r.Targets)
	return r.finish()
}

// enrolForRun makes a baseline that lasts for this run. A thorough window gives one even if the checks reject the target.
func (f *fleet) enrolForRun(ctx context.Context, target Target, thorough bool) (*window, report.Target, *lock.Entry) {
	w := f.open(target, config.DefaultApproveTokens)
	w.thorough = thorough
	outcome, entry := w.approve(ctx, randomID())
	w.enrolled = entry
	return w, outcome, entry
}

// holdAgainst checks a target against another's entry. It goes on after a rejection, to find all that differs.
func (f *fleet) holdAgainst(ctx context.Context, target Target, entry *lock.Entry) (*window, report.Target) {
	target.Approved = entry
	w := f.open(target, config.DefaultCheckTokens)
	w.thorough = true
	return w, w.check(ctx)
}

func noYardstick(message string) *transport.Failure {
	return &transport.Failure{Cause: transport.CauseUnreachable, Message: message}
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
