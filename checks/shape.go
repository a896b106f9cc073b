package checks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"driftgate/checks/baseline"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/internal/words"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

var (
	requiredRemoved = wireRule("field-required-removed", finding.Reject, "Replies lost a field that clients need",
		"A field that the API requires was there at approval and is gone.")
	fieldRetyped = wireRule("field-retyped", finding.Reject, "A reply field changed its type",
		"Typed clients fail to parse a reply whose field has another type.")
	optionalRemoved = wireRule("field-removed", finding.Warn, "Replies lost optional fields or headers",
		"Something between you and the model rewrites replies. Clients that read those fields will miss them.")
	fieldAdded = finding.Rule{
		ID: "field-added", Default: finding.Warn,
		Summary: "Replies have new fields or headers",
		Reason:  "Providers add fields all the time, but so does a new hop in the path.",
		Remedy:  "None is needed. `driftgate approve --add` records them, and --exclude-path ignores them.",
	}
)

// PathFilter selects reply paths by patterns in which * matches anything.
type PathFilter struct {
	// Include is empty to select every path.
	Include []string `json:"include,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
}

// selects also applies a pattern to everything below the path that it names.
func (f PathFilter) selects(path string) bool {
	matches := func(patterns []string) bool {
		for ancestor := path; ancestor != ""; ancestor = parentPath(ancestor) {
			if matchesAny(patterns, ancestor) {
				return true
			}
		}
		return false
	}
	return (len(f.Include) == 0 || matches(f.Include)) && !matches(f.Exclude)
}

const (
	// sometimes marks the type of a path that not every reply has.
	sometimes = "?"
	// anyType is the type of a path that has had several. A null says nothing about a type either.
	anyType  = "any"
	nullType = "null"
)

func parentPath(path string) string {
	if strings.HasPrefix(path, probes.HeaderPath) {
		return ""
	}
	if parent, isElement := strings.CutSuffix(path, "[]"); isElement {
		return parent
	}
	return path[:max(0, strings.LastIndex(path, "."))]
}

func shapesIn(w *window.Index) []map[string]string {
	shaped := list.Where(w.Replies, func(o probes.Observation) bool { return o.Shape != nil })
	return list.Each(shaped, func(o probes.Observation) map[string]string { return o.Shape })
}

func enrolShape(b *baseline.Baseline, w *window.Index) { b.Shape = mergeShapes(b.Shape, shapesIn(w)) }

func mergeShapes(known map[string]string, shapes []map[string]string) map[string]string {
	if known != nil {
		shapes = append(shapes, known)
	}
	merged := map[string]string{}
	for _, path := range pathsIn(shapes) {
		var types []string
		suffix := ""
		for _, shape := range shapes {
			kind, comesAndGoes := strings.CutSuffix(shape[path], sometimes)
			if types = append(types, kind); kind == "" || comesAndGoes {
				suffix = sometimes
			}
		}
		switch types = list.Where(list.Set(types), func(kind string) bool { return kind != nullType }); len(types) {
		case 0:
			merged[path] = nullType + suffix
		case 1:
			merged[path] = types[0] + suffix
		default:
			merged[path] = anyType + suffix
		}
	}
	return merged
}

func pathsIn(shapes []map[string]string) []string {
	return list.Set(list.Each(shapes, func(shape map[string]string) []string { return slices.Collect(maps.Keys(shape)) })...)
}

// ShapeName is the name of the check that compares the structure of replies.
const ShapeName = "shape"

var shapeCheck = Check{
	Name: ShapeName, Question: "Do replies have the fields and headers that they had?",
	Rules: []finding.Rule{requiredRemoved, fieldRetyped, optionalRemoved, fieldAdded},
}

// checkShape takes the baseline only if it was recorded through the same API.
func checkShape(w *window.Index, b *baseline.Baseline, paths PathFilter) finding.Result {
	if b == nil {
		return finding.Skip("no lock entry for this API to compare with")
	}
	result := finding.Result{Wants: w.Need(1, families.CountID(families.Hello))}
	changes := map[string][]string{}
	if shapes := shapesIn(w); len(shapes) > 0 {
		// Only what every reply shows counts, which also reproduces it.
		now := mergeShapes(nil, shapes)
		for _, path := range list.Where(pathsIn([]map[string]string{b.Shape, now}), paths.selects) {
			if rule, change := shapeChange(b.API, path, b.Shape, now); change != "" {
				changes[rule.ID] = append(changes[rule.ID], change)
			}
		}
	}
	if len(changes) > 0 {
		if result.Wants, result.Urgent = w.Need(1, systemProbes()...), true; len(shapesIn(w)) < 2 {
			clear(changes)
		}
	}
	verbs := map[string]string{requiredRemoved.ID: "removed", fieldRetyped.ID: "retyped", optionalRemoved.ID: "removed", fieldAdded.ID: "added"}
	for _, rule := range shapeCheck.Rules {
		if paths := changes[rule.ID]; len(paths) > 0 {
			result.Findings = append(result.Findings, finding.Finding{
				Rule: rule.ID, Message: verbs[rule.ID] + ": " + words.Listed(paths),
				Expected: "the known fields", Observed: verbs[rule.ID] + ": " + strings.Join(paths, ", "),
			})
		}
	}
	result.Conclude(shapeCheck.Rules, "", words.Plural(len(b.Shape), "path")+" and header names as known")
	return result
}

// shapeChange describes what happened to one path. Below an added or removed object, it reports only required fields.
func shapeChange(api apis.API, path string, then, now map[string]string) (finding.Rule, string) {
	before, after := then[path], now[path]
	parent := parentPath(path)
	within := func(shape map[string]string) bool { return parent == "" || shape[parent] == "object" }
	typed := func(kind string) bool {
		return !slices.Contains([]string{"", anyType, nullType}, strings.TrimSuffix(kind, sometimes))
	}
	// An array that a tiny cap left empty has lost nothing.
	inEmptyArray := strings.Contains(path, "[]") && now[path[:strings.LastIndex(path, "[]")+2]] == ""
	switch {
	case strings.HasSuffix(after, sometimes):
	case before == "" && within(then):
		return fieldAdded, path
	case after == "" && !strings.HasSuffix(before, sometimes) && !inEmptyArray:
		if api.Requires(path) {
			return requiredRemoved, path
		}
		if within(now) {
			return optionalRemoved, path
		}
	case typed(before) && typed(after) && strings.TrimSuffix(before, sometimes) != after:
		return fieldRetyped, fmt.Sprintf("%s (%s to %s)", path, strings.TrimSuffix(before, sometimes), after)
	}
	return finding.Rule{}, ""
}
