// Package checks judges observations. [Read] measures a window once, and [All] hands each
// check the measurements that it needs. A check is a pure function from those to its findings
// and the probes that it wants next. No check reads another's findings, and none decides: policy does.
package checks

import (
	"slices"

	"driftgate/checks/finding"
	"driftgate/checks/scorecard"
)

// Check is one question asked of a window.
type Check struct {
	Name     string
	Question string
	Rules    []finding.Rule
	// Applies is nil for a check that every report lists, even if only as skipped.
	Applies func(Input) bool
	Run     func(*Reading) finding.Result
}

// All is the one list of checks, and hands each the measurements that it needs. Their probes are sent in this order.
func All() []Check {
	return withEmbeddings([]Check{
		// A broken wire also moves behaviour, so its findings come first.
		featuresCheck.runs(func(r *Reading) finding.Result {
			return r.features.run(established(r.wireFaults, r.billFaults, r.in.wireBaseline()), r.replay != "")
		}),
		judgeCheck.runs(func(r *Reading) finding.Result {
			return judge{r.index, r.in.Baseline, r.conduct, r.routes, r.counts.inputs, r.in.FullSuite, behaviourCoverage(r.in)}.run()
		}),
		templateCheck.runs(func(r *Reading) finding.Result {
			return checkpoint{r.index, r.in.Baseline, r.conduct, r.counts, r.claimed.Fingerprints, r.in.FullSuite}.run()
		}),
		referenceCheck.runs(func(r *Reading) finding.Result { return checkReference(r.index, r.counts) }),
		identityCheck.runs(func(r *Reading) finding.Result { return checkIdentity(r.index, r.naming) }),
		usageCheck.runs(func(r *Reading) finding.Result {
			return checkUsage(r.bills, r.billFaults, countsDue(r.in, r.counts), r.replay != "")
		}),
		protocolCheck.runs(func(r *Reading) finding.Result {
			return checkProtocol(r.wire, r.in.wireBaseline(), r.wireFaults, r.temperature.wants, r.replay != "")
		}),
		shapeCheck.runs(func(r *Reading) finding.Result { return checkShape(r.index, r.in.wireBaseline(), r.in.Paths) }),
		freshnessCheck.runs(func(r *Reading) finding.Result {
			return checkFreshness(r.freshness, r.replay, r.conduct.changed != nil)
		}),
		reasoningCheck.when(func(in Input) bool { return in.Baseline != nil }).runs(func(r *Reading) finding.Result { return reasoning{r.index, r.in}.run(r.replay != "") }),
		requestsCheck.when(hasRequests).runs(func(r *Reading) finding.Result { return ownRequests{r.index, r.in}.run() }),
		scorecardCheck.when(func(in Input) bool { return in.FullSuite }).runs(func(r *Reading) finding.Result { return scorecard.Check(r.scorecard) }),
		bankCheck.when(func(in Input) bool { return in.FullSuite && consultsBank(in) }).runs(func(r *Reading) finding.Result {
			return checkBank(r.resemblance, signOfAnotherModel(r.index, r.counts, r.naming))
		}),
		independenceCheck.when(func(in Input) bool { return len(in.Peers) > 0 }).runs(func(r *Reading) finding.Result {
			return independence{r.index, r.in.Peers, r.counts.inputs, r.in.Script.Mode, r.in.Alpha}.run()
		}),
		lookupCheck.when(func(in Input) bool { return in.Identify }).runs(func(r *Reading) finding.Result { return checkLookup(r.index, r.templates, r.resemblance) }),
	})
}

func (c Check) when(applies func(Input) bool) Check {
	c.Applies = applies
	return c
}

func (c Check) runs(run func(*Reading) finding.Result) Check {
	c.Run = run
	return c
}

// SharedRules lists the rules that any check can report under.
func SharedRules() []finding.Rule { return []finding.Rule{finding.Incomplete, finding.Unreproduced} }

// Rules lists every rule.
func Rules() []finding.Rule {
	var rules []finding.Rule
	for _, check := range All() {
		rules = append(rules, check.Rules...)
	}
	return append(rules, SharedRules()...)
}

// RuleByID finds a rule's record.
func RuleByID(id string) (finding.Rule, bool) {
	rules := Rules()
	index := slices.IndexFunc(rules, func(rule finding.Rule) bool { return rule.ID == id })
	if index < 0 {
		return finding.Rule{}, false
	}
	return rules[index], true
}
