package probes

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

// newHTTPClient opens a connection per request. Gateways bind routes to
// connections, so replies on a reused one would not be independent samples.
func newHTTPClient(endpoint Endpoint) *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:                  http.ProxyFromEnvironment,
			DisableKeepAlives:      true,
			MaxResponseHeaderBytes: 64 << 10,
			TLSClientConfig: &tls.Config{
				RootCAs:            endpoint.RootCAs,
				ClientSessionCache: tls.NewLRUClientSessionCache(1),
			},
		},
		CheckRedirect: stayOnOrigin,
	}
}

// stayOnOrigin keeps credentials from following a redirect: net/http would
// forward every header but Authorization to any host.
func stayOnOrigin(next *http.Request, via []*http.Request) error {
	first := via[0]
	if next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host || next.Method != first.Method || len(via) > 3 {
		return http.ErrUseLastResponse
	}
	return nil
}

// header returns the headers of one request. routing is the routing header's value.
func (c *Client) header(credential Credential, routing string) http.Header {
	// The wrong key owes nothing to the right one, so that no log can learn from it.
	key := map[Credential]string{OwnCredential: c.endpoint.Key, WrongCredential: "driftgate-wrong-key"}[credential]
	header := http.Header{"Content-Type": {"application/json"}, "Cache-Control": {"no-cache"}}
	switch {
	case key == "":
	case c.address.Azure && !isEntraToken(key):
		header.Set("Api-Key", key)
	default:
		c.adapter.authorize(header, key)
	}
	for _, extra := range []map[string]string{c.adapter.headers, c.endpoint.Headers} {
		for name, value := range extra {
			// A stranger has none of the target's secrets, any of which may be what lets it in.
			if credential == OwnCredential || !c.endpoint.holdsSecret(value) {
				header.Set(name, value)
			}
		}
	}
	if c.endpoint.RoutingHeader != "" {
		header.Set(c.endpoint.RoutingHeader, routing)
	}
	return header
}

// isEntraToken tells a JWT, which Azure takes as a bearer token, from a resource key.
func isEntraToken(key string) bool {
	return strings.HasPrefix(key, "eyJ") && strings.Count(key, ".") == 2
}

// attempt sends one request and decodes its reply.
func (c *Client) attempt(ctx context.Context, r request) (*exchange, *setback) {
	body := c.adapter.encode(r)
	for _, curb := range c.adapter.thinking {
		if curb.name == r.dialect.Thinking {
			merge(body, curb.fields)
		}
	}
	merge(body, c.endpoint.Body)
	payload, err := json.Marshal(body)
	if err != nil {
		return &exchange{}, failed(CauseRefused, "encoding the request: %v", err)
	}
	call := call{
		method: http.MethodPost, url: c.address.resolve(c.adapter.path(r.model, r.Stream)),
		header: c.header(r.Credential, r.user), payload: payload, limit: maxReplyBytes,
	}
	x, problem := c.roundTrip(ctx, call, func(x *exchange, status int, body io.Reader) *setback {
		if r.Stream && status == http.StatusOK {
			if !strings.Contains(x.header.Get("Content-Type"), "json") {
				return x.readStream(c.adapter, body)
			}
			x.incidents = append(x.incidents, BadFraming)
		}
		return x.readBuffered(c.adapter, status, body)
	})
	if problem == nil && x.reply.aborted {
		// Its text is cut short by load, and would pass for another model's.
		problem = failed(CauseServer, "the server gave up partway through the reply")
	}
	return x, problem
}

// call is one HTTP request below the base URL.
type call struct {
	method, url string
	header      http.Header
	payload     []byte
	// limit bounds the reply's body, in bytes.
	limit int64
}

// roundTrip makes a call within the limits on time and size, and hands the body to read.
func (c *Client) roundTrip(ctx context.Context, call call, read func(*exchange, int, io.Reader) *setback) (*exchange, *setback) {
	x := &exchange{}
	ctx, cancel := context.WithTimeout(ctx, c.limits.AttemptTimeout)
	defer cancel()
	// Latency starts once connected, so that the handshake does not count as the model's time.
	var connected atomic.Pointer[time.Time]
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(new(time.Now())) },
	})
	httpRequest, err := http.NewRequestWithContext(ctx, call.method, call.url, bytes.NewReader(call.payload))
	if err != nil {
		return x, transportFailure(err)
	}
	httpRequest.Header, httpRequest.Host = call.header, call.header.Get("Host")
	response, err := c.http.Do(httpRequest)
	if err != nil {
		return x, transportFailure(err)
	}
	defer response.Body.Close()
	x.started, x.header = *connected.Load(), response.Header
	if location, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
		return x, failed(CauseNotFound, "HTTP %d: not following a redirect to %s://%s", response.StatusCode, location.Scheme, location.Host)
	}
	problem := read(x, response.StatusCode, http.MaxBytesReader(nil, response.Body, call.limit))
	x.settled = time.Now()
	return x, problem
}

func transportFailure(err error) *setback {
	// The wrapper quotes the URL, whose query may hold a secret.
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	dial, isNetwork := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return failed(CauseNetwork, "no reply in time")
	case badCertificate:
		problem := failed(CauseUnreachable, "%v (for a private CA, set --ca-file)", err)
		problem.final = true
		return problem
	case isNetwork && dial.Op != "read" && dial.Op != "write" && dial.Op != "readfrom":
		return failed(CauseUnreachable, "%v", err)
	default:
		return failed(CauseNetwork, "%v", err)
	}
}
