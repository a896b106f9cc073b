package main

import (
	"os"
	"path/filepath"
)

// Commands that run in this process keep their journals out of the user's cache folder.
func init() {
	userCacheDir = func() (string, error) { return filepath.Join(os.TempDir(), "driftgate-test-cache"), nil }
}
