package scorecard

import (
	"slices"

	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/probes"
	"driftgate/probes/families"
)

const noReply = "no reply to measure it on"

// faultless marks an item by its faults: nothing for a reproduced one, and otherwise
// full marks if there was evidence to find one in.
func (g *grader) faultless(name string, evidence []probes.Observation, faults ...finding.Fault) mark {
	var pending []probes.ID
	for _, f := range faults {
		var result finding.Result
		g.Reproduce(&result, f)
		// A quirk that approval recorded needs no reproducing.
		known := g.in.Approved != nil && slices.Contains(g.in.Approved.Quirks, f.Rule)
		if len(f.Offenders) > 0 && (known || len(f.Offenders) >= f.Needed) {
			return scored(name, 0, f.Message)
		}
		pending = append(pending, result.Wants...)
	}
	g.Wants = append(g.Wants, pending...)
	switch {
	case len(pending) > 0:
		return unscored(name, "a fault was seen, and not yet reproduced")
	case len(evidence) == 0:
		return unscored(name, noReply)
	default:
		return scored(name, 1, "")
	}
}

func (g *grader) modelName() mark {
	const name = "model name"
	labelled := list.Where(g.Replies, func(o probes.Observation) bool { return o.Label != "" })
	switch {
	case len(g.Replies) > 0 && len(labelled) == 0:
		return moot(name, "replies carry no model name")
	case g.in.LabelMoot != "":
		return moot(name, g.in.LabelMoot)
	default:
		return g.faultless(name, labelled, g.in.Faults.Label...)
	}
}

type wireMarks struct {
	protocol  []mark
	streaming mark
}

// wireMarks groups the protocol's faults into items. A quirk that policy tolerates still loses points.
func (g *grader) wireMarks() wireMarks {
	found := g.in.Faults
	item := func(name string, evidence []probes.Observation, faults []finding.Fault) mark {
		if g.in.Replayed {
			return unscored(name, "replies were replayed from a cache")
		}
		return g.faultless(name, evidence, faults...)
	}
	// parameter is an item for a part of the request that some endpoints do not take.
	parameter := func(name string, replies []probes.Observation, sent func(probes.Observation) bool, faults []finding.Fault) mark {
		if len(replies) > 0 && !slices.ContainsFunc(replies, sent) {
			return moot(name, "it cannot be measured on this endpoint")
		}
		return item(name, replies, faults)
	}
	var provoked []probes.Observation
	if len(g.Replies) > 0 {
		provoked = g.Asked(families.MalformedID)
	}
	return wireMarks{
		protocol: []mark{
			parameter("system prompt", g.RepliesTo(families.CountID(families.LongSystem)),
				func(o probes.Observation) bool { return o.Sent.System && window.Billed(o) }, found.SystemPrompt),
			parameter("temperature", g.RepliesTo(g.in.Script.Variant(families.Buffered)),
				func(o probes.Observation) bool { return o.Sent.Greedy && !o.Sent.Reasoning }, found.Temperature),
			parameter("stop sequences", g.RepliesTo(families.StopID), func(o probes.Observation) bool { return o.Sent.Stop }, found.Stop),
			item("output cap", g.Replies, found.Cap),
			item("finish reasons", g.Replies, found.Finish),
			item("error bodies", provoked, found.ErrorBodies),
		},
		streaming: item("streaming", g.RepliesTo(g.in.Script.Variant(families.Streamed)), found.Streaming),
	}
}

func (g *grader) usageMarks() []mark {
	bills := list.Where(g.Replies, window.Billed)
	found := g.in.Faults
	output, streams := found.OutputCounts, found.StreamCounts
	compared, streamed := bills, g.BilledTo(g.in.Script.Variant(families.Streamed))
	// Replies that a cache mixed up say nothing about each other.
	if g.in.Replayed {
		output, streams, compared, streamed = nil, nil, nil, nil
	}
	marks := []mark{
		g.faultless("counts reported", g.Replies, found.Unreported...),
		g.faultless("counts add up", bills, found.Arithmetic...),
		g.faultless("input counts", g.BilledTo(families.CountIDs()...), found.InputCounts...),
		g.faultless("output counts", compared, output...),
		g.faultless("stream counts", streamed, streams...),
	}
	if len(bills) == 0 && len(g.Replies) > 0 {
		// Withholding the bill must not score better than a bill with one fault.
		return list.Each(marks, func(m mark) mark { return scored(m.name, 0, "the endpoint reports no usage") })
	}
	return marks
}
