package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"driftgate/gate"
	"driftgate/gate/report"
	"driftgate/probes/versioned"
	"driftgate/reporters"
)

const toStdout = "-"

// githubFlag is on each command that publishes a report, and on no other.
const githubFlag = "github"

func reportFlags() []cli.Flag {
	flags := []cli.Flag{
		switchFlag(reportGroup, "verbose", "print every check and measurement, after the summary"),
		switchFlag(reportGroup, githubFlag, "write annotations, a step summary and step outputs for GitHub Actions"),
	}
	for _, format := range reporters.Formats() {
		flags = append(flags, textFlag(reportGroup, format.Name, format.Usage))
	}
	return flags
}

// checkOutputs makes sure, before any token is spent, that each report can be written and destroys nothing.
func checkOutputs(c *cli.Context, protected []string) error {
	var reports []string
	files := map[string]string{}
	for _, format := range reporters.Formats() {
		path := c.String(format.Name)
		if path == "" || path == os.DevNull {
			continue
		}
		clashes := func(other string) bool { return other != "" && sameFile(path, other) }
		if slices.ContainsFunc(protected, clashes) || slices.ContainsFunc(reports, clashes) {
			return overwriteError{format.Name, path, "another file that this run uses"}
		}
		if reports = append(reports, path); path != toStdout {
			if err := checkOwnFormat(c, format.Name, path); err != nil {
				return err
			}
			files[format.Name] = path
		}
	}
	// This makes folders, so it waits until no output can be refused.
	for _, flag := range slices.Sorted(maps.Keys(files)) {
		if err := checkWritable(files[flag]); err != nil {
			return fmt.Errorf("--%s: %w", flag, err)
		}
	}
	return nil
}

// overwriteError refuses an output that would destroy something.
type overwriteError struct{ flag, path, victim string }

func (e overwriteError) Error() string {
	return fmt.Sprintf("--%s %s would overwrite %s: name another file", e.flag, e.path, e.victim)
}

// checkReplaces lets an output take the place of a stored file only if that is of its own kind.
func checkReplaces(flag, path string, own gate.FileKind) error {
	kind, err := gate.KindOf(path)
	if err != nil {
		return fmt.Errorf("--%s: %w", flag, err)
	}
	if kind != "" && kind != own {
		return overwriteError{flag, path, string(kind)}
	}
	return nil
}

// openings tell the files that driftgate wrote, by flag. A JSON report is a stored file, which [gate.KindOf] knows.
var openings = map[string]string{
	"junit":    `^(<\?xml[^>]*>\s*)?<testsuites name="driftgate"`,
	"sarif":    `(?s)^\{.*"(origin|name)":\s*"driftgate[ "]`,
	"markdown": `^## driftgate: `,
	"csv":      `^"?target"?[,;]"?decision"?[,;]"?declared_model`,
	"html":     `(?is)^<!doctype html>.*<title>driftgate: `,
	"watch":    `(?s)^\{.*"kind":\s*"behavior-watch"`,
	// Only `history` gets this far with --json.
	"json": `(?s)^\{\s*"version":\s*\d+,(.*"period_seconds":|.*"targets":\s*(\[\s*\]|null)\s*\}$)`,
}

// checkOwnFormat lets an output replace only an empty file or an earlier output of its format.
// No list of files to protect could know each of them, once damaged or edited.
func checkOwnFormat(c *cli.Context, flag, path string) error {
	var own gate.FileKind
	if flag == "json" && c.Command.Name != "history" {
		own = gate.ReportFile
	}
	if err := checkReplaces(flag, path, own); err != nil {
		return err
	}
	start, blank, err := gate.Opening(path)
	switch {
	case err != nil:
		return fmt.Errorf("--%s: %w", flag, err)
	case blank, own != "" && report.StartsLike(start):
		return nil
	case own == "" && openings[flag] != "" && regexp.MustCompile(openings[flag]).Match(start):
		return nil
	default:
		return overwriteError{flag, path, "a file that no earlier --" + flag + " wrote"}
	}
}

// sameFile sees through links, also to a file that does not exist yet.
func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	return resolved(a) == resolved(b)
}

// resolved leaves a path that leads nowhere as it is. Writing to it then gives the error.
func resolved(path string) string {
	if target, err := versioned.Resolve(path); err == nil {
		return target
	}
	return path
}

func formatNamed(name string) reporters.Format {
	formats := reporters.Formats()
	return formats[slices.IndexFunc(formats, func(format reporters.Format) bool { return format.Name == name })]
}

// checkWritable makes the file's folder, and leaves the file as it was.
func checkWritable(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	_, statErr := os.Stat(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil || statErr == nil {
		return err
	}
	return os.Remove(resolved(path))
}

// publish writes every report that was asked for and returns the outcome. The
// format never changes it, but a pass that left no true record is not scored.
func publish(c *cli.Context, r *report.Report, problems ...error) error {
	r.Advise(selectionOf(c))
	summary := c.App.Writer
	for _, format := range reporters.Formats() {
		switch path := c.String(format.Name); path {
		case "":
		case toStdout:
			summary = c.App.ErrWriter
			problems = append(problems, format.Write(c.App.Writer, r))
		default:
			// Another run may have put something there since this one began.
			err := checkOwnFormat(c, format.Name, path)
			if err == nil {
				err = writeReport(path, format, r)
			}
			if err != nil {
				problems = append(problems, fmt.Errorf("the %s report %s: %w", format.Name, path, err))
			}
		}
	}
	printSummary(c, summary, r)
	tolerated := c.Bool("allow-outage") && r.Doubt == report.Outage && errors.Join(problems...) == nil
	if c.Bool(githubFlag) {
		problems = append(problems, writeGitHub(summary, r, tolerated))
	}
	result := outcome{r.Decision, errors.Join(problems...)}
	if tolerated && result.cause == nil {
		fmt.Fprintln(c.App.ErrWriter, "driftgate: not scored, because of an outage; exiting 0, as --allow-outage is set")
		return nil
	}
	if result.cause != nil && result.decision == report.Admitted {
		result.decision = report.NotScored
	}
	return result
}

func selectionOf(c *cli.Context) report.Selection {
	switch {
	case len(baseURLs(c)) > 0:
		return report.FromFlags
	case c.IsSet("target"), c.IsSet("model"):
		return report.PartOfConfig
	default:
		return report.WholeConfig
	}
}

// printSummary is a courtesy: a closed pipe must not change the exit code.
func printSummary(c *cli.Context, w io.Writer, r *report.Report) {
	write := reporters.Terminal
	if c.Bool("verbose") {
		write = reporters.VerboseTerminal
	}
	_ = write(w, r, isTerminal(w) && os.Getenv("NO_COLOR") == "")
}

// writeReport reads the file back, to be sure that it carries the declared identity and the decision.
func writeReport(path string, format reporters.Format, r *report.Report) error {
	var rendered bytes.Buffer
	if err := format.Write(&rendered, r); err != nil {
		return err
	}
	written := rendered.Bytes()
	if err := os.WriteFile(path, written, 0o666); err != nil {
		return err
	}
	// A pipe or a device cannot be read back.
	if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() {
		if written, err = os.ReadFile(path); err != nil {
			return err
		}
	}
	return format.Verify(written, r)
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
