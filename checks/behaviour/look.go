package behaviour

import (
	"cmp"
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/probes"
	"driftgate/probes/families"
)

// largestLook bounds the replies that are bought before looking again, apart from those that measure a shift.
const largestLook = 48

// order is how many replies to ask of each prompt.
type order map[*account]int

// reach brings the accounts to n scored replies each.
func (o order) reach(n int, accounts []*account) {
	for _, a := range accounts {
		if a.open() {
			o[a] = max(o[a], n-len(a.scored))
		}
	}
}

func (o order) size() int {
	size := 0
	for _, count := range o {
		size += count
	}
	return size
}

// spread adds replies to the least asked prompts until the order has the given size.
func (o order) spread(size int, accounts []*account) {
	for len(accounts) > 0 && o.size() < size {
		o[slices.MinFunc(accounts, func(a, b *account) int { return cmp.Compare(a.replies()+o[a], b.replies()+o[b]) })]++
	}
}

// ids lists the order pass by pass, so that repeats of one prompt do not share a batch.
func (o order) ids(accounts []*account) []probes.ID {
	var ids []probes.ID
	for pass := 0; len(ids) < o.size(); pass++ {
		for _, a := range accounts {
			if pass < o[a] {
				ids = append(ids, a.id)
			}
		}
	}
	return ids
}

// nextPrompts chooses the replies to buy before looking again.
func (r *Result) nextPrompts() []probes.ID {
	d, f, accounts := r.signature.design(), r.foreign, r.ledger.accounts
	open := list.Where(accounts, func(a *account) bool { return a.open() && !slices.Contains(f.lasting, a) })
	wanted := order{}
	if r.exhausted() {
		return nil
	}
	if len(r.ledger.entries) == 0 {
		wanted.spread(d.opening, open)
		return r.withControls(wanted.ids(accounts))
	}
	if r.options.Quick && d.sampling {
		d.look = d.quickLook
	}
	wanted.reach(1, open[:min(d.look, len(open))])
	if r.suspects() || !d.sampling && len(f.pending) > 0 {
		wanted.reach(r.sweep(), open)
	}
	for _, a := range f.pending {
		// One repeat clears a rare state. A prompt that was far twice gets two more.
		wanted[a] = min(len(a.scored), 2)
	}
	// The first look must be in before a shift is worth measuring by repeats.
	if f.distinct.Trials >= r.stretch() && r.Change == "" && r.shift.standing == unsettled {
		if next := slices.IndexFunc(d.depths, func(depth int) bool { return depth > r.shift.depth }); next >= 0 {
			wanted.reach(d.depths[next], open)
		}
		if wanted.size() == 0 {
			// Only some of a prompt's replies come by the route that is in doubt.
			wanted.spread(len(open), open)
		}
	}
	if r.looksAtShares() && !f.doubtful() {
		more := 0
		for more < largestLook && !f.excludes(more) {
			more++
		}
		if r.suspiciousGroup() || r.manyOutlying() {
			more = largestLook
		}
		if more > 0 {
			// A short look takes as long as one that fills the connections.
			wanted.spread(max(more, d.opening), open)
		}
	}
	if f.distinct.Trials < r.stretch() && r.ledger.failed <= len(r.ledger.entries) {
		// A few errors may yet be followed by a clean stretch.
		return wanted.ids(accounts)
	}
	if r.errors.open {
		wanted.spread(followUp, open)
	}
	return r.withControls(wanted.ids(accounts))
}

// withControls puts a plain request beside each prompt while errors are unexplained.
func (r *Result) withControls(prompts []probes.ID) []probes.ID {
	if !r.errors.open {
		return prompts
	}
	var ids []probes.ID
	for _, id := range prompts {
		ids = append(ids, id.As(families.Control), id)
	}
	return ids
}

// explanation returns what is worth sending after a change is confirmed: a second reply
// to tell a shift from scatter, and enough prompts to say how much of the traffic changed.
func (r *Result) explanation() []probes.ID {
	d, accounts := r.signature.design(), r.ledger.accounts
	wanted := order{}
	switch {
	case r.signature.Setting == families.InConversation && r.Ledger.Prompts < len(list.Where(accounts, (*account).open)):
		// Every kind of request is needed to name the one that it depends on.
		wanted.reach(1, accounts)
	case r.AlarmAt == 0 && r.Change != PartOfTraffic && r.shift.depth < 2:
		wanted.reach(2, list.Where(accounts, func(a *account) bool { return len(a.scored) > 0 }))
	case d.sampling:
		wanted.reach(1, accounts[:min(2*d.opening, len(accounts))])
	}
	if r.exhausted() {
		return nil
	}
	return wanted.ids(accounts)
}
