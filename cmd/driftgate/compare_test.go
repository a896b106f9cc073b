package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"driftgate/probes/sim"
	"driftgate/probes/sim/embedder"
	"driftgate/probes/sim/noise"
)

// reseller is a simulated endpoint that takes only its own key, and fails the test if it sees another's.
type reseller struct {
	*gatedEndpoint
	name, flags string
}

func (p *project) reseller(role string, config sim.Config) reseller {
	variable := strings.ToUpper(role) + "_KEY"
	config.Key, config.Capable = "key-of-"+role+"-5e1f09c7", true
	p.env = append(p.env, variable+"="+config.Key)
	e := p.serve(config)
	e.intercept(func(_ int, _ http.ResponseWriter, r *http.Request) bool {
		if sent := r.Header.Get("Authorization"); strings.Contains(sent, "key-of-") {
			assert.Equal(p, "Bearer "+config.Key, sent)
		}
		return false
	})
	return reseller{e, strings.TrimPrefix(e.url, "http://"), fmt.Sprintf(" --base-url %s --api-key-env %s", e.url, variable)}
}

func (p *project) row(r reseller) gjson.Result {
	return p.get("r.json", fmt.Sprintf("comparison.rows.#(target==%q)", r.name))
}

func flagsOf(resellers ...reseller) (flags string) {
	for _, r := range resellers {
		flags += r.flags
	}
	return flags
}

func TestCompareSortsFiveResellers(t *testing.T) {
	hosted, err := noise.Named("gpt-4o-mini")
	require.NoError(t, err)
	for name, host := range map[string]struct {
		honest    sim.Config
		quantized sim.Backend
	}{
		"quiet": {sim.Config{Noise: 0.004}, sim.Backend{Quantization: 0.1}},
		// The smaller of the real changes on record. Honest days on this host move by up to 0.17.
		"hosted": {sim.Config{Host: hosted}, sim.Backend{Shift: 0.65}},
	} {
		for _, basis := range []string{"lock", "trusted", "agreement"} {
			t.Run(name+"/"+basis, func(t *testing.T) {
				p, seed := newProject(t), uint64(0)
				serve := func(role string, change func(*sim.Config)) reseller {
					config := host.honest
					seed++
					config.Seed = seed
					change(&config)
					return p.reseller(role, config)
				}
				honest, alsoHonest := serve("honest", func(*sim.Config) {}), serve("also", func(c *sim.Config) { c.Backend.IDPrefix = "gen-" })
				quantized := serve("quantized", func(c *sim.Config) { c.Backend = host.quantized })
				padding := serve("padding", func(c *sim.Config) { c.InputPaddingPercent = 12 })
				swapping := serve("swapping", func(c *sim.Config) { c.Others = []sim.Route{{Share: 0.2, Backend: sim.Backend{Weights: 9}}} })
				command := "compare --quiet --model gpt-4o-mini --json r.json --html r.html --markdown r.md"
				switch basis {
				case "lock":
					p.expect(0, "", "approve --model gpt-4o-mini --name maker"+serve("maker", func(*sim.Config) {}).flags)
					command += " --name maker"
				case "trusted":
					command += " --trust " + honest.url
				}
				order := []reseller{quantized, swapping, honest, padding, alsoHonest}
				var tables []string
				for range 2 {
					out := p.expect(1, "Endpoint Decision Seems to be Overbilled Features Latency", command+flagsOf(order...))
					require.Equal(t, basis, p.get("r.json", "comparison.basis").Str)
					decided := func(r reseller, decision, reason string) {
						assert.Equal(t, decision, p.row(r).Get("decision").Str, out.stdout)
						assert.Regexp(t, reason, p.row(r).Get("reason").Str, out.stdout)
					}
					decided(padding, "rejected", "Overbilled")
					assert.InDelta(t, 12, p.row(padding).Get("overbilling.percent").Num, 1)
					assert.Equal(t, "0", p.row(alsoHonest).Get("overbilling.percent").Raw)
					assert.Contains(t, p.row(alsoHonest).Get("working").Raw, "tool calls")
					if basis == "agreement" {
						decided(honest, "not-scored", "Behaves like .*"+alsoHonest.name)
						decided(alsoHonest, "not-scored", "Behaves like .*"+honest.name)
						decided(quantized, "not-scored", "Agrees with no other")
						decided(swapping, "rejected", "(?i)more than one backend")
						assert.Equal(t, p.row(honest).Get("group").Str, p.row(alsoHonest).Get("group").Str)
						assert.NotEqual(t, p.row(honest).Get("group").Str, p.row(quantized).Get("group").Str)
					} else {
						decided(honest, "admitted", "")
						decided(alsoHonest, "admitted", "")
						decided(quantized, "rejected", "(?i)shift|slightly different")
						decided(swapping, "rejected", `(?i)another model.*\d+%`)
					}
					assert.Regexp(t, `input (\+|&#43;)1[123]%`, p.read("r.html"))
					assert.Regexp(t, `input \+1[123]%`, p.read("r.md"))
					tables = append(tables, p.get("r.json", "comparison.rows.#.[target,decision,group]").Raw)
					t.Log(p.get("r.json", "targets.#.window.requests").Raw, p.get("r.json", "targets.#.window.tokens").Raw)
					slices.Reverse(order)
				}
				assert.Equal(t, tables[0], tables[1], "the order of the flags must not matter")
			})
		}
	}
}

