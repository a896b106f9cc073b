package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"driftgate/gate"
	"driftgate/gate/record"
	"driftgate/gate/report"
	"driftgate/probes/versioned"
)

const supersededGap = "a later run was to replace this report and did not finish, so it is not current"

// reportAt returns the JSON report in a file, or nil if it holds none.
func reportAt(path string) *report.Report {
	if kind, _ := gate.KindOf(path); kind != gate.ReportFile {
		return nil
	}
	saved, _ := report.Load(path)
	return saved
}

// disownReport keeps an earlier run's report from passing for this run's. It adds a gap, and loses nothing.
func disownReport(path string) error {
	earlier := reportAt(path)
	if earlier == nil || earlier.Decision == report.Rejected || slices.Contains(earlier.Gaps, supersededGap) {
		return nil
	}
	earlier.Gaps = append(earlier.Gaps, supersededGap)
	var marked bytes.Buffer
	if err := formatNamed("json").Write(&marked, earlier.Decide()); err != nil {
		return err
	}
	if versioned.CheckReplaceable(path) != nil {
		// A report may be the one writable file in its folder.
		return os.WriteFile(path, marked.Bytes(), 0o666)
	}
	return versioned.Replace(path, marked.Bytes())
}

// disownEarlierResults follows a usage error of a gate, whose report and log would else show the run before it.
func disownEarlierResults(args []string, cause error) error {
	// After a refused output, the files named may not be the ones that were meant.
	if _, refused := errors.AsType[overwriteError](cause); refused || len(args) < 2 {
		return nil
	}
	var err error
	if args[1] == "check" || args[1] == "judge" {
		err = disownReport(rawFlag(args, "json"))
	}
	path := rawFlag(args, "observations")
	if kind, _ := gate.KindOf(path); kind == gate.LogFile && (args[1] == "check" || args[1] == "collect") {
		log, openErr := record.Open(path)
		if err = errors.Join(err, openErr); openErr == nil {
			_ = log.Begin("") // Close reports a failure.
			err = errors.Join(err, log.Close())
		}
	}
	if err != nil {
		return fmt.Errorf("the results of an earlier run still look current: %w", err)
	}
	return nil
}

// rawFlag reads a flag from a command line that may not parse.
func rawFlag(args []string, flag string) string {
	value := os.Getenv(variable(flag)[0])
	for i, arg := range args {
		name, inline, joined := strings.Cut(arg, "=")
		switch {
		case name != "--"+flag && name != "-"+flag:
		case joined:
			value = inline
		case i+1 < len(args):
			value = args[i+1]
		}
	}
	return value
}
