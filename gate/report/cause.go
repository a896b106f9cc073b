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

// Advise settles each next step, once the run is whole. With several targets, here
// or in the config, a command that replaces an entry names its own, to spare the others.
func (r *Report) Advise(severalConfigured bool) *Report {
	for i := range r.Targets {
		t := &r.Targets[i]
		if t.Overbilled() {
			t.Next = t.Remedy()
		}
		if severalConfigured || len(r.Targets) > 1 || r.Shard != nil {
			named := replaceCommand + " --target " + shellWord(t.Name) + "`"
			t.Next = strings.NewReplacer(replaceCommand+"` for this target", named, replaceCommand+"`", named).Replace(t.Next)
		}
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
