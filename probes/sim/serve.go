package sim

import (
	"context"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"
)

// Serve serves p on a free loopback port until stop is called, over HTTP/1 and cleartext HTTP/2.
// The URL has no path: add /v1, /openai/v1 or /v1beta.
func Serve(p *Provider) (url string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, fmt.Errorf("start the simulated provider: %w", err)
	}
	return "http://" + listener.Addr().String(), serveOn(listener, p), nil
}

// ServeTLS is like [Serve], and offers HTTP/2 in its handshake. A client must trust the certificate, whose key is no secret.
func ServeTLS(p *Provider) (url string, certificate *x509.Certificate, stop func()) {
	server := httptest.NewUnstartedServer(p)
	server.EnableHTTP2 = true
	server.StartTLS()
	return server.URL, server.Certificate(), func() { server.CloseClientConnections(); server.Close() }
}

// ServeInMemory serves p without a socket, so that time can pass under testing/synctest. Call it, and
// [New], inside the bubble. The transport, or its DialContext alone, reaches p at any http:// URL.
func ServeInMemory(p *Provider) (transport *http.Transport, stop func()) {
	listener := &pipeListener{accepted: make(chan net.Conn)}
	listener.open, listener.close = context.WithCancel(context.Background())
	return &http.Transport{DialContext: listener.dial}, serveOn(listener, p)
}

func serveOn(listener net.Listener, p *Provider) (stop func()) {
	server := &http.Server{Handler: p, ReadHeaderTimeout: time.Minute, Protocols: new(http.Protocols)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	return func() { _ = server.Close(); serving.Wait() }
}

type pipeListener struct {
	accepted chan net.Conn
	dialled  atomic.Int64
	open     context.Context
	close    context.CancelFunc
}

// pipeConn has an address of its own, by which the provider tells connections apart.
type pipeConn struct {
	net.Conn
	port int
}

func (c pipeConn) RemoteAddr() net.Addr { return &net.TCPAddr{Port: c.port} }

func (l *pipeListener) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case l.accepted <- pipeConn{server, int(l.dialled.Add(1))}:
		return client, nil
	case <-l.open.Done():
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.accepted:
		return conn, nil
	case <-l.open.Done():
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error   { l.close(); return nil }
func (l *pipeListener) Addr() net.Addr { return &net.TCPAddr{} }
