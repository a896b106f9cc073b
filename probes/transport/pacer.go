package transport

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Pacers gives all clients of one host and key the same [Pacer]. Its zero value is ready to use.
type Pacers struct{ pacers sync.Map }

// For returns the pacer of a host and the credentials used there.
func (p *Pacers) For(host string, secrets Secrets) *Pacer {
	account := sha256.Sum256(fmt.Appendf(nil, "%q %q", strings.ToLower(host), secrets.Credentials()))
	pacer, _ := p.pacers.LoadOrStore(account, &Pacer{line: make(chan struct{}, 1), turn: make(chan struct{}, 1), changed: make(chan struct{}, 1)})
	return pacer.(*Pacer)
}

const (
	// unlimitedScore is passed by chance in about one check in a hundred at 15% of stray refusals.
	// pacedScore is lower, for where a limit is known to be near.
	unlimitedScore, pacedScore = 5, 2
	scoredRequests             = 40
	// soonestRepeat is the first try of a request that no longer scores, as the host may mind only that request.
	soonestRepeat = 4
	// shutScore is passed by chance in about one closure in 300 at 15% of stray refusals.
	shutScore = 3
)

const (
	// shortestClosure is what a closure must be known to last before it is worth slowing down for.
	shortestClosure = 200 * time.Millisecond
	// A scout has got through unless it is refused within twice the last refusal's latency, within these bounds.
	leastGrace, mostGrace = 20 * time.Millisecond, time.Second
	// longestBusyPause keeps the end of a cold start from being noticed late.
	longestBusyPause = 4 * time.Second
	// reserveRefill is how long a limit by the minute takes to refill the user's tenth.
	reserveRefill = 6 * time.Second
)

// scoutPauses are the waits after each refusal in a row. They start short because most refusals are
// passing, and grow fast because each scout is another refusal. Together they outlast a minute.
var scoutPauses = []time.Duration{30 * time.Millisecond, shortestClosure, time.Second, 4 * time.Second, 15 * time.Second, 41 * time.Second}

// Where in scoutPauses the waits for a bucket and for a window of a minute begin.
const bucketPause, windowPause = 2, 4

// Pacer decides when requests may go to one host under one key.
//
// After a refusal for rate or load everyone waits, and then one request goes
// ahead as a scout. If it gets through, the rest follow. So a stray refusal costs
// milliseconds, and a closed host gets a handful of requests instead of a storm.
type Pacer struct {
	// turn is held by the request that is next, so that they go in order, and line by the one that waits for it.
	line, turn, changed chan struct{}

	mu    sync.Mutex
	rate  rate
	slots slots
	// paused is the pacer's own wait, and told the one that the host asked for.
	paused, told time.Time

	// closed is the closure under way, if any, and pauses counts the waits in it.
	closed *closure
	pauses int
	scout  *Ticket
	grace  time.Duration
	// latest holds the requests since the rate was last corrected, in the order in which they left.
	latest []*Ticket
	// shut counts the refusals that directly followed another, over the latest closures that each had some.
	shut int
	// spent is set while the host says that it has no requests left, which is all that Azure may say.
	spent bool
}

// Ticket is one request in flight.
type Ticket struct {
	pacer *Pacer
	sent  time.Time
	// scores is set once the request has been refused for rate.
	scores bool
	// widens is set for the first request after the concurrency was raised.
	widens bool
}

// Expect sets the user's ceiling and a limit recorded earlier, in requests a minute.
// Zero is none. Of several clients' figures, the lowest holds.
func (p *Pacer) Expect(ceiling, recorded float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for field, value := range map[*float64]float64{&p.rate.ceiling: ceiling, &p.rate.recorded: recorded} {
		if value > 0 {
			*field = min(cmp.Or(*field, value), value)
		}
	}
}

// Limit returns the host's limit in requests a minute, as learned, stated or recorded, or zero if none has shown.
func (p *Pacer) Limit() float64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return math.Round(p.rate.limit())
}

// Wait returns when a request may go. The ticket must be closed with [Ticket.Done]. try counts from one.
func (p *Pacer) Wait(ctx context.Context, patience *Patience, try int) (*Ticket, *Setback) {
	queues := []chan struct{}{p.line, p.turn}
	if try%soonestRepeat == 0 {
		// A request that rejoins at the back can be the one too many for a small window every time.
		queues = queues[1:]
	}
	for _, queue := range queues {
		select {
		case queue <- struct{}{}:
			defer func() { <-queue }()
		case <-ctx.Done():
			return nil, &Setback{Failure: *Interruption(ctx)}
		}
	}
	for ctx.Err() == nil {
		ticket, ready, told := p.admit(time.Now(), patience)
		switch {
		case ticket != nil:
			return ticket, nil
		case tooLong(ctx, time.Until(told)):
			problem := Failed(CauseThrottled, "the endpoint asks to be left alone for %v", time.Until(told).Round(time.Second))
			problem.Final = true
			return nil, problem
		case patience.Exhausted():
			return nil, patience.setback()
		}
		select {
		case <-time.After(min(time.Until(ready), longestBusyPause)):
		case <-p.changed:
		case <-ctx.Done():
		}
	}
	return nil, &Setback{Failure: *Interruption(ctx)}
}

