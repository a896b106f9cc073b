package reference

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// folder is a model's files on disk.
type folder string

func (f folder) read(ctx context.Context, name string, limit int64) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return readFile(filepath.Join(string(f), name), limit)
}

func (f folder) rankFiles() []string {
	// The pattern is constant and well formed, which rules out Glob's only error.
	names, _ := fs.Glob(os.DirFS(string(f)), "*.tiktoken")
	return names
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// readFile reads a regular file of at most limit bytes.
func readFile(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > limit:
		return nil, tooLarge(path, limit)
	}
	return os.ReadFile(path)
}

func tooLarge(name string, limit int64) error {
	return fmt.Errorf("%s is larger than the limit of %d MiB", name, limit>>20)
}
