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

// ratio is the likelihood of the tally at one rate of tells over that at another.
func (t tally) ratio(rate, against float64) float64 {
	return math.Pow(rate/against, float64(t.tells)) * math.Pow((1-rate)/(1-against), float64(t.replies-t.tells))
}

// above is the e-value against a rate of tells at or under limit. It spreads its
// stake over swaps of a small share up to all of the traffic. By Ville's inequality
// an honest endpoint ever reaches 1/alpha with probability at most alpha.
func (t tally) above(limit float64) float64 {
	swapped := [...]float64{0.08, 0.2, 0.5, 0.98}
	evidence := 0.0
	for _, part := range swapped {
		evidence += t.ratio(limit+part*(1-limit), limit) / float64(len(swapped))
	}
	// The ceiling keeps hundreds of tells from overflowing a report.
	return min(evidence, 1e99)
}

// below is the e-value against a rate of tells at or over limit. Most of its
// stake is on no tells at all, which is what lets a clean window end early.
func (t tally) below(limit float64) float64 {
	return 0.88*t.ratio(0, limit) + 0.04*(t.ratio(limit/8, limit)+t.ratio(limit/4, limit)+t.ratio(limit/2, limit))
}

// excluded is the rate of tells that a pass rules out. It lies well above the cap,
// or an honest endpoint could be neither cleared nor caught.
func (b Band) excluded() float64 {
	const leastShare = 0.1
	return rounded(max(leastShare, min(2.5*b.Cap, (1+b.Cap)/2)))
}

// stakes holds the tallies of both bands for one group of replies.
type stakes struct{ shifted, foreign tally }

func (s stakes) against(signature *Signature) float64 {
	return (s.shifted.above(signature.Shifted.Cap) + s.foreign.above(signature.Foreign.Cap)) / 2
}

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
func (b *book) evidence(signature *Signature) float64 {
	const routeStake = 0.2
	evidence := (1 - routeStake) * b.all.against(signature)
	for i, route := range b.byRoute {
		evidence += routeStake / float64((i+1)*(i+2)) * route.against(signature)
	}
	return evidence
}

// suspectRoute reports whether most of some route's replies are tells.
func (b *book) suspectRoute() bool {
	for _, route := range b.byRoute {
		if route.foreign.tells*2 >= max(route.foreign.replies, 1) || route.shifted.tells*2 > max(route.shifted.replies, 2) {
			return true
		}
	}
	return false
}
