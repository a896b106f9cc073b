package reporters

// This file holds the phrases that the formats share. They are not yet escaped.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"driftgate/checks"
	"driftgate/gate"
	"driftgate/probes"
)

// listedTargets is the most admitted targets that a summary shows one by one.
const listedTargets = 20

// outcome words a decision for the command that made it.
func outcome(r *gate.Report, decision gate.Decision) string {
	if decision == gate.Admitted {
		return cmp.Or(admittedWords()[r.Command], string(decision))
	}
	return strings.ReplaceAll(string(decision), "-", " ")
}

// admittedWords holds, by command, the word for success where nothing is being admitted.
func admittedWords() map[string]string {
	return map[string]string{"approve": "approved", "collect": "collected", "identify": "measured", "template": "recorded"}
}

// total counts the targets by decision, and gives the cost of the run.
func total(r *gate.Report) string {
	totals := map[gate.Decision]int{}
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

var gravestFirst = [...]gate.Decision{gate.Rejected, gate.NotScored, gate.Admitted}

// byGravity orders the targets so that limited space goes to those that need attention.
func byGravity(r *gate.Report) []*gate.TargetReport {
	targets := allTargets(r)
	slices.SortStableFunc(targets, func(a, b *gate.TargetReport) int {
		return slices.Index(gravestFirst[:], a.Decision) - slices.Index(gravestFirst[:], b.Decision)
	})
	return targets
}

func allTargets(r *gate.Report) []*gate.TargetReport {
	targets := make([]*gate.TargetReport, len(r.Targets))
	for i := range r.Targets {
		targets[i] = &r.Targets[i]
	}
	return targets
}

// sourceNote is empty for live evidence.
func sourceNote(r *gate.Report) string {
	switch r.Source {
	case gate.Simulated:
		return "The evidence is simulated: no real endpoint was measured."
	case gate.Replayed:
		return "The evidence is replayed from saved observations."
	default:
		return ""
	}
}

// origin says what a report can be recomputed from.
func origin(r *gate.Report) string {
	return join(", ", join(" ", "driftgate", r.Driftgate, r.Command), string(r.Source)+" evidence",
		r.EndedAt.UTC().Format(time.RFC3339), affix("probe set ", r.ProbeSet, ""), affix("lock ", r.LockDigest, ""))
}

// needsDetail is false for the clean passes of a large fleet, which only get a row.
func needsDetail(r *gate.Report, t *gate.TargetReport) bool {
	return len(r.Targets) <= listedTargets || t.Decision != gate.Admitted || reason(t) != ""
}

func windowCost(w gate.WindowInfo) string {
	return fmt.Sprintf("%s, %s, %.1f s",
		count(w.Requests, "request"), count(w.Tokens, "token"), w.EndedAt.Sub(w.StartedAt).Seconds())
}

func runCost(r *gate.Report) string {
	sum := gate.WindowInfo{StartedAt: r.StartedAt, EndedAt: r.EndedAt}
	for _, t := range r.Targets {
		sum.Requests += t.Window.Requests
		sum.Tokens += t.Window.Tokens
	}
	return windowCost(sum)
}

func endpoint(d gate.Declared) string {
	return join(" at ", affix("", string(d.API), " API"), d.Host)
}

func declared(t *gate.TargetReport) string {
	return t.Identity.Declared.Model + affix(" (", endpoint(t.Identity.Declared), ")")
}

func claimed(t *gate.TargetReport) string {
	c := t.Identity.Claimed
	return cmp.Or(join(", ", strings.Join(c.Labels, ", "), affix("fingerprint ", strings.Join(c.Fingerprints, ", "), "")), "nothing")
}

func measured(t *gate.TargetReport) string {
	m := t.Identity.Measured
	return cmp.Or(join(", ", affix("", m.Vocabulary, " vocabulary"), affix("behaviour ", m.Behaviour, "")), "nothing")
}

// identity sets the three identities side by side in one sentence.
func identity(r *gate.Report, t *gate.TargetReport) string {
	return join(" ", fmt.Sprintf("Declared %s; claimed %s; measured %s.", declared(t), claimed(t), measured(t)), sourceNote(r))
}

func baseline(b *gate.BaselineInfo) string {
	text := fmt.Sprintf("%s, recorded %s over %s", b.Checkpoint, b.ApprovedAt.UTC().Format(time.DateOnly), count(b.Windows, "window"))
	if b.Provisional {
		text += ", provisional"
	}
	return text
}

func outage(f *probes.Failure) string { return fmt.Sprintf("%s (%s)", f.Message, f.Cause) }

// shown drops the findings that policy ignores: those appear in JSON only.
func shown(findings []gate.Finding) []gate.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f gate.Finding) bool { return f.Action == checks.Ignore })
}

func shownFindings(results []gate.CheckReport) []gate.Finding {
	var all []gate.Finding
	for _, c := range results {
		all = append(all, shown(c.Findings)...)
	}
	return all
}

func evidence(f gate.Finding) string { return f.Message + affix(" (waived: ", f.Waiver, ")") }

func describe(f gate.Finding) string { return f.Rule + ": " + evidence(f) }

// reason gives the gravest thing to say about a target, or nothing after a clean pass.
func reason(t *gate.TargetReport) string {
	findings := shownFindings(t.Checks)
	first := func(action checks.Action) string {
		if i := slices.IndexFunc(findings, func(f gate.Finding) bool { return f.Action == action }); i >= 0 {
			return describe(findings[i])
		}
		return ""
	}
	var down string
	if t.Window.Outage != nil {
		down = outage(t.Window.Outage)
	}
	return cmp.Or(first(checks.Reject), down, first(checks.NotScored), first(checks.Warn))
}

