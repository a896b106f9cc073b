package checks

import (
	"slices"

	"driftgate/probes"
)

// droppedSystem returns the replies to the two system prompts that count the same.
func (e *Evidence) droppedSystem() []probes.Observation {
	// Counts that never move are the usage check's matter.
	if len(set(each(e.billedTo(probes.CountIDs()...), inputOf))) < 2 {
		return nil
	}
	replies := e.billedTo(probes.CountID(probes.ShortSystem), probes.CountID(probes.LongSystem))
	return where(replies, func(a probes.Observation) bool {
		return slices.ContainsFunc(replies, func(b probes.Observation) bool {
			return a.Probe != b.Probe && routeOf(a) == routeOf(b) && inputOf(a) == inputOf(b)
		})
	})
}

func (e *Evidence) cutStreams() []probes.Observation {
	return e.oddStreams(func(streamed, buffered probes.Observation) bool {
		stopsShort := e.Script.Mode != probes.Items && streamed.Finish != probes.FinishLength && buffered.Finish == probes.FinishLength
		return share(streamed.Text.Bytes, buffered.Text.Bytes) < 0.7 && buffered.Text.Bytes > 0 ||
			stopsShort && streamed.Text.Bytes < buffered.Text.Bytes
	})
}

func (e *Evidence) brokenStreams() []probes.Observation {
	buffered := e.Script.Variant(probes.Buffered)
	// When buffered requests fail too, it is an outage.
	if len(e.repliesTo(buffered)) < max(1, len(e.byProbe[buffered])) {
		return nil
	}
	return where(e.byProbe[e.Script.Variant(probes.Streamed)], func(o probes.Observation) bool {
		return refused(o) || hasIncident(probes.BadFraming)(o) && (!o.OK() || o.Attempts == 1)
	})
}

func (e *Evidence) unbilledStreams() []probes.Observation {
	return e.oddStreams(func(streamed, buffered probes.Observation) bool { return !billed(streamed) && billed(buffered) })
}

// leakedKeys looks only at the error that was asked for, on an endpoint that otherwise works.
func (e *Evidence) leakedKeys() []probes.Observation {
	return where(e.byProbe[probes.MalformedID], func(o probes.Observation) bool {
		return len(e.replies) > 0 && hasIncident(probes.LeaksKey)(o)
	})
}

// cutBelowCap leaves trials out: their caps are far above any that a default approval has tried.
func cutBelowCap(o probes.Observation) bool {
	return o.Probe.Kind() != probes.Trial && o.Finish == probes.FinishLength && billed(o) && !o.Sent.Reasoning && o.Text.Bytes > 0 && o.Usage.Output < o.Sent.Cap/2
}

func oddFinish(o probes.Observation) bool { return o.Finish == "" || o.Finish == probes.FinishUnknown }

// wrongFinishes needs many replies to be wrong, as a loaded host gives odd reasons
// now and then, and a reply can truly end on its last allowed token.
func wrongFinishes(replies []probes.Observation) []probes.Observation {
	if odd := where(replies, oddFinish); 3*len(odd) >= len(replies) {
		return odd
	}
	atCap := where(replies, func(o probes.Observation) bool { return billed(o) && o.Usage.Output == o.Sent.Cap && o.Text.Bytes > 0 })
	if stopped := where(atCap, func(o probes.Observation) bool { return o.Finish == probes.FinishStop }); 4*len(stopped) >= 3*len(atCap) {
		return stopped
	}
	return nil
}
