package reporters

// Caveats, and how a fleet gives each of them once. They are not yet escaped.

import (
	"fmt"
	"slices"
	"strings"

	"driftgate/gate/report"
)

// holding is a note with the names of the targets that have it.
type holding struct {
	note  string
	names []string
}

func holdings(targets []*report.Target, notesOf func(*report.Target) []string) []holding {
	var all []holding
	places := map[string]int{}
	for _, t := range targets {
		for _, note := range notesOf(t) {
			if note == "" {
				continue
			}
			if _, known := places[note]; !known {
				places[note], all = len(all), append(all, holding{note: note})
			}
			all[places[note]].names = append(all[places[note]].names, t.Name)
		}
	}
	return all
}

func (h holding) among(targets int) string {
	const named = 3
	names := h.names
	if len(names) > named && len(names) == targets {
		names = []string{count(targets, "target")}
	} else if rest := len(names) - listedTargets; rest > 0 {
		names = append(names[:named:named], "and "+number(len(names)-named)+" more")
	}
	return fmt.Sprintf("%s (%s)", h.note, strings.Join(names, ", "))
}

// sharedNotes gives each note of a fleet once, with the targets that have it.
func sharedNotes(targets []*report.Target, notesOf func(*report.Target) []string) []string {
	var notes []string
	for _, h := range holdings(targets, notesOf) {
		notes = append(notes, h.among(len(targets)))
	}
	return notes
}

// sharedList is [sharedNotes] for the items of a list. Those of the same targets share a line.
func sharedList(targets []*report.Target, lead, separator string, itemsOf func(*report.Target) []string) []string {
	var lines []holding
	for _, h := range holdings(targets, itemsOf) {
		if i := slices.IndexFunc(lines, func(line holding) bool { return slices.Equal(line.names, h.names) }); i >= 0 {
			lines[i].note += separator + h.note
		} else {
			lines = append(lines, h)
		}
	}
	var notes []string
	for _, line := range lines {
		line.note = lead + line.note + "."
		notes = append(notes, line.among(len(targets)))
	}
	return notes
}

// fleetCaveats keeps every caveat of the targets. Coverage is taken apart, so that one difference does not repeat the rest.
func fleetCaveats(targets []*report.Target) []string {
	covered, uncovered, others := map[*report.Target][]string{}, map[*report.Target][]string{}, map[*report.Target][]string{}
	for _, t := range targets {
		scope := t.ScopeNotes()
		others[t] = slices.DeleteFunc(slices.Clone(t.Caveats), func(caveat string) bool { return slices.Contains(scope, caveat) })
		if len(others[t]) < len(t.Caveats) {
			covered[t], uncovered[t] = t.Scope()
		}
	}
	return slices.Concat(
		sharedNotes(targets, func(t *report.Target) []string { return others[t] }),
		sharedList(targets, report.CoveredLead, ", ", func(t *report.Target) []string { return covered[t] }),
		sharedList(targets, report.NotCoveredLead, "; ", func(t *report.Target) []string { return uncovered[t] }),
	)
}

// poolsCaveats is true of a fleet's passes, whose caveats a page gives together.
func poolsCaveats(r *report.Report, t *report.Target) bool {
	return len(r.Targets) > 1 && t.Decision == report.Admitted
}

func pooledCaveats(r *report.Report) []point {
	return caveatPoints(fleetCaveats(slices.DeleteFunc(allTargets(r), func(t *report.Target) bool { return !poolsCaveats(r, t) })))
}

func ownCaveats(r *report.Report, t *report.Target) []point {
	if poolsCaveats(r, t) {
		return nil
	}
	return caveatPoints(t.Caveats)
}

const coveredLabel = "covered"

func caveatPoints(caveats []string) []point {
	var points []point
	for _, caveat := range caveats {
		p := point{Label: "caveat", Text: caveat, Tone: muted}
		if rest, found := strings.CutPrefix(caveat, report.CoveredLead); found {
			p.Label, p.Text = coveredLabel, rest
		} else if rest, found := strings.CutPrefix(caveat, report.NotCoveredLead); found {
			p.Label, p.Text = "not covered", rest
		}
		points = append(points, p)
	}
	return points
}
