package reporters

// Phrases for decisions, costs and identities. They are not yet escaped.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"driftgate/gate/report"
	"driftgate/probes/transport"
)

// listedTargets is the most admitted targets that a summary shows one by one.
const listedTargets = 20

// outcome words a decision for the command that made it.
func outcome(r *report.Report, decision report.Decision) string {
	if decision == report.Admitted {
		return cmp.Or(admittedWords()[r.Command], string(decision))
	}
	return strings.ReplaceAll(string(decision), "-", " ")
}

// admittedWords holds, by command, the word for success where nothing is being admitted.
func admittedWords() map[string]string {
	return map[string]string{"approve": "approved", "collect": "collected", "identify": "measured", "template": "recorded"}
}

// total counts the targets by decision, and gives the cost of the run.
func total(r *report.Report) string {
	totals := map[report.Decision]int{}
	for _, t := range r.Targets {
		totals[t.Decision]++
	}
	var parts []string
	for _, decision := range gravestFirst {
		if n := totals[decision]; n > 0 {
			parts = append(parts, number(n)+" "+outcome(r, decision))
		}
	}
	return fmt.Sprintf("%s (%s)", join(": ", count(len(r.Targets), "target"), strings.Join(parts, ", ")), runCost(r))
}

var gravestFirst = [...]report.Decision{report.Rejected, report.NotScored, report.Admitted}

// byGravity orders the targets so that limited space goes to those that need attention.
func byGravity(r *report.Report) []*report.Target {
	targets := allTargets(r)
	slices.SortStableFunc(targets, func(a, b *report.Target) int {
		return slices.Index(gravestFirst[:], a.Decision) - slices.Index(gravestFirst[:], b.Decision)
	})
	return targets
}

func allTargets(r *report.Report) []*report.Target {
	targets := make([]*report.Target, len(r.Targets))
	for i := range r.Targets {
		targets[i] = &r.Targets[i]
	}
	return targets
}

// sourceNote is empty for live evidence.
func sourceNote(r *report.Report) string {
	switch r.Source {
	case report.Simulated:
		return "The evidence is simulated: no real endpoint was measured."
	case report.Replayed:
		if len(r.Targets) == 0 {
			return "The evidence is replayed from saved observations."
		}
		oldest := slices.MinFunc(r.Targets, func(a, b report.Target) int { return a.Window.StartedAt.Compare(b.Window.StartedAt) })
		return "The evidence is replayed from saved observations, which date from " + oldest.Window.StartedAt.UTC().Format("2006-01-02 15:04 UTC.")
	default:
		return ""
	}
}

// origin says what a report can be recomputed from.
func origin(r *report.Report) string {
	return join(", ", join(" ", "driftgate", r.Driftgate, r.Command), string(r.Source)+" evidence",
		r.EndedAt.UTC().Format(time.RFC3339), affix("probe set ", r.ProbeSet, ""), affix("lock ", r.LockDigest, ""))
}

// needsDetail is false for the clean passes of a large fleet, which only get a row.
func needsDetail(r *report.Report, t *report.Target) bool {
	return len(r.Targets) <= listedTargets || t.Decision != report.Admitted || reason(t) != ""
}

func windowCost(w report.WindowInfo) string {
	return fmt.Sprintf("%s, %s, %.1f s",
		count(w.Requests, "request"), count(w.Tokens, "token"), w.EndedAt.Sub(w.StartedAt).Seconds())
}

func runCost(r *report.Report) string {
	sum := report.WindowInfo{StartedAt: r.StartedAt, EndedAt: r.EndedAt}
	for _, t := range r.Targets {
		sum.Requests += t.Window.Requests
		sum.Tokens += t.Window.Tokens
	}
	return windowCost(sum)
}

func endpoint(d report.Declared) string {
	return join(" at ", affix("", string(d.API), " API"), d.Host)
}

func declared(t *report.Target) string {
	return t.Identity.Declared.Model + affix(" (", endpoint(t.Identity.Declared), ")")
}

func claimed(t *report.Target) string {
	c := t.Identity.Claimed
	return cmp.Or(join(", ", strings.Join(c.Labels, ", "), affix("fingerprint ", strings.Join(c.Fingerprints, ", "), "")), "nothing")
}

func measured(t *report.Target) string {
	m, otherwise := t.Identity.Measured, "nothing"
	if t.Window.Tokens > 0 {
		otherwise = "an unidentified vocabulary"
	}
	return cmp.Or(join(", ", affix("", m.Vocabulary, " vocabulary"), affix("behaviour ", m.Behaviour, ""), affix("random numbers: ", m.Bank, "")), otherwise)
}

// identity sets the three identities side by side in one sentence.
func identity(r *report.Report, t *report.Target) string {
	return join(" ", capital(identities(t))+".", sourceNote(r))
}

func identities(t *report.Target) string {
	return fmt.Sprintf("declared %s; claimed %s; measured %s", declared(t), claimed(t), measured(t))
}

func describeBaseline(b *report.BaselineInfo) string {
	text := fmt.Sprintf("%s, recorded %s over %s", b.Checkpoint, b.ApprovedAt.UTC().Format(time.DateOnly), count(b.Windows, "window"))
	if b.Provisional {
		text += ", provisional"
	}
	return text
}

func outage(f *transport.Failure) string { return fmt.Sprintf("%s (%s)", f.Message, f.Cause) }

func doubt(d report.Doubt) string {
	return join(": ", string(d), map[report.Doubt]string{
		report.Suspicious: "what was measured is no pass, and too little to reject",
		report.Blocked:    "the cause will not pass by itself",
		report.Outage:     "the endpoint was unreachable, overloaded or throttled, and nothing measured was suspicious",
	}[d])
}
