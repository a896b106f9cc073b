package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWireCasesCountTheirCause(t *testing.T) {
	var out strings.Builder
	require.NoError(t, benchmarkWire(t.Context(), options{seeds: 1, checks: 1, only: regexp.MustCompile("earlier turns dropped, quiet")}, &out))
	assert.Contains(t, out.String(), "| wire: earlier turns dropped | 1 | 1 | 0 | 1 |")
}
