package main

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"driftgate/probes/sim"
)

func TestYourOwnRequestsFromApprovalToRejection(t *testing.T) {
	inProject(t)
	const (
		refund = `{"custom_id":"refund","url":"/v1/chat/completions","body":{"model":"x","messages":[{"role":"user","content":"Zanzibar refund"}],` +
			`"tools":[{"type":"function","function":{"name":"pay_back","parameters":{"type":"object"}}}]}}`
		sampled = `{"messages":[{"role":"user","content":"Zanzibar coin"}]}`
		added   = `{"messages":[{"role":"user","content":"Zanzibar trip ideas"}],"temperature":0}`
	)
	var sent, tosses atomic.Int32
	answering := func(tool string) sim.Config {
		return sim.Config{Answer: func(_, user string, _ []byte) (sim.Reply, bool) {
			if strings.HasPrefix(user, "Zanzibar") {
				sent.Add(1)
			}
			if user == "Zanzibar coin" {
				// Steady by chance at approval, and then mostly not.
				toss := tosses.Add(1)
				return sim.Reply{Text: fmt.Sprint(toss <= 5 || toss%8 == 0)}, true
			}
			return sim.Reply{Tool: tool}, user == "Zanzibar refund"
		}}
	}
	provider, url := simulate(t, answering("pay_back"))
	flags := " --base-url " + url + " --model gpt-4o-mini --api-key-env none --requests own.jsonl"

	write(t, "own.jsonl", refund+"\n{oops\n")
	expect(t, 2, `own.jsonl:2: it is not JSON`, "approve"+flags)
	write(t, "own.jsonl", refund+"\n"+sampled+"\n")
	expect(t, 2, "would overwrite", "approve --json own.jsonl"+flags)
	assert.Zero(t, sent.Load())

	expect(t, 0, "", "approve"+flags)
	expect(t, 2, "would overwrite", "check --observations own.jsonl"+flags)
	expect(t, 0, "2 of your own requests", "check --observations log.jsonl"+flags)
	sent.Store(0)
	expect(t, 0, `your own requests.*\(not in --suite quick\)`, "check --suite quick"+flags)
	assert.Zero(t, sent.Load())

	write(t, "own.jsonl", added+"\n"+sampled+"\n"+refund+"\n")
	expect(t, 0, "not sent: line 1; `driftgate approve --add` enrols them", "check --observations log.jsonl"+flags)
	expect(t, 0, "", "approve --add"+flags)
	expect(t, 0, "2 of your own requests", "judge --observations log.jsonl")
	expect(t, 0, "folded in from log.jsonl: 2", "approve --add --observations log.jsonl"+flags)
	expect(t, 0, "3 of your own requests", "check"+flags)

	provider.Set(answering("escalate"))
	r := expect(t, 1, `Your request \("refund"\) calls another tool`, "check --observations log.jsonl --json report.json"+flags)
	assert.Equal(t, 1, strings.Count(r.text(), "Your request ("))
	expect(t, 1, `Your request \("refund"\) calls another tool`, "judge --observations log.jsonl")
	for _, path := range []string{"driftgate.lock.json", "log.jsonl", "report.json"} {
		assert.NotRegexp(t, "Zanzibar|pay_back|escalate", read(t, path))
	}
	assert.NotContains(t, read(t, "driftgate.lock.json"), "refund")
}
