package gate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/checks"
	"driftgate/checks/baseline"
	"driftgate/checks/finding"
	"driftgate/gate"
	"driftgate/gate/config"
	"driftgate/gate/lock"
	"driftgate/gate/report"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/sim"
)

func templateOf(t *testing.T, name, fingerprint string, backend sim.Backend) (lock.Template, error) {
	t.Helper()
	e := serve(t, apis.OpenAI, func(c *sim.Config) { c.Backend = backend })
	got, entries := e.gate.Approve(t.Context(), []gate.Target{e.target}, gate.Approval{Seed: families.PublicSeed})
	require.Equal(t, report.Admitted, got.Decision)
	return lock.NewTemplate(name, fingerprint, entries["chat"])
}

func TestTemplatesNameWhatIsServed(t *testing.T) {
	backends := map[string]sim.Backend{"original": {}, "quantized": {Quantization: 0.2}, "cheap": {Weights: 7}}
	var known []baseline.Known
	for name, backend := range backends {
		template, err := templateOf(t, name, "", backend)
		require.NoError(t, err)
		known = append(known, baseline.Known{Name: name, Baseline: &template.Entry.Baseline})
	}
	e := serve(t, apis.OpenAI).approve()
	e.gate.Templates = known
	identify := func(backend sim.Backend) report.Target {
		target := e.set(func(c *sim.Config) { c.Backend = backend }).target
		target.Approved = nil
		return e.gate.Identify(t.Context(), []gate.Target{target}).Targets[0]
	}
	for name, backend := range backends {
		assert.Equal(t, checks.Measured{Vocabulary: "o200k", Behaviour: "like template " + name}, identify(backend).Identity.Measured)
	}
	stranger := identify(sim.Backend{Weights: 8, Vocabulary: "Qwen 3"})
	assert.Equal(t, checks.Measured{Vocabulary: "Qwen 3"}, stranger.Identity.Measured)
	assert.Contains(t, stranger.Checks[0].Summary, "none of these")

	rejection := e.set(func(c *sim.Config) { c.Backend = backends["cheap"] }).check()
	assert.Equal(t, report.Rejected, rejection.Decision)
	assert.Equal(t, "like template cheap", rejection.Identity.Measured.Behaviour)
}

func TestATemplateIsTiedToAFingerprintOfAnySpelling(t *testing.T) {
	const plain, md5 = "abc", "900150983cd24fb0d6963f7d28e17f72"
	backend := sim.Backend{Fingerprints: []string{md5}}
	_, err := templateOf(t, "v1", "another", backend)
	require.ErrorContains(t, err, "check which checkpoint")
	template, err := templateOf(t, "v1", plain, backend)
	require.NoError(t, err)

	// Another host, with its own ids and fields, serves the same checkpoint.
	backend.IDPrefix = "gen-"
	e := serve(t, apis.OpenAI, func(c *sim.Config) { c.Backend, c.AddFields = backend, map[string]any{"cost": 1} })
	e.target.Approved = template.Entry
	got := e.check()
	assert.Equal(t, report.Admitted, got.Decision)
	assert.Empty(t, messages(got))
	assert.Equal(t, finding.GrayCandidate, verdictOf(e.set(otherModel).check(), "template"))
}

func TestIndependence(t *testing.T) {
	for name, tc := range map[string]struct {
		fallback sim.Backend
		decision report.Decision
		rules    []string
	}{
		"one backend":    {sim.Backend{IDPrefix: "gen-"}, report.Rejected, []string{"same-backend"}},
		"relatives":      {sim.Backend{Weights: 5}, report.Admitted, []string{"shared-vocabulary"}},
		"another family": {sim.Backend{Weights: 5, Vocabulary: "Qwen 3"}, report.Admitted, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			primary := serve(t, apis.OpenAI)
			fallback := serve(t, apis.OpenAI, func(c *sim.Config) { c.Backend = tc.fallback })
			fallback.target.Name, fallback.target.Endpoint.Model = "fallback", "house-model"
			fallback.target.Peers = []gate.Target{primary.target}
			got := fallback.check()
			assert.Equal(t, tc.decision, got.Decision, "with no history at all")
			assert.ElementsMatch(t, tc.rules, append(rulesWith(got, finding.Reject), rulesWith(got, finding.Warn)...))

			fallback.target.Peers = []gate.Target{{Name: "chat", Approved: primary.approve().target.Approved}}
			assert.Equal(t, tc.decision, fallback.check().Decision, "from the peer's baseline alone")
		})
	}
}

func TestTraceBlamesTheFirstHop(t *testing.T) {
	gateway := func(c *sim.Config) { c.InputPadding, c.AddFields = 5, map[string]any{"cost": 1} }
	proxy := func(c *sim.Config) { c.InputPadding, c.DropStop, c.Label = 12, true, "gpt-4o" }
	var hops []gate.Target
	for i, changes := range [][]change{nil, {gateway}, {gateway, proxy}, {gateway, proxy}} {
		target := serve(t, apis.OpenAI, changes...).target
		target.Name = []string{"provider", "gateway", "proxy", "sidecar"}[i]
		hops = append(hops, target)
	}
	got := new(gate.Gate).Trace(t.Context(), hops)
	assert.Equal(t, report.Rejected, got.Decision)
	assert.Equal(t, report.Admitted, got.Targets[0].Decision)
	var blamed []string
	for _, change := range got.Trace {
		if change.Rule != "speed-changed" && change.Rule != "reference-mismatch" {
			blamed = append(blamed, change.Hop+": "+change.Before+" > "+change.After)
		}
	}
	assert.Equal(t, []string{
		"gateway: 8 input tokens for hello > 13 input tokens for hello",
		"gateway: the known fields > added: cost",
		"proxy: 13 input tokens for hello > 20 input tokens for hello",
		"proxy: gpt-4o-mini > gpt-4o",
		"proxy: replies that stop > replies run through a stop sequence",
	}, blamed)

	filtered := (&gate.Gate{Settings: config.Settings{ExcludePaths: []string{"co*"}}}).Trace(t.Context(), hops[:2])
	assert.NotContains(t, messages(filtered.Targets[1]), "field-added")
}
