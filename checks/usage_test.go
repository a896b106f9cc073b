package checks

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

func TestBillsAreHeldToWhatHostsReallyDo(t *testing.T) {
	type usage = apis.Usage
	text := probes.Text{Hash: "t", Bytes: 40, Words: 8}
	cut := func(u usage) probes.Observation {
		return probes.Observation{Sent: probes.Sent{Cap: 12, Stop: true}, Text: text, Finish: apis.FinishLength, Usage: &u}
	}
	ended := func(sent probes.Sent, u usage) probes.Observation {
		return probes.Observation{Sent: sent, Text: text, Finish: apis.FinishStop, Usage: &u}
	}
	file := probes.Sent{Cap: 12, Extras: true}
	for name, tc := range map[string]struct {
		reply probes.Observation
		rule  finding.Rule
	}{
		"marks around thinking":        {cut(usage{Input: 30, Output: 218, Reasoning: 200}), reasoningUnverified},
		"an estimate of long thinking": {reply: cut(usage{Input: 30, Output: 1030, Reasoning: 1000})},
		"padding beside thinking":      {cut(usage{Input: 30, Output: 90, Reasoning: 40}), outputPadded},
		"thinking in the total alone":  {reply: ended(probes.Sent{Cap: 200}, usage{Input: 30, Output: 10, Total: 120})},
		"a total past the cap":         {ended(probes.Sent{Cap: 50}, usage{Input: 30, Output: 10, Total: 120}), usageArithmetic},
		"a total past a cut reply":     {cut(usage{Input: 30, Output: 12, Total: 43}), usageArithmetic},
		"a file in the total alone":    {reply: ended(file, usage{Input: 30, Output: 10, Total: 500})},
		"a file that counts nothing":   {reply: ended(file, usage{Output: 10, Total: 10})},
		"text that counts nothing":     {cut(usage{Output: 12, Total: 12}), usageArithmetic},
		"a prompt that was blocked":    {reply: probes.Observation{Finish: apis.FinishFiltered}},
		"filtered text with no bill":   {probes.Observation{Finish: apis.FinishFiltered, Text: text}, usageMissing},
	} {
		script := families.Script{Seed: "s", Mode: families.Greedy}
		tc.reply.Probe = script.Prompt(1)
		r := Read(Input{Script: script, Observations: slices.Repeat([]probes.Observation{tc.reply}, 4)})
		rules := list.Each(checkUsage(r.bills, r.billFaults, nil, false).Findings, func(f finding.Finding) string { return f.Rule })
		assert.ElementsMatch(t, list.Set([]string{tc.rule.ID}), rules, name)
	}
}
