package gate_test

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/checks/finding"
	"driftgate/gate"
	"driftgate/gate/lock"
	"driftgate/gate/report"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/sim/embedder"
)

type embedding = embedder.Config

func serveEmbeddings(t *testing.T, path string, config embedding) (*embedder.Server, gate.Target) {
	t.Helper()
	model := embedder.New(config)
	server := httptest.NewServer(model)
	t.Cleanup(server.Close)
	return model, gate.Target{Name: "search", Endpoint: probes.Endpoint{BaseURL: server.URL + path, API: apis.Embeddings, Model: "mini"}}
}

func approveEmbeddings(t *testing.T, target *gate.Target) report.Target {
	t.Helper()
	r, entries := new(gate.Gate).Approve(t.Context(), []gate.Target{*target}, gate.Approval{Seed: "fixed"})
	if entry := entries[target.Name]; entry != nil {
		entry.Supersedes = (&lock.Lock{}).Revision(target.Name)
		target.Approved = reloaded(t, entry, func(text string) string { return text })
	}
	return r.Targets[0]
}

func checkEmbeddings(t *testing.T, target gate.Target) report.Target {
	t.Helper()
	return new(gate.Gate).Check(t.Context(), []gate.Target{target}).Targets[0]
}

func has(pattern string) func(string, []string) bool {
	return func(text string, _ []string) bool { return regexp.MustCompile(pattern).MatchString(text) }
}

func without(pattern string) func(string) string {
	return func(text string) string { return regexp.MustCompile(pattern).ReplaceAllString(text, "") }
}

func padsLong(tokens int) int {
	if tokens > 300 {
		return 2 * tokens
	}
	return tokens
}

func TestEachChangeOfEmbeddingsIsOneFindingThatNamesItsCause(t *testing.T) {
	for name, c := range map[string]struct {
		was, now   embedding
		rule, says string
	}{
		"another model":       {now: embedding{Weights: 1}, rule: "embedding-model", says: "no longer usable"},
		"part of the traffic": {now: embedding{OtherEvery: 5}, rule: "gray-routing", says: "part of the requests"},
		"pooling":             {now: embedding{FirstWordPooling: true}, rule: "embedding-model", says: "other pooling"},
		"8 bits":              {now: embedding{Quantized: 0.02}, rule: "embedding-shift", says: "still usable"},
		"8 bits, hosted":      {embedding{Dimensions: 3072, Noise: 1e-4}, embedding{Dimensions: 3072, Noise: 1e-4, Quantized: 0.02}, "embedding-shift", "quantization"},
		"4 bits":              {now: embedding{Quantized: 0.3}, rule: "embedding-shift", says: "at a loss"},
		"normalisation":       {now: embedding{Unnormalised: true}, rule: "embedding-norm", says: "length 1 now"},
		"dimensions":          {now: embedding{Dimensions: 256}, rule: "embedding-dimensions", says: "256 dimensions, not 384"},
		"prefix":              {now: embedding{Prefix: "query: "}, rule: "embedding-prefix", says: "prefix"},
		"unbilled prefix":     {embedding{Prefix: "query: ", NoUsage: true}, embedding{Prefix: "passage: ", NoUsage: true}, "embedding-prefix", "prefix"},
		"cut":                 {now: embedding{CutAt: 512}, rule: "embedding-cut", says: "cut short"},
		"long input refused":  {now: embedding{RefuseOver: 512}, rule: "embedding-cut", says: "refused"},
		"order":               {now: embedding{Misordered: true}, rule: "embedding-order", says: "out of order"},
		"bill":                {now: embedding{Padding: 0.05}, rule: "embedding-bill", says: "% high"},
		"no bill":             {now: embedding{NoUsage: true}, rule: "usage-missing", says: "no usage"},
		"long request padded": {now: embedding{Bill: padsLong}, rule: "embedding-bill", says: "2 of"},
		"impossible bill":     {embedding{NoUsage: true}, embedding{Padding: 50}, "embedding-bill", "than their texts have bytes"},
		"single texts":        {now: embedding{Other: func(_ string, batch []string) bool { return len(batch) == 1 }}, rule: "gray-routing", says: "single texts"},
		"large batches":       {now: embedding{Other: func(_ string, batch []string) bool { return len(batch) > 4 }}, rule: "gray-routing", says: "8 texts or more"},
		"last text":           {now: embedding{Other: func(text string, batch []string) bool { return text == batch[len(batch)-1] }}, rule: "gray-routing", says: "no longer usable"},
		"Cyrillic":            {now: embedding{Other: has(`\p{Cyrillic}`)}, rule: "gray-routing", says: "Cyrillic"},
		"Chinese":             {embedding{EnglishOnly: true}, embedding{EnglishOnly: true, Other: has(`\p{Han}`)}, "gray-routing", "East Asian"},
		"code":                {now: embedding{Other: has(`[{}]`)}, rule: "gray-routing", says: "code"},
		"close together":      {embedding{Common: 3}, embedding{Common: 3, Weights: 1}, "embedding-model", "no longer usable"},
		"one text a request":  {embedding{MostTexts: 1}, embedding{MostTexts: 1, Quantized: 0.02}, "embedding-shift", "still usable"},
		"behind a cache":      {embedding{CachesTexts: true}, embedding{CachesTexts: true, Weights: 1}, "embedding-model", "behind a cache"},
	} {
		t.Run(name, func(t *testing.T) {
			model, target := serveEmbeddings(t, "", c.was)
			require.Equal(t, report.Admitted, approveEmbeddings(t, &target).Decision)
			model.Set(c.now)
			r := checkEmbeddings(t, target)
			assert.Equal(t, report.Rejected, r.Decision)
			// Where only some requests change, a stray reply of another kind can warn too.
			found := slices.DeleteFunc(r.Findings(), func(f report.Finding) bool { return c.rule == "gray-routing" && f.Rule == report.UnreproducedRule })
			require.Len(t, found, 1)
			assert.Equal(t, c.rule, found[0].Rule)
			if name == "part of the traffic" {
				// A few random requests can share a kind of text by chance.
				assert.Regexp(t, "(?i)another model", found[0].Message)
			} else {
				assert.Contains(t, found[0].Message, c.says)
			}
			assert.LessOrEqual(t, r.Window.Requests, 16)
			if c.rule != "embedding-bill" {
				assert.LessOrEqual(t, r.Window.Tokens, 2500)
			}
		})
	}
}

