// Package location points reports at lines of files.
package location

import (
	"os"
	"path/filepath"

	"driftgate/gate/report"
)

// Of gives a line of a file as code scanning wants it: relative to the
// repository that holds it, or else to the working directory.
func Of(path string, line int) *report.Location {
	if line == 0 {
		return nil
	}
	absolute, _ := filepath.Abs(path)
	root, _ := os.Getwd()
	for folder := filepath.Dir(absolute); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, ".git")); err == nil {
			root = folder
			break
		}
	}
	if relative, err := filepath.Rel(root, absolute); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	return &report.Location{File: filepath.ToSlash(path), Line: line}
}
