package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"driftgate/gate/lock"
	"driftgate/probes/families"
	"driftgate/probes/versioned"
)

func templateCommand() *cli.Command {
	return &cli.Command{
		Name: "template", Usage: "work with portable signatures of known checkpoints",
		Subcommands: []*cli.Command{{
			Name: "build", Usage: "freeze a checkpoint's signature into a file",
			Flags: append(enrolmentFlags(),
				textFlag("", "out", "write the template to `FILE`, which must not exist"),
				textFlag("", "checkpoint", "the checkpoint's `NAME` in reports (default: the target's name)"),
				textFlag("", "fingerprint", "tie the template to this `FINGERPRINT`, as reported or as the text that it is the MD5 of"),
			),
			Action: buildTemplate,
		}},
	}
}

func buildTemplate(c *cli.Context) error {
	path := c.String("out")
	if path == "" {
		return errors.New("template build needs --out FILE")
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists, and the checkpoint in it may be gone for good: delete it or choose another --out", path)
	}
	j, err := newJob(c, selectTargets, false)
	if err != nil {
		return err
	}
	if len(j.targets) != 1 {
		return errors.New("a template is of one target: pick it with --target, or give one --model")
	}
	if err := errors.Join(checkReplaces("out", path, ""), versioned.CheckReplaceable(path)); err != nil {
		return err
	}
	// A template is made afresh, whatever the lock holds.
	j.targets[0].Lock = nil
	report, entries, err := enrol(c, j, families.PublicSeed)
	if err != nil {
		return err
	}
	report.Command = "template"
	name := j.targets[0].Name
	if entry := entries[name]; entry != nil {
		template, err := lock.NewTemplate(cmp.Or(c.String("checkpoint"), name), c.String("fingerprint"), entry)
		if err != nil {
			return err
		}
		if err := template.Save(path); err != nil {
			return notScored(err)
		}
		report.Targets[0].Caveats = nil
		report.Targets[0].Next = fmt.Sprintf("Use %s with `driftgate check --template`, or its folder with `driftgate identify --templates`.", path)
	}
	return publish(c, report)
}
