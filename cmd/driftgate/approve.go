package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"driftgate/gate"
	"driftgate/gate/lock"
	"driftgate/gate/report"
)

func enrolmentFlags() []cli.Flag {
	return slices.Concat(probeFlags(), reportFlags(), []cli.Flag{
		noLogprobsFlag(),
		countFlag("rounds", "enrol `N` windows, each within --timeout, if that is set", 1),
		&cli.DurationFlag{Category: runGroup, Name: "every", Usage: "wait `DURATION` between rounds", EnvVars: variable("every")},
	})
}

func approveCommand() *cli.Command {
	return &cli.Command{
		Name: "approve", Usage: "measure endpoints and pin them in the lock",
		Description: "A target that is already approved is only checked, and keeps its entry. It is enrolled again if it passes and the suite or mode changed.",
		Flags: append(enrolmentFlags(),
			dryRunFlag(),
			switchFlag(runGroup, "add", "fold a new window into the approved baseline"),
			// It has no variable, since one that is set for check would turn every approval into this.
			&cli.StringFlag{Category: runGroup, Name: "observations", Usage: "with --add, fold in the admitted windows of the log in `FILE`, and send nothing"},
			textFlag(runGroup, "replace", "enrol approved targets afresh even if they changed, and store the `REASON` in the lock"),
		),
		Action: approve,
	}
}

func approve(c *cli.Context) error {
	switch reason := strings.TrimSpace(c.String("replace")); {
	case c.IsSet("replace") && (reason == "" || strings.HasPrefix(reason, "-")):
		return errors.New(`--replace needs a reason, which the lock keeps for reviewers: --replace "the provider announced a new snapshot"`)
	case reason != "" && c.Bool("add"):
		return errors.New("--add extends an entry, and --replace starts it afresh: give one of them")
	case c.IsSet("observations") && (!c.Bool("add") || c.IsSet("rounds")):
		return errors.New("--observations folds saved windows into an entry: give it with --add, and without --rounds")
	case c.IsSet("observations") && c.Bool("dry-run"):
		return errors.New("--observations sends nothing, so --dry-run has nothing to count: give one of them")
	case c.Bool("dry-run"):
		return dryRun(c, selectLockedTargets, planApproval)
	}
	measure := enrolTargets
	if c.IsSet("observations") {
		measure = foldLog
	}
	j, r, entries, err := measure(c)
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		return publish(c, r)
	}
	locked, err := lock.Pin(j.lock.Path, entries)
	conflict, _ := errors.AsType[*lock.ConflictError](err)
	if err != nil && conflict == nil {
		return notScored(fmt.Errorf("nothing was approved, and the lock is as it was: %w", err))
	}
	r.LockDigest = locked.Digest
	for _, target := range j.targets {
		if entries[target.Name] != nil {
			j.gate.Forget(target)
		}
	}
	for i := range r.Targets {
		target := &r.Targets[i]
		target.Location = j.config.Locate(locked, target.Name)
		if conflict != nil && slices.Contains(conflict.Targets, target.Name) {
			target.Decision, target.Baseline, target.Next = report.NotScored, nil, "Run again, to start from the entry that is there now."
			target.Caveats = []string{"Nothing was pinned: the target's entry in the lock changed while this approval ran, and is kept."}
		} else if entries[target.Name] != nil {
			target.Next = fmt.Sprintf("Commit %s, and run `driftgate check` in CI.", locked.Path)
		}
	}
	return publish(c, r.Decide())
}

func enrolTargets(c *cli.Context) (*job, *report.Report, map[string]*lock.Entry, error) {
	j, err := newJob(c, selectLockedTargets, c.Bool("add"))
	if err != nil {
		return nil, nil, nil, err
	}
	if err := lock.CheckPinnable(j.lock.Path); err != nil {
		return nil, nil, nil, fmt.Errorf("the lock cannot be written: %w", err)
	}
	r, entries, err := enrol(c, j, "")
	return j, r, entries, err
}

// foldLog needs no key, as it sends nothing.
func foldLog(c *cli.Context) (*job, *report.Report, map[string]*lock.Entry, error) {
	j, names, err := openJob(c, selectLockedTargets)
	if err == nil {
		err = checkOutputs(c, j.files(c))
	}
	if err != nil {
		return nil, nil, nil, err
	}
	r, entries, err := j.gate.Fold(c.String("observations"), names, j.config, j.lock)
	return j, r, entries, err
}

// selectLockedTargets leaves out the targets that a template stands in for.
func selectLockedTargets(c *cli.Context, config *gate.Config) ([]string, error) {
	names, err := selectTargets(c, config)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return config.Targets[name].Template != "" })
	if len(names) == 0 {
		return nil, errors.New("nothing to approve: a target with a template is compared with that, not with the lock")
	}
	return names, nil
}

func enrol(c *cli.Context, j *job, seed string) (*report.Report, map[string]*lock.Entry, error) {
	approval := gate.Approval{Rounds: c.Int("rounds"), Every: c.Duration("every"), Seed: seed, Replace: strings.TrimSpace(c.String("replace"))}
	if approval.Every < 0 || approval.Every > 0 && approval.Rounds < 2 {
		return nil, nil, errors.New("--every is the wait between rounds: give a positive duration, with --rounds 2 or more")
	}
	if err := checkOutputs(c, j.files(c)); err != nil {
		return nil, nil, err
	}
	keepJournals(j.gate)
	defer showProgress(c, j.gate, len(j.targets))()
	report, entries := j.gate.Approve(c.Context, j.targets, approval)
	if c.IsSet("out") && len(entries) > 0 {
		// A template is saved at once, to a file that is known to be writable.
		j.gate.Forget(j.targets[0])
	}
	return report, entries, nil
}

// userCacheDir is replaced by tests.
var userCacheDir = os.UserCacheDir

// keepJournals lets approvals resume, unless the user has no cache folder, as in some containers.
func keepJournals(g *gate.Gate) {
	if folder, err := userCacheDir(); err == nil {
		g.Journals = filepath.Join(folder, "driftgate", "approvals")
	}
}