// checkRows lists a target's checks for people. Those that an outage left with
// nothing of their own to say share one row, so that its cause is given once.
func checkRows(t *gate.TargetReport) []gate.CheckReport {
	var rows []gate.CheckReport
	var silenced []string
	for _, c := range t.Checks {
		c.Findings = shown(c.Findings)
		if t.Window.Outage != nil && c.Status == gate.Unscored {
			c.Findings = slices.DeleteFunc(c.Findings, func(f gate.Finding) bool {
				return f.Rule == incompleteRule || strings.Contains(f.Message, t.Window.Outage.Message)
			})
			if len(c.Findings) == 0 {
				silenced = append(silenced, c.Name)
				continue
			}
		}
		rows = append(rows, c)
	}
	if len(silenced) > 0 {
		rows = append(rows, gate.CheckReport{
			Name: count(len(silenced), "check"), Status: gate.Unscored, Summary: strings.Join(silenced, ", "),
		})
	}
	return rows
}

// incompleteRule is the finding of a check that ran out of evidence.
const incompleteRule = "incomplete"

func shownHops(r *gate.Report) []gate.HopChange {
	return slices.DeleteFunc(slices.Clone(r.Trace), func(h gate.HopChange) bool { return h.Action == checks.Ignore })
}

// hopFinding restates a change in a trace as a finding against its hop.
func hopFinding(h gate.HopChange) gate.Finding {
	values := join("; ", affix("before: ", h.Before, ""), affix("after: ", h.After, ""))
	return gate.Finding{Action: h.Action, Finding: checks.Finding{
		Rule: h.Rule, Subject: h.Subject, Message: firstHop(h) + ": " + h.Message + affix(" (", values, ")"),
	}}
}

// checksAndTrace adds to a target's checks one for each change that a trace first saw at it.
func checksAndTrace(r *gate.Report, t *gate.TargetReport) []gate.CheckReport {
	all := slices.Clip(t.Checks)
	for _, h := range shownHops(r) {
		if h.Hop == t.Name {
			status := map[checks.Action]gate.Status{checks.Reject: gate.Failed, checks.NotScored: gate.Unscored, checks.Warn: gate.Warned}[h.Action]
			all = append(all, gate.CheckReport{
				// Numbered, because GitLab keeps only the first test case of a name.
				Name: fmt.Sprint("trace ", len(all)-len(t.Checks)+1), Status: status,
				Summary: firstHop(h), Findings: []gate.Finding{hopFinding(h)},
			})
		}
	}
	return all
}

func firstHop(h gate.HopChange) string {
	return "first at " + h.Hop + affix(", after ", h.Upstream, "")
}

// ranking is the best few candidates of one kind.
type ranking struct {
	Kind checks.CandidateKind
	// Answer names the candidates that fit.
	Answer string
	Best   []checks.Candidate
}

func rankings(t *gate.TargetReport) []ranking {
	const listed = 3
	var all []ranking
	for _, kind := range []checks.CandidateKind{checks.TemplateCandidate, checks.VocabularyCandidate} {
		var ranked []checks.Candidate
		var fitting []string
		for _, c := range t.Candidates {
			if c.Kind != kind {
				continue
			}
			ranked = append(ranked, c)
			if c.Fits {
				fitting = append(fitting, c.Name)
			}
		}
		if len(ranked) > 0 {
			all = append(all, ranking{kind, cmp.Or(strings.Join(fitting, " or "), "none of these"), ranked[:min(listed, len(ranked))]})
		}
	}
	return all
}

func fit(c checks.Candidate) string {
	if c.Fits {
		return "fits"
	}
	return "differs"
}

func usability(u checks.Usability) string {
	if u.Usable {
		return "usable"
	}
	return "not usable"
}

func channelName(c checks.Channel) string {
	return join(" ", string(c), map[checks.Channel]string{
		checks.Tokens: "tokens", checks.Logprobs: "logprobs", checks.Answers: "answers",
		checks.Glitch: "glitch", checks.Cache: "cache", checks.Speed: "speed",
	}[c])
}

// registration is empty when no route registry was read.
func registration(route checks.RouteTally) string {
	switch {
	case route.Registered == nil:
		return ""
	case *route.Registered:
		return "registered"
	default:
		return "not registered"
	}
}

func describeRoute(t *gate.TargetReport, route checks.RouteTally) string {
	var tells, novelty string
	if t.Behaviour != nil {
		tells = number(route.Tells) + " outside the honest range"
	}
	if route.New {
		novelty = "new"
	}
	return route.Route + ": " + join(", ", count(route.Replies, "reply"), tells, novelty, registration(route))
}

// notableRoutes is empty for one known route, which a summary need not mention.
func notableRoutes(t *gate.TargetReport) []checks.RouteTally {
	if len(t.Routes) == 1 && !t.Routes[0].New && t.Routes[0].Registered == nil {
		return nil
	}
	return t.Routes
}

func grade(card *checks.Scorecard) string {
	return fmt.Sprintf("%.0f of 100, with %s of the weight measured", card.Score, percent(card.Coverage))
}

func score(value *float64) string {
	if value == nil {
		return "not scored"
	}
	return fmt.Sprintf("%.0f", *value)
}

// shortfalls names the items of a dimension that lost points.
func shortfalls(d checks.Dimension) string {
	var lost []string
	for _, item := range d.Items {
		if item.Score != nil && *item.Score < 100 {
			lost = append(lost, join(": ", item.Name, item.Detail))
		}
	}
	return strings.Join(lost, "; ")
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func number(n int) string { return message.NewPrinter(language.English).Sprint(n) }

func count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "y"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	default:
		noun += "s"
	}
	return number(n) + " " + noun
}

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// affix surrounds text, unless it is empty.
func affix(prefix, text, suffix string) string {
	if text == "" {
		return ""
	}
	return prefix + text + suffix
}
