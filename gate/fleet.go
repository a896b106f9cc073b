package gate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"driftgate/checks/baseline"
	"driftgate/gate/config"
	"driftgate/gate/report"
	"driftgate/probes/transport"
)

// mostOpenWindows bounds memory and sockets, however many hosts a fleet has.
const mostOpenWindows = 96

// fleet runs the windows of one run side by side, within each host's limit.
type fleet struct {
	gate    *Gate
	started time.Time
	windows chan struct{}
	hosts   map[string]*host
	pacers  transport.Pacers

	mu sync.Mutex
	// enrolled holds the baselines made during this run, for peers that have none.
	enrolled map[string]func() *baseline.Baseline
}

type host struct {
	requests *semaphore.Weighted
	windows  chan struct{}
	// sharers is how many windows can be open on the host at once.
	sharers int
	// answered is set by the host's first reply, and stall by a window that gave up before there was one.
	answered atomic.Bool
	stall    atomic.Pointer[transport.Failure]
}

func (g *Gate) newFleet(targets []Target) *fleet {
	f := &fleet{
		gate: g, started: time.Now(), windows: make(chan struct{}, mostOpenWindows),
		hosts: map[string]*host{}, enrolled: map[string]func() *baseline.Baseline{},
	}
	concurrencies := map[string]map[string]int{}
	for _, target := range targets {
		for _, t := range append([]Target{target}, target.Peers...) {
			name := t.host()
			if concurrencies[name] == nil {
				concurrencies[name] = map[string]int{}
			}
			concurrencies[name][t.Name] = g.settings(t).Concurrency
		}
	}
	for name, byTarget := range concurrencies {
		each := slices.Collect(maps.Values(byTarget))
		requests := cmp.Or(g.HostConcurrency, max(config.DefaultHostConcurrency, slices.Max(each)))
		// Twice the windows that fill the host keep it busy while some are between rounds.
		windows := 2 * (1 + requests/slices.Min(each))
		f.hosts[name] = &host{requests: semaphore.NewWeighted(int64(requests)), windows: make(chan struct{}, windows), sharers: min(windows, len(each))}
	}
	return f
}

func (t Target) host() string {
	address, _ := t.Endpoint.Address()
	return address.Host()
}

// dead spares the targets that queue for a host that has never answered a stall of their own each.
func (h *host) dead() *transport.Failure {
	if h.answered.Load() {
		return nil
	}
	return h.stall.Load()
}

// each runs one job per target and returns the reports in order. One target's crash does not stop the rest.
func (f *fleet) each(targets []Target, job func(int, Target) report.Target) []report.Target {
	reports := make([]report.Target, len(targets))
	var jobs sync.WaitGroup
	for i, target := range targets {
		jobs.Go(func() {
			for _, slots := range []chan struct{}{f.hosts[target.host()].windows, f.windows} {
				slots <- struct{}{}
				defer func() { <-slots }()
			}
			defer func() {
				if crash := recover(); crash != nil {
					reports[i] = target.unscored(&transport.Failure{Cause: transport.CauseCrash, Message: fmt.Sprint("crash: ", crash)})
				}
			}()
			reports[i] = job(i, target)
		})
	}
	jobs.Wait()
	return reports
}

// peersOf returns the baselines of the targets that must differ from target. A peer with none is enrolled, once.
func (f *fleet) peersOf(ctx context.Context, target Target) []baseline.Known {
	var peers []baseline.Known
	for _, peer := range target.Peers {
		if peer.Approved != nil {
			peers = append(peers, baseline.Known{Name: peer.Name, Baseline: &peer.Approved.Baseline})
			continue
		}
		f.mu.Lock()
		if f.enrolled[peer.Name] == nil {
			f.enrolled[peer.Name] = sync.OnceValue(func() *baseline.Baseline {
				w := f.open(peer, config.DefaultApproveTokens)
				w.thorough, w.input.FullSuite, w.input.Quick = true, false, true
				if _, entry := w.approve(ctx, randomID()); entry != nil {
					return &entry.Baseline
				}
				return nil
			})
		}
		enrol := f.enrolled[peer.Name]
		f.mu.Unlock()
		peers = append(peers, baseline.Known{Name: peer.Name, Baseline: enrol()})
	}
	return peers
}
