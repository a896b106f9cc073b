package apis

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"driftgate/probes/cloud"
)

// Address is a base URL in its one right form.
type Address struct {
	base url.URL
	// Azure is set for Azure OpenAI, where the model's name is a deployment's.
	Azure bool
	// Cloud is the one whose credentials the endpoint would take, by its API or the form of its URL. Whether it may have them is another matter.
	Cloud cloud.Cloud
	// format matters only to [Embeddings].
	format embeddingFormat
}

// Base returns the URL that requests go below.
func (a Address) Base() url.URL { return a.base }

// Host returns the host and port.
func (a Address) Host() string { return a.base.Host }

// azureAPIVersion is the last dated stable version, for deployment URLs that give none.
const azureAPIVersion = "2024-10-21"

var versionSegment = regexp.MustCompile(`/v\d[^/]*(/|$)`)

// Locate takes base URLs as people paste them: with or without a version, a trailing
// slash or the full endpoint path. Its errors never quote the URL, which may hold a secret.
func (a Adapter) Locate(base url.URL, model string) (Address, error) {
	base.Fragment, base.RawPath, base.Path = "", "", strings.TrimRight(base.Path, "/")
	var complete bool
	var format embeddingFormat
	if a.api == Embeddings {
		format = embeddingFormatOf(base)
		a = format.adapter()
		var err error
		if complete, err = a.trimEmbeddingPath(&base); err != nil {
			return Address{}, err
		}
	}
	for _, candidate := range adapters() {
		suffix := regexp.MustCompile(candidate.suffix).FindString(base.Path)
		if suffix != "" && candidate.api != a.api {
			return Address{}, a.mistakenFor(candidate.api)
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
	azure := (a.api == OpenAI || a.api == Responses || a.api == Embeddings && format == openAIEmbeddings) && (azureHost || deployment || query.Has("api-version"))
	if !complete {
		if err := refuseEnding(base, azure); err != nil {
			return Address{}, err
		}
	}
	vertex, err := a.locateOnVertex(&base)
	if err = cmp.Or(err, a.refuseHost(base)); err != nil {
		return Address{}, err
	}
	owner := a.cloud
	if vertex {
		owner = cloud.Google
	}
	dated := strings.HasPrefix(query.Get("api-version"), "20")
	switch {
	case deployment && a.api == Responses:
		// Responses names the deployment in the body, and has no path below one.
		base.Path = Address{base: base}.resource().base.Path + "/v1"
		query.Del("api-version")
	case deployment && !query.Has("api-version"):
		query.Set("api-version", azureAPIVersion)
	case deployment || complete || vertex || versionSegment.MatchString(base.Path):
	case azure && dated && (base.Path == "" || strings.HasSuffix(base.Path, "/openai")):
		// The v1 paths take no dated version.
		if base.Path = cmp.Or(base.Path, "/openai"); a.api != Responses {
			base.Path += "/deployments/" + model
		}
	case azure && dated:
	case azure && base.Path == "":
		base.Path = "/openai/v1"
	default:
		base.Path += a.version
	}
	base.RawQuery = query.Encode()
	return Address{base: base, Azure: azure, Cloud: owner, format: format}, nil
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

// WithoutQuery returns the address without the query parameters that drop picks.
func (a Address) WithoutQuery(drop func(name, value string) bool) Address {
	query := a.base.Query()
	maps.DeleteFunc(query, func(name string, values []string) bool { return drop(name, strings.Join(values, " ")) })
	a.base.RawQuery = query.Encode()
	return a
}
