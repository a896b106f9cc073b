package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"driftgate/gate"
	"driftgate/gate/record"
	"driftgate/gate/report"
	"driftgate/probes/versioned"
	"driftgate/reporters"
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

// disownEarlierResults follows a usage error, after which the report and the log would else show the run before it.
func disownEarlierResults(args []string) error {
	command := commandIn(args, commands())
	if command == nil {
		return nil
	}
	var err error
	if path := rawFlag(args, "json"); wasToReplace(command, args, path) {
		err = disownReport(path)
	}
	path := rawFlag(args, "observations")
	if kind, _ := gate.KindOf(path); kind == gate.LogFile && (command.Name == "check" || command.Name == "collect") {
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

// commandIn finds the command on a command line that may not parse.
func commandIn(args []string, among []*cli.Command) *cli.Command {
	for i := 1; i < len(args); i++ {
		for _, command := range among {
			if command.Name == args[i] && command.Subcommands != nil {
				return commandIn(args[i:], command.Subcommands)
			} else if command.Name == args[i] {
				return command
			}
		}
	}
	return nil
}

// wasToReplace reports whether the file at --json was the command's to write a report to.
func wasToReplace(command *cli.Command, args []string, path string) bool {
	if command.Name != "report" {
		return slices.ContainsFunc(command.Flags, func(flag cli.Flag) bool { return flag.Names()[0] == githubFlag })
	}
	// A merge's inputs stay as they are, and so does the shard that `report --json shard-*.json` takes for the output.
	for i := 1; i < len(args); i++ {
		isOutput := slices.ContainsFunc(reporters.Formats(), func(f reporters.Format) bool { return args[i-1] == "--"+f.Name || args[i-1] == "-"+f.Name })
		if !isOutput && sameFile(args[i], path) {
			return false
		}
	}
	earlier := reportAt(path)
	return earlier != nil && earlier.Shard == nil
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
