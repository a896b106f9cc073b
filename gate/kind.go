package gate

import (
	"bufio"
	"bytes"
	"os"
	"path/filepath"
	"regexp"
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
)

// KindOf tells what a file is by its default name or by its opening, so that a damaged or
// newer one is known too. It is empty for any other file, and for one that does not exist.
func KindOf(path string) (FileKind, error) {
	if kind, named := map[string]FileKind{DefaultLock: LockFile, DefaultConfig: ConfigFile}[filepath.Base(path)]; named {
		return kind, nil
	}
	if info, _ := os.Stat(path); info == nil || !info.Mode().IsRegular() {
		return "", nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	start := bytes.TrimSpace(sniff(bufio.NewReaderSize(file, sniffedBytes)))
	has := func(pattern string) bool { return regexp.MustCompile(pattern).Match(start) }
	isJSON := bytes.HasPrefix(start, []byte("{"))
	switch {
	case len(start) == 0:
		return "", nil
	case startsLikeLog(start):
		return LogFile, nil
	case startsLikeReport(start):
		return ReportFile, nil
	case IsConfig(start):
		return ConfigFile, nil
	case isJSON && has(`"targets":\s*\{`):
		return LockFile, nil
	case isJSON && has(`"checkpoint":\s*\{`) && has(`"probe_set":`):
		return TemplateFile, nil
	case isJSON && has(`"origin":`) && has(`"files":\s*\{`):
		return ReferenceFile, nil
	default:
		return "", nil
	}
}
