// Package cloud signs requests with the credentials that a cloud's own tools would find.
//
// Those open far more than a model, and no config names them. [Cloud.Owns] says where they may go unasked.
package cloud

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"driftgate/probes/transport"
)

// Cloud is a provider with a chain of credentials of its own. The empty value is none.
type Cloud string

// Clouds.
const (
	AWS    Cloud = "AWS"
	Google Cloud = "Google"
)

// Signer authorizes requests, and renews its credentials as they expire. It is safe for concurrent use.
type Signer interface {
	// Sign adds headers to a call that is otherwise complete, and returns the secrets that it used.
	Sign(ctx context.Context, call transport.Call) (transport.Secrets, *transport.Setback)
}

// lookupTimeout is ample for the few exchanges of the longest chain, and ends a wait on a silent metadata address.
const lookupTimeout = 20 * time.Second

// Find returns a signer whose credentials have been fetched once. Its errors hold no secret.
// region is from [Cloud.Region], and if it is empty, the cloud's own settings give it.
func (c Cloud) Find(ctx context.Context, region string) (Signer, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	if c == AWS {
		return findAWS(ctx, region)
	}
	return findGoogle(ctx)
}

// A region has no digit before its last part, which keeps out S3's buckets: NAME.s3-us-west-2.amazonaws.com.
const awsRegion = `[a-z]{2,4}(?:-[a-z]+){1,2}-\d{1,2}`

var patterns = sync.OnceValue(func() (p struct{ bedrock, bedrockPath, vertex, vertexPath, run *regexp.Regexp }) {
	// The hosts are those of the makers' clients, and AWS's private endpoints for the service.
	p.bedrock = regexp.MustCompile(`^(?:bedrock-(?:runtime|runtime-fips|mantle)\.(` + awsRegion + `)\.(?:amazonaws\.com|amazonaws\.com\.cn|api\.aws)` +
		`|vpce-[a-z0-9-]+\.bedrock-runtime(?:-fips)?\.(` + awsRegion + `)\.vpce\.amazonaws\.com)$`)
	p.bedrockPath = regexp.MustCompile(`^(/openai|/anthropic)?(/v1)?$`)
	p.vertex = regexp.MustCompile(`^(([a-z]+-[a-z]+\d{1,2}-)?aiplatform|aiplatform\.(us|eu)\.rep)\.googleapis\.com$`)
	p.vertexPath = regexp.MustCompile(`^/v1(beta1)?/projects/\w[\w.:-]*/locations/[\w-]+/(publishers/(google|anthropic)|endpoints/openapi)$`)
	p.run = regexp.MustCompile(`[\w+/=.%~-]{16,}`)
	return p
})

// Serves reports whether a host, in lower case, is the cloud's own for models. Anyone can rent other names in its domains.
func (c Cloud) Serves(host string) bool {
	return c == AWS && patterns().bedrock.MatchString(host) || c == Google && patterns().vertex.MatchString(host)
}

// Owns reports whether the cloud itself answers at a base URL. The path counts too,
// as others on the same host lead to its customers' containers and to calls that change things.
func (c Cloud) Owns(base url.URL) bool {
	path := patterns().vertexPath
	if c == AWS {
		path = patterns().bedrockPath
	}
	return base.Scheme == "https" && (base.Port() == "" || base.Port() == "443") && c.Serves(transport.HostName(&base)) && path.MatchString(base.Path)
}

// Region returns the region that requests to a URL are signed for, if its host names one.
func (c Cloud) Region(base url.URL) string {
	if match := patterns().bedrock.FindStringSubmatch(transport.HostName(&base)); match != nil {
		return match[1] + match[2]
	}
	return ""
}

// masked words a library's error. That may quote a token service or a helper program, and so secrets
// that never passed through here. All that could be one is left out: long runs that are not plain words.
func masked(err error) error {
	const longestName, longestMessage = 31, 400
	text := patterns().run.ReplaceAllStringFunc(err.Error(), func(run string) string {
		if strings.ContainsAny(run, "0123456789") || len(run) > longestName && run != strings.ToLower(run) {
			return "[redacted]"
		}
		return run
	})
	text = strings.Join(strings.Fields(text), " ")
	return errors.New(strings.ToValidUTF8(text[:min(len(text), longestMessage)], ""))
}

// notRenewed is the setback of credentials that ran out. status is the token service's, or zero.
func (c Cloud) notRenewed(err error, status int) *transport.Setback {
	cause := transport.CauseUnreachable
	if status == http.StatusBadRequest || status == http.StatusUnauthorized || status == http.StatusForbidden {
		cause = transport.CauseAuth
	}
	return transport.Failed(cause, "renewing the %s credentials: %v", c, masked(err))
}
