package report

import (
	"regexp"
	"slices"
	"strings"

	"driftgate/checks"
	"driftgate/checks/finding"
)

// overbilledLead opens the message of every finding that shows a bill to be too high.
const overbilledLead = "Overbilled:"

const (
	replaceCommand = "`driftgate approve --replace REASON"
	disputeTheBill = "Dispute the extra tokens with the provider or the gateway's operator, and ask what they add. `driftgate trace` finds the hop that does it."
	ifRecounted    = " If you asked for a new model or chat template, run " + replaceCommand + "`."
)

// One fault can trip several rules. These lists say which rules name a fault, and which only its effects.
var (
	// alteredTraffic changes counts and behaviour too, without any change of model or price.
	alteredTraffic = []string{
		"system-prompt-dropped", "request-part-dropped", "input-cut", "temperature-ignored", "sampling-changed",
		"effort-ignored", "thinking-missing", "reasoning-leaked", "stream-cut", "cached-replies",
	}
	// mixedBackends makes counts vary, if the other backend has its own template.
	mixedBackends = []string{"gray-routing", "mixed-endpoint"}
	anotherModel  = []string{"bank-corroborated", "drift-confirmed"}
	// againstApproval compares counts with the baseline, which says less than the official tokenizer does.
	againstApproval = []string{"input-count-changed", "input-recounted"}
	// effects follow from almost any fault.
	effects = []string{
		"small-shift", "glitches-changed", "request-changed", "checkpoint-changed", "score-too-low",
		"behaviour-unmeasured", "drift-candidate", UnreproducedRule,
	}
)

// Overbills reports whether the finding shows a bill to be too high.
func (f Finding) Overbills() bool { return strings.HasPrefix(f.Message, overbilledLead) }

// rank is lower for a finding that can explain more of the others.
func (f Finding) rank() int {
	in := func(rules []string) bool { return slices.Contains(rules, f.Rule) }
	unexplained := f.Rule == finding.Incomplete.ID
	return slices.Index([]bool{
		in(alteredTraffic),
		in(mixedBackends),
		// A hidden prompt shows on the bill, and moves behaviour as another model would.
		f.Overbills() && !in(againstApproval),
		f.Overbills(),
		in(anotherModel),
		!in(againstApproval) && !in(effects) && !unexplained,
		in(againstApproval),
		in(effects),
		unexplained,
	}, true)
}

// Ranked lists the findings with an action: the likeliest cause first, then its supporting evidence.
func (t *Target) Ranked(action finding.Action) []Finding {
	findings := slices.DeleteFunc(t.Findings(), func(f Finding) bool { return f.Action != action })
	slices.SortStableFunc(findings, func(a, b Finding) int { return a.rank() - b.rank() })
	return findings
}

// Deciding ranks the findings behind the decision. For a pass, those are its warnings.
func (t *Target) Deciding() []Finding {
	return t.Ranked(map[Decision]finding.Action{Rejected: finding.Reject, NotScored: finding.NotScored, Admitted: finding.Warn}[t.Decision])
}

// Overbilled reports whether a bill that is too high is among the reasons for a rejection.
func (t *Target) Overbilled() bool {
	return slices.ContainsFunc(t.Ranked(finding.Reject), Finding.Overbills)
}

// Remedy is the advice that belongs to the cause. It never advises approving a bill that is too high.
func (t *Target) Remedy() string {
	deciding := slices.DeleteFunc(t.Deciding(), func(f Finding) bool { return f.Waiver != "" })
	if len(deciding) == 0 {
		return ""
	}
	cause := deciding[0]
	rule, _ := checks.RuleByID(cause.Rule)
	switch {
	case cause.Overbills(), t.Overbilled() && strings.Contains(rule.Remedy, replaceCommand):
		return disputeTheBill
	case slices.Contains(againstApproval, cause.Rule):
		return rule.Remedy + ifRecounted
	default:
		return rule.Remedy
	}
}

// Selection says how a run's targets were named, and so how a command can name one of them.
type Selection int

// Selections.
const (
	WholeConfig Selection = iota
	PartOfConfig
	FromFlags
)

// Advise settles each next step, once the run is whole. A command that replaces an entry
// names its target where there are several, so that it spares the others.
func (r *Report) Advise(selection Selection) *Report {
	const sameFlags = " with this run's endpoint flags"
	several := selection == PartOfConfig || len(r.Targets) > 1 || r.Shard != nil
	for i := range r.Targets {
		t := &r.Targets[i]
		if t.Overbilled() {
			t.Next = t.Remedy()
		}
		before, rest, _ := strings.Cut(t.Next, replaceCommand)
		flags, after, found := strings.Cut(rest, "`")
		// A saved report has been advised before.
		if !found || strings.Contains(flags, "--target") || strings.HasPrefix(after, sameFlags) {
			continue
		}
		after = strings.TrimPrefix(after, " for this target")
		switch {
		case selection == FromFlags && several:
			after = sameFlags + " and no model but " + t.Identity.Declared.Model + after
		case selection == FromFlags:
			after = sameFlags + after
		case several:
			flags += " --target " + shellWord(t.Name)
		}
		t.Next = before + replaceCommand + flags + "`" + after
	}
	return r
}

var plainWord = regexp.MustCompile(`^[\w./:@-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
