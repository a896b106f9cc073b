package main

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"driftgate/gate"
	"driftgate/gate/report"
	"driftgate/reporters"
)

const evidenceFlag = "evidence"

// Evidence holds prompts and replies, so only its owner may read it.
const privateFolder, privateFile = 0o700, 0o600

// wantEvidence checks the folder, if one is asked for, and has the gate fill it when the run ends.
func (j *job) wantEvidence(c *cli.Context) error {
	folder := c.String(evidenceFlag)
	if folder == "" {
		return nil
	}
	others := j.files(c)
	for _, format := range reporters.Formats() {
		others = append(others, c.String(format.Name))
	}
	if err := prepareEvidence(folder, others); err != nil {
		return fmt.Errorf("--evidence %s: %w", folder, err)
	}
	j.gate.Evidence = &gate.Evidence{Deliver: func(r *report.Report, cases []report.Case) error {
		files, err := reporters.Evidence(r, cases)
		if err != nil {
			return err
		}
		written, err := writeEvidence(folder, files)
		if err == nil && written != folder {
			r.Warnings = append(r.Warnings, fmt.Sprintf("something else was put in %s during this run, so its evidence is in %s", folder, written))
		}
		return err
	}}
	return nil
}

// prepareEvidence leaves an empty, private and writable folder, so that a usage error after it does not spoil the next try.
func prepareEvidence(folder string, others []string) error {
	if folder == toStdout {
		return errors.New("evidence is a folder: name one")
	}
	for _, other := range others {
		if other != "" && other != toStdout && within(other, folder) {
			return fmt.Errorf("this run also uses %s: name a folder for the evidence alone", other)
		}
	}
	if err := os.MkdirAll(filepath.Dir(filepath.Clean(folder)), 0o755); err != nil {
		return err
	}
	if err := os.MkdirAll(folder, privateFolder); err != nil {
		return err
	}
	if entries, err := os.ReadDir(folder); err != nil {
		return err
	} else if len(entries) > 0 {
		return errors.New("the folder is not empty, and evidence is never mixed or overwritten: name a new one")
	}
	if err := os.Chmod(folder, privateFolder); err != nil {
		return err
	}
	return checkWritable(filepath.Join(folder, "writable"))
}

// within reports whether a file is the folder or lies below it, though neither may exist yet.
func within(file, folder string) bool {
	file, _ = filepath.Abs(resolved(file))
	folder, _ = filepath.Abs(folder)
	for ; !sameFile(file, folder); file = filepath.Dir(file) {
		if file == filepath.Dir(file) {
			return false
		}
	}
	return true
}

// writeEvidence returns the folder that it filled. That is a new one beside the given one, if another run got there first.
func writeEvidence(folder string, files []reporters.EvidenceFile) (string, error) {
	entries, err := os.ReadDir(folder)
	if err == nil && len(entries) == 0 {
		// The first file claims the folder, as only one run can create it.
		if err = createIn(folder, files[:1]); err == nil {
			return folder, createIn(folder, files[1:])
		}
	}
	folder = filepath.Clean(folder)
	beside, tempErr := os.MkdirTemp(filepath.Dir(folder), filepath.Base(folder)+"-")
	if tempErr != nil {
		return "", errors.Join(err, tempErr)
	}
	return filepath.Clean(beside), createIn(beside, files)
}

func createIn(folder string, files []reporters.EvidenceFile) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, f := range files {
		if err := root.MkdirAll(path.Dir(f.Path), privateFolder); err != nil {
			return err
		}
		file, err := root.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, privateFile)
		if err != nil {
			return err
		}
		_, err = file.Write(f.Content)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}
