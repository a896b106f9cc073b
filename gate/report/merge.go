package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Gates reports whether the report holds checks, and so can admit. An approval's or a ranking's cannot.
func (r *Report) Gates() bool { return r.Command == "check" || r.Command == "judge" }

// DefaultMaxAge is how long evidence counts as current: a nightly job's result lasts until the next one.
const DefaultMaxAge = 24 * time.Hour

// clockSkew is how far two machines' clocks may differ. It is what Amazon S3 allows a signed request.
const clockSkew = 15 * time.Minute

// InFuture reports whether only a wrong clock can have given this time.
func InFuture(at time.Time) bool { return time.Until(at) > clockSkew }

// Stale says when the target was measured, if that is longer ago than maxAge, or in the future.
func (t *Target) Stale(maxAge time.Duration) (note string, stale bool) {
	at := cmp.Or(t.Window.EndedAt, t.Window.StartedAt)
	measured := fmt.Sprintf("%q was measured on %s", t.Name, at.UTC().Format(time.RFC3339))
	if InFuture(at) {
		return measured + ", which is in the future, so a clock is wrong", true
	}
	return measured + ", which is longer ago than --max-age", time.Since(at) > maxAge
}

// Terms say what evidence a merge accepts.
type Terms struct {
	MaxAge time.Duration
	// NoBaseline accepts targets that were compared with nothing beside targets that had a baseline.
	NoBaseline bool
}

// Merge joins reports into one. Missing, stale or unlike parts keep it from passing, and an
// endpoint that was run twice keeps its graver result, so that a retry hides nothing.
// One report alone keeps its decision at any age, with a warning that dates it.
func Merge(reports []*Report, terms Terms) *Report {
	merged := *reports[0]
	merged.Shard, merged.Targets, merged.Gaps, merged.Warnings, merged.Trace = nil, mergeTargets(reports), nil, nil, nil
	for _, part := range reports {
		if part.StartedAt.Before(merged.StartedAt) {
			merged.StartedAt = part.StartedAt
		}
		if part.EndedAt.After(merged.EndedAt) {
			merged.EndedAt = part.EndedAt
		}
		if part.Source != Live && merged.Source != Simulated {
			merged.Source = part.Source
		}
		if part.LockDigest != merged.LockDigest || part.ProbeSet != merged.ProbeSet {
			merged.Warnings = append(merged.Warnings, "the reports were made with different locks or probe sets; the first one's are named")
		}
		if part.Gates() != merged.Gates() {
			merged.Gaps = append(merged.Gaps, fmt.Sprintf("reports of %s and of %s were mixed, and only one of them is a check", merged.Command, part.Command))
		}
		if note := part.staleness(terms.MaxAge); note != "" && len(reports) > 1 {
			merged.Gaps = append(merged.Gaps, note)
		} else if note != "" {
			merged.Warnings = append(merged.Warnings, note)
		}
		merged.Trace = append(merged.Trace, part.Trace...)
		merged.Gaps, merged.Warnings = append(merged.Gaps, part.Gaps...), append(merged.Warnings, part.Warnings...)
	}
	merged.Gaps = append(slices.Compact(merged.Gaps), shardGaps(reports)...)
	if len(reports) > 1 && merged.Gates() && !terms.NoBaseline {
		merged.Gaps = append(merged.Gaps, baselineGaps(merged.Targets)...)
	}
	merged.Warnings = slices.Compact(slices.Sorted(slices.Values(merged.Warnings)))
	return merged.Decide()
}

// baselineGaps names the passes that would look as strong as those beside them. A report does not say if their targets are approved.
func baselineGaps(targets []Target) []string {
	if !slices.ContainsFunc(targets, func(t Target) bool { return t.Baseline != nil }) {
		return nil
	}
	var gaps []string
	for _, t := range targets {
		if t.Baseline == nil && t.Decision == Admitted {
			gaps = append(gaps, fmt.Sprintf("%q was compared with no baseline, unlike other targets: check it again, or give --no-baseline", t.Name))
		}
	}
	return gaps
}

// staleness dates the first target that is stale.
func (r *Report) staleness(maxAge time.Duration) string {
	for i := range r.Targets {
		if note, stale := r.Targets[i].Stale(maxAge); stale {
			return note
		}
	}
	return ""
}

// mergeTargets keeps a row for each endpoint, as several can be checked against one entry.
func mergeTargets(reports []*Report) []Target {
	type endpoint struct {
		name string
		Declared
	}
	targets, positions := []Target{}, map[endpoint]int{}
	for _, part := range reports {
		for _, target := range part.Targets {
			key := endpoint{target.Name, target.Identity.Declared}
			if i, seen := positions[key]; !seen {
				positions[key], targets = len(targets), append(targets, target)
			} else if !targets[i].Outranks(&target) {
				targets[i] = target
			}
		}
	}
	NameApart(targets)
	return targets
}

// NameApart adds the host to rows that share a name, as test suites and code scanning go by names alone.
func NameApart(targets []Target) {
	endpoints, named := map[string]int{}, map[string]int{}
	for _, target := range targets {
		endpoints[target.Name]++
	}
	for i, target := range targets {
		if endpoints[target.Name] > 1 {
			name := target.Name + " at " + target.Identity.Declared.Host
			if named[name]++; named[name] > 1 {
				name = fmt.Sprintf("%s (%d)", name, named[name])
			}
			targets[i].Name = name
		}
	}
}

// shardGaps lists the shards that are missing, or that were not run like the others of their split.
func shardGaps(reports []*Report) []string {
	var gaps []string
	present, firsts := map[Shard]bool{}, map[string]*Report{}
	for _, part := range reports {
		if part.Shard == nil {
			continue
		}
		present[*part.Shard] = true
		if len(part.Targets) == 0 {
			continue
		}
		first := cmp.Or(firsts[part.Shard.Fleet], part)
		firsts[part.Shard.Fleet] = first
		if part.LockDigest != first.LockDigest || (part.Targets[0].Baseline == nil) != (first.Targets[0].Baseline == nil) {
			gaps = append(gaps, fmt.Sprintf("shards %s and %s were not compared with the same lock", first.Shard, part.Shard))
		}
	}
	for _, part := range reports {
		if part.Shard == nil {
			continue
		}
		for shard := (Shard{1, part.Shard.Count, part.Shard.Fleet}); shard.Index <= shard.Count; shard.Index++ {
			if !present[shard] {
				present[shard] = true
				gaps = append(gaps, fmt.Sprintf("shard %s is missing", shard))
			}
		}
	}
	return gaps
}
