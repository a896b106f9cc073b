package probes

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"driftgate/probes/apis"
	"driftgate/probes/cloud"
	"driftgate/probes/transport"
)

// Endpoint says where and how to send probes.
type Endpoint struct {
	BaseURL string
	API     apis.API
	Model   string
	// Key is empty for an endpoint that needs none.
	Key string
	// Signer, if set, takes the place of Key. Whoever sets it answers for where its credentials go.
	Signer  cloud.Signer
	Headers map[string]string
	// Secrets are whole header values that get the same protection as Key. So do all
	// query values of BaseURL, and the values of Headers that look like credentials.
	Secrets []string
	// Body holds extra fields for every request.
	Body map[string]any
	// RouteHeaders name the reply headers that tell routes apart.
	RouteHeaders []string
	// RoutingHeader names a request header that the gateway binds routes to.
	RoutingHeader string
	// RootCAs replaces the system's roots when it is set.
	RootCAs *x509.CertPool
	// Transport, if set, carries the requests in place of the network.
	Transport http.RoundTripper
	// AllowHTTP lets credentials go unencrypted to a host that is not loopback.
	AllowHTTP bool
}

// Address validates the endpoint. Its errors never quote the URL, which may hold a secret.
func (e Endpoint) Address() (apis.Address, error) {
	adapter, known := apis.For(e.API)
	if !known {
		return apis.Address{}, fmt.Errorf("unknown API %q: use one of %v", e.API, apis.Names())
	}
	base, err := url.Parse(strings.TrimSpace(e.BaseURL))
	if err != nil || base.Hostname() == "" || base.Scheme != "https" && base.Scheme != "http" {
		return apis.Address{}, errors.New("the base URL must look like https://host/v1")
	}
	if err := e.checkCredentials(base); err != nil {
		return apis.Address{}, err
	}
	return adapter.Locate(*base, e.Model)
}

// CarriesSecrets reports whether requests hold a key, or a header or query value that is or looks like a credential.
func (e Endpoint) CarriesSecrets() bool { return e.Signer != nil || len(e.secrets().Credentials()) > 0 }

func (e Endpoint) keyless() bool { return e.Key == "" && e.Signer == nil }

func (e Endpoint) secrets() transport.Secrets {
	var secrets transport.Secrets
	secrets.AddKey(e.Key)
	for _, value := range e.Secrets {
		secrets.AddHeader(value)
	}
	for name, value := range e.Headers {
		if transport.LooksSecret(name, value) {
			secrets.AddHeader(value)
		}
	}
	if base, err := url.Parse(strings.TrimSpace(e.BaseURL)); err == nil {
		for name, values := range base.Query() {
			for _, value := range values {
				secrets.AddQuery(name, value)
			}
		}
	}
	return secrets
}

func (e Endpoint) isSecretHeader(name, value string) bool {
	return transport.LooksSecret(name, value) ||
		slices.ContainsFunc(e.Secrets, func(secret string) bool { return secret != "" && strings.Contains(value, secret) })
}

func (e Endpoint) checkCredentials(base *url.URL) error {
	query := base.Query()
	if base.User != nil || slices.ContainsFunc([]string{"key", "api_key", "api-key", "token"}, query.Has) {
		return errors.New("the base URL holds a credential: remove it and put the key in an environment variable")
	}
	if strings.ContainsFunc(e.Key, unicode.IsControl) {
		return errors.New("the key has a line break or control character in it: set its variable again")
	}
	ip, _ := netip.ParseAddr(base.Hostname())
	loopback := ip.IsLoopback() || strings.EqualFold(base.Hostname(), "localhost")
	if base.Scheme == "http" && !loopback && !e.AllowHTTP && (!e.keyless() || len(e.Secrets) > 0) {
		return fmt.Errorf("the key would go unencrypted to %s: use https, or set allow-http for this target in the config", base.Host)
	}
	return nil
}
