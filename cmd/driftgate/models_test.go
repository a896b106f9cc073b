package main

import (
	"bytes"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes/apis"
	"driftgate/probes/sim"
)

const listingKey = "listing-key-0123456789"

func serveListing(t *testing.T, config sim.Config) string {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("DRIFTGATE_API_KEY", listingKey)
	server := httptest.NewServer(sim.New(config))
	t.Cleanup(server.Close)
	return server.URL
}

func runModels(t *testing.T, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	var out, errs bytes.Buffer
	code = run(t.Context(), append([]string{"driftgate", "models"}, args...), strings.NewReader(""), &out, &errs)
	return code, out.String(), errs.String()
}

func TestModelsListsEveryPageOfEveryAPI(t *testing.T) {
	var names []string
	for i := range 2300 {
		names = append(names, fmt.Sprintf("model-%04d", i))
	}
	url := serveListing(t, sim.Config{Key: listingKey, Models: names})
	for _, api := range apis.All() {
		code, stdout, stderr := runModels(t, "--base-url", url, "--api", string(api))
		if api == apis.Bedrock {
			assert.Equal(t, 3, code)
			assert.Contains(t, stderr, "aws bedrock list-inference-profiles")
			continue
		}
		require.Zero(t, code, stderr)
		assert.Equal(t, names, strings.Fields(stdout), api)
	}
}

func TestModelsPrintsNamesAsText(t *testing.T) {
	url := serveListing(t, sim.Config{Models: []string{"::error::a\nb\x1b[2J", "for-" + listingKey}})
	_, stdout, _ := runModels(t, "--base-url", url)
	assert.Equal(t, 2, strings.Count(stdout, "\n"))
	for _, hazard := range []string{"\x1b", "::error::", listingKey} {
		assert.NotContains(t, stdout, hazard)
	}
}

func TestModelsPicksOneTargetOfTheConfig(t *testing.T) {
	url := serveListing(t, sim.Config{Models: []string{"b", "a"}})
	config := fmt.Sprintf("targets:\n  one: {base-url: %[1]q, model: a}\n  two: {base-url: %[1]q, model: b}\n", url)
	require.NoError(t, os.WriteFile("driftgate.yaml", []byte(config), 0o600))

	code, stdout, _ := runModels(t, "--target", "two")
	assert.Zero(t, code)
	assert.Equal(t, "a\nb\n", stdout)

	code, _, stderr := runModels(t)
	assert.Equal(t, exitUsage, code)
	assert.Contains(t, stderr, "--target")
}

func TestModelsExitCodes(t *testing.T) {
	url := serveListing(t, sim.Config{Key: "another-key"})
	code, stdout, stderr := runModels(t, "--base-url", url)
	assert.Equal(t, 3, code)
	assert.Empty(t, stdout)
	assert.Contains(t, stderr, "HTTP 401")

	code, _, stderr = runModels(t)
	assert.Equal(t, exitUsage, code)
	assert.Contains(t, stderr, "--base-url")
}
