// Package sim is a simulated LLM provider for the demo, tests and benchmarks.
//
// It speaks OpenAI Chat (also as Azure), OpenAI Responses, Anthropic Messages
// and Gemini, and shares no wire code with the client that it exercises. A
// dialect parses each request into a neutral form; a backend generates from
// logits derived by hashing, so that nothing is stored for a prompt; and the
// dialect renders the result. Config switches quirks and faults on.
package sim

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"driftgate/probes/sim/answers"
)

const maxRequestBytes = 8 << 20

var standInAnswers = sync.OnceValue(func() answers.Bank { return answers.Synthetic(0) })

// Provider is the simulated endpoint. It is safe for concurrent use.
type Provider struct {
	config   atomic.Pointer[Config]
	prefixes store[struct{}]
	replies  store[completion]

	mu          sync.Mutex
	stats       Stats
	inFlight    int
	connections map[string]uint64 // client address to order of arrival
}

// Stats are a provider's totals since New.
type Stats struct {
	// Requests includes those that were refused.
	Requests int
	// Tokens is input, output and reasoning, as billed.
	Tokens int
	// Connections counts distinct client addresses, port included.
	Connections int
	// PeakConcurrency is the most requests that were in flight at once.
	PeakConcurrency int
}

// New returns a provider that behaves as config says. It panics as Set does.
func New(config Config) *Provider {
	p := &Provider{connections: map[string]uint64{}}
	p.Set(config)
	return p
}

// Set applies config to later requests, and keeps the caches and Stats. It
// panics on an unknown Vocabulary or Answers, which is a mistake in the calling code.
func (p *Provider) Set(config Config) {
	if config.Recordings == nil {
		config.Recordings = standInAnswers()
	}
	for _, route := range append([]Route{{Backend: config.Backend}}, config.Others...) {
		if route.Backend.vocabulary() == nil {
			panic(fmt.Sprintf("sim: vocabulary %q is not a reference family", route.Backend.Vocabulary))
		}
		if name := route.Backend.Answers; name != "" && config.Recordings[name] == nil {
			panic(fmt.Sprintf("sim: the answers of %q are not among the recordings", name))
		}
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	p.config.Store(&config)
}

// Stats returns the totals so far.
func (p *Provider) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stats
}

// Serve serves p on a free loopback port until stop is called. The URL has no
// path: add /v1, /openai/v1 or /v1beta.
func Serve(p *Provider) (url string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, fmt.Errorf("start the simulated provider: %w", err)
	}
	server := &http.Server{Handler: p, ReadHeaderTimeout: time.Minute}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	return "http://" + listener.Addr().String(), func() { _ = server.Close(); serving.Wait() }, nil
}

// exchange is one request on its way to a reply.
type exchange struct {
	*Config
	request
	completion
	provider   *Provider
	http       *http.Request
	api        dialect
	random     *rand.Rand
	connection uint64
}

// ServeHTTP answers one request.
func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	number, connection := p.enter(r.RemoteAddr)
	x := &exchange{Config: p.config.Load(), provider: p, http: r, connection: connection}
	defer p.leave()
	x.random = rand.New(rand.NewPCG(mix(x.Seed, 0), mix(x.Seed, number)))

	// The server notices a client that hangs up only once the body has been read.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err != nil {
		http.Error(w, "request body is unreadable or too large", http.StatusRequestEntityTooLarge)
		return
	}
	x.raw = body
	if x.pause(x.Latency + time.Duration(x.random.Float64()*float64(x.Jitter))) {
		x.deliver(w, x.respond(w.Header()))
	}
}

func (p *Provider) enter(address string) (number, connection uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.connections[address] == 0 {
		p.stats.Connections++
		p.connections[address] = uint64(p.stats.Connections)
	}
	p.stats.Requests++
	p.inFlight++
	p.stats.PeakConcurrency = max(p.stats.PeakConcurrency, p.inFlight)
	return uint64(p.stats.Requests), p.connections[address]
}

func (p *Provider) leave() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inFlight--
}

func (p *Provider) charge(tokens int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stats.Tokens += tokens
}

// pause waits, and reports whether the client is still there.
func (x *exchange) pause(d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-x.http.Context().Done():
		}
	}
	return x.http.Context().Err() == nil
}

func (x *exchange) chance(share float64) bool { return x.random.Float64() < share }
