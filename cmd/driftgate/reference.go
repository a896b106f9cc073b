package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"driftgate/gate/report"
	"driftgate/probes/reference"
	"driftgate/probes/reference/tokenizer"
	"driftgate/probes/versioned"
	"driftgate/reporters"
)

func referenceCommand() *cli.Command {
	from := func(usage string) []cli.Flag {
		return []cli.Flag{
			&cli.StringFlag{Name: "from", Usage: "read the model's files from `SOURCE`, a folder or a Hugging Face name" + usage},
			&cli.StringFlag{Name: "revision", Usage: "the hub's branch, tag or commit, `REVISION`"},
		}
	}
	return &cli.Command{
		Name: "reference", Usage: "work with the exact input counts of open models",
		Subcommands: []*cli.Command{{
			Name: "build", Usage: "compute expected input counts from a tokenizer and chat template",
			Flags: append(from(""),
				&cli.StringFlag{Name: "out", Usage: "write the reference to `FILE`; a different one that is there is never overwritten"},
				&cli.StringFlag{Name: "name", Usage: "the reference's `NAME` in reports"},
				&cli.StringFlag{Name: "pattern", Usage: "for tiktoken ranks, the split `PATTERN`: " + strings.Join(tokenizer.PatternNames(), ", ")},
			),
			Action: buildReference,
		}, {
			Name: "verify", Usage: "say whether a reference's upstream files have changed",
			Flags:  append(from(" (default: as recorded)"), &cli.StringFlag{Name: "reference", Usage: "the reference in `FILE`"}),
			Action: verifyReference,
		}},
	}
}

func sourceFromFlags(c *cli.Context) reference.Source {
	return reference.Source{
		From: c.String("from"), Revision: c.String("revision"), Pattern: c.String("pattern"), Name: c.String("name"),
		Endpoint: os.Getenv("HF_ENDPOINT"), Token: os.Getenv("HF_TOKEN"),
	}
}

// hubOutcome keeps an outage of the hub apart from bad input.
func hubOutcome(err error) error {
	if errors.Is(err, reference.ErrUnavailable) || errors.Is(err, context.Canceled) {
		return notScored(err)
	}
	return err
}

func buildReference(c *cli.Context) error {
	path := c.String("out")
	if path == "" {
		return errors.New("reference build needs --out FILE")
	}
	if err := versioned.CheckReplaceable(path); err != nil {
		return err
	}
	built, err := reference.Build(c.Context, sourceFromFlags(c))
	if err != nil {
		return hubOutcome(err)
	}
	written, err := reference.Save(path, built)
	if err != nil {
		return err
	}
	for _, note := range built.Notes() {
		fmt.Fprintln(c.App.Writer, "note:", reporters.Plain(note))
	}
	if written != path {
		return outcome{report.Rejected, fmt.Errorf("the rebuild differs from %s, which is unchanged\nreview %s, and rename it if it is right", path, written)}
	}
	fmt.Fprintln(c.App.Writer, reporters.Plain(fmt.Sprintf("wrote %s; name it with --reference, or as a target's reference in the config", path)))
	return nil
}

func verifyReference(c *cli.Context) error {
	path := c.String("reference")
	if path == "" {
		return errors.New("reference verify needs --reference FILE")
	}
	stored, err := reference.Load(path)
	if err != nil {
		return err
	}
	changed, err := reference.Verify(c.Context, stored, sourceFromFlags(c))
	if err != nil {
		return hubOutcome(err)
	}
	if len(changed) > 0 {
		return outcome{report.Rejected, fmt.Errorf("upstream changed: %s\nrun `driftgate reference build` again and review the candidate", strings.Join(changed, ", "))}
	}
	fmt.Fprintln(c.App.Writer, reporters.Plain(path+" matches its upstream files"))
	return nil
}
