package checks

import (
	"slices"

	"driftgate/probes"
)

const noReply = "no reply to measure it on"

// faultless marks an item by its faults: nothing for a reproduced one, and otherwise
// full marks if there was evidence to find one in.
func (g *grader) faultless(name string, evidence []probes.Observation, faults ...fault) mark {
	var pending []probes.ID
	for _, f := range faults {
		var result Result
		g.reproduce(&result, f)
		// A quirk that approval recorded needs no reproducing.
		known := g.wireBaseline() != nil && slices.Contains(g.Baseline.Quirks, f.Rule)
		if len(f.offenders) > 0 && (known || len(f.offenders) >= f.needed) {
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
	labelled := where(g.replies, func(o probes.Observation) bool { return o.Label != "" })
	switch {
	case len(g.replies) > 0 && len(labelled) == 0:
		return moot(name, "replies carry no model name")
	case g.anyLabelFits():
		return moot(name, deploymentsName)
	default:
		return g.faultless(name, labelled, g.mislabelled())
	}
}

type wireMarks struct {
	protocol  []mark
	streaming mark
}

// wireMarks groups the protocol's faults into items. A quirk that policy tolerates still loses points.
func (g *grader) wireMarks() wireMarks {
	all := g.wireFaults()
	item := func(name string, evidence []probes.Observation, rules ...Rule) mark {
		if g.replay != "" {
			return unscored(name, "replies were replayed from a cache")
		}
		own := where(all, func(f wireFault) bool {
			return slices.ContainsFunc(rules, func(rule Rule) bool { return rule.ID == f.Rule })
		})
		return g.faultless(name, evidence, each(own, func(f wireFault) fault { return f.fault })...)
	}
	// parameter is an item for a part of the request that some endpoints do not take.
	parameter := func(name string, replies []probes.Observation, sent func(probes.Observation) bool, rule Rule) mark {
		if len(replies) > 0 && !slices.ContainsFunc(replies, sent) {
			return moot(name, "it cannot be measured on this endpoint")
		}
		return item(name, replies, rule)
	}
	var provoked []probes.Observation
	if len(g.replies) > 0 {
		provoked = g.byProbe[probes.MalformedID]
	}
	return wireMarks{
		protocol: []mark{
			parameter("system prompt", g.repliesTo(probes.CountID(probes.LongSystem)),
				func(o probes.Observation) bool { return o.Sent.System && billed(o) }, systemDropped),
			parameter("temperature", g.repliesTo(g.Script.Variant(probes.Buffered)),
				func(o probes.Observation) bool { return o.Sent.Greedy && !o.Sent.Reasoning }, temperatureIgnored),
			parameter("stop sequences", g.repliesTo(probes.StopID), func(o probes.Observation) bool { return o.Sent.Stop }, stopIgnored),
			item("output cap", g.replies, capIgnored, capLowered),
			item("finish reasons", g.replies, finishWrong),
			item("error bodies", provoked, keyLeaked, upstreamLeaked, errorIn200),
		},
		streaming: item("streaming", g.repliesTo(g.Script.Variant(probes.Streamed)), streamBroken, streamCut, streamUnterminated),
	}
}

func (g *grader) usageMarks() []mark {
	bills := where(g.replies, billed)
	input := []fault{g.constantInput(), g.implausibleInput()}
	addCounts := func(source string, offenders []probes.Observation) {
		input = append(input, fault{Finding: Finding{Message: "input counts differ from " + source}, offenders: offenders, needed: 2})
	}
	if g.Reference != nil {
		_, offenders := g.countsAgainstReference()
		addCounts("the official tokenizer's", offenders)
	}
	if g.Baseline != nil {
		_, offenders := g.countsAgainst(g.Baseline)
		addCounts("the baseline's", offenders)
	}
	streams := []fault{g.streamBilledDifferently()}
	for _, f := range where(g.wireFaults(), func(f wireFault) bool { return f.Rule == streamUnbilled.ID }) {
		streams = append(streams, f.fault)
	}
	output := []fault{g.paddedOutput()}
	compared, streamed := bills, g.billedTo(g.Script.Variant(probes.Streamed))
	// Replies that a cache mixed up say nothing about each other.
	if g.replay != "" {
		output, streams, compared, streamed = nil, nil, nil, nil
	}
	marks := []mark{
		g.faultless("counts reported", g.replies, g.missingUsage()),
		g.faultless("counts add up", bills, g.brokenArithmetic()),
		g.faultless("input counts", g.billedTo(probes.CountIDs()...), input...),
		g.faultless("output counts", compared, output...),
		g.faultless("stream counts", streamed, streams...),
	}
	if len(bills) == 0 && len(g.replies) > 0 {
		// Withholding the bill must not score better than a bill with one fault.
		return each(marks, func(m mark) mark { return scored(m.name, 0, "the endpoint reports no usage") })
	}
	return marks
}
