package gate

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// locate gives a line of a file as code scanning wants it: relative to the
// repository that holds it, or else to the working directory.
func locate(path string, line int) *Location {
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
	return &Location{File: filepath.ToSlash(path), Line: line}
}

// inOrder lists names by their lines.
func inOrder(lines map[string]int) []string {
	return slices.SortedFunc(maps.Keys(lines), func(a, b string) int { return cmp.Or(lines[a]-lines[b], cmp.Compare(a, b)) })
}
