// Package stats holds the e-processes and intervals that checks decide by.
//
// An e-process is the wealth of a gambler whose every bet is fair at best while a
// hypothesis holds. By Ville's inequality it then ever reaches 1/alpha with
// probability at most alpha, so a window may stop whenever it likes.
package stats

import "math"

// Tally counts trials, and the hits among them.
type Tally struct{ Trials, Hits int }

// Add counts one trial.
func (t *Tally) Add(hit bool) {
	t.Trials++
	if hit {
		t.Hits++
	}
}

// Rate is zero without trials.
func (t Tally) Rate() float64 { return float64(t.Hits) / float64(max(t.Trials, 1)) }

// ratio is the likelihood of the tally at one rate of hits over that at another.
func (t Tally) ratio(rate, against float64) float64 {
	return math.Pow(rate/against, float64(t.Hits)) * math.Pow((1-rate)/(1-against), float64(t.Trials-t.Hits))
}

// None is the e-value against a rate at or over limit that stakes all on seeing no hit.
// Nothing ends a clean window sooner, and one hit ruins it.
func (t Tally) None(limit float64) float64 { return t.ratio(0, limit) }

// Below is the e-value against a rate at or over limit that survives a few hits.
func (t Tally) Below(limit float64) float64 {
	return (t.ratio(limit/32, limit) + t.ratio(limit/8, limit) + t.ratio(limit/4, limit) + t.ratio(limit/2, limit)) / 4
}

// excessShares spreads a bet over changes to a small share of the trials, up to all of them.
var excessShares = [...]float64{0.07, 0.2, 0.5, 0.98}

// Bet is an e-process against hits being no likelier than their cap.
type Bet struct {
	logWealth [len(excessShares)]float64
}

// Settle takes one trial. The cap may differ between trials.
func (b *Bet) Settle(hit bool, limit float64) {
	for i, share := range excessShares {
		if hit {
			b.logWealth[i] += math.Log((limit + share*(1-limit)) / limit)
		} else {
			b.logWealth[i] += math.Log(1 - share)
		}
	}
}

// Evidence is the bet's e-value.
func (b Bet) Evidence() float64 {
	// The ceiling keeps hundreds of hits from overflowing a report.
	const ceiling = 200
	evidence := 0.0
	for _, logWealth := range b.logWealth {
		evidence += math.Exp(min(logWealth, ceiling)) / float64(len(b.logWealth))
	}
	return evidence
}

// Book bets on all trials together and on each group alone, so that a small
// group of nothing but hits is not averaged away.
type Book struct {
	all    Bet
	groups []groupBet
}

type groupBet struct {
	name string
	Bet
}

const (
	// groupStake is the part of the wealth that the groups share.
	groupStake = 0.2
	// mostGroups bounds the groups that get a bet. Later ones would have next to no stake.
	mostGroups = 16
)

// Settle takes one trial of a group.
func (b *Book) Settle(group string, hit bool, limit float64) {
	b.all.Settle(hit, limit)
	for i := range b.groups {
		if b.groups[i].name == group {
			b.groups[i].Settle(hit, limit)
			return
		}
	}
	if len(b.groups) < mostGroups {
		b.groups = append(b.groups, groupBet{name: group})
		b.groups[len(b.groups)-1].Settle(hit, limit)
	}
}

// Evidence is a sum of e-values whose weights add up to less than 1, and so is one itself.
func (b *Book) Evidence() float64 {
	evidence := (1 - groupStake) * b.all.Evidence()
	for i, group := range b.groups {
		evidence += groupStake / float64((i+1)*(i+2)) * group.Evidence()
	}
	return evidence
}
