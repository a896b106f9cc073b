package transport

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

// NewHTTPClient opens a connection per request. Gateways bind routes to
// connections, so replies on a reused one would not be independent samples.
func NewHTTPClient(roots *x509.CertPool) *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:                  http.ProxyFromEnvironment,
			ForceAttemptHTTP2:      true,
			DisableKeepAlives:      true,
			MaxResponseHeaderBytes: 64 << 10,
			TLSClientConfig: &tls.Config{
				RootCAs:            roots,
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

// Call is one HTTP request.
type Call struct {
	Method, URL string
	Header      http.Header
	Payload     []byte
	// Limit bounds the reply's body, in bytes.
	Limit   int64
	Timeout time.Duration
}

// Request returns the call as it is sent. It shares the call's headers.
func (c Call) Request(ctx context.Context) (*http.Request, *Setback) {
	request, err := http.NewRequestWithContext(ctx, c.Method, c.URL, bytes.NewReader(c.Payload))
	if err != nil {
		return nil, transportFailure(err)
	}
	request.Header, request.Host = c.Header, c.Header.Get("Host")
	return request, nil
}

// HostName returns a URL's host in lower case. It folds only ASCII: Unicode's folding would make a different host look like a trusted one.
func HostName(address *url.URL) string { return foldASCII(strings.TrimSuffix(address.Hostname(), ".")) }

func transportFailure(err error) *Setback {
	// The wrapper quotes the URL, whose query may hold a secret.
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	dial, isNetwork := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return Failed(CauseNetwork, "no reply in time")
	case badCertificate:
		return Failed(CauseTLS, "%v (for a private CA, set --ca-file)", err)
	case mismatchesTLS(err):
		return Failed(CauseTLS, "%v", err)
	case isNetwork && dial.Op != "read" && dial.Op != "write" && dial.Op != "readfrom":
		return Failed(CauseUnreachable, "%v", err)
	default:
		return Failed(CauseNetwork, "%v", err)
	}
}

// mismatchesTLS reports whether the two ends cannot agree on TLS. Most of crypto/tls's errors have
// no type. The two that are left out come from a server in trouble and from a damaged packet.
func mismatchesTLS(err error) bool {
	_, problem, isTLS := strings.Cut(err.Error(), "tls: ")
	return errors.Is(err, http.ErrSchemeMismatch) || isTLS && problem != "internal error" && problem != "bad record MAC"
}

// ReadFailure classifies an error that came while reading a body.
func ReadFailure(err error) *Setback {
	if excess, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return Failed(CauseMalformed, "the reply is larger than %d MiB", excess.Limit>>20)
	}
	return Failed(CauseNetwork, "reading the reply: %v", err)
}

// Timing says when a connection was ready and when its reply had been read. The
// handshake is left out, as it is not the model's time.
type Timing struct{ Connected, Settled time.Time }

// RoundTrip makes a call within its limits on time and size, and hands the response to read.
func RoundTrip(ctx context.Context, client *http.Client, call Call, read func(*http.Response) *Setback) (Timing, *Setback) {
	ctx, cancel := context.WithTimeout(ctx, call.Timeout)
	defer cancel()
	var connected atomic.Pointer[time.Time]
	connected.Store(new(time.Now()))
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(new(time.Now())) },
	})
	request, problem := call.Request(ctx)
	if problem != nil {
		return Timing{}, problem
	}
	response, err := client.Do(request)
	if err != nil {
		return Timing{}, transportFailure(err)
	}
	defer response.Body.Close()
	if location, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
		return Timing{}, Failed(CauseNotFound, "HTTP %d: not following a redirect to %s://%s", response.StatusCode, location.Scheme, location.Host)
	}
	response.Body = http.MaxBytesReader(nil, response.Body, call.Limit)
	problem = read(response)
	return Timing{*connected.Load(), time.Now()}, problem
}
