package sim

import (
	"cmp"
	"net/http"
	"sync"
	"time"
)

// Outage answers every request with an error for a while.
type Outage struct {
	// AfterRequests is how many requests come before it, counted from Set. A cold start has none.
	AfterRequests int
	// For runs from the first request that it hits.
	For time.Duration
	// Status is 503 by default, as from an engine that is loading. Anthropic sheds load with 529.
	Status int
}

// load is the state of one Config's outages, rate limit and slots.
type load struct {
	slots chan struct{}

	mu       sync.Mutex
	requests int
	began    []time.Time // by outage
	limiter  *limiter
}

func newLoad(c *Config) *load {
	l := &load{slots: make(chan struct{}, max(0, c.Slots)), began: make([]time.Time, len(c.Outages))}
	if c.RateLimit.PerMinute > 0 {
		l.limiter = newLimiter(c.RateLimit, c.scaled(time.Minute))
	}
	return l
}

func (c *Config) scaled(d time.Duration) time.Duration {
	return time.Duration(float64(d) / cmp.Or(c.TimeScale, 1))
}

// shed returns the error that an outage or the rate limit gives at once, without the usual latency.
func (x *exchange) shed(header http.Header) *failure {
	l := x.load
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	l.requests++
	for i, outage := range x.Outages {
		if l.requests > outage.AfterRequests && l.began[i].IsZero() {
			l.began[i] = now
		}
		if now.Sub(l.began[i]) < x.scaled(outage.For) {
			return unavailable(cmp.Or(outage.Status, http.StatusServiceUnavailable))
		}
	}
	if l.limiter == nil {
		return nil
	}
	allowed := l.limiter.take(now)
	l.limiter.announce(header, allowed, now)
	if allowed.wait == 0 {
		return nil
	}
	x.retryAfter = roundUp(allowed.wait, time.Millisecond)
	return throttled()
}

// occupy takes a slot, if there are any to take. It fails when all are busy, or the client has left the queue.
func (x *exchange) occupy() (release func(), ok bool) {
	if x.Slots <= 0 {
		return func() {}, true
	}
	release = func() { <-x.load.slots }
	select {
	case x.load.slots <- struct{}{}:
		return release, true
	default:
	}
	if x.Queue {
		select {
		case x.load.slots <- struct{}{}:
			return release, true
		case <-x.http.Context().Done():
		}
	}
	return nil, false
}

// work takes the request through the endpoint's load and latency. It fails if the client has gone.
func (x *exchange) work(header http.Header) (reply response, ok bool) {
	method := x.locate()
	if x.HTTP2Only && x.http.ProtoMajor < 2 {
		return x.fail(&failure{status: http.StatusHTTPVersionNotSupported, message: "This server speaks only HTTP/2."}), true
	}
	if f := x.shed(header); f != nil {
		return x.fail(f), true
	}
	release, ok := x.occupy()
	if !ok {
		return x.fail(unavailable(http.StatusServiceUnavailable)), true
	}
	defer release()
	if !x.pause(x.scaled(x.Latency + time.Duration(x.random.Float64()*float64(x.Jitter)))) {
		return response{}, false
	}
	return x.respond(method, header), true
}

func unavailable(status int) *failure {
	return &failure{status: status, message: "The model is loading or overloaded. Please try again later."}
}
