package gate

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"

	"driftgate/gate/config"
	"driftgate/gate/internal/opening"
	"driftgate/gate/lock"
	"driftgate/gate/record"
	"driftgate/gate/report"
)

// FileKind is one of the files that driftgate stores, in the words of a message.
type FileKind string

// Kinds of file.
const (
	LockFile      FileKind = "a lock"
	ConfigFile    FileKind = "a config"
	LogFile       FileKind = "an observation log"
	TemplateFile  FileKind = "a template"
	ReferenceFile FileKind = "a reference"
	ReportFile    FileKind = "a JSON report"
	RequestsFile  FileKind = "a file of requests"
)

// Opening returns the start of a file as trimmed UTF-8. blank is set if writing to the path can lose nothing.
func Opening(path string) (start []byte, blank bool, err error) {
	start, err = opening.Of(path)
	info, _ := os.Stat(path)
	return start, len(start) == 0 && (info == nil || !info.Mode().IsRegular() || info.Size() <= opening.Size), err
}

// KindOf tells what a file is by its default name or by its opening, so that a damaged or
// newer one is known too. It is empty for any other file, and for one that does not exist.
func KindOf(path string) (FileKind, error) {
	if kind, named := map[string]FileKind{lock.DefaultName: LockFile, config.DefaultName: ConfigFile}[filepath.Base(path)]; named {
		return kind, nil
	}
	start, err := opening.Of(path)
	if err != nil {
		return "", err
	}
	has := func(pattern string) bool { return regexp.MustCompile(pattern).Match(start) }
	isJSON := bytes.HasPrefix(start, []byte("{"))
	switch {
	case len(start) == 0:
		return "", nil
	case record.StartsLike(start):
		return LogFile, nil
	case report.StartsLike(start):
		return ReportFile, nil
	case config.StartsLike(start):
		return ConfigFile, nil
	case isJSON && has(`"targets":\s*\{`):
		return LockFile, nil
	case isJSON && has(`"checkpoint":\s*\{`) && has(`"approved_at":`):
		return TemplateFile, nil
	case isJSON && has(`"origin":`) && has(`"files":\s*\{`):
		return ReferenceFile, nil
	case isJSON && has(`\A[^\n]*"(messages|contents|input|custom_id)"\s*:`):
		return RequestsFile, nil
	default:
		return "", nil
	}
}
