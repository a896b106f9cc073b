package main

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"driftgate/probes/sim"
	"driftgate/probes/sim/embedder"
)

const lockWords = `at approval|as approved|the approved|driftgate approve|will not pass by itself`

func faulty(fault sim.Fault) sim.Config { return sim.Config{Faults: []sim.Fault{fault}} }

func TestCompareSaysThatTheTrustedEndpointMayOverbill(t *testing.T) {
	for name, config := range map[string]sim.Config{
		"flat":  {InputPaddingPercent: 12},
		"long":  faulty(sim.Fault{Kind: sim.InflateInput, Over: 200, Percent: 50}),
		"tools": faulty(sim.Fault{Kind: sim.InflateInput, When: sim.WithTools, Percent: 100}),
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			padder, honest := p.reseller("padder", config), p.reseller("honest", sim.Config{})
			out := p.expect(3, "", "compare --model house --json r.json --trust "+padder.name+padder.flags+honest.flags)
			assert.Regexp(t, "^Bills less than .* may be the one that overbills", p.row(honest).Get("reason").Str)
			assert.Negative(t, p.row(honest).Get("overbilling.percent").Num)
			assert.Positive(t, p.row(padder).Get("overbilling.percent").Num)
			assert.NotRegexp(t, "is cut|"+lockWords, strings.Join(strings.Fields(out.stdout), " "))
		})
	}
}

func TestCompareShowsEachKindOfPadding(t *testing.T) {
	for _, basis := range []string{"agreement", "trusted", "lock"} {
		t.Run(basis, func(t *testing.T) {
			p := newProject(t)
			honest, twin := p.reseller("honest", sim.Config{}), p.reseller("twin", sim.Config{Seed: 2, Noise: 0.004})
			cutting := p.reseller("cutting", faulty(sim.Fault{Kind: sim.CutInputStart, Over: 2048}))
			padders := map[reseller]string{
				p.reseller("long", faulty(sim.Fault{Kind: sim.InflateInput, Over: 200, Percent: 50})):             "overbilling",
				p.reseller("tools", faulty(sim.Fault{Kind: sim.InflateInput, When: sim.WithTools, Percent: 100})): "overbilling",
				p.reseller("output", faulty(sim.Fault{Kind: sim.InflateOutput, Over: 10, Percent: 50})):           "output_overbilling",
				p.reseller("thinking", faulty(sim.Fault{Kind: sim.InventReasoning, Tokens: 40})):                  "output_overbilling",
			}
			command := "compare --model gpt-4o-mini --json r.json --markdown r.md" + flagsOf(honest, twin, cutting)
			for padder := range padders {
				command += padder.flags
			}
			switch basis {
			case "trusted":
				command += " --trust " + honest.name
			case "lock":
				p.expect(0, "", "approve --model gpt-4o-mini"+honest.flags)
			}
			out := p.start(command).wait()
			for padder, part := range padders {
				row := p.row(padder)
				assert.Regexp(t, `(?i)bill|% high`, row.Get("reason").Str, out.stdout)
				if named := row.Get("other_overbilling").Exists() && !row.Get(part).Exists(); !named || basis == "trusted" {
					assert.Positive(t, row.Get(part+".percent").Num, row.Raw)
				}
			}
			for _, fair := range []reseller{honest, twin} {
				assert.Equal(t, "0", p.row(fair).Get("overbilling.percent").Raw, out.stdout)
				assert.Zero(t, p.row(fair).Get("output_overbilling.percent").Num, out.stdout)
			}
			if basis != "lock" {
				assert.NotRegexp(t, lockWords, strings.Join(strings.Fields(out.stdout), " ")+p.read("r.md"))
			}
		})
	}
}

func TestComparePricesOutputWhicheverEndpointIsEnrolled(t *testing.T) {
	p := newProject(t)
	thinking := p.serve(faulty(sim.Fault{Kind: sim.InventReasoning, Tokens: 40}))
	padding := p.serve(faulty(sim.Fault{Kind: sim.InflateOutput, Over: 10, Percent: 50}))
	// Of equally steady endpoints, the first by name is enrolled.
	p.configure("a", thinking.url, "b", padding.url, "c", p.serve(sim.Config{}).url)
	out := p.start("compare --json r.json").wait()
	assert.Positive(t, p.row(reseller{name: "b"}).Get("output_overbilling.percent").Num, out.stdout)
	assert.False(t, p.row(reseller{name: "c"}).Get("output_overbilling").Exists(), out.stdout)
}

func TestComparePricesEmbeddings(t *testing.T) {
	p := newProject(t)
	var all []reseller
	for _, config := range []embedder.Config{{}, {Padding: 0.2}} {
		server := httptest.NewServer(embedder.New(config))
		t.Cleanup(server.Close)
		all = append(all, reseller{name: strings.TrimPrefix(server.URL, "http://"), flags: " --base-url " + server.URL})
	}
	p.expect(0, "", "approve --api embeddings --model mini --name maker"+all[0].flags)
	for _, basis := range []string{"", " --trust " + all[0].name, " --name maker"} {
		out := p.start("compare --api embeddings --model mini --json r.json" + flagsOf(all...) + basis).wait()
		assert.InDelta(t, 20, p.row(all[1]).Get("overbilling.percent").Num, 2, out.stdout)
		assert.Positive(t, p.row(all[0]).Get("latency_ms").Num)
		assert.Positive(t, p.row(all[1]).Get("latency_ms").Num)
	}
}
