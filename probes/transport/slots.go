package transport

import (
	"cmp"
)

// slowestRecovery is the most replies that it takes to try one more request at a time.
const slowestRecovery = 32

// slots lowers the concurrency by one for each refusal, and raises it again as replies
// come. Each time that a raise is refused at once, the next takes twice as many replies.
type slots struct {
	// allowed is zero while the clients' own concurrency is the only bound. peak is the most that they have used.
	inFlight, allowed, peak int
	// replies counts towards the next raise, which takes delay more than one.
	replies, delay int
	raised         bool
}

func (s *slots) full() bool { return s.allowed > 0 && s.inFlight >= s.allowed }

// take reports whether the request is the first to use a raise.
func (s *slots) take() (widens bool) {
	s.inFlight++
	s.peak = max(s.peak, s.inFlight)
	if widens = s.raised && s.full(); widens {
		s.raised = false
	}
	return widens
}

func (s *slots) release(widened bool) {
	s.inFlight--
	if widened {
		s.delay = 0
	}
	if s.replies++; s.allowed > 0 && s.replies > s.delay {
		s.allowed, s.replies, s.raised = s.allowed+1, 0, true
	}
	if s.allowed > s.peak {
		s.allowed = 0
	}
}

func (s *slots) lower(widened bool) {
	s.inFlight--
	s.allowed, s.replies, s.raised = max(1, cmp.Or(s.allowed, s.peak)-1), 0, false
	if widened {
		s.delay = min(2*s.delay+1, slowestRecovery-1)
	}
}
