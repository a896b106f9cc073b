package probes

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Endpoint says where and how to send probes.
type Endpoint struct {
	BaseURL string
	API     API
	Model   string
	// Key is empty for an endpoint that needs none.
	Key     string
	Headers map[string]string
	// Secrets are header values that get the same protection as Key.
	Secrets []string
	// Body holds extra fields for every request.
	Body map[string]any
	// RouteHeaders name the reply headers that tell routes apart.
	RouteHeaders []string
	// RoutingHeader names a request header that the gateway binds routes to.
	RoutingHeader string
	// RootCAs replaces the system's roots when it is set.
	RootCAs *x509.CertPool
	// AllowHTTP lets credentials go unencrypted to a host that is not loopback.
	AllowHTTP bool
}

// Address is a base URL in its one right form.
type Address struct {
	base url.URL
	// Azure is set for Azure OpenAI, where the model's name is a deployment's.
	Azure bool
}

// Host returns the host and port.
func (a Address) Host() string { return a.base.Host }

// azureAPIVersion is the last dated stable version, for deployment URLs that give none.
const azureAPIVersion = "2024-10-21"

var versionSegment = regexp.MustCompile(`/v\d[^/]*(/|$)`)

// Address validates the endpoint. It takes base URLs as people paste them: with
// or without a version, a trailing slash or the full endpoint path.
// Its errors never quote the URL, which may hold a secret.
func (e Endpoint) Address() (Address, error) {
	own, known := adapterFor(e.API)
	if !known {
		return Address{}, fmt.Errorf("unknown API %q: use one of %v", e.API, APIs())
	}
	base, err := url.Parse(strings.TrimSpace(e.BaseURL))
	if err != nil || base.Hostname() == "" || base.Scheme != "https" && base.Scheme != "http" {
		return Address{}, errors.New("the base URL must look like https://host/v1")
	}
	if err := e.checkCredentials(base); err != nil {
		return Address{}, err
	}
	base.Fragment, base.RawPath, base.Path = "", "", strings.TrimRight(base.Path, "/")
	complete := false
	for _, candidate := range adapters() {
		suffix := regexp.MustCompile(candidate.suffix).FindString(base.Path)
		if suffix != "" && candidate.api != e.API {
			return Address{}, fmt.Errorf("the base URL ends like the %s API, not %s: set the API to %[1]s", candidate.api, e.API)
		}
		complete = complete || suffix != ""
		base.Path = strings.TrimSuffix(base.Path, suffix)
	}

	query := base.Query()
	query.Del("alt")
	deployment := strings.Contains(base.Path, "/openai/deployments/")
	azureHost := slices.ContainsFunc([]string{".azure.com", ".azure.us", ".azure.cn"}, func(domain string) bool {
		return strings.HasSuffix(strings.ToLower(base.Hostname()), domain)
	})
	azure := (e.API == OpenAI || e.API == Responses) && (azureHost || deployment || query.Has("api-version"))
	dated := strings.HasPrefix(query.Get("api-version"), "20")
	switch {
	case deployment && e.API == Responses:
		// Responses names the deployment in the body, and has no path below one.
		base.Path = Address{base: *base}.resource().base.Path + "/v1"
		query.Del("api-version")
	case deployment && !query.Has("api-version"):
		query.Set("api-version", azureAPIVersion)
	case deployment || complete || versionSegment.MatchString(base.Path):
	case azure && dated && (base.Path == "" || strings.HasSuffix(base.Path, "/openai")):
		// The v1 paths take no dated version.
		if base.Path = cmp.Or(base.Path, "/openai"); e.API == OpenAI {
			base.Path += "/deployments/" + e.Model
		}
	case azure && dated:
	case azure && base.Path == "":
		base.Path = "/openai/v1"
	default:
		base.Path += own.version
	}
	base.RawQuery = query.Encode()
	return Address{base: *base, Azure: azure}, nil
}

func (e Endpoint) holdsSecret(value string) bool {
	return slices.ContainsFunc(e.Secrets, func(secret string) bool { return secret != "" && strings.HasSuffix(value, secret) })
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
	if base.Scheme == "http" && !loopback && !e.AllowHTTP && (e.Key != "" || len(e.Secrets) > 0) {
		return fmt.Errorf("the key would go unencrypted to %s: use https, or set allow-http for this target in the config", base.Host)
	}
	return nil
}

// resource leaves an Azure deployment out, as models are listed beside deployments and not below one.
func (a Address) resource() Address {
	if resource, _, found := strings.Cut(a.base.Path, "/openai/deployments/"); found {
		a.base.Path = resource + "/openai"
	}
	return a
}

// resolve appends a path, which may end in a query of its own.
func (a Address) resolve(path string) string {
	target := a.base
	target.RawQuery = ""
	switch {
	case a.base.RawQuery == "":
		return target.String() + path
	case strings.Contains(path, "?"):
		return target.String() + path + "&" + a.base.RawQuery
	default:
		return target.String() + path + "?" + a.base.RawQuery
	}
}
