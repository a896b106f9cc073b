package gate

import (
	"context"
	"fmt"
	"sync"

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
	windows chan struct{}

	mu    sync.Mutex
	hosts map[string]*host
	// enrolled holds the baselines made during this run, for peers that have none.
	enrolled map[string]func() *baseline.Baseline
}

type host struct {
	requests *semaphore.Weighted
	windows  chan struct{}
}

func (g *Gate) newFleet() *fleet {
	return &fleet{
		gate: g, windows: make(chan struct{}, mostOpenWindows),
		hosts: map[string]*host{}, enrolled: map[string]func() *baseline.Baseline{},
	}
}

func (f *fleet) host(name string) *host {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.hosts[name] == nil {
		requests := f.gate.hostConcurrency()
		// Twice the windows that fill the host keep it busy while some are between rounds.
		windows := 2 * (1 + requests/f.gate.concurrency())
		f.hosts[name] = &host{semaphore.NewWeighted(int64(requests)), make(chan struct{}, windows)}
	}
	return f.hosts[name]
}

// each runs one job per target and returns the reports in order. One target's crash does not stop the rest.
func (f *fleet) each(targets []Target, job func(int, Target) report.Target) []report.Target {
	reports := make([]report.Target, len(targets))
	var jobs sync.WaitGroup
	for i, target := range targets {
		jobs.Go(func() {
			for _, slots := range []chan struct{}{f.host(target.declared().Host).windows, f.windows} {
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
