// Package sim is a simulated LLM provider for the demo, tests and benchmarks.
//
// It speaks OpenAI Chat (also as Azure), OpenAI Responses, Anthropic Messages and
// Gemini (both also as Vertex AI) and Bedrock's Converse, and shares no wire code with the client that it exercises. A
// dialect parses each request into a neutral form; a backend generates from
// logits derived by hashing, so that nothing is stored for a prompt; and the
// dialect renders the result. Config switches quirks and faults on.
//
// The model answers each item of "...: a; b; c; d", and otherwise writes prose. With Config.Capable
// it follows plain instructions too, however they are worded around these cues. It calls a tool
// that is forced or spoken of, obeys a schema, repeats what follows "repeat", "copy" or "echo" and a
// colon, counts "from 1 to 500", and answers "What is ...?" with the statement that shares most of
// its words. Its prose is as long as "300 words" or "never stop" asks, and in a script that is
// named or used, such as Chinese.
package sim

import (
	"cmp"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const maxRequestBytes = 8 << 20

// Provider is the simulated endpoint. It is safe for concurrent use.
type Provider struct {
	current  atomic.Pointer[setup]
	prefixes store[struct{}]
	replies  store[completion]

	mu          sync.Mutex
	stats       Stats
	inFlight    int
	connections map[string]uint64 // client address to order of arrival
	users       map[string]bool
}

// setup is what one call of Set put in place.
type setup struct {
	*Config
	load *load
}

// Stats are a provider's totals since New.
type Stats struct {
	// Requests includes those that were refused.
	Requests int
	// Throttled and Unavailable count the replies with status 429, and with 503 or 529.
	Throttled, Unavailable int
	// Users counts distinct values of the user field, for each of which LiteLLM stores a row.
	Users int
	// Tokens is input, output and reasoning, as billed.
	Tokens int
	// Connections counts distinct client addresses, port included.
	Connections int
	// PeakConcurrency is the most requests that were in flight at once.
	PeakConcurrency int
}

// New returns a provider that behaves as config says. It panics as Set does.
func New(config Config) *Provider {
	p := &Provider{connections: map[string]uint64{}, users: map[string]bool{}}
	p.Set(config)
	return p
}

// Set applies config to later requests, and keeps the caches and Stats. Limits and outages start afresh.
// It panics on a Config that fails [Config.Check], which is a mistake in the calling code.
func (p *Provider) Set(config Config) {
	if err := config.Check(); err != nil {
		panic("sim: " + err.Error())
	}
	config.Recordings, config.LongInput = config.recordings(), cmp.Or(config.LongInput, defaultLongInput)
	if config.Now == nil {
		config.Now = time.Now
	}
	p.current.Store(&setup{&config, newLoad(&config)})
}

// Stats returns the totals so far.
func (p *Provider) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stats
}

// exchange is one request on its way to a reply.
type exchange struct {
	*setup
	request
	completion
	provider   *Provider
	http       *http.Request
	api        dialect
	random     *rand.Rand
	connection uint64
	faults     map[FaultKind]Fault // those that hit this request
	retryAfter time.Duration       // what a 429 asks for
	now        time.Time           // by the clock of the replica that answers
}

// ServeHTTP answers one request.
func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if serveEmbeddings(w, r) {
		return
	}
	number, connection := p.enter(r.RemoteAddr)
	x := &exchange{setup: p.current.Load(), provider: p, http: r, connection: connection}
	defer p.leave()
	x.random = rand.New(rand.NewPCG(mix(x.Seed, 0), mix(x.Seed, number)))

	// The server notices a client that hangs up only once the body has been read.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err != nil {
		http.Error(w, "request body is unreadable or too large", http.StatusRequestEntityTooLarge)
		return
	}
	x.raw, x.retryAfter = body, x.scaled(x.RetryAfter)
	if reply, ok := x.work(w.Header()); ok {
		x.deliver(w, reply)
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

func (p *Provider) charge(user string, tokens int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stats.Tokens += tokens
	if user != "" && len(p.users) < maxStored {
		p.users[user] = true
		p.stats.Users = len(p.users)
	}
}

func (p *Provider) countStatus(status int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch status {
	case http.StatusTooManyRequests:
		p.stats.Throttled++
	case http.StatusServiceUnavailable, statusOverloaded:
		p.stats.Unavailable++
	}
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
