package gate

import (
	"sync"
	"time"

	"driftgate/probes"
)

// forecast follows a window's replies, to tell how long the rest will take.
type forecast struct {
	// later counts the probes that are known to follow the batch. It is set between batches.
	later int

	mu sync.Mutex
	// began is when the batch did, and done counts its replies.
	began      time.Time
	size, done int
	// latency sums the times of all replies.
	latency time.Duration
	replies int
}

func (f *forecast) begin(size int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.began, f.size, f.done = time.Now(), size, 0
}

func (f *forecast) count(o probes.Observation) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.done++; o.OK() {
		f.latency, f.replies = f.latency+milliseconds(int(o.LatencyMS)), f.replies+1
	}
}

// timeLeft goes by the slowest of the latency, the rate limit and the batch's own speed, which also shows queues.
func (w *window) timeLeft() time.Duration {
	f, concurrency := &w.forecast, w.settings.Concurrency
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.replies == 0 {
		return 0
	}
	perReply := f.latency / time.Duration(f.replies*concurrency)
	if f.done >= concurrency && f.size > 0 {
		perReply = max(perReply, time.Since(f.began)/time.Duration(f.done))
	}
	left := max(f.size-f.done, 0) + f.later
	// A minute's requests can go in one burst.
	if limited := spacing(w.client.Rate(), w.settings.RequestsPerMinute); time.Duration(f.replies+left)*limited > time.Minute {
		perReply = max(perReply, limited)
	}
	return time.Duration(left) * perReply
}
