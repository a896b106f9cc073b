package checks

import (
	"fmt"
	"slices"
	"strings"

	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/probes"
	"driftgate/probes/families"
)

var partDropped = wireRule("request-part-dropped", finding.Reject, "Part of a request does not reach the model",
	"Earlier turns, earlier reasoning, tools, tool calls or tool results add no input tokens when they grow, or the model no longer sees them. A gateway or the chat template leaves them out, or keeps only so many messages, tools or characters.")

// allParts begins with the part whose loss takes most of the others with it.
var allParts = []families.Part{
	families.EarlierTurns, families.ToolList, families.EarlierCalls, families.ToolResults, families.EarlierReasoning,
	families.OldestTurns, families.LaterTools, families.ResultEnds, families.SystemEnds,
}

// wholeOf lists the parts that are a piece of another. The protocol check sees to whole system messages.
var wholeOf = map[families.Part]families.Part{
	families.OldestTurns: families.EarlierTurns, families.LaterTools: families.ToolList, families.ResultEnds: families.ToolResults, families.SystemEnds: "",
}

// loop is the tool loop that the endpoint takes. Many refuse the field that holds earlier reasoning.
func (f features) loop() families.Exercise {
	id := families.ThinkingLoop.ID(0)
	takes := !f.GivenUp(id)
	if f.approved != nil {
		_, takes = f.approved.Replies[id]
	}
	if takes {
		return families.ThinkingLoop
	}
	return families.ToolLoop
}

// parts lists those that the probes have.
func (f features) parts() []families.Part {
	return list.Where(allParts, func(part families.Part) bool {
		return part != families.EarlierReasoning || f.loop() == families.ThinkingLoop
	})
}

// plain names the probe that has a part, and varied the same probe with that part at another length.
func (f features) plain(part families.Part) probes.ID {
	if part == families.EarlierTurns || part == families.OldestTurns || part == families.SystemEnds {
		return families.Chat.ID(0)
	}
	return f.loop().ID(0)
}

func (f features) varied(part families.Part) probes.ID {
	return f.plain(part).As(families.Kind(part))
}

// partTally counts the replies to a varied probe that were billed otherwise than the plain one on their route, and those that were not.
type partTally struct{ moved, stayed int }

func (f features) compareVaried(part families.Part) (g partTally) {
	for _, other := range f.BilledTo(f.varied(part)) {
		plain := list.Where(f.BilledTo(f.plain(part)), func(o probes.Observation) bool { return window.RouteOf(o) == window.RouteOf(other) })
		switch {
		case len(plain) == 0:
		case abs(inputOf(other)-usualCount(plain)) >= families.ExtraWords/2:
			g.moved++
		case abs(inputOf(other)-usualCount(plain)) <= longestDateStep:
			g.stayed++
		}
	}
	return g
}

// suspectParts lists the parts to take apart. Many honest templates have no place for
// tools or reasoning, so without a baseline only turns must arrive.
func (f features) suspectParts() []families.Part {
	switch {
	case !f.countsMove():
		return nil
	case f.approved == nil && f.compareVaried(families.EarlierTurns).stayed > 0:
		return allParts[:1]
	case f.approved == nil:
		return nil
	case slices.ContainsFunc(f.recounted, func(r recount) bool { return r.excess() < 0 && r.length == 0 }),
		slices.ContainsFunc(f.counts.toBaseline.pairs, func(pair CountPair) bool { return pair.system && pair.excess() < 0 }):
		return f.approved.Reaching
	default:
		return nil
	}
}

// countsMove is false for counts that are missing or made up, which are the usage check's matter.
func (f features) countsMove() bool {
	return len(list.Set(list.Each(list.Where(f.Replies, window.Billed), inputOf))) > 1
}

func (f features) droppedParts() (result finding.Result) {
	// Routes take turns, so a pair of replies on one route can take several tries.
	const reproduced, mostTries = 2, 6
	var dropped []families.Part
	for _, part := range f.suspectParts() {
		switch g, tries := f.compareVaried(part), len(f.RepliesTo(f.varied(part))); {
		case g.moved > 0:
		case g.stayed >= reproduced:
			dropped = append(dropped, part)
		case tries < mostTries && !f.GivenUp(f.varied(part)) && !f.GivenUp(f.plain(part)):
			if result.Wants = append(result.Wants, f.varied(part)); !slices.Contains(result.Wants, f.plain(part)) {
				result.Wants = append(result.Wants, f.plain(part))
			}
		}
	}
	dropped = list.Where(dropped, func(part families.Part) bool { return !slices.Contains(dropped, wholeOf[part]) })
	if slices.Contains(dropped, families.SystemEnds) {
		wants := f.Need(1, systemProbes()...)
		if result.Wants = append(result.Wants, wants...); len(wants) > 0 || len(wire{Index: f.Index}.droppedSystem()) > 0 {
			dropped = slices.DeleteFunc(dropped, func(part families.Part) bool { return part == families.SystemEnds })
		}
	}
	if len(dropped) == 0 {
		return result
	}
	if dropped[0] == families.EarlierTurns {
		dropped = dropped[:1]
	}
	names := strings.Join(list.Each(dropped, families.Part.Words), " and ")
	verb := "are"
	if slices.Equal(dropped, []families.Part{families.EarlierReasoning}) {
		verb = "is"
	}
	result.Findings = []finding.Finding{{
		Rule: partDropped.ID, Subject: string(dropped[0]), Expected: names + " in the input count", Observed: "a count without them",
		Message: fmt.Sprintf("%s %s dropped: %d words more or less there leave the input count as it is", strings.ToUpper(names[:1])+names[1:], verb, families.ExtraWords),
	}}
	return result
}
