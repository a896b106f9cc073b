package reporters

import (
	"bytes"
	"errors"
	"html"
	"html/template"
	"io"
	"regexp"
	"slices"
	"strings"

	"driftgate/checks/finding"
	"driftgate/gate/report"
)

func writeHTML(w io.Writer, r *report.Report) error {
	ids := map[*report.Target]int{}
	for i, t := range allTargets(r) {
		if needsDetail(r, t) {
			ids[t] = i + 1
		}
	}
	return renderPage(w, "report.html", template.FuncMap{
		"outcome": func(d report.Decision) string { return outcome(r, d) },
		"anchor":  func(t *report.Target) int { return ids[t] },
		"detailed": func() []*report.Target {
			return slices.DeleteFunc(byGravity(r), func(t *report.Target) bool { return ids[t] == 0 })
		},
		"ownCaveats":    func(t *report.Target) []point { return ownCaveats(r, t) },
		"pooledCaveats": pooledCaveats, "diagnosis": diagnosis, "assurances": assurances, "reasonCell": reasonCell, "capital": capital, "passages": passages,
		"doubt": doubt, "allTargets": allTargets, "total": total, "sourceNote": sourceNote, "origin": origin,
		"hops": shownHops, "firstHop": firstHop,
		"endpoint": endpoint, "claimed": claimed, "measured": measured, "baseline": describeBaseline,
		"windowCost": windowCost,
		"checkRows":  checkRows, "evidence": evidence, "plots": targetPlots,
		"channelName": finding.Channel.Name, "usability": usability, "rankings": rankings, "fit": fit,
		"registration": registration, "grade": grade, "score": score,
		"comparison": comparisonHTML,
	}, r)
}

// passage is some text and the command that follows it, if any.
type passage struct{ Text, Command string }

func passages(text string) []passage {
	commands := append(command.FindAllString(text, -1), "")
	var all []passage
	for i, before := range command.Split(text, -1) {
		all = append(all, passage{before, strings.Trim(commands[i], "`")})
	}
	return all
}

// readHTML reads the visible table of targets. Escaped text holds no "<", so a pattern is exact.
func readHTML(written []byte) ([]stamp, error) {
	if !bytes.HasSuffix(bytes.TrimSpace(written), []byte("</html>")) {
		return nil, errors.New("the page is cut short")
	}
	row := regexp.MustCompile(`<td data-label="Target"><a[^>]*>([^<]*)</a></td>\s*` +
		`<td data-label="Decision"><b[^>]*>([^<]*)</b></td>\s*(?:<td data-label="Reason">[^<]*</td>\s*)?<td data-label="Declared"><span>([^<]*)<`)
	var stamps []stamp
	for _, cells := range row.FindAllSubmatch(written, -1) {
		text := func(i int) string { return html.UnescapeString(string(cells[i])) }
		stamps = append(stamps, stamp{text(1), text(3), decisionOf(text(2))})
	}
	return stamps, nil
}