// checkChanged approves a quiet endpoint, and checks it once it has changed.
func checkChanged(t *testing.T, now embedding) report.Target {
	t.Helper()
	model, target := serveEmbeddings(t, "", embedding{})
	require.Equal(t, report.Admitted, approveEmbeddings(t, &target).Decision)
	model.Set(now)
	r := checkEmbeddings(t, target)
	assert.LessOrEqual(t, r.Window.Requests, 16)
	return r
}

func TestEmbeddingsOfCleanedTextsAreRejected(t *testing.T) {
	for _, clean := range []func(string) string{without(`\d`), without(`[^[:ascii:]]`), without(`[<>{}?!]`), strings.ToLower} {
		assert.Equal(t, report.Rejected, checkChanged(t, embedding{Clean: clean}).Decision)
	}
}

func TestNoChangeOfEmbeddingsHidesAnother(t *testing.T) {
	for _, c := range []struct {
		now   embedding
		rules []string
		says  string
	}{
		{embedding{Quantized: 0.01, Unnormalised: true}, []string{"embedding-shift", "embedding-norm"}, "not usable by dot product"},
		{embedding{Quantized: 0.01, CutAt: 40}, []string{"embedding-shift", "embedding-cut"}, "no longer usable"},
		{embedding{Unnormalised: true, CutAt: 40}, []string{"embedding-norm", "embedding-cut"}, "no longer usable"},
		{embedding{Unnormalised: true, Prefix: "query: "}, []string{"embedding-norm", "embedding-prefix"}, "usable"},
		{embedding{Quantized: 0.01, Misordered: true}, []string{"embedding-order"}, "not usable"},
		{embedding{Quantized: 0.01, Other: has(`\p{Han}`)}, []string{"embedding-shift", "gray-routing"}, "no longer usable"},
	} {
		r := checkChanged(t, c.now)
		assert.ElementsMatch(t, c.rules, rulesWith(r, finding.Reject))
		assert.LessOrEqual(t, r.Window.Tokens, 2500)
		for _, f := range r.Findings() {
			if f.Rule != finding.Unreproduced.ID {
				assert.Contains(t, f.Message, c.says)
				assert.NotContains(t, f.Message, "1.0000")
			}
		}
	}
}

