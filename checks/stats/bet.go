package stats

import "math"

// Tally counts one band's replies and tells.
type Tally struct{ Replies, Tells int }

// Add counts one reply.
func (t *Tally) Add(tell bool) {
	t.Replies++
	if tell {
		t.Tells++
	}
}

// WithdrawTell takes back a reply that was a tell.
func (t *Tally) WithdrawTell() { t.Replies, t.Tells = t.Replies-1, t.Tells-1 }

// ratio is the likelihood of the tally at one rate of tells over that at another.
func (t Tally) ratio(rate, against float64) float64 {
	return math.Pow(rate/against, float64(t.Tells)) * math.Pow((1-rate)/(1-against), float64(t.Replies-t.Tells))
}

// Below is the e-value against a rate of tells at or over limit. Most of its
// stake is on no tells at all, which is what lets a clean window end early.
func (t Tally) Below(limit float64) float64 {
	return 0.88*t.ratio(0, limit) + 0.04*(t.ratio(limit/8, limit)+t.ratio(limit/4, limit)+t.ratio(limit/2, limit))
}

// swappedShares spreads a bet over swaps of a small share up to all of the traffic.
var swappedShares = [...]float64{0.08, 0.2, 0.5, 0.98}

// Bet is an e-process against tells being no likelier than their cap. By Ville's
// inequality, an honest endpoint ever takes it to 1/alpha with probability at most alpha.
type Bet struct {
	Tally
	logWealth [len(swappedShares)]float64
}

// Settle takes one reply. The cap may differ between replies, if it is fixed before each is seen.
func (b *Bet) Settle(tell bool, limit float64) {
	b.Add(tell)
	for i, swapped := range swappedShares {
		if tell {
			b.logWealth[i] += math.Log((limit + swapped*(1-limit)) / limit)
		} else {
			b.logWealth[i] += math.Log(1 - swapped)
		}
	}
}

// Evidence is the e-value so far.
func (b Bet) Evidence() float64 {
	// The ceiling keeps hundreds of tells from overflowing a report.
	const ceiling = 200
	evidence := 0.0
	for _, logWealth := range b.logWealth {
		evidence += math.Exp(min(logWealth, ceiling)) / float64(len(b.logWealth))
	}
	return evidence
}