// admit returns a ticket, or else when to ask again and until when the host said to wait.
func (p *Pacer) admit(now time.Time, patience *Patience) (ticket *Ticket, ready, told time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.scout != nil && now.Sub(p.scout.sent) >= p.grace {
		p.reopen()
	}
	switch ready = later(later(p.paused, p.told), p.rate.within(p.rate.ceiling)); {
	case p.slots.full(), patience.Exhausted():
		ready = now.Add(longestBusyPause)
	case p.scout != nil:
		ready = p.scout.sent.Add(p.grace)
	case p.closed == nil:
		ready = later(ready, p.rate.next())
	}
	if ready.After(now) {
		return nil, ready, p.told
	}
	ticket = &Ticket{pacer: p, sent: now, widens: p.slots.take()}
	p.latest = append(p.latest[max(0, len(p.latest)-scoredRequests):], ticket)
	if p.closed != nil {
		p.scout = ticket
	}
	p.rate.sent(now)
	return ticket, now, p.told
}

// reopen ends a closure, as its scout has got through.
func (p *Pacer) reopen() {
	// A small window refuses too few of each burst to score, but it refuses the last ones every time.
	if run := p.refusedBeforeScout(); run > 1 && p.closed.announced {
		p.shut += run - 1
	} else {
		p.shut = 0
	}
	if p.closed.forRate || p.shut >= shutScore {
		p.rate.learn(*p.closed, p.scout.sent)
		p.latest, p.shut = nil, 0
	}
	p.closed, p.scout, p.pauses = nil, nil, 0
}

// refusedBeforeScout counts the requests in a row that were refused for rate just before the scout left.
func (p *Pacer) refusedBeforeScout() (run int) {
	for i := slices.Index(p.latest, p.scout) - 1; i >= 0 && p.latest[i].scores; i-- {
		run++
	}
	return run
}

// limited reports whether the latest refusals are too many for chance. Each adds one to a score, and
// any other request takes half off: the likelihood ratio of a host that refuses 60% to one that refuses 15%.
func (p *Pacer) limited() bool {
	score := 0.0
	for _, ticket := range p.latest {
		if ticket.scores {
			score++
		} else {
			score = max(0, score-0.5)
		}
	}
	if p.rate.trying && p.rate.held == 0 && p.rate.sinceGain <= searchStep {
		// A bucket refuses the pace of a window at once.
		return score >= 1
	}
	// A window that is full stays so, and its scouts are refused too.
	if p.spent || p.rate.pace > 0 && (!p.rate.byMinute || p.pauses >= bucketPause) {
		return score >= pacedScore
	}
	return score >= unlimitedScore
}

// Done reports how the request ended. try counts from one, and header is nil if there was
// no response. A setback that says nothing of the host's load can be passed as nil.
func (t *Ticket) Done(header http.Header, problem *Setback, try int) {
	p, now := t.pacer, time.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heed(header, t.sent, now)
	if problem != nil && problem.pushesBack() {
		p.slots.lower(t.widens)
		p.refused(t, problem, try, now)
	} else {
		p.slots.release(t.widens)
		if t == p.scout {
			p.reopen()
		}
	}
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

func (p *Pacer) refused(t *Ticket, problem *Setback, try int, now time.Time) {
	p.rate.refused(t.sent)
	throttled := problem.Cause == CauseThrottled
	t.scores = throttled && try < soonestRepeat
	p.told = later(p.told, now.Add(problem.RetryAfter))
	p.grace = min(leastGrace+2*now.Sub(t.sent), mostGrace)
	if p.closed == nil {
		p.closed = &closure{began: t.sent}
	} else if t == p.scout {
		p.scout = nil
		p.pauses++
	}
	p.closed.lasted = later(p.closed.lasted, t.sent.Add(problem.RetryAfter))
	if problem.RetryAfter > 0 {
		p.closed.announced = p.closed.announced || problem.RetryAfter >= shortestClosure
		// A delay of a moment is no reason to slow down for good.
		telling := problem.RetryAfter >= shortestClosure && (p.spent || p.rate.pace > 0 && !p.rate.byMinute || p.limited())
		p.closed.forRate = p.closed.forRate || throttled && (telling || problem.RetryAfter > longClosure)
		return
	}
	if throttled && p.limited() {
		// The shorter pauses only tell a limit from chance, and a bucket from a window.
		p.closed.forRate, p.pauses = true, max(p.pauses, bucketPause)
		if p.rate.byMinute {
			p.pauses = max(p.pauses, windowPause)
		}
	}
	pause := scoutPauses[min(p.pauses, len(scoutPauses)-1)]
	if !throttled {
		pause = min(pause, longestBusyPause)
	}
	p.paused = later(p.paused, now.Add(pause))
}

// heed takes what a response's headers say of the limits.
func (p *Pacer) heed(header http.Header, sent, now time.Time) {
	requests, tokens := allowances(header, now)
	if requests.limit > 0 {
		p.rate.stated = requests.perMinute()
	}
	if requests.remaining >= 0 {
		p.spent = requests.remaining == 0
	}
	if p.rate.pace > 0 && requests.reset < reserveRefill {
		// Even spacing already waits for a small bucket, which is nearly empty all the time.
		requests.remaining = -1
	}
	// The host counted when the request arrived, which was soon after it left, however slow the reply.
	counted := sent.Add(min(now.Sub(sent), mostGrace))
	for _, a := range []allowance{requests, tokens} {
		switch {
		case a.remaining < 0, a.reset > limitWindow:
		case a.remaining == 0:
			p.paused = later(p.paused, counted.Add(a.reset))
		case a.remaining < math.Floor(a.limit*(1-ourShare)):
			p.paused = later(p.paused, counted.Add(min(a.reset, reserveRefill)))
		}
	}
}
