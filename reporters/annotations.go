package reporters

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"driftgate/checks/finding"
	"driftgate/gate/report"
)

// GitHub drops a step's annotations past ten of a level, and cuts long ones.
const (
	annotationsPerLevel = 10
	annotationLength    = 4096
)

type annotation struct {
	title, message string
	at             *report.Location
}

// Annotations writes GitHub workflow commands: an error for each target that was
// not admitted and each gap, and a warning for each finding that only warns.
func Annotations(w io.Writer, r *report.Report) error {
	var errs, warnings []annotation
	for _, gap := range r.Gaps {
		errs = append(errs, annotation{title: "incomplete report", message: gap})
	}
	for _, warning := range r.Warnings {
		warnings = append(warnings, annotation{title: "warning", message: warning})
	}
	for _, h := range shownHops(r) {
		a := annotation{title: "trace", message: describe(hopFinding(h))}
		if h.Action == finding.Warn {
			warnings = append(warnings, a)
		} else {
			errs = append(errs, a)
		}
	}
	for _, t := range byGravity(r) {
		if t.Decision != report.Admitted {
			cause := orBlank(diagnosis(t))[0]
			text := join(" ", sentence(cause.String()), t.Next, identity(r, t), strings.Join(t.Caveats, " "))
			errs = append(errs, annotation{t.Name + " " + outcome(r, t.Decision), text, t.Location})
		}
		for _, f := range shownFindings(t.Checks) {
			if f.Action == finding.Warn {
				warnings = append(warnings, annotation{t.Name, join(" ", sentence(point{Text: statement(f), Rule: f.Rule}.String()), sourceNote(r)), t.Location})
			}
		}
	}
	out := bufio.NewWriter(w)
	annotate(out, "error", errs)
	annotate(out, "warning", warnings)
	return out.Flush()
}

func annotate(out *bufio.Writer, level string, all []annotation) {
	if kept := annotationsPerLevel - 1; len(all) > annotationsPerLevel {
		more := count(len(all)-kept, "more "+level)
		all = append(all[:kept], annotation{title: more, message: "See the full report for " + more + "."})
	}
	data := strings.NewReplacer("%", "%25")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	for _, a := range all {
		var place string
		if a.at != nil {
			place = fmt.Sprintf("file=%s,line=%d,", property.Replace(Plain(a.at.File)), a.at.Line)
		}
		fmt.Fprintf(out, "::%s %stitle=%s::%s\n", level, place,
			property.Replace(Plain("driftgate: "+a.title)), data.Replace(clip(Plain(a.message), annotationLength)))
	}
}
