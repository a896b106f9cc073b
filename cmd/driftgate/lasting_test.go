package main

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"driftgate/probes/sim"
)

func TestAnUnpaidAccountIsNoOutage(t *testing.T) {
	p := newProject(t)
	e := p.serve(sim.Config{})
	p.configure("prod", e.url)
	for problem, code := range map[string]int{
		`"code":"billing_not_active"`:                                                              3,
		`"code":"billing_hard_limit_reached"`:                                                      3,
		`"message":"Insufficient balance or no resource package. Please recharge."`:                3,
		`"message":"Your account org-1 is suspended"`:                                              3,
		`"message":"余额不足"`:                                                                         3,
		`"message":"Rate limit reached. Add a payment method at /account/billing to raise it."`:    0,
		`"message":"You exceeded your current quota, please check your plan and billing details."`: 0,
	} {
		e.intercept(func(_ int, w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
			fmt.Fprintf(w, `{"error":{%s}}`, problem)
			return true
		})
		p.expect(code, map[int]string{0: "why outage", 3: "why blocked.*Add credit"}[code], "check --no-baseline --allow-outage")
	}
}

func TestMisconfiguredTLSIsNoOutage(t *testing.T) {
	p := newProject(t)
	urls := []string{strings.Replace(p.serve(sim.Config{}).url, "http:", "https:", 1)}
	for _, settings := range []*tls.Config{{}, {MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS10}} {
		server := httptest.NewUnstartedServer(sim.New(sim.Config{}))
		server.TLS, server.Config.ErrorLog = settings, log.New(io.Discard, "", 0)
		server.StartTLS()
		defer server.Close()
		urls = append(urls, server.URL)
	}
	for _, url := range urls {
		p.expect(3, "why blocked.*scheme and port", "check --no-baseline --allow-outage --model gpt-4o --base-url "+url)
	}
}

func TestErrorsForOneKindOfRequestAreNoOutage(t *testing.T) {
	p := newProject(t)
	e := p.serve(sim.Config{})
	p.configure("prod", e.url)
	p.expect(0, "", "approve --suite quick")
	e.intercept(func(_ int, w http.ResponseWriter, r *http.Request) bool {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		wantsLogprobs := bytes.Contains(body, []byte("logprobs"))
		if wantsLogprobs {
			w.Header().Set("Retry-After-Ms", "1")
			w.WriteHeader(http.StatusInternalServerError)
		}
		return wantsLogprobs
	})
	p.expect(3, "errors-single-out", "check --suite quick --allow-outage")
}
