package main

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"driftgate/probes/sim"
)

func TestAllowHostCoversEveryWayToSendASecret(t *testing.T) {
	p := newProject(t)
	own, other := p.serve(sim.Config{}), p.serve(sim.Config{Seed: 1})
	ownHost := strings.TrimPrefix(own.url, "http://")
	p.env = append(p.env, "DRIFTGATE_ALLOW_HOST="+ownHost, "SESSION=a-session-secret")
	for _, secret := range []string{"api-key-env: DRIFTGATE_API_KEY", "api-key-env: none, header-env: {X-Session: SESSION}"} {
		p.write("driftgate.yaml", fmt.Sprintf("targets:\n  own: {model: gpt-4o, base-url: %q}\n  other: {model: gpt-4o, base-url: %q, %s}\nindependent: [[own, other]]\n",
			own.url, other.url, secret))
		for _, commandLine := range []string{
			"approve", "check --no-baseline", "check --no-baseline --target own", "collect --no-baseline --observations log", "trace", "identify",
			"models --target other", "template build --target other --out t.json", "check --no-baseline --model gpt-4o --base-url " + other.url,
		} {
			p.expect(2, "--allow-host does not allow", commandLine)
		}
	}
	assert.Zero(t, own.Stats().Requests+other.Stats().Requests)
	p.expect(0, "gpt-4o", "models --target own")
	p.expect(0, "gpt-4o", "models --api-key-env none --base-url "+other.url)
	p.expect(2, "does not allow", "models --target other --allow-host 127.0.0.1,SESSION="+ownHost)
	p.expect(2, "is empty", "models --target own --allow-host=")

	p.write("driftgate.yaml", fmt.Sprintf("targets: {own: {model: gpt-4o, base-url: %q, headers: {X-Forwarded-Host: elsewhere}}}", own.url))
	p.expect(2, "X-Forwarded-Host", "models")
	p.write("driftgate.yaml", "operator: {allowedhosts: []}")
	p.expect(2, "unknown key", "models")

	impostor := httptest.NewTLSServer(sim.New(sim.Config{}))
	defer impostor.Close()
	p.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: impostor.Certificate().Raw})))
	p.write("driftgate.yaml", fmt.Sprintf("targets: {own: {model: gpt-4o, base-url: %q, ca-file: ca.pem}}", impostor.URL))
	p.expect(2, "give the file with --ca-file", "models --allow-host 127.0.0.1")
	p.expect(0, "gpt-4o", "models --allow-host 127.0.0.1 --ca-file ca.pem")
}

func TestAConfigCannotNameAPlatformsCredentials(t *testing.T) {
	p := newProject(t)
	e := p.serve(sim.Config{})
	use := func(variable, how string) {
		p.env = append(p.env, variable+"=made-up-value")
		p.write("driftgate.yaml", fmt.Sprintf("targets: {a: {model: gpt-4o, base-url: %q, "+how+"}}", e.url, variable))
	}
	for _, variable := range []string{"CI_JOB_TOKEN", "AWS_SECRET_ACCESS_KEY", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "AZURE_CLIENT_SECRET", "SYSTEM_ACCESSTOKEN", "github_token", "GITHUB_TOKEN"} {
		for _, how := range []string{"api-key-env: %s", "header-env: {X-Note: %s}"} {
			use(variable, how)
			p.expect(2, "a config cannot name", "check --no-baseline")
		}
	}
	p.expect(2, "a config cannot name", "models --allow-host 127.0.0.1")
	assert.Zero(t, e.Stats().Requests)
	p.expect(0, "gpt-4o", "models --allow-host GITHUB_TOKEN=127.0.0.1,127.0.0.1")
	p.expect(0, "gpt-4o", "models --api-key-env GITHUB_TOKEN --base-url "+e.url)
	for _, variable := range []string{"AZURE_OPENAI_API_KEY", "GOOGLE_API_KEY", "HF_TOKEN", "CI_OPENAI_KEY"} {
		use(variable, "api-key-env: %s")
		p.expect(0, "gpt-4o", "models")
	}
}

func TestNoneSendsNoKeyWhateverTheConfigNames(t *testing.T) {
	p := newProject(t)
	e := p.serve(sim.Config{})
	p.env = append(p.env, "OWN_KEY=own-secret", "OTHER_KEY=other-secret")
	p.write("driftgate.yaml", fmt.Sprintf("targets: {a: {model: gpt-4o, base-url: %q, api-key-env: OWN_KEY}}", e.url))
	sends := func(authorization string) {
		e.intercept(func(_ int, _ http.ResponseWriter, r *http.Request) bool {
			assert.Equal(t, authorization, r.Header.Get("Authorization"))
			return false
		})
	}
	sends("")
	p.expect(0, "ADMITTED", "check --no-baseline --api-key-env none")
	sends("Bearer own-secret")
	p.expect(0, "--api-key-env was not used", "check --no-baseline --api-key-env OTHER_KEY")
}
