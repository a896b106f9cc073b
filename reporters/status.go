package reporters

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"driftgate/gate"
	"driftgate/probes/families"
)

// Status writes a table of targets, their keys and their baselines.
func Status(w io.Writer, targets []gate.TargetStatus, warnings []string, now time.Time) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TARGET\tMODEL\tAPI\tHOST\tKEYS\tBASELINE\tCHANNELS")
	for _, target := range targets {
		cells := []string{
			target.Name, target.Model, string(target.API), target.Host, keyStatus(target), baselineStatus(target, now),
			strings.Trim(fmt.Sprint(target.Channels), "[]"),
		}
		for i, cell := range cells {
			cells[i] = Plain(cmp.Or(cell, "-"))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
		if target.Problem != "" {
			warnings = append(warnings, target.Problem)
		}
	}
	fmt.Fprintf(table, "\nprobe set %s\n", families.SetHash())
	for _, warning := range warnings {
		fmt.Fprintln(table, "warning:", Plain(warning))
	}
	return table.Flush()
}

func keyStatus(target gate.TargetStatus) string {
	switch {
	case len(target.Missing) > 0:
		return strings.Join(target.Missing, ", ") + " missing"
	case len(target.Variables) > 0:
		return strings.Join(target.Variables, ", ") + " set"
	default:
		return ""
	}
}

func baselineStatus(target gate.TargetStatus, now time.Time) string {
	baseline := target.Baseline
	switch {
	case target.Problem != "":
		return "unusable"
	case baseline == nil:
		return "not approved"
	}
	age := now.Sub(baseline.ApprovedAt)
	text := fmt.Sprintf("%d d old", int(age.Hours()/24))
	if age < 48*time.Hour {
		text = fmt.Sprintf("%d h old", max(0, int(age.Hours())))
	}
	if baseline.Provisional {
		return text + ", provisional"
	}
	return fmt.Sprintf("%s, %d windows", text, baseline.Windows)
}
