package checks

import "math"

// tally counts one band's replies and tells.
type tally struct{ replies, tells int }

func (t *tally) add(tell bool) {
	t.replies++
	if tell {
		t.tells++
	}
}

func (t *tally) withdrawTell() { t.replies, t.tells = t.replies-1, t.tells-1 }

// ratio is the likelihood of the tally at one rate of tells over that at another.
func (t tally) ratio(rate, against float64) float64 {
	return math.Pow(rate/against, float64(t.tells)) * math.Pow((1-rate)/(1-against), float64(t.replies-t.tells))
}

// below is the e-value against a rate of tells at or over limit. Most of its
// stake is on no tells at all, which is what lets a clean window end early.
func (t tally) below(limit float64) float64 {
	return 0.88*t.ratio(0, limit) + 0.04*(t.ratio(limit/8, limit)+t.ratio(limit/4, limit)+t.ratio(limit/2, limit))
}

// swappedShares spreads a bet over swaps of a small share up to all of the traffic.
var swappedShares = [...]float64{0.08, 0.2, 0.5, 0.98}

// bet is an e-process against tells being no likelier than their cap. By Ville's
// inequality, an honest endpoint ever takes it to 1/alpha with probability at most alpha.
type bet struct {
	tally
	logWealth [len(swappedShares)]float64
}

// settle takes one reply. The cap may differ between replies, if it is fixed before each is seen.
func (b *bet) settle(tell bool, limit float64) {
	b.add(tell)
	for i, swapped := range swappedShares {
		if tell {
			b.logWealth[i] += math.Log((limit + swapped*(1-limit)) / limit)
		} else {
			b.logWealth[i] += math.Log(1 - swapped)
		}
	}
}

func (b bet) evidence() float64 {
	// The ceiling keeps hundreds of tells from overflowing a report.
	const ceiling = 200
	evidence := 0.0
	for _, logWealth := range b.logWealth {
		evidence += math.Exp(min(logWealth, ceiling)) / float64(len(b.logWealth))
	}
	return evidence
}

// excluded is the rate of tells that a pass rules out. It lies well above the cap,
// or an honest endpoint could be neither cleared nor caught.
func (b Band) excluded(least, margin float64) float64 {
	return rounded(max(least, min(margin*b.Cap, (1+b.Cap)/2)))
}

// stakes holds the bets of both bands for one group of replies.
type stakes struct{ shifted, foreign bet }

func (s stakes) evidence() float64 { return (s.shifted.evidence() + s.foreign.evidence()) / 2 }

// book bets on all replies together and on each route alone, so that a small
// route that is wholly foreign is not averaged away.
type book struct {
	all     stakes
	routes  []string
	byRoute []stakes
}

// mostBets bounds the routes that get a bet of their own. Later ones would have next to no stake.
const mostBets = 16

// groups returns the stakes that a reply on the given route adds to.
func (b *book) groups(route string) []*stakes {
	for i, known := range b.routes {
		if known == route {
			return []*stakes{&b.all, &b.byRoute[i]}
		}
	}
	if len(b.routes) == mostBets {
		return []*stakes{&b.all}
	}
	b.routes, b.byRoute = append(b.routes, route), append(b.byRoute, stakes{})
	return []*stakes{&b.all, &b.byRoute[len(b.byRoute)-1]}
}

// evidence is a weighted sum of e-values whose weights add up to less than 1, and so is one itself.
func (b *book) evidence() float64 {
	const routeStake = 0.2
	evidence := (1 - routeStake) * b.all.evidence()
	for i, route := range b.byRoute {
		evidence += routeStake / float64((i+1)*(i+2)) * route.evidence()
	}
	return evidence
}

// suspicious reports whether the bets are winning, or most of some route's replies are tells.
// More replies are then worth buying, even if a large swap has been ruled out.
func (b *book) suspicious() bool {
	const noticeable = 3
	for _, route := range b.byRoute {
		if route.foreign.tells*2 >= max(route.foreign.replies, 1) || route.shifted.tells*2 > max(route.shifted.replies, 2) {
			return true
		}
	}
	return b.evidence() > noticeable
}
