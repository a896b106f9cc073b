package main

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/gate"
	"driftgate/gate/config"
	"driftgate/probes/sim"
)

const (
	accessKeyID  = "AKIDTEST7Q2M9X4B1ZC8"
	sessionToken = "IQoJb3Jp7f31c9/Zq+04ad77e2Kx"
	refreshToken = "1//0gRefresh4c1d9e7b2a5f8803"
	onVertex     = "/v1/projects/p/locations/l"
)

// clouds is a project whose only credentials are static ones for AWS, and a file for Google with a local token service.
type clouds struct {
	// issued counts tokens. Each is due for renewal at once, and once revoked is set, none is given.
	issued  atomic.Int32
	revoked atomic.Bool
}

func accessToken(number int32) string {
	return fmt.Sprintf("ya29.%x", int64(number)*0x1f3d5b79a2c4e681)
}

func inClouds(t *testing.T) *clouds {
	inProject(t)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "GOOGLE_") {
			t.Setenv(name, "")
		}
	}
	c, home := &clouds{}, t.TempDir()
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if c.revoked.Load() {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"error":"invalid_grant","error_description":"revoked: %s"}`, r.FormValue("refresh_token"))
			return
		}
		fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":1}`, accessToken(c.issued.Add(1)))
	}))
	t.Cleanup(service.Close)
	file := filepath.Join(home, "google.json")
	write(t, file, fmt.Sprintf(`{"type":"authorized_user","client_id":"c","client_secret":"s","refresh_token":%q,"quota_project_id":"payer","token_uri":%q}`, refreshToken, service.URL))
	for name, value := range map[string]string{
		"DRIFTGATE_API_KEY": "", "GOOGLE_APPLICATION_CREDENTIALS": file, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": filepath.Join(home, "config"), "AWS_SHARED_CREDENTIALS_FILE": filepath.Join(home, "credentials"),
		"AWS_ACCESS_KEY_ID": accessKeyID, "AWS_SECRET_ACCESS_KEY": "wJ4lr9Secret0b7c", "AWS_SESSION_TOKEN": sessionToken, "AWS_REGION": "eu-west-1",
	} {
		t.Setenv(name, value)
	}
	return c
}

// watched serves handler, and keeps the headers of each request.
func watched(t *testing.T, handler http.Handler) (url string, headers func() []http.Header) {
	var mu sync.Mutex
	var seen []http.Header
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		seen = append(seen, r.Header)
		mu.Unlock()
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, func() []http.Header { mu.Lock(); defer mu.Unlock(); return seen }
}

// cloudTargets maps each API to the path of its base URL.
var cloudTargets = map[string]string{"bedrock": "", "gemini": onVertex, "anthropic": onVertex}

func cloudFlags(api, url string) string {
	return fmt.Sprintf(" --allow-host 127.0.0.1 --model house@20251001 --api %s --base-url %s%s", api, url, cloudTargets[api])
}

func TestEachCloudIsGatedWithItsOwnCredentials(t *testing.T) {
	for api := range cloudTargets {
		t.Run(api, func(t *testing.T) {
			c := inClouds(t)
			honest := sim.Config{Capable: true, Strict: true, Key: accessKeyID, AnyKey: api != "bedrock"}
			provider := sim.New(honest)
			url, headers := watched(t, provider)
			expect(t, 0, "", "approve"+cloudFlags(api, url))
			expect(t, 0, "", "check"+cloudFlags(api, url))
			if first := headers()[0]; api == "bedrock" {
				assert.Regexp(t, "^AWS4-HMAC-SHA256 Credential="+accessKeyID+`/\d{8}/eu-west-1/bedrock/aws4_request`, first.Get("Authorization"))
				assert.Equal(t, sessionToken, first.Get("X-Amz-Security-Token"))
				assert.Zero(t, c.issued.Load(), "Google's credentials are not needed")
			} else {
				assert.Equal(t, "payer", first.Get("X-Goog-User-Project"))
				assert.NotEqual(t, first.Get("Authorization"), headers()[len(headers())-1].Get("Authorization"))
			}
			honest.Backend.Weights++
			provider.Set(honest)
			expect(t, 1, "", "check --suite quick"+cloudFlags(api, url))
		})
	}
}

func TestEchoedTokensAndSignaturesReachNoOutput(t *testing.T) {
	for api := range cloudTargets {
		t.Run(api, func(t *testing.T) {
			inClouds(t)
			provider := sim.New(sim.Config{EchoKey: true})
			var served atomic.Int32
			url, headers := watched(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				echo := r.Header.Get("Authorization") + " " + r.Header.Get("X-Amz-Security-Token")
				w.Header().Set("X-Litellm-Model-Id", echo[max(0, len(echo)-100):])
				if served.Add(1) <= 1 {
					provider.ServeHTTP(w, r)
					return
				}
				w.WriteHeader(http.StatusForbidden)
				fmt.Fprintf(w, `{"message":"%s %s"}`, echo[max(0, len(echo)-100):], base64.StdEncoding.EncodeToString([]byte(echo[max(0, len(echo)-100):])))
			}))
			r := driftgate(t, strings.Fields("check --no-baseline --observations log --json report.json"+cloudFlags(api, url))...)
			written := r.stdout + r.stderr
			require.NoError(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					written += read(t, path)
				}
				return err
			}))
			require.Contains(t, written, "HTTP 403")
			require.Contains(t, written, "[redacted]")
			for _, header := range headers() {
				secret := regexp.MustCompile(`[0-9a-f]{12,}$`).FindString(header.Get("Authorization"))
				require.NotEmpty(t, secret)
				assert.NotContains(t, written, secret[len(secret)-12:])
				assert.NotContains(t, written, secret[:12])
			}
			assert.NotContains(t, written, sessionToken[8:])
			assert.NotContains(t, written, accessKeyID)
		})
	}
}

