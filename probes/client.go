package probes

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/transport"
)

// Limits bound one window.
type Limits struct {
	Concurrency int
	MaxTokens   int
	// AttemptTimeout bounds one request, unless it is long. Zero means [transport.Patience.Usual].
	AttemptTimeout time.Duration
	// Host is shared by the clients of one host, to limit their requests together.
	Host *semaphore.Weighted
	// Pacers is shared by all clients, so that those of one host and key pace together. Nil paces this client alone.
	Pacers *transport.Pacers
	// RequestsPerMinute is the user's ceiling, which is used in full. Zero is none.
	RequestsPerMinute float64
	// RecordedRate is an earlier [Client.Rate], to start from. Zero is none.
	RecordedRate float64
}

// failuresInOutage is how many probes in a row must fail before the endpoint
// counts as down. Single prompts can fail for good on a healthy server.
const failuresInOutage = 8

// Client collects one window from one endpoint.
type Client struct {
	// OnReply, if set, is called from many goroutines as probes finish.
	OnReply func(Observation)
	// Families builds the probes. It starts as the built-in ones; add to it before collecting.
	Families families.Set

	endpoint Endpoint
	address  apis.Address
	adapter  apis.Adapter
	http     *http.Client
	redactor *transport.Redactor
	limits   Limits
	budget   *transport.Budget
	window   string
	// pathRedactor is nil unless [Client.KeepText] was called.
	pathRedactor *transport.Redactor

	failuresInARow atomic.Int32

	requests atomic.Uint32
	learning learning
	pacer    *transport.Pacer
	patience transport.Patience
}

// NewClient validates the endpoint. window is a random id, unique to this window.
// A nil dialect starts from what the API's specification allows.
func NewClient(endpoint Endpoint, dialect *apis.Dialect, limits Limits, window string) (*Client, error) {
	address, err := endpoint.Address()
	if err != nil {
		return nil, err
	}
	a, _ := apis.For(endpoint.API)
	stored := dialect != nil
	if !stored {
		dialect = new(a.Dialect())
	}
	if limits.Host == nil {
		limits.Host = semaphore.NewWeighted(int64(limits.Concurrency))
	}
	secrets := endpoint.secrets()
	pacer := cmp.Or(limits.Pacers, &transport.Pacers{}).For(address.Host(), secrets)
	pacer.Expect(limits.RequestsPerMinute, limits.RecordedRate)
	sender := transport.NewHTTPClient(endpoint.RootCAs)
	sender.Transport = cmp.Or(endpoint.Transport, sender.Transport)
	redactor := transport.NewRedactor(secrets, endpoint.Model)
	redactor.Add(bodySecrets(endpoint.Body))
	return &Client{
		Families: families.All(), endpoint: endpoint, address: address, adapter: a.At(address), window: window,
		http: sender, redactor: redactor,
		limits: limits, budget: transport.NewBudget(limits.MaxTokens), pacer: pacer, learning: learning{dialect: *dialect, stored: stored},
	}, nil
}

// Dialect returns what the endpoint has accepted so far.
func (c *Client) Dialect() apis.Dialect {
	dialect, _ := c.learning.current()
	return dialect
}

// Rate returns the endpoint's limit in requests a minute, as it was learned, stated
// in headers or recorded. It is zero if none has shown.
func (c *Client) Rate() float64 { return c.pacer.Limit() }

// Ailing reports whether the endpoint has lately given only errors, or nothing for the given silence.
func (c *Client) Ailing(silence time.Duration) bool { return c.patience.Ailing(silence) }

// Stalled reports whether the endpoint has given nothing but setbacks for [transport.LongestStall].
func (c *Client) Stalled() bool { return c.patience.Exhausted() }

// Resume continues an earlier window, in the dialect that it had reached. Call it between batches.
func (c *Client) Resume(window string, dialect apis.Dialect) {
	_, revision := c.learning.current()
	c.learning.revise(revision, dialect)
	c.window = window
}

// Collect sends probes concurrently and returns their observations in the order
// of ids. A failure means that the window must end; the observations still count.
func (c *Client) Collect(ctx context.Context, ids []ID) ([]Observation, *transport.Failure) {
	return c.collect(ctx, ids, c.limits.Concurrency)
}

// CollectSerially is [Client.Collect] with one request in flight at a time.
func (c *Client) CollectSerially(ctx context.Context, ids []ID) ([]Observation, *transport.Failure) {
	return c.collect(ctx, ids, 1)
}

func (c *Client) collect(ctx context.Context, ids []ID, concurrency int) ([]Observation, *transport.Failure) {
	// Each probe has a place for the control that may follow it.
	results := make([]Observation, 2*len(ids))
	// Requests in flight are left to finish: they are paid for, and may hold evidence.
	var ended atomic.Pointer[transport.Failure]
	var group errgroup.Group
	group.SetLimit(concurrency)
	for i, id := range ids {
		group.Go(func() error {
			if ended.Load() == nil {
				reply := c.send(ctx, id, &c.learning)
				reply.Serial = concurrency == 1
				outage := c.outage(reply)
				if results[2*i] = reply; outage == nil && c.failsInARow(reply) {
					// An endpoint that fails one kind of request and answers the plainest is not down.
					if results[2*i+1] = c.send(ctx, ID(families.Control+"/alive"), &c.learning); !results[2*i+1].OK() {
						outage = reply.Failure
					}
				}
				ended.CompareAndSwap(nil, outage)
			}
			return nil
		})
	}
	_ = group.Wait()
	return slices.DeleteFunc(results, unsent), ended.Load()
}

func unsent(o Observation) bool { return o.Attempts == 0 }

// outage returns the failure that ends the window, if o shows one by itself.
func (c *Client) outage(o Observation) *transport.Failure {
	if !o.OK() && (o.Failure.Cause.EndsAnyProbe() || unsent(o) || c.patience.Exhausted() || !o.Sent.MayFail && o.Failure.Cause.EndsWindow()) {
		return o.Failure
	}
	return nil
}

// failsInARow counts o, and reports whether it completes another [failuresInOutage].
func (c *Client) failsInARow(o Observation) bool {
	if o.OK() {
		c.failuresInARow.Store(0)
	}
	return !o.OK() && !o.Sent.MayFail && c.failuresInARow.Add(1)%failuresInOutage == 0
}
