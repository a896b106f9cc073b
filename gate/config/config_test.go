package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"driftgate/gate"
	"driftgate/gate/config"
	"driftgate/gate/lock"
)

func writeTemp(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

const goodConfig = `version: 1
timeout: 90s
targets:
  zeta:
    base-url: https://gateway.example/v1/
    model: gpt-4o-mini
    labels: [prod-chat]
    headers: {X-Team: search}
    header-env: {X-Gateway-Token: GATEWAY_TOKEN}
    body: {provider: {only: [openai]}}
  alpha:
    base-url: https://api.anthropic.com
    api: anthropic
    model: claude-haiku-4-5
    api-key-env: ANTHROPIC_API_KEY
policy:
  route-change: reject
waivers:
  - rule: input-count-changed
    reason: our own prompt
    expires: 2030-01-31
`

func TestAConfigReadsTheSameHoweverItWasSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(goodConfig)
	require.NoError(t, err)
	for name, content := range map[string]string{
		"clean":            goodConfig,
		"BOM and CRLF":     "\ufeff" + strings.ReplaceAll(goodConfig, "\n", "\r\n"),
		"UTF-16":           utf16,
		"no final newline": strings.TrimSpace(goodConfig),
		"trailing spaces":  strings.ReplaceAll(goodConfig, "\n", "  \n"),
		"closing marker":   goodConfig + "---\n",
	} {
		t.Run(name, func(t *testing.T) {
			path := writeTemp(t, "driftgate.yaml", content)
			cfg, err := gate.LoadConfig(path)
			require.NoError(t, err)
			assert.Equal(t, []string{"zeta", "alpha"}, cfg.Names())
			assert.Equal(t, 90*time.Second, cfg.Timeout)
			assert.Equal(t, filepath.Join(filepath.Dir(path), lock.DefaultName), cfg.LockPath())
			assert.Equal(t, []config.Waiver{{Rule: "input-count-changed", Reason: "our own prompt", Expires: "2030-01-31"}}, cfg.Waivers)

			locked, err := lock.Load(cfg.LockPath())
			require.NoError(t, err)
			targets, err := cfg.Prepare(cfg.Names(), locked, false, func(name string) string { return "value-of-" + name + "\r\n" })
			require.NoError(t, err)
			assert.Equal(t, "value-of-DRIFTGATE_API_KEY", targets[0].Endpoint.Key)
			assert.Equal(t, map[string]string{"X-Team": "search", "X-Gateway-Token": "value-of-GATEWAY_TOKEN"}, targets[0].Endpoint.Headers)
			assert.Equal(t, 11, targets[1].Location.Line)
		})
	}
}

