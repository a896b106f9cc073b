package main

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	wireSeeds = flag.Int("wire-seeds", 0, "approvals for each host in the table of wire and bill cases")
	wireOnly  = flag.String("wire-only", "", "run only the cases that match this pattern")
)

func TestWireCasesCountTheirCause(t *testing.T) {
	var out strings.Builder
	require.NoError(t, benchmarkWire(t.Context(), options{seeds: 1, checks: 1, only: regexp.MustCompile("earlier turns dropped, quiet")}, &out))
	assert.Contains(t, out.String(), "| wire: earlier turns dropped | 1 | 1 | 0 | 1 |")
}

func TestWireTable(t *testing.T) {
	if *wireSeeds == 0 {
		t.Skip("a benchmark: set -wire-seeds")
	}
	require.NoError(t, benchmarkWire(t.Context(), options{firstSeed: 1000, seeds: *wireSeeds, checks: 5, only: regexp.MustCompile(*wireOnly)}, os.Stdout))
}
