package transport

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// limitWindow is the minute that providers count in, and a second for requests that arrive unevenly.
	limitWindow = time.Minute + time.Second
	// ourShare of a limit leaves a tenth for the user's own traffic.
	ourShare = 0.9
	// longClosure outlasts the ten-second windows of Azure, so a host that is closed for longer counts by the minute.
	longClosure = 12 * time.Second
	// While the limit is unknown, the rate grows by searchGain after every searchStep requests.
	searchGain, searchStep = 1.5, 3
	// A window that is being tried out keeps each pace for windowStep times its size, which spans a whole one at any phase.
	windowGain, windowStep = 1.25, 2
	// A host that closes again before it has taken refilledShare of its first burst has no window of that length.
	refilledShare = 0.8
	// A smaller bucket than smallestSilentWindow refills while the scouts wait, and so passes for a window unless the host names its wait.
	smallestSilentWindow = 10
	// longestShortWindow is the longest that cannot be a minute, seen from a little after its start.
	longestShortWindow = 50 * time.Second
	// A rough estimate grows more gently.
	roughGain, roughStep = 1.1, 15
	// provenDecay lets each closure count a little against an earlier proof, as limits also fall.
	provenDecay = 0.98
	// Later it grows slowly, as a limit may be raised, or have been the user's own traffic.
	driftGain, driftStep = 1.05, 200
	// fastestPace, in requests a minute, is where spacing is no longer felt.
	fastestPace = 6000
	// historyLength holds a minute of requests at the fastest pace.
	historyLength = fastestPace
)

// closure is a time in which the host refused every request.
type closure struct {
	began time.Time
	// lasted is the latest time at which it is known to have been closed.
	lasted time.Time
	// forRate is set once chance and load are ruled out, and announced once the host has named a wait of more than a moment.
	forRate, announced bool
}

// rate decides when the next request may go, from what is known of the host's limit.
//
// A limit that is stated is spent in bursts, which keeps a short check fast. Once
// the host has closed all the same, requests are spaced evenly, which suits
// windows and buckets of every size, and each closure corrects the estimate.
type rate struct {
	// All are requests a minute, and zero when unknown. ceiling is the user's own setting.
	ceiling, recorded, stated, learned float64
	// searching is set while learned is only a lower guess, and pace is above it.
	searching bool
	// rough is set while learned is only a lower bound, and byMinute once the host has shown a window of a minute.
	rough, byMinute bool
	// trying is set while the search assumes a window shorter than a minute, and held is the last pace that lasted a whole step.
	trying bool
	held   float64
	// proven is a rate that the host has kept up. It stops stray refusals from wearing the estimate down.
	proven float64
	// pace is the rate of even spacing, or zero for none.
	pace float64
	// burst is the most that the host takes at once, going by its first closure.
	burst int
	// busiest is the most that it has taken in a minute.
	busiest int

	// taken holds the send times of the requests that were not refused, in order.
	taken []time.Time
	// previous is the last closure, and reopened its end.
	previous  closure
	reopened  time.Time
	sinceGain int
}

// limit is the best knowledge of the host's limit.
func (r *rate) limit() float64 {
	if r.searching {
		return cmp.Or(r.stated, r.recorded)
	}
	return cmp.Or(r.learned, r.stated, r.recorded)
}

// next returns when the host's limit has room for another request.
func (r *rate) next() time.Time {
	if len(r.taken) == 0 {
		return time.Time{}
	}
	if r.pace == 0 {
		return r.within(ourShare * r.limit())
	}
	return r.taken[len(r.taken)-1].Add(time.Duration(float64(time.Minute) / r.pace))
}

// within returns when another request keeps every minute to perMinute.
func (r *rate) within(perMinute float64) time.Time {
	count := max(1, int(min(perMinute, historyLength+1)))
	if perMinute <= 0 || len(r.taken) < count {
		return time.Time{}
	}
	return r.taken[len(r.taken)-count].Add(time.Duration(float64(limitWindow) / min(perMinute, 1)))
}

func (r *rate) sent(at time.Time) {
	r.taken = append(r.taken[max(0, len(r.taken)-historyLength):], at)
	r.sinceGain++
	switch {
	case r.trying:
		if r.sinceGain > windowStep*r.burst {
			r.held, r.pace, r.sinceGain = r.pace, r.pace*windowGain, 0
		}
	case r.searching && r.sinceGain > searchStep:
		r.pace, r.sinceGain = r.pace*searchGain, 0
	case r.rough && r.sinceGain > roughStep:
		r.pace, r.sinceGain = r.pace*roughGain, 0
	case r.sinceGain > driftStep && r.learned != r.stated:
		r.pace, r.learned, r.sinceGain = r.pace*driftGain, r.learned*driftGain, 0
	}
	if r.pace > fastestPace {
		r.pace, r.learned, r.searching, r.rough, r.trying = 0, 0, false, false, false
	}
}

