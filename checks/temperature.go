package checks

import (
	"fmt"

	"driftgate/probes"
)

// greedyRepeats is how many replies to one greedy prompt tell sampling from noise.
const greedyRepeats = 6

func textOf(o probes.Observation) probes.Hash { return o.Text.Hash }

// greedyReplies returns the replies to the one greedy request that is sent both buffered and streamed.
func (e *Evidence) greedyReplies() []probes.Observation {
	return where(e.repliesTo(e.Script.Variant(probes.Buffered), e.Script.Variant(probes.Streamed)), func(o probes.Observation) bool {
		return o.Sent.Greedy && !o.Sent.Reasoning
	})
}

// offPeak returns the greedy replies that did not take the best token. A repetition
// penalty does that too, so it proves nothing until replies also vary.
func (e *Evidence) offPeak() []probes.Observation {
	return where(e.replies, func(o probes.Observation) bool { return o.Sent.Greedy && o.Shortfall > 0.1 })
}

// suspectsTemperature needs replies that vary, and a second sign where a baseline can give one.
func (e *Evidence) suspectsTemperature() bool {
	secondSign := e.Baseline == nil || len(e.offPeak()) >= 2 || e.Script.Mode != probes.Logprobs && e.behaviour.alarmed()
	return secondSign && len(set(each(e.greedyReplies(), textOf))) > 1
}

// scattered reports whether repeats of one greedy prompt nearly all differ. Noise gives two or three forks.
func (e *Evidence) scattered() bool {
	return len(set(each(e.greedyReplies(), textOf))) >= greedyRepeats-1
}

// doubtsTemperature reports whether greedy answers moved and a lost temperature is still to be ruled out.
func (e *Evidence) doubtsTemperature() bool {
	return e.Script.Mode == probes.Greedy && len(e.temperatureWants()) > 0
}

func (e *Evidence) temperatureWants() []probes.ID {
	if !e.suspectsTemperature() {
		return nil
	}
	wants := e.need(greedyRepeats-1, e.Script.Variant(probes.Buffered))
	if e.Baseline == nil && e.Script.Mode == probes.Logprobs && e.scattered() {
		for index := range 2 * firstLook {
			wants = append(wants, e.need(1, e.Script.Prompt(index))...)
		}
	}
	return wants
}

func (e *Evidence) lostTemperature() wireFault {
	replies := e.greedyReplies()
	f := wireFault{tolerable: len(e.offPeak()) < 2, fault: fault{needed: 1, Finding: Finding{
		Rule: temperatureIgnored.ID, Expected: "greedy replies", Observed: "sampled replies",
		Message: fmt.Sprintf("one prompt at temperature 0 got %d different replies in %d", len(set(each(replies, textOf))), len(replies)),
	}}}
	if e.suspectsTemperature() && e.scattered() {
		f.offenders = replies
	}
	return f
}
