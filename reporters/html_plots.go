package reporters

import (
	"fmt"
	"math"
	"slices"

	"driftgate/checks"
	"driftgate/checks/behaviour"
	"driftgate/gate/report"
	"driftgate/probes/families"
)

func targetPlots(t *report.Target) []*plot {
	var plots []*plot
	if c := t.Behaviour; c != nil && len(c.Replies) > 0 {
		plots = append(plots, gapPlot(c), evidencePlot(c))
	}
	switch differs := func(pair checks.CountPair) bool { return pair.Reported != pair.Expected }; {
	case t.Overbilled() && slices.ContainsFunc(t.Counts, differs):
		plots = slices.Insert(plots, 0, countPlot(t.Counts))
	case len(t.Counts) > 1 || slices.ContainsFunc(t.Counts, differs):
		plots = append(plots, countPlot(t.Counts))
	}
	return plots
}

func replyAxis(c *behaviour.Comparison) axis { return linearAxis("reply", 0, float64(len(c.Replies))) }

// gapAxis is logarithmic, since honest gaps and those of a swap lie decades apart.
// The gap of a list is a logarithm already.
func gapAxis(c *behaviour.Comparison, far float64) (y axis, note string) {
	const floor = 0.001
	low, high := 0.0, max(3, far)
	for _, reply := range c.Replies {
		low, high = min(low, reply.Gap), max(high, reply.Gap)
	}
	if c.Mode == families.Items || low < 0 {
		return linearAxis("log likelihood ratio", low, high+1), "The higher a dot, the likelier that reply is from another model than from the approved one."
	}
	return logAxis("distance from approval", floor, 1.5*high), fmt.Sprintf("Distances under %g lie on the axis.", floor)
}

func gapPlot(c *behaviour.Comparison) *plot {
	near, far := min(c.Shifted.Tolerance, c.Foreign.Tolerance), max(c.Shifted.Tolerance, c.Foreign.Tolerance)
	y, note := gapAxis(c, far)
	p := &plot{Title: "Each reply against the honest range", X: replyAxis(c), Y: y}
	p.shade(y.min, near, good)
	p.shade(near, far, doubtful)
	p.rule(near, fmt.Sprintf("one honest reply: up to %.2g", near), good)
	if far > near {
		p.rule(far, fmt.Sprintf("counts against it above %.2g", far), bad)
	}
	outside, reserved := 0, ""
	for i, reply := range c.Replies {
		tone := good
		if reply.Gap > near {
			tone = doubtful
			outside++
		}
		if reply.Gap > far {
			tone = bad
		}
		if reply.Reserved {
			reserved = " Hollow dots are repeats of a prompt."
		}
		p.mark(dot{float64(i + 1), reply.Gap, tone, reply.Reserved, fmt.Sprintf("reply %d: gap %.3g", i+1, reply.Gap)})
	}
	// The count is the test's own, as in the findings. The lines are only the limits that most prompts share.
	if outside != c.Shifted.Tells {
		note += " Some replies are held to other limits than the lines show."
	}
	p.Caption = fmt.Sprintf("%d of %s lie outside the honest range. %s%s", c.Shifted.Tells, count(len(c.Replies), "reply"), note, reserved)
	return p
}

// smallestAlpha keeps a report without an alpha drawable.
const smallestAlpha = 1e-15

func evidencePlot(c *behaviour.Comparison) *plot {
	threshold := -math.Log10(max(c.Alpha, smallestAlpha))
	points := [][2]float64{{0, 0}}
	low, high := 0.0, threshold+1
	for i, reply := range c.Replies {
		points = append(points, [2]float64{float64(i + 1), reply.Evidence})
		low, high = min(low, reply.Evidence), max(high, reply.Evidence)
	}
	p := &plot{Title: "Evidence of another backend", X: replyAxis(c), Y: linearAxis("evidence, in powers of ten", low, high)}
	p.shade(threshold, p.Y.max, bad)
	p.rule(threshold, fmt.Sprintf("alarm at %.3g", threshold), bad)
	p.line(points)
	ending := "It never sounded."
	if c.Outcome == behaviour.Confirmed {
		ending = "It never sounded: the change shows in the replies taken together."
	}
	if c.AlarmAt > 0 && c.AlarmAt < len(points) {
		ending = fmt.Sprintf("It sounded after %s.", count(c.AlarmAt, "reply"))
		p.mark(dot{X: float64(c.AlarmAt), Y: points[c.AlarmAt][1], Tone: bad, Tip: "alarm"})
	}
	p.Caption = fmt.Sprintf("An endpoint within its honest range reaches the alarm with a chance of at most 1 in %s. %s", number(int(math.Round(1/max(c.Alpha, smallestAlpha)))), ending)
	return p
}

// countPlot draws the difference: on a diagonal, a few hidden tokens would not show.
func countPlot(pairs []checks.CountPair) *plot {
	longest, low, high, equal := 0, -1, 1, 0
	for _, pair := range pairs {
		extra := pair.Reported - pair.Expected
		longest, low, high = max(longest, pair.Expected), min(low, extra), max(high, extra)
	}
	p := &plot{
		Title: "Input tokens, billed and expected",
		X:     linearAxis("expected tokens", 0, float64(longest)),
		Y:     linearAxis("reported minus expected", float64(low), float64(high)),
	}
	p.rule(0, "as expected", good)
	for _, pair := range pairs {
		tone := bad
		if pair.Reported == pair.Expected {
			tone = good
			equal++
		}
		p.mark(dot{X: float64(pair.Expected), Y: float64(pair.Reported) - float64(pair.Expected), Tone: tone,
			Tip: fmt.Sprintf("%s: expected %d, reported %d", pair.Probe, pair.Expected, pair.Reported)})
	}
	p.Caption = fmt.Sprintf("%d of %s counted as expected.", equal, count(len(pairs), "probe"))
	if equal < len(pairs) {
		p.Caption += " A level row suggests added text, a slope padding, and a scatter another vocabulary."
	}
	return p
}
