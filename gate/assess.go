package gate

import (
	"slices"

	"driftgate/checks"
	"driftgate/checks/finding"
	"driftgate/gate/report"
	"driftgate/probes"
	"driftgate/probes/families"
)

// assessment is what the checks and the policy make of a window so far.
type assessment struct {
	evidence *checks.Reading
	results  []judged
	rejected bool
}

// judged is one check's result, with policy applied to its findings.
type judged struct {
	name string
	finding.Result
	findings []report.Finding
}

func (j judged) has(action finding.Action) bool {
	return slices.ContainsFunc(j.findings, func(f report.Finding) bool { return f.Action == action })
}

func (w *window) assess() assessment {
	a := w.runChecks(w.input)
	if a.rejected && len(w.input.Templates) > 0 && !w.input.Identify {
		// A rejection is easier to act on when it names what is being served instead.
		input := w.input
		input.Identify = true
		return w.runChecks(input)
	}
	return a
}

func (w *window) runChecks(input checks.Input) assessment {
	a := assessment{evidence: checks.Read(input)}
	for _, check := range checks.All() {
		if w.only != "" && check.Name != w.only || check.Applies != nil && !check.Applies(input) {
			continue
		}
		a.add(w.judge(check.Name, check.Run(a.evidence)))
	}
	return a
}

func (w *window) judge(name string, result finding.Result) judged {
	j := judged{name: name, Result: result}
	for _, found := range result.Findings {
		j.findings = append(j.findings, w.gate.Policy.apply(found, w.target.Name, w.info.StartedAt))
	}
	return j
}

func (a *assessment) add(j judged) {
	a.results, a.rejected = append(a.results, j), a.rejected || j.has(finding.Reject)
}

// wants merges what the checks ask for: every reply is evidence for every check.
// After a rejection only what explains it is still worth paying for.
func (a assessment) wants(thorough bool) []probes.ID {
	var counts, others, cache []probes.ID
	planned := map[probes.ID]int{}
	for _, result := range a.results {
		if a.rejected && !thorough && !result.Urgent {
			continue
		}
		asked := map[probes.ID]int{}
		for _, id := range result.Wants {
			if asked[id]++; asked[id] <= planned[id] {
				continue
			}
			planned[id]++
			switch {
			case id.Kind() == families.Count:
				// Count probes go first: they show a hidden prompt before it has used up the budget.
				counts = append(counts, id)
			case id == families.CacheID:
				cache = append(cache, id)
			default:
				others = append(others, id)
			}
		}
	}
	// The cache probe goes last and alone. On a small server it holds up other requests, and they evict it.
	if wants := slices.Concat(counts, others); len(wants) > 0 {
		return wants
	}
	return cache
}

// decision is Admitted only when every check has all the evidence that it asked for.
func (a assessment) decision() report.Decision {
	open := func(j judged) bool { return len(j.Wants) > 0 || j.has(finding.NotScored) }
	switch {
	case a.rejected:
		return report.Rejected
	case slices.ContainsFunc(a.results, open):
		return report.NotScored
	default:
		return report.Admitted
	}
}
