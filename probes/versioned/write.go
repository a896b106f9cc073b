package versioned

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"
)

// Encode indents a value for a readable diff. Each line but the first starts with prefix.
func Encode(value any, prefix string) ([]byte, error) {
	var document bytes.Buffer
	encoder := json.NewEncoder(&document)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, " ")
	err := encoder.Encode(value)
	return document.Bytes(), err
}

// Replace writes a file in one step, so that an interrupted write leaves the old one whole.
// It follows links. An existing file keeps its permissions, and a new one obeys the umask.
func Replace(path string, content []byte) error {
	path, mode, err := destination(path)
	if err != nil {
		return err
	}
	return atomicwriter.WriteFile(path, content, mode)
}

// CheckReplaceable makes the file's folder, and fails where [Replace] would.
func CheckReplaceable(path string) error {
	_, _, err := destination(path)
	return err
}

// mostLinks is how many links Linux follows in one path.
const mostLinks = 40

// Resolve returns the one absolute name of a file that need not exist yet, even behind a link.
func Resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	// missing is the end of the path, which does not exist.
	missing := ""
	for links := 0; links <= mostLinks; {
		found, err := filepath.EvalSymlinks(path)
		if !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
			return filepath.Join(found, missing), err
		}
		target, err := os.Readlink(path)
		if err != nil {
			path, missing = filepath.Dir(path), filepath.Join(filepath.Base(path), missing)
			continue
		}
		if !filepath.IsAbs(target) {
			folder, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				return "", err
			}
			target = filepath.Join(folder, target)
		}
		path, links = target, links+1
	}
	return "", &fs.PathError{Op: "resolve", Path: path, Err: errors.New("too many links")}
}

func destination(path string) (resolved string, mode fs.FileMode, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", 0, err
	}
	if resolved, err = Resolve(path); err != nil {
		return "", 0, err
	}
	// A trial file shows both that the folder takes one, and what the umask leaves of its mode.
	trial := filepath.Join(filepath.Dir(resolved), ".tmp-"+rand.Text())
	if mode, err = modeOf(trial, os.O_CREATE|os.O_EXCL); err != nil {
		return "", 0, &fs.PathError{Op: "write in", Path: filepath.Dir(resolved), Err: errors.Unwrap(err)}
	}
	if err := os.Remove(trial); err != nil {
		return "", 0, err
	}
	if existing, err := modeOf(resolved, 0); !errors.Is(err, fs.ErrNotExist) {
		return resolved, existing, err
	}
	return resolved, mode, nil
}

// modeOf opens a file for writing, and leaves its content alone.
func modeOf(path string, flags int) (fs.FileMode, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|flags, 0o666)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	return info.Mode().Perm(), nil
}
