package main

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"driftgate/probes/sim"
)

const testKey = "sk-test-91b7e2c4a05f6d38b1e0"

type result struct {
	code           int
	stdout, stderr string
}

// text is all the output, with wrapped lines joined.
func (r result) text() string { return strings.Join(strings.Fields(r.stdout+" "+r.stderr), " ") }

func driftgate(t *testing.T, args ...string) result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	code := run(t.Context(), append([]string{"driftgate"}, args...), strings.NewReader(""), &stdout, &stderr)
	return result{code, stdout.String(), stderr.String()}
}

// expect runs a command line that has no quoting.
func expect(t *testing.T, code int, pattern, commandLine string) result {
	t.Helper()
	return driftgate(t, strings.Fields(commandLine)...).require(t, code, pattern, commandLine)
}

func (r result) require(t *testing.T, code int, pattern, commandLine string) result {
	t.Helper()
	require.Equal(t, code, r.code, "driftgate %s\n%s%s", commandLine, r.stdout, r.stderr)
	require.Regexp(t, pattern, r.text(), commandLine)
	require.NotContains(t, r.text(), testKey[8:])
	return r
}

// inProject moves to an empty folder, with a key in the environment and no other setting but --verbose.
func inProject(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, variablePrefix) || strings.HasPrefix(name, "GITHUB_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("DRIFTGATE_API_KEY", testKey)
	t.Setenv("DRIFTGATE_VERBOSE", "true")
}

func simulate(t *testing.T, config sim.Config) (*sim.Provider, string) {
	t.Helper()
	provider := sim.New(config)
	url, stop, err := sim.Serve(provider)
	require.NoError(t, err)
	t.Cleanup(stop)
	return provider, url
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
}