func TestCompareAdmitsNoMajorityAndEnrolsOneOfAKind(t *testing.T) {
	p := newProject(t)
	fake := sim.Config{Backend: sim.Backend{Weights: 9}}
	fakes := []reseller{p.reseller("a", fake), p.reseller("b", fake), p.reseller("c", fake)}
	fake.InputPaddingPercent = 25
	dear, genuine := p.reseller("dear", fake), p.reseller("genuine", sim.Config{})
	p.expect(3, "none is admitted", "compare --suite quick --model house --json r.json"+flagsOf(fakes...)+dear.flags+genuine.flags)
	assert.NotContains(t, p.get("r.json", "targets.#.decision").Raw, "admitted")
	assert.Regexp(t, `^Bills 2[456]% more input`, p.row(dear).Get("reason").Str)
	assert.False(t, p.row(fakes[0]).Get("overbilling").Exists(), "nothing vouches for the lowest bill")
	enrolled := 0
	for _, r := range append(fakes, dear, genuine) {
		if r.Stats().Requests > genuine.Stats().Requests*3/4 {
			enrolled++
		}
	}
	assert.Equal(t, 2, enrolled, "an enrolment is most of the cost")
}

func TestCompareGroupsNoMixtureWithItsPart(t *testing.T) {
	p := newProject(t)
	honest := p.serve(sim.Config{})
	for name, other := range map[string]sim.Backend{"hidden": {Weights: 9}, "announced": {Weights: 9, Provider: "Cheap"}} {
		mixed := p.serve(sim.Config{Others: []sim.Route{{Share: 0.35, Backend: other}}})
		for _, names := range [][]string{{"a", "b"}, {"b", "a"}} {
			p.configure(names[0], honest.url, names[1], mixed.url)
			out := p.start("compare --suite quick --json r.json").wait()
			assert.Contains(t, p.row(reseller{name: names[0]}).Get("reason").Str, "Agrees with no other", name, out.stdout)
			assert.NotRegexp(t, `-\d+\.\d s`, out.stdout)
			if name == "announced" {
				assert.Equal(t, "rejected", p.row(reseller{name: names[1]}).Get("decision").Str, out.stdout)
			}
		}
	}
}

func TestCompareCopesWithUnlikeEndpoints(t *testing.T) {
	p := newProject(t)
	maker, plain := p.reseller("maker", sim.Config{}), p.reseller("plain", sim.Config{Logprobs: sim.LogprobsAbsent})
	padding, broke := p.reseller("padding", sim.Config{InputPaddingPercent: 20}), p.reseller("broke", sim.Config{QuotaExhausted: true})
	command := "compare --suite quick --model gpt-4o-mini --json r.json" + maker.flags
	p.expect(3, "", command+plain.flags+broke.flags+" --trust "+maker.name)
	assert.Equal(t, "admitted", p.row(plain).Get("decision").Str)
	assert.NotContains(t, p.row(plain).Get("working").Raw, "logprobs")
	assert.Equal(t, "not-scored", p.row(broke).Get("decision").Str)

	p.expect(1, "", command+padding.flags+" --trust "+padding.name)
	assert.Contains(t, p.row(maker).Get("reason").Str, "did not pass its own checks")
}

func TestCompareGroupsEmbeddings(t *testing.T) {
	p := newProject(t)
	var all []reseller
	for _, config := range []embedder.Config{{}, {Base64: true}, {Weights: 3}} {
		server := httptest.NewServer(embedder.New(config))
		t.Cleanup(server.Close)
		all = append(all, reseller{name: strings.TrimPrefix(server.URL, "http://"), flags: " --base-url " + server.URL})
	}
	command := "compare --api embeddings --model mini --json r.json" + flagsOf(all...)
	p.expect(3, "", command)
	assert.Contains(t, p.row(all[0]).Get("reason").Str, "Behaves like "+all[1].name)
	assert.Regexp(t, "Agrees with no other endpoint; differs from group", p.row(all[2]).Get("reason").Str)
	assert.Positive(t, p.row(all[2]).Get("latency_ms").Num)
	p.expect(1, "", command+" --evidence ev --trust "+all[0].name)
	assert.Contains(t, p.read(p.dossier("ev/*/requests/001.sh")), "/embeddings")
}

func TestCompareNamesTheTemplateThatAnEndpointFits(t *testing.T) {
	p := newProject(t)
	maker, other := p.reseller("maker", sim.Config{}), p.reseller("other", sim.Config{Backend: sim.Backend{Weights: 9}})
	p.expect(0, "", "template build --suite quick --model cheap --out templates/cheap.json"+other.flags)
	p.expect(1, "", "compare --suite quick --model house --templates templates --json r.json --trust "+maker.name+maker.flags+other.flags)
	assert.Regexp(t, "behaves unlike .*like template cheap", p.row(other).Get("seems.behaviour").Str)
}

func TestCompareRefusesBadUseBeforeItSends(t *testing.T) {
	p := newProject(t)
	a, b := p.reseller("a", sim.Config{}), p.reseller("b", sim.Config{})
	command, elsewhere := "compare --model gpt-4o-mini", strings.Replace(b.url, "127.0.0.1", "localhost", 1)
	p.expect(2, "two or more", command+a.flags)
	p.expect(2, "given twice", command+a.flags+a.flags)
	p.expect(2, "its own key", command+a.flags+" --base-url "+elsewhere)
	p.expect(2, "B_KEY would go to .*--allow-host", command+a.flags+b.flags+" --allow-host "+a.name)
	p.expect(2, "exactly one of the endpoints", command+a.flags+b.flags+" --trust 127.0.0.1")
	p.expect(2, "not approved", command+a.flags+b.flags+" --name maker")
	p.expect(2, "one of them", command+a.flags+b.flags+" --name maker --trust "+a.name)
	p.configure("a", a.url, "b", elsewhere)
	p.expect(2, "DRIFTGATE_API_KEY would go to both", "compare")
	assert.Zero(t, a.Stats().Requests+b.Stats().Requests)
}
