package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/tidwall/gjson"
)

// server is a llama-server that the rig started.
type server struct {
	url  *url.URL
	stop func()
}

func serve(ctx context.Context, rig, model, flags string) (server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return server{}, err
	}
	address := listener.Addr().(*net.TCPAddr)
	listener.Close()
	ctx, cancel := context.WithCancel(ctx)
	process := exec.CommandContext(ctx, rig, slices.Concat([]string{"serve", model, strconv.Itoa(address.Port)}, strings.Fields(flags))...)
	// Ollama must be asked to stop, or it leaves its runner behind.
	process.Env, process.Cancel = append(os.Environ(), "RIG_THREADS=1"), func() error { return process.Process.Signal(syscall.SIGTERM) }
	s := server{&url.URL{Scheme: "http", Host: address.String()}, func() { cancel(); _ = process.Wait() }}
	if err = process.Start(); err == nil {
		_, err = backoff.Retry(ctx, func() (bool, error) { return true, s.ready() }, backoff.WithBackOff(backoff.NewConstantBackOff(time.Second/4)), backoff.WithMaxElapsedTime(2*time.Minute))
	}
	if err != nil {
		s.stop()
		return server{}, fmt.Errorf("the rig did not serve %s (run `%s setup` first): %w", model, rig, err)
	}
	return s, nil
}

// ready waits for the model to be listed, as Ollama is up before the rig has given it one.
func (s server) ready() error {
	response, err := http.Get(s.url.String() + "/v1/models")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	// The newest llama-server lists its model only to a caller with the key, once it has loaded it.
	if listing, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusUnauthorized && !bytes.Contains(bytes.ToLower(listing), []byte("smollm")) {
		return fmt.Errorf("status %d, and no model", response.StatusCode)
	}
	return nil
}

// mix sends a share of the requests to another server.
func mix(usual, other *url.URL, share float64, seed int) *httptest.Server {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	return httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		mu.Lock()
		defer mu.Unlock()
		if r.SetURL(usual); random.Float64() < share {
			r.SetURL(other)
		}
	}})
}

// refusing answers a temperature or logprobs with a 400, as frontier models do.
func refusing(upstream *url.URL) *httptest.Server {
	proxy := httputil.NewSingleHostReverseProxy(upstream)
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		for _, field := range []string{"logprobs", "temperature"} {
			if gjson.GetBytes(body, field).Exists() {
				http.Error(w, fmt.Sprintf(`{"error":{"message":"Unsupported parameter: %s"}}`, field), http.StatusBadRequest)
				return
			}
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(w, r)
	}))
}