func TestABadConfigNamesItsLineAndNeverItsSecret(t *testing.T) {
	const secret = "Zq8r1Lm0Xv5Tn2Kd7Wc4Yh9Bs3Fj"
	for name, tc := range map[string]struct{ old, new, want string }{
		"unknown key":        {"    labels:", "    lables:", `:7: unknown key "lables"`},
		"key in the file":    {"api-key-env: ANTHROPIC_API_KEY", "api-key: sk-" + secret, ":15: unknown key \"api-key\": put the key in an environment variable"},
		"secret as a name":   {"ANTHROPIC_API_KEY", "sk-" + secret, ":15: .*looks like a secret"},
		"secret like a name": {"ANTHROPIC_API_KEY", "gsk_" + secret, ":15: .*looks like a secret"},
		"shell syntax":       {"ANTHROPIC_API_KEY", "${ANTHROPIC_API_KEY}", ":15: .*bare name"},
		"secret header":      {"X-Team: search", "Authorization: Bearer " + secret, ":8: .*header-env"},
		"secret in the URL":  {"/v1/", "/v1?key=" + secret, ":5: .*credential"},
		"secret as a list":   {"[prod-chat]", secret, ":7: expected a list"},
		"plain HTTP":         {"https://gateway", "http://gateway", ":5: .*unencrypted"},
		"no scheme":          {"https://gateway", "gateway", ":5: .*https://host/v1"},
		"unknown API":        {"api: anthropic", "api: claude", ":13: .*API must be one of"},
		"no model":           {"    model: gpt-4o-mini\n", "", ":4: .*model is missing"},
		"reserved field":     {"{provider:", "{temperature: 1, provider:", ":10: .*cannot set temperature"},
		"target twice":       {"  alpha:", "  zeta:", `:11: mapping key "zeta" already defined`},
		"no unit":            {"90s", "90", ":2: expected a duration"},
		"unknown rule":       {"route-change:", "route-changed:", ":17: .*no rule or verdict"},
		"outage as a pass":   {"route-change:", "incomplete:", ":17: .*no rule or verdict"},
		"unknown action":     {": reject", ": block", ":17: .*must be one of"},
		"no reason":          {"    reason: our own prompt\n", "", ":19: a waiver needs a reason"},
		"no expiry":          {"    expires: 2030-01-31\n", "", ":19: a waiver needs an expiry date"},
		"ambiguous date":     {"2030-01-31", "01/02/2030", ":21: .*YYYY-MM-DD"},
		"unknown peer":       {"policy:", "independent: [[zeta, beta]]\npolicy:", `:16: there is no target "beta"`},
		"tab":                {"    model: gpt", "\tmodel: gpt", ":[56]: .*tab"},
		"newer":              {"version: 1", "version: 2\nfuture: true", ":1: .*upgrade driftgate"},
		"two documents":      {"policy:", "---\npolicy:", "second YAML document"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := gate.LoadConfig(writeTemp(t, "driftgate.yaml", strings.Replace(goodConfig, tc.old, tc.new, 1)))
			require.Error(t, err)
			assert.Regexp(t, tc.want, err.Error())
			assert.NotContains(t, err.Error(), secret[:6])
		})
	}
}

func TestNoNamesPrepareEveryTarget(t *testing.T) {
	config, err := gate.LoadConfig(writeTemp(t, "driftgate.yaml", goodConfig))
	require.NoError(t, err)
	targets, err := config.Prepare(nil, new(lock.Lock), false, func(string) string { return "set" })
	require.NoError(t, err)
	assert.Len(t, targets, 2)
	_, err = new(gate.Config).Prepare(nil, new(lock.Lock), false, os.Getenv)
	assert.ErrorContains(t, err, "no targets")
}

// Resolving a target sends nothing.
func TestWhichHostsAnEntryAllows(t *testing.T) {
	for _, tc := range []struct {
		entry, url string
		allowed    bool
	}{
		{"api.example", "https://API.example.:8443/v1", true},
		{"https://api.example/", "https://api.example", true},
		{"api.example:443", "https://api.example", true},
		{"api.example:443", "https://api.example:8443", false},
		{"api.example", "https://api.example.other.example", false},
		{"api.example", "https://other.example/api.example", false},
		{"api.example", "https://apİ.example", false},
		{"*.api.example", "https://eu.api.example", true},
		{"*.api.example", "https://otherapi.example", false},
		{"api.example", "http://api.example", false},
		{"http://api.example", "http://api.example", true},
		{"OTHER_KEY=api.example", "https://api.example", false},
	} {
		host, err := config.ParseAllowedHost(tc.entry)
		require.NoError(t, err)
		cfg := config.File{Targets: map[string]config.Target{"a": {BaseURL: tc.url, Model: "m", AllowHTTP: true}}}
		cfg.Operator.AllowedHosts = []config.AllowedHost{host}
		_, err = cfg.Resolve("a", func(string) string { return "set" })
		assert.Equal(t, tc.allowed, err == nil, "%+v: %v", tc, err)
	}
	for _, entry := range []string{"*", "*example", "api.example/v1", "user@api.example", "ftp://api.example", "a b"} {
		_, err := config.ParseAllowedHost(entry)
		assert.Error(t, err, entry)
	}
}
