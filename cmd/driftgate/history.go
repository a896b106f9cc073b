package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"driftgate/gate/config"
	"driftgate/gate/history"
	"driftgate/gate/lock"
	"driftgate/reporters"
)

const filterGroup = "Filters"

func historyCommand() *cli.Command {
	return &cli.Command{
		Name: "history", Usage: "show when targets changed, from saved observations and reports", ArgsUsage: "FILE...",
		Description: "Each FILE is a log from --observations, a report from --json, or a folder of them.\n" +
			"A TIME is a date (2026-03-01, in UTC), a timestamp (2026-03-01T14:00:00Z) or an age (90m, 12h, 7d, 2w).\n" +
			"It is no gate: it exits 0 whatever the past was, and 2 on bad input.",
		Flags: []cli.Flag{
			listFlag(filterGroup, "target", "only the target called `NAME`"),
			listFlag(filterGroup, "rule", "only windows with a finding under this `RULE` or verdict"),
			textFlag(filterGroup, "since", "only windows from `TIME` on"),
			textFlag(filterGroup, "until", "only windows before `TIME`; a date includes its day"),
			switchFlag(filterGroup, "changes-only", "leave out each timeline's clean start, and targets that were always clean"),
			textFlag(reportGroup, "json", "write the history as JSON to `FILE`"),
			textFlag(reportGroup, "html", "write a self-contained page with plots to `FILE`"),
		},
		Action: showHistory,
	}
}

func showHistory(c *cli.Context) error {
	paths := c.Args().Slice()
	if len(paths) == 0 {
		return errors.New("history needs logs, JSON reports or a folder of them, after its flags\nsave a log with `driftgate check --observations FILE`")
	}
	if slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path, "--") }) {
		return errors.New("flags go before the files: driftgate history --since 7d observations.jsonl")
	}
	filter, err := historyFilter(c, time.Now())
	if err != nil {
		return err
	}
	files, err := history.Files(paths)
	if err != nil {
		return err
	}
	if err := checkOutputs(c, slices.Concat(files, []string{config.DefaultName, lock.DefaultName})); err != nil {
		return err
	}
	past, err := history.Read(c.Context, files, filter)
	if err != nil {
		return err
	}
	text := c.App.Writer
	if c.String("json") == toStdout || c.String("html") == toStdout {
		text = c.App.ErrWriter
	}
	// The text is a courtesy: a pipe that `head` closed is no error.
	_ = reporters.HistoryText(text, past, isTerminal(text) && os.Getenv("NO_COLOR") == "")
	return errors.Join(writeHistory(c, "json", reporters.HistoryJSON, past), writeHistory(c, "html", reporters.HistoryHTML, past))
}

func writeHistory(c *cli.Context, flag string, write func(io.Writer, *history.History) error, past *history.History) error {
	switch path := c.String(flag); path {
	case "":
		return nil
	case toStdout:
		return write(c.App.Writer, past)
	default:
		var rendered bytes.Buffer
		if err := write(&rendered, past); err != nil {
			return err
		}
		return os.WriteFile(path, rendered.Bytes(), 0o644)
	}
}

func historyFilter(c *cli.Context, now time.Time) (filter history.Filter, err error) {
	filter = history.Filter{Targets: list(c, "target"), Rules: list(c, "rule"), ChangesOnly: c.Bool("changes-only")}
	if filter.Since, err = parseMoment(c.String("since"), now, 0); err != nil {
		return filter, fmt.Errorf("--since: %w", err)
	}
	if filter.Until, err = parseMoment(c.String("until"), now, 24*time.Hour); err != nil {
		return filter, fmt.Errorf("--until: %w", err)
	}
	if !filter.Until.IsZero() && !filter.Since.Before(filter.Until) {
		return filter, errors.New("--since must be earlier than --until")
	}
	return filter, nil
}

// parseMoment reads a date, a timestamp or an age. A date stands for intoDay after its midnight.
func parseMoment(text string, now time.Time, intoDay time.Duration) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day.Add(intoDay), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return at.UTC(), nil
		}
	}
	now = now.UTC().Truncate(time.Second)
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	days := map[byte]int{'d': 1, 'w': 7}[text[len(text)-1]]
	if n, err := strconv.ParseUint(text[:len(text)-1], 10, 16); err == nil && days > 0 {
		return now.AddDate(0, 0, -days*int(n)), nil
	}
	return time.Time{}, fmt.Errorf("%.40q is no time: give a date (2026-03-01), a timestamp (2026-03-01T14:00:00Z) or an age (12h, 7d)", text)
}
