package gate

import (
	"driftgate/gate/config"
	"driftgate/gate/lock"
	"driftgate/gate/record"
	"driftgate/gate/report"
)

// Names that have moved, kept until their callers are renamed.
type (
	CheckReport  = report.Check
	Decision     = report.Decision
	Declared     = report.Declared
	Finding      = report.Finding
	HopChange    = report.HopChange
	Report       = report.Report
	TargetReport = report.Target
	WindowInfo   = report.WindowInfo
	Settings     = config.Settings
	Waiver       = config.Waiver
	Window       = record.Window
)

// Constants that have moved.
const (
	Admitted             = report.Admitted
	Rejected             = report.Rejected
	NotScored            = report.NotScored
	DefaultSuite         = config.DefaultSuite
	FullSuite            = config.FullSuite
	DefaultAlpha         = config.DefaultAlpha
	DefaultCheckTokens   = config.DefaultCheckTokens
	DefaultApproveTokens = config.DefaultApproveTokens
)

// Entry is [lock.Entry]. It is a type of its own only while callers use info.
type Entry lock.Entry

func (e *Entry) info() *report.BaselineInfo { return (*lock.Entry)(e).Info() }

// Pin is [lock.Pin].
func Pin(path string, entries map[string]*Entry) (*lock.Lock, error) {
	stored := map[string]*lock.Entry{}
	for name, entry := range entries {
		stored[name] = (*lock.Entry)(entry)
	}
	return lock.Pin(path, stored)
}

// Template is the entry of a [lock.Template].
type Template struct{ Entry *Entry }

// NewTemplate is [lock.NewTemplate].
func NewTemplate(name, fingerprint string, approved *Entry) (Template, error) {
	template, err := lock.NewTemplate(name, fingerprint, (*lock.Entry)(approved))
	return Template{(*Entry)(template.Entry)}, err
}
