package behaviour

import "driftgate/checks/stats"

// excluded is the rate of tells that a pass rules out. It lies well above the cap,
// or an honest endpoint could be neither cleared nor caught.
func (b Band) excluded(least, margin float64) float64 {
	return stats.Rounded(max(least, min(margin*b.Cap, (1+b.Cap)/2)))
}

// stakes holds the bets of both bands for one group of replies.
type stakes struct{ shifted, foreign stats.Bet }

func (s stakes) evidence() float64 { return (s.shifted.Evidence() + s.foreign.Evidence()) / 2 }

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
		if route.foreign.Tells*2 >= max(route.foreign.Replies, 1) || route.shifted.Tells*2 > max(route.shifted.Replies, 2) {
			return true
		}
	}
	return b.evidence() > noticeable
}