func (r *rate) refused(sent time.Time) {
	if index, found := slices.BinarySearchFunc(r.taken, sent, time.Time.Compare); found {
		r.taken = slices.Delete(r.taken, index, index+1)
	}
}

// between returns the requests taken from one time until just before another.
func (r *rate) between(from, to time.Time) []time.Time {
	first, _ := slices.BinarySearchFunc(r.taken, from, time.Time.Compare)
	end, _ := slices.BinarySearchFunc(r.taken, to, time.Time.Compare)
	return r.taken[first:max(first, end)]
}

// learn corrects the estimate by a closure that ended at reopened.
func (r *rate) learn(c closure, reopened time.Time) {
	recent := r.between(c.lasted.Add(-limitWindow), reopened)
	if len(recent) == 0 {
		// Nothing of ours filled the limit, so the closure says nothing of its size.
		return
	}
	// A first closure cannot tell a bucket or the end of a minute from a shorter window, so that is tried first.
	cycle := max(reopened.Sub(recent[0]), shortestClosure)
	long, tried := c.lasted.Sub(c.began) > longClosure, r.trying
	r.trying = false
	switch known := cmp.Or(r.stated, r.recorded); {
	case tried && r.learnShortWindow(reopened):
	case r.byMinute, long && (r.pace > 0 || cycle > longestShortWindow):
		r.learnWindow(c, reopened)
	case tried:
		// It is a bucket, and the search goes on from below.
	case r.pace == 0 && known > 0:
		r.learned, r.burst = known, len(recent)
	case r.pace == 0:
		// A bucket that holds a minute's worth gave that much, and what flowed in meanwhile.
		// A smaller one has at least refilled by one request since the last.
		asBucket := float64(len(recent)) / (1 + c.began.Sub(recent[0]).Abs().Minutes())
		r.learned = max(asBucket, 1/max(reopened.Sub(recent[len(recent)-1]), time.Second).Minutes())
		r.burst, r.searching, r.trying, r.held = len(recent), true, c.announced || len(recent) >= smallestSilentWindow, 0
	default:
		r.learnRefill(c, reopened)
	}
	// No window or bucket lets more than twice its limit through in a minute.
	r.busiest = max(r.busiest, len(recent))
	r.learned = max(r.learned, float64(r.busiest)/2, 1)
	r.pace, r.previous, r.reopened, r.sinceGain = ourShare*r.learned, c, reopened, 0
	if r.trying {
		r.pace = max(r.pace, ourShare*float64(len(recent))/cycle.Minutes())
	}
}

// learnShortWindow ends the trial of a short window, and reports whether the host has one.
func (r *rate) learnShortWindow(reopened time.Time) bool {
	taken, cycle := float64(len(r.between(r.reopened, reopened))), max(reopened.Sub(r.reopened), shortestClosure)
	switch {
	case r.held > 0:
		// The limit lies between the pace that held and the one that did not.
		r.learned, r.proven = r.held*math.Sqrt(windowGain), r.held
	case taken >= refilledShare*float64(r.burst) && cycle <= longestShortWindow:
		// The first burst came late in its window, and this one has filled a whole one.
		r.learned = taken / cycle.Minutes()
	default:
		return false
	}
	r.searching = false
	return true
}

// learnWindow counts the requests that filled a window of a minute.
func (r *rate) learnWindow(c closure, reopened time.Time) {
	ended := c.lasted
	if r.pace > 0 {
		// A burst lies anywhere in its window, but even traffic fills it from the start.
		// The guess leans early, as the user's tenth absorbs a little too much.
		ended = ended.Add(reopened.Sub(ended) / 4)
	}
	filled := float64(len(r.between(ended.Add(-limitWindow), reopened)))
	if r.byMinute {
		filled = min(max(filled, provenDecay*r.proven), r.learned)
	}
	// Two minutes touch at most three windows.
	r.proven = max(provenDecay*r.proven, float64(len(r.between(c.began.Add(-2*time.Minute), c.began)))/3)
	r.learned, r.byMinute, r.searching, r.rough = filled, true, false, false
}

// learnRefill brings the estimate within what two closures allow. The host had less than
// one request to spare at each, so it refilled by what it took in between, give or take one.
func (r *rate) learnRefill(c closure, reopened time.Time) {
	taken := r.between(r.reopened, reopened)
	span := max(c.lasted.Sub(r.previous.lasted), time.Second).Minutes()
	least := float64(len(taken)-1) / span
	// A small bucket overflows while the pace is low, and then only the last stretch shows its rate.
	for i, at := range taken {
		least = max(least, float64(len(taken)-i-r.burst)/max(c.began.Sub(at), time.Second).Minutes())
	}
	r.proven = max(provenDecay*r.proven, least)
	if r.searching {
		r.rough, r.learned = least > r.learned, min(r.learned, float64(len(taken)+1)/span)
	} else {
		r.rough, r.learned = false, min(r.learned, float64(len(taken))/span)
	}
	r.learned, r.searching = max(r.learned, r.proven), false
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
