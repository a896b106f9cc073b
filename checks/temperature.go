package checks

import (
	"fmt"

	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/probes"
	"driftgate/probes/families"
)

// greedyRepeats is how many replies to one greedy prompt tell sampling from noise.
const greedyRepeats = 6

func textOf(o probes.Observation) probes.Hash { return o.Text.Hash }

// greedyReplies returns the replies to the one greedy request that is sent both buffered and streamed.
func greedyReplies(w *window.Index, script families.Script) []probes.Observation {
	return list.Where(w.RepliesTo(script.Variant(families.Buffered), script.Variant(families.Streamed)), func(o probes.Observation) bool {
		return o.Sent.Greedy && !o.Sent.Reasoning
	})
}

// temperature is what a window shows of whether greedy requests are sampled.
type temperature struct {
	replies []probes.Observation
	// texts counts the different texts among the replies.
	texts int
	// offPeak is set when greedy replies did not take the best token. A repetition
	// penalty does that too, so it proves nothing until replies also vary.
	offPeak bool
	// suspected needs replies that vary, and a second sign where a baseline can give one.
	suspected bool
	// scattered is set when repeats of one greedy prompt nearly all differ. Noise gives two or three forks.
	scattered bool
	// wants would settle a suspicion.
	wants []probes.ID
}

// readTemperature is told whether there is a baseline, and whether behaviour has raised an alarm against it.
func readTemperature(w *window.Index, script families.Script, approved, alarmed bool) temperature {
	// leastShortfall is beyond the rounding of logprobs. offPeakPrompts give sampling room to miss the best token twice.
	const leastShortfall, offPeakPrompts = 0.1, 16
	t := temperature{replies: greedyReplies(w, script)}
	t.texts = len(list.Set(list.Each(t.replies, textOf)))
	t.offPeak = len(list.Where(w.Replies, func(o probes.Observation) bool { return o.Sent.Greedy && o.Shortfall > leastShortfall })) >= 2
	t.scattered = t.texts >= greedyRepeats-1
	t.suspected = t.texts > 1 && (!approved || t.offPeak || script.Mode != families.Logprobs && alarmed)
	if !t.suspected {
		return t
	}
	t.wants = w.Need(greedyRepeats-1, script.Variant(families.Buffered))
	if !approved && script.Mode == families.Logprobs && t.scattered {
		for index := range offPeakPrompts {
			t.wants = append(t.wants, w.Need(1, script.Prompt(index))...)
		}
	}
	return t
}

func (t temperature) lost() wireFault {
	f := wireFault{tolerable: !t.offPeak, Fault: finding.Fault{Needed: 1, Finding: finding.Finding{
		Rule: temperatureIgnored.ID, Expected: "greedy replies", Observed: "sampled replies",
		Message: fmt.Sprintf("one prompt at temperature 0 got %d different replies in %d", t.texts, len(t.replies)),
	}}}
	if t.suspected && t.scattered {
		f.Offenders = t.replies
	}
	return f
}
