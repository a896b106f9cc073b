package checks

import (
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/stats"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

// wire looks for faults in how requests and replies are passed on.
type wire struct {
	*window.Index
	script families.Script
}

func systemProbes() []probes.ID {
	return []probes.ID{families.CountID(families.ShortSystem), families.CountID(families.LongSystem)}
}

func leavesCapOpen(o probes.Observation) bool { return o.Probe == families.OpenStory.ID(0) }

// droppedSystem returns the replies to the two system prompts that count the same.
func (w wire) droppedSystem() []probes.Observation {
	// Counts that never move are the usage check's matter.
	if len(list.Set(list.Each(w.BilledTo(families.CountIDs()...), inputOf))) < 2 {
		return nil
	}
	replies := w.BilledTo(systemProbes()...)
	return list.Where(replies, func(a probes.Observation) bool {
		return slices.ContainsFunc(replies, func(b probes.Observation) bool {
			return a.Probe != b.Probe && window.RouteOf(a) == window.RouteOf(b) && inputOf(a) == inputOf(b)
		})
	})
}

func (w wire) cutStreams() []probes.Observation {
	return w.oddStreams(func(streamed, buffered probes.Observation) bool {
		stopsShort := w.script.Mode != families.Items && streamed.Finish != apis.FinishLength && buffered.Finish == apis.FinishLength
		return stats.Share(streamed.Text.Bytes, buffered.Text.Bytes) < 0.7 && buffered.Text.Bytes > 0 ||
			stopsShort && streamed.Text.Bytes < buffered.Text.Bytes
	})
}

func (w wire) brokenStreams() []probes.Observation {
	buffered := w.script.Variant(families.Buffered)
	// When buffered requests fail too, it is an outage.
	if len(w.RepliesTo(buffered)) < max(1, len(w.Asked(buffered))) {
		return nil
	}
	return list.Where(w.Asked(w.script.Variant(families.Streamed)), func(o probes.Observation) bool {
		return window.Refused(o) || window.HasIncident(apis.BadFraming)(o) && (!o.OK() || o.Attempts == 1)
	})
}

func (w wire) unbilledStreams() []probes.Observation {
	return w.oddStreams(func(streamed, buffered probes.Observation) bool {
		return !window.Billed(streamed) && window.Billed(buffered)
	})
}

// leakedKeys looks only at the error that was asked for, on an endpoint that otherwise works.
func (w wire) leakedKeys() []probes.Observation {
	return list.Where(w.Asked(families.MalformedID), func(o probes.Observation) bool {
		return len(w.Replies) > 0 && window.HasIncident(apis.LeaksKey)(o)
	})
}

// cutBelowCap leaves trials out: their caps are far above any that a default approval has tried.
func cutBelowCap(o probes.Observation) bool {
	return o.Probe.Kind() != families.Trial && o.Finish == apis.FinishLength && window.Billed(o) && !o.Sent.Reasoning && o.Text.Bytes > 0 && o.Usage.Output < o.Sent.Cap/2
}

func oddFinish(o probes.Observation) bool { return o.Finish == "" || o.Finish == apis.FinishUnknown }

// wrongFinishes needs many replies to be wrong, as a loaded host gives odd reasons
// now and then, and a reply can truly end on its last allowed token.
func wrongFinishes(replies []probes.Observation) []probes.Observation {
	if odd := list.Where(replies, oddFinish); 3*len(odd) >= len(replies) {
		return odd
	}
	atCap := list.Where(replies, func(o probes.Observation) bool {
		return window.Billed(o) && o.Usage.Output == o.Sent.Cap && o.Text.Bytes > 0
	})
	// A reply that stops at its first vowel never reached its cap, so the bill is what is wrong.
	if slices.ContainsFunc(replies, func(o probes.Observation) bool {
		return o.Probe == families.StopID && window.Billed(o) && !thinks(o) && o.Usage.Output == o.Sent.Cap && window.FullMarks(o) && o.Text.Bytes < 2*o.Sent.Cap
	}) {
		return nil
	}
	// One text that ends on its last allowed token does so however often it is asked for.
	texts := func(of []probes.Observation) int { return len(list.Set(list.Each(of, textOf))) }
	if stopped := list.Where(atCap, func(o probes.Observation) bool { return o.Finish == apis.FinishStop }); texts(stopped) > 1 && 4*texts(stopped) >= 3*texts(atCap) {
		return stopped
	}
	return nil
}

// oddStreams returns the streamed replies that differ from every buffered one. A
// second route or a fork in the text soon gives a buffered reply that they agree with.
func (w wire) oddStreams(differ func(streamed, buffered probes.Observation) bool) []probes.Observation {
	buffered := w.RepliesTo(w.script.Variant(families.Buffered))
	return list.Where(w.RepliesTo(w.script.Variant(families.Streamed)), func(streamed probes.Observation) bool {
		controls := buffered
		if len(w.Routes) > 1 {
			controls = list.Where(buffered, func(o probes.Observation) bool { return window.RouteOf(o) == window.RouteOf(streamed) })
		}
		return len(controls) > 0 && !slices.ContainsFunc(controls, func(o probes.Observation) bool { return !differ(streamed, o) })
	})
}