func TestAConfigCannotSendCloudCredentialsElsewhere(t *testing.T) {
	c := inClouds(t)
	url, headers := watched(t, sim.New(sim.Config{}))
	refused := func(target, pattern, flags string) {
		t.Helper()
		write(t, config.DefaultName, "targets: {t: {model: m, "+target+"}}")
		expect(t, 2, pattern, "check --no-baseline "+flags)
	}
	for api, path := range cloudTargets {
		target := fmt.Sprintf("api: %s, base-url: %q", api, url+path)
		refused(target, "own, so it gets no", "")
		refused(target+", api-key-env: cloud", "own, so it gets no", "")
		refused(target, "does not allow", "--allow-host gateway.example")
		refused(target, "does not allow", "--allow-host 127.0.0.1,AWS=gateway.example,GOOGLE=gateway.example")
		refused(target+", headers: {Host: elsewhere.example}", "header Host", "--allow-host 127.0.0.1")
	}
	refused(fmt.Sprintf("base-url: %q, api-key-env: cloud", url), "is neither", "--allow-host 127.0.0.1")
	t.Setenv("AWS_BEARER_TOKEN_BEDROCK", testKey)
	for _, way := range []string{"api: bedrock", "api-key-env: AWS_BEARER_TOKEN_BEDROCK", "api-key-env: none, header-env: {X-A: AWS_BEARER_TOKEN_BEDROCK}"} {
		refused(fmt.Sprintf("base-url: %q, %s", url, way), "does not get AWS_BEARER_TOKEN_BEDROCK", "")
	}
	refused(fmt.Sprintf("base-url: %q", url), "does not get", "--api-key-env AWS_BEARER_TOKEN_BEDROCK")
	assert.Empty(t, headers())
	assert.Zero(t, c.issued.Load())
}

// Resolve sends nothing to the endpoint, so none of these hosts is contacted.
func TestACloudsOwnURLNeedsNoAllowance(t *testing.T) {
	inClouds(t)
	const bedrock = "api: bedrock, base-url: 'https://bedrock-runtime.us-east-1.amazonaws.com'"
	resolve := func(target string) (key string, signs bool, err error) {
		write(t, config.DefaultName, "targets: {t: {model: m, "+target+"}}")
		loaded, err := gate.LoadConfig(config.DefaultName)
		require.NoError(t, err)
		endpoint, err := loaded.Resolve("t", os.Getenv)
		return endpoint.Key, endpoint.Signer != nil, err
	}
	uses := func(target, wantKey string, wantSigner bool) {
		t.Helper()
		key, signs, err := resolve(target)
		require.NoError(t, err)
		assert.Equal(t, []any{wantKey, wantSigner}, []any{key, signs}, target)
	}
	for _, target := range []string{bedrock, "api: anthropic, base-url: 'https://aiplatform.googleapis.com" + onVertex + "'"} {
		uses(target, "", true)
		uses(target+", api-key-env: none", "", false)
		for addition, want := range map[string]string{"ca-file: ca.pem": "--ca-file", "headers: {host: elsewhere.example}": "header host"} {
			_, _, err := resolve(target + ", " + addition)
			assert.ErrorContains(t, err, want)
		}
	}
	t.Setenv("DRIFTGATE_API_KEY", "default-key")
	uses(bedrock, "default-key", false)
	t.Setenv("AWS_BEARER_TOKEN_BEDROCK", "bedrock-key")
	uses(bedrock, "bedrock-key", false)
	uses(bedrock+", api-key-env: cloud", "", true)
	uses("api: bedrock, base-url: 'https://gateway.example'", "default-key", false)
}

func TestAMissingCloudCredentialIsAUsageError(t *testing.T) {
	c := inClouds(t)
	url, headers := watched(t, sim.New(sim.Config{}))
	t.Setenv("AWS_REGION", "")
	expect(t, 2, "set AWS_REGION", "check --no-baseline"+cloudFlags("bedrock", url))
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	expect(t, 2, "found no AWS credentials.*AWS_PROFILE", "check --no-baseline"+cloudFlags("bedrock", url))
	c.revoked.Store(true)
	assert.NotContains(t, expect(t, 2, "gave no token.*invalid_grant", "check --no-baseline"+cloudFlags("gemini", url)).text(), refreshToken[6:])
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", `{"private_key":"`+testKey+`"}`)
	expect(t, 2, "names no file", "check --no-baseline"+cloudFlags("gemini", url))
	assert.Empty(t, headers())
}

func TestCredentialsRevokedMidwayAreAnOutage(t *testing.T) {
	c := inClouds(t)
	provider := sim.New(sim.Config{})
	url, _ := watched(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.revoked.Store(true)
		provider.ServeHTTP(w, r)
	}))
	assert.NotContains(t, expect(t, 3, "renewing the Google credentials", "check --no-baseline"+cloudFlags("gemini", url)).text(), refreshToken[6:])
}

func TestAStrangersRequestIsNotSigned(t *testing.T) {
	inClouds(t)
	url, headers := watched(t, sim.New(sim.Config{Capable: true, Key: accessKeyID}))
	expect(t, 0, "", "check --no-baseline --suite full"+cloudFlags("bedrock", url))
	var unsigned []string
	for _, header := range headers() {
		if header.Get("X-Amz-Security-Token") == "" {
			unsigned = append(unsigned, header.Get("Authorization"))
		}
	}
	assert.ElementsMatch(t, []string{"", "Bearer driftgate-wrong-key"}, unsigned)
}