func TestOneHighBillForEmbeddingsGetsEverySpareRequest(t *testing.T) {
	for decision, padded := range map[report.Decision][]int{report.Admitted: {5}, report.Rejected: {5, 16}} {
		requests := 0
		r := checkChanged(t, embedding{Bill: func(tokens int) int {
			if requests++; slices.Contains(padded, requests) {
				return 3 * tokens
			}
			return tokens
		}})
		assert.Equal(t, decision, r.Decision)
		assert.Equal(t, 16, r.Window.Requests)
	}
}

func TestHonestEmbeddingsAreAdmittedInEveryFormat(t *testing.T) {
	for _, c := range []struct {
		path     string
		was, now embedding
	}{
		{"/v1/embeddings", embedding{}, embedding{Base64: true, ListedBackwards: true}},
		{"/v1", embedding{Dimensions: 3072}, embedding{Dimensions: 3072, Noise: 2e-4}},
		{"", embedding{Noise: 0.003, Unnormalised: true}, embedding{Noise: 0.003, Unnormalised: true}},
		{"", embedding{Noise: 0.003}, embedding{Noise: 0.003}},
		{"", embedding{RefuseOver: 256}, embedding{RefuseOver: 256}},
		{"", embedding{EnglishOnly: true, Noise: 0.002}, embedding{EnglishOnly: true, Noise: 0.002}},
		{"", embedding{Common: 5}, embedding{Common: 5}},
		{"", embedding{MostTexts: 5}, embedding{MostTexts: 5}},
		{"", embedding{MostTexts: 1, RefuseOver: 256}, embedding{MostTexts: 1, RefuseOver: 256}},
		{path: "/v1beta/models/mini:batchEmbedContents"},
		{path: "/v1/projects/p/locations/l"},
		{path: "/v2/embed"},
	} {
		t.Run(c.path, func(t *testing.T) {
			model, target := serveEmbeddings(t, c.path, c.was)
			assert.Equal(t, report.Admitted, checkEmbeddings(t, target).Decision, "without a baseline")
			require.Equal(t, report.Admitted, approveEmbeddings(t, &target).Decision)
			require.Equal(t, report.Admitted, approveEmbeddings(t, &target).Decision, "a second window")
			stored, err := json.MarshalIndent(target.Approved, "", "    ")
			require.NoError(t, err)
			assert.Less(t, len(stored), 100_000)
			model.Set(c.now)
			r := checkEmbeddings(t, target)
			assert.Equal(t, report.Admitted, r.Decision)
			assert.Empty(t, r.Findings())
			assert.Equal(t, 13, r.Window.Requests)
			require.Len(t, r.Checks, 2)
			assert.Contains(t, r.Checks[0].Summary, "still usable")
		})
	}
}

func TestApprovalRefusesEmbeddingsThatDisagree(t *testing.T) {
	for rule, config := range map[string]embedding{
		"mixed-endpoint": {OtherEvery: 7}, "embedding-order": {Misordered: true}, "embedding-bill": {Padding: 9}, "embedding-constant": {Constant: true, Noise: 0.001},
	} {
		_, target := serveEmbeddings(t, "", config)
		assert.Equal(t, []string{rule}, rulesWith(approveEmbeddings(t, &target), finding.Reject))
		assert.Nil(t, target.Approved, rule)
	}
}

func TestEmbeddingsThatCannotBeScoredNeverPass(t *testing.T) {
	model, target := serveEmbeddings(t, "", embedding{})
	approveEmbeddings(t, &target)
	model.Set(embedding{ZeroEvery: 13})
	assert.Equal(t, []string{"embedding-unscored"}, rulesWith(checkEmbeddings(t, target), finding.NotScored))

	chat := serve(t, apis.OpenAI).target
	chat.Approved = target.Approved
	assert.Contains(t, rulesWith(checkEmbeddings(t, chat), finding.NotScored), "embedding-unscored")
}

func TestTraceBlamesTheHopThatChangesEmbeddings(t *testing.T) {
	var hops []gate.Target
	for i, config := range []embedding{{}, {Base64: true}, {Unnormalised: true}} {
		_, hop := serveEmbeddings(t, "", config)
		hop.Name = fmt.Sprint("hop", i)
		hops = append(hops, hop)
	}
	changes := new(gate.Gate).Trace(t.Context(), hops).Trace
	require.Len(t, changes, 1)
	assert.Equal(t, []string{"hop2", "embedding-norm"}, []string{changes[0].Hop, changes[0].Rule})
}
