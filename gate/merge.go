package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// LoadReport reads a saved JSON report.
func LoadReport(path string) (*Report, error) {
	document, err := readFile(path, mostStoredMiB)
	if err != nil {
		return nil, err
	}
	var report Report
	if err = checkVersion(document, ReportVersion); err == nil {
		err = json.Unmarshal(document, &report)
	}
	if err == nil {
		err = report.validate()
	}
	if err != nil {
		return nil, unreadable(path, err, "give a file that --json wrote")
	}
	return &report, nil
}

func (r *Report) validate() error {
	if s := r.Shard; s != nil && (s.Index < 1 || s.Index > s.Count || s.Count > mostShards) {
		return errors.New("its shard is out of range")
	}
	if r.Command == "" || len(r.Targets) == 0 && r.Shard == nil && len(r.Gaps) == 0 {
		return errors.New("it is no driftgate report")
	}
	recorded := r.Decision
	if r.decide().Decision != recorded {
		return errors.New("its decision does not follow from its targets")
	}
	return nil
}

// Merge joins reports into one. A missing shard keeps it from passing, and a
// target that was run twice keeps its graver result, so that a retry hides nothing.
func Merge(reports []*Report) *Report {
	merged := *reports[0]
	merged.Shard, merged.Targets, merged.Gaps, merged.Warnings, merged.Trace = nil, []TargetReport{}, nil, nil, nil
	positions := map[string]int{}
	for _, report := range reports {
		for _, target := range report.Targets {
			if i, seen := positions[target.Name]; !seen {
				positions[target.Name], merged.Targets = len(merged.Targets), append(merged.Targets, target)
			} else if graver(merged.Targets[i].Decision, target.Decision) == target.Decision {
				merged.Targets[i] = target
			}
		}
		if report.StartedAt.Before(merged.StartedAt) {
			merged.StartedAt = report.StartedAt
		}
		if report.EndedAt.After(merged.EndedAt) {
			merged.EndedAt = report.EndedAt
		}
		if report.Source != Live && merged.Source != Simulated {
			merged.Source = report.Source
		}
		if report.LockDigest != merged.LockDigest || report.ProbeSet != merged.ProbeSet {
			merged.Warnings = append(merged.Warnings, "the reports were made with different locks or probe sets; the first one's are named")
		}
		merged.Trace = append(merged.Trace, report.Trace...)
		merged.Gaps, merged.Warnings = append(merged.Gaps, report.Gaps...), append(merged.Warnings, report.Warnings...)
	}
	merged.Gaps = append(merged.Gaps, missingShards(reports)...)
	merged.Warnings = slices.Compact(slices.Sorted(slices.Values(merged.Warnings)))
	return merged.decide()
}

func missingShards(reports []*Report) []string {
	var gaps []string
	present := map[Shard]bool{}
	for _, report := range reports {
		if report.Shard != nil {
			present[*report.Shard] = true
		}
	}
	for _, report := range reports {
		if report.Shard == nil {
			continue
		}
		for shard := (Shard{1, report.Shard.Count, report.Shard.Fleet}); shard.Index <= shard.Count; shard.Index++ {
			if !present[shard] {
				present[shard] = true
				gaps = append(gaps, fmt.Sprintf("shard %d/%d is missing", shard.Index, shard.Count))
			}
		}
	}
	return gaps
}
