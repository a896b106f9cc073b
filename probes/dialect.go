package probes

import (
	"cmp"
	"sync"

	"driftgate/probes/apis"
)

// learning holds a dialect that requests in flight improve together.
type learning struct {
	mu      sync.Mutex
	dialect apis.Dialect
	// revision counts changes, so that replies in an outdated dialect teach nothing.
	revision int
	// stored is set for a dialect that a baseline was measured in.
	stored bool
}

func (l *learning) current() (apis.Dialect, int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.dialect, l.revision
}

// revise replaces the dialect, unless another request has done so since revision.
func (l *learning) revise(revision int, dialect apis.Dialect) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.revision == revision {
		l.dialect, l.revision = dialect, revision+1
	}
}

const (
	// thinkingRoom is what a reasoning model gets before its answer, and moreThinkingRoom what it gets once that ran out.
	thinkingRoom, moreThinkingRoom = 1024, 4096
	// shortestTellingCap is more tokens than a reply may open with that show as no text.
	shortestTellingCap = 8
)

// outgrown returns the dialect in which to send a probe again, if its reply shows that this one does not fit.
//
// A model that starts to think gets room, and no other switch: a switch can change
// the prompt's tokens, and later replies would no longer compare with earlier ones.
func (l *learning) outgrown(dialect apis.Dialect, probe Probe, sent Sent, x exchange) (apis.Dialect, Lesson) {
	reply := x.Reply
	usage := cmp.Or(reply.Usage, &apis.Usage{})
	thought := reply.Thought || reply.OpensWithThinkTag() || usage.Reasoning > 0
	blank := reply.Starved() && reply.Text == "" && len(reply.Tokens) == 0
	switch {
	case probe.Effort != apis.Curbed, probe.Inputs != nil:
	case blank && !thought && sent.Cap < apis.CommonMinCap && usage.Input > 0 && usage.Output == 0:
		// LiteLLM turns its upstream's refusal of a low cap into this, with a count of its own.
		// A baseline that holds such counts would not compare with true ones.
		if l.stored || !probe.ShowsDialect && !x.viaLiteLLM() {
			return dialect, ""
		}
		dialect.MinCap = apis.CommonMinCap
		return dialect, LeastCap
	case probe.ShowsDialect:
	case !dialect.Reasoning && (thought || blank && sent.Cap >= shortestTellingCap):
		dialect.Reasoning = true
		return dialect, Thinking
	case dialect.Reasoning && probe.MustAnswer && !probe.Task && reply.Starved() && dialect.ThinkingRoom < moreThinkingRoom:
		dialect.ThinkingRoom = moreThinkingRoom
		return dialect, Thinking
	}
	return dialect, ""
}
