package behaviour

import (
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/probes"
	"driftgate/probes/apis"
)

// ledger is what a window's replies to a signature's prompts show, before anything is concluded.
type ledger struct {
	// entries are in the order of the window.
	entries  []*entry
	accounts []*account
	// failed counts the attempts that got no reply.
	failed int
}

// account is one prompt's part of the ledger.
type account struct {
	*Prompt
	id probes.ID
	// scored holds the replies that could be compared, and unscored counts the others.
	scored   []*entry
	unscored int
	givenUp  bool
}

// entry is one reply.
type entry struct {
	account    *account
	provenance probes.Provenance
	// sample's route is negative if approval never saw it.
	sample Sample
	scored bool
	gap    float64
	// borrowed is set when its route has no sample of the prompt, so that another's stands in.
	borrowed bool
	repeat   bool
}

func (s *Signature) ledgerOf(w *window.Index) *ledger {
	l, byID, g := &ledger{}, map[probes.ID]*account{}, s.metric().gauge(s)
	for i := range s.Prompts {
		id := s.Prompt(s.Prompts[i].Index)
		byID[id] = &account{Prompt: &s.Prompts[i], id: id, givenUp: w.GivenUp(id)}
		l.accounts = append(l.accounts, byID[id])
	}
	for _, o := range w.Observations {
		a := byID[o.Probe]
		if a == nil {
			continue
		}
		if l.failed += failedAttempts(o); !o.OK() {
			continue
		}
		e := s.score(o, a, g)
		if l.entries = append(l.entries, e); e.scored {
			a.scored = append(a.scored, e)
		} else {
			a.unscored++
		}
	}
	return l
}

// read fails for a reply that lacks the metric, or whose text was asked for in another way than at approval.
func (s *Signature) read(o probes.Observation) (Sample, bool) {
	sample, read := s.metric().read(o)
	return sample, read && (sample.Top != nil || o.Sent.Greedy || !s.Greedy)
}

// CutShort reports whether a stream ended well before every reply at approval did. That is a fault of the wire, and says nothing of the model.
func (p *Prompt) CutShort(o probes.Observation) bool {
	const wellBefore = 0.7
	return !window.Buffered(o) && o.Finish != apis.FinishLength && float64(o.Text.Bytes) < wellBefore*float64(p.Bytes)
}

func (s *Signature) score(o probes.Observation, a *account, g gauge) *entry {
	e := &entry{account: a, provenance: o.Provenance, repeat: len(a.scored) > 0}
	e.sample, e.scored = s.read(o)
	if e.scored = e.scored && (e.sample.Top != nil || !a.CutShort(o)); !e.scored {
		return e
	}
	e.sample.Route, e.sample.Count = slices.Index(s.Routes, o.Provenance.Route()), 1
	peers := s.peersOf(e.sample.Route, a.Samples)
	unseen := e.sample.Route < 0 && slices.ContainsFunc(s.Routes, func(known string) bool { return s.apartInMain(o.Provenance.Route(), known) })
	if peers == nil || unseen {
		// A route that is known to differ by little can still be told from another model.
		e.scored, e.borrowed, peers = !s.differsMuch(e.sample.Route, a.Samples), true, a.Samples
	}
	e.gap = g(a.Prompt, e.sample, peers)
	return e
}

// differsMuch reports whether a route, or that of any of the samples, serves what would pass for another model.
func (s *Signature) differsMuch(route int, samples []Sample) bool {
	if s.main != nil && slices.ContainsFunc(s.main.States, func(st State) bool { return st.Distant }) {
		return true
	}
	return slices.ContainsFunc(s.States, func(st State) bool {
		return st.Distant && (slices.Contains(st.Routes, route) || st.of(samples) != nil)
	})
}

func (l *ledger) scored() []*entry {
	return list.Where(l.entries, func(e *entry) bool { return e.scored })
}

func (l *ledger) gaps() []float64 {
	return list.Each(l.scored(), func(e *entry) float64 { return e.gap })
}

// unanswered reports whether a prompt that worked at approval has had its tries, and never been scored.
func (a *account) unanswered() bool {
	return len(a.scored) == 0 && (a.givenUp || a.unscored >= window.MostFailures)
}

// open reports whether asking again can still bring a scored reply.
func (a *account) open() bool { return !a.givenUp && !a.unanswered() }

func (a *account) replies() int { return len(a.scored) + a.unscored }
