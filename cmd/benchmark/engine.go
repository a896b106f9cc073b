package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cenkalti/backoff/v5"

	"driftgate/gate"
	"driftgate/gate/report"
	"driftgate/probes"
	"driftgate/probes/apis"
)

// restarts are honest changes to a server, as llama-server flags.
var restarts = []string{"", "-fa off", "-fa on -b 32 -ub 8", "-np 1", "-np 4 -fa off -ub 64"}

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
	process := exec.CommandContext(ctx, rig, slices.Concat([]string{"serve", model, strconv.Itoa(address.Port), "-t", "1"}, strings.Fields(flags))...)
	s := server{&url.URL{Scheme: "http", Host: address.String()}, func() { cancel(); _ = process.Wait() }}
	if err = process.Start(); err == nil {
		_, err = backoff.Retry(ctx, func() (bool, error) {
			response, err := http.Get(s.url.String() + "/health")
			if err == nil && response.Body.Close() == nil && response.StatusCode != http.StatusOK {
				err = fmt.Errorf("status %d", response.StatusCode)
			}
			return true, err
		}, backoff.WithMaxTries(9))
	}
	if err != nil {
		s.stop()
		return server{}, fmt.Errorf("the rig did not serve %s (run `%s setup` first): %w", model, rig, err)
	}
	return s, nil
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

// engineTrial is one seed's approvals and checks on the rig.
type engineTrial struct {
	options
	seed    int
	results *table
	// approved holds the targets by channel, for the model that is being served.
	approved map[string]gate.Target
}

// driveEngine approves F16 and Q4_K_M with and without logprobs, under flags that go by the seed. The
// engine is nearly deterministic, so each approval meets each scenario once and -checks does not apply.
func driveEngine(ctx context.Context, o options, seed int, results *table) error {
	for _, model := range []string{"f16", "q4"} {
		trial := engineTrial{o, seed, results, map[string]gate.Target{}}
		original, err := serve(ctx, o.rig, model, restarts[seed%len(restarts)])
		if err != nil {
			return err
		}
		trial.approve(ctx, model, original.url.String())
		err = trial.checkRestarts(ctx, model)
		if err == nil && model == "f16" {
			err = trial.checkSwaps(ctx, original)
		}
		if original.stop(); err != nil {
			return err
		}
	}
	return ctx.Err()
}

var (
	engineChannels = []string{"logprobs", "greedy"}
	substitutes    = []string{"other", "q4", "q8"}
)

func restartScenario(model string) string     { return "clean, " + model + " restarted" }
func swapScenario(model string) string        { return "f16 to " + model }
func partialSwapScenario(model string) string { return swapScenario(model) + " on 10%" }

func engineScenarios(model string) []string {
	scenarios := []string{"approve", restartScenario(model)}
	if model == "f16" {
		for _, substitute := range substitutes {
			scenarios = append(scenarios, swapScenario(substitute), partialSwapScenario(substitute))
		}
	}
	return scenarios
}

func (t engineTrial) approve(ctx context.Context, model, baseURL string) {
	for _, channel := range engineChannels {
		if !slices.ContainsFunc(engineScenarios(model), func(scenario string) bool { return t.runs(channel, scenario) }) {
			continue
		}
		target := gate.Target{Name: model, NoLogprobs: channel == "greedy", Endpoint: probes.Endpoint{
			BaseURL: baseURL, API: apis.OpenAI, Model: "SmolLM2-135M-Instruct", Key: "rig-key-not-a-secret",
		}}
		if target, approved := t.results.approve(ctx, channel+": approve", target, t.seed); approved {
			t.approved[channel] = target
		}
	}
}

func (t engineTrial) check(ctx context.Context, scenario string, want report.Decision, baseURL string) {
	for _, channel := range engineChannels {
		if target, approved := t.approved[channel]; approved && t.runs(channel, scenario) {
			target.Endpoint.BaseURL = baseURL
			t.results.check(ctx, channel+": "+scenario, want, target)
		}
	}
}

func (t engineTrial) runs(channel, scenario string) bool {
	return t.only.MatchString(channel + ": " + scenario)
}

func (t engineTrial) selects(scenario string) bool {
	return slices.ContainsFunc(engineChannels, func(channel string) bool { return t.runs(channel, scenario) })
}

func (t engineTrial) checkRestarts(ctx context.Context, model string) error {
	if !t.selects(restartScenario(model)) {
		return nil
	}
	for _, flags := range restarts {
		restarted, err := serve(ctx, t.rig, model, flags)
		if err != nil {
			return err
		}
		t.check(ctx, restartScenario(model), report.Admitted, restarted.url.String())
		restarted.stop()
	}
	return nil
}

func (t engineTrial) checkSwaps(ctx context.Context, original server) error {
	for _, model := range substitutes {
		if !t.selects(swapScenario(model)) && !t.selects(partialSwapScenario(model)) {
			continue
		}
		swapped, err := serve(ctx, t.rig, model, "")
		if err != nil {
			return err
		}
		t.check(ctx, swapScenario(model), report.Rejected, swapped.url.String())
		if model != "q8" {
			mixed := mix(original.url, swapped.url, 0.1, t.seed)
			t.check(ctx, partialSwapScenario(model), report.Rejected, mixed.URL)
			mixed.Close()
		}
		swapped.stop()
	}
	return nil
}
