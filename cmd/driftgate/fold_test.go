package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"driftgate/probes/sim"
	"driftgate/probes/sim/noise"
)

func TestSavedWindowsAreFoldedInForFree(t *testing.T) {
	p := newProject(t)
	host := sim.Config{Host: noise.Gaussian(0.12, 0)}
	prod, reseller := p.serve(host), p.serve(host)
	p.configure("prod", prod.url)
	const check, fold = "check --suite quick --observations log", "approve --add --observations log"
	p.expect(0, "APPROVED", "approve --suite quick")
	p.expect(2, "give it with --add", "approve --observations log")

	prod.Set(swapped)
	p.expect(1, "REJECTED", check)
	p.expect(0, "ADMITTED", check+" --name prod --model gpt-4o-mini --base-url "+reseller.url)
	approved := p.read("driftgate.lock.json")
	p.expect(3, "Left out as of another endpoint: 1. Left out as rejected: 1", fold)
	assert.Equal(t, approved, p.read("driftgate.lock.json"))

	host.Seed, host.Backend.Shift = 1, 0.28
	prod.Set(host)
	p.expect(0, "unusual-shift", check)
	sent := prod.Stats().Requests
	p.expect(0, "folded in from log: 1", fold)
	assert.Equal(t, sent, prod.Stats().Requests)
	assert.EqualValues(t, 2, p.get("driftgate.lock.json", "targets.prod.windows").Int())
	p.expect(3, "no new admitted window", fold)

	assert.NotContains(t, p.expect(0, "ADMITTED", check).text(), "unusual-shift")
	prod.Set(swapped)
	p.expect(1, "Another model answers", check)
}
