// Package record is the observation log: windows that were saved to be judged or summed up later.
package record

import (
	"encoding/json"
	"slices"
	"time"

	"driftgate/checks"
	"driftgate/checks/baseline"
	"driftgate/checks/finding"
	"driftgate/gate/config"
	"driftgate/gate/report"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/reference"
)

// Version 2 added the line that starts a run, the declared endpoint's hash, the suite, and peers' baselines by family.
const Version = 2

// Window is a saved window. The log has one line for it, and then one for each observation.
type Window struct {
	Version  int
	Target   string
	Declared report.Declared
	Window   report.WindowInfo
	Source   report.Source
	ProbeSet string
	// Suite is the one that the run asked for. It is empty in version 1.
	Suite config.Suite
	// Decision, Findings and Signals are what the window gave when it was collected.
	Decision report.Decision
	Findings []report.Finding
	Signals  []finding.Signal
	// Baseline is set when the window was held against one, whose script Input names.
	Baseline *report.BaselineInfo
	// Input is stored in part: without the baselines that the lock and the templates hold.
	Input checks.Input
	// Lines counts the observation lines that were written, so that a loss shows.
	Lines int
}

// Covers reports whether the window ran the suite, or a larger one. The empty suite is the default.
func (w *Window) Covers(suite config.Suite) bool {
	size := map[config.Suite]int{config.QuickSuite: -1, config.FullSuite: 1}
	return w.Input.FullSuite || size[w.Suite] >= size[suite]
}

// Gravity ranks what the window found against its endpoint: zero for nothing, then a suspicion, then a rejection.
func (w *Window) Gravity() int {
	switch {
	case w.Decision == report.Rejected:
		return 2
	case w.Decision == report.NotScored && slices.ContainsFunc(w.Findings, report.Finding.Suspicious):
		return 1
	default:
		return 0
	}
}

// windowLine is the stored form of a [Window]. What the checks take may change; this may not, but with [Version].
type windowLine struct {
	Version  int                  `json:"version"`
	Target   string               `json:"target"`
	Declared report.Declared      `json:"declared"`
	Window   report.WindowInfo    `json:"window"`
	Source   report.Source        `json:"source"`
	ProbeSet string               `json:"probe_set"`
	Suite    config.Suite         `json:"suite,omitempty"`
	Decision report.Decision      `json:"decision"`
	Findings []report.Finding     `json:"findings,omitempty"`
	Signals  []finding.Signal     `json:"signals,omitempty"`
	Baseline *report.BaselineInfo `json:"baseline,omitempty"`
	Input    storedInput          `json:"input"`
	Lines    int                  `json:"lines"`
}

type storedInput struct {
	Model          string                 `json:"model"`
	API            apis.API               `json:"api"`
	AcceptedLabels []string               `json:"accepted_labels,omitempty"`
	Deployment     bool                   `json:"deployment,omitempty"`
	Script         families.Script        `json:"script"`
	Reference      *reference.Expectation `json:"reference,omitempty"`
	Paths          storedPaths            `json:"paths,omitzero"`
	Peers          []storedPeer           `json:"peers,omitempty"`
	Requests       []checks.OwnRequest    `json:"requests,omitempty"`
	Quick          bool                   `json:"quick,omitempty"`
	FullSuite      bool                   `json:"full_suite,omitempty"`
	Bank           bool                   `json:"bank,omitempty"`
	MinScore       float64                `json:"min_score,omitempty"`
	Alpha          float64                `json:"alpha"`
}

type storedPaths struct {
	Include []string `json:"include,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
}

// storedPeer has a baseline only if the lock had none.
type storedPeer struct {
	Name     string           `json:"name"`
	Baseline *baseline.Stored `json:"baseline,omitempty"`
}

// MarshalJSON writes the window's line.
func (w Window) MarshalJSON() ([]byte, error) {
	in := w.Input
	input := storedInput{
		Model: in.Model, API: in.API, AcceptedLabels: in.AcceptedLabels, Deployment: in.Deployment, Script: in.Script, Reference: in.Reference,
		Bank:  in.Bank && w.Version > 1,
		Paths: storedPaths{in.Paths.Include, in.Paths.Exclude}, Quick: in.Quick && w.Version > 1, FullSuite: in.FullSuite, MinScore: in.MinScore, Alpha: in.Alpha,
	}
	input.Requests = in.Requests
	for _, peer := range in.Peers {
		stored := storedPeer{Name: peer.Name}
		if peer.Baseline != nil {
			stored.Baseline = new(peer.Baseline.Store())
		}
		input.Peers = append(input.Peers, stored)
	}
	return json.Marshal(windowLine{w.Version, w.Target, w.Declared, w.Window, w.Source, w.ProbeSet, w.Suite, w.Decision, w.Findings, w.Signals, w.Baseline, input, w.Lines})
}

// decodeWindow reads a window's line of any version.
func decodeWindow(text []byte) (Window, error) {
	var l windowLine
	err := json.Unmarshal(text, &l)
	in := l.Input
	input := checks.Input{
		Model: in.Model, API: in.API, AcceptedLabels: in.AcceptedLabels, Deployment: in.Deployment, Script: in.Script, Reference: in.Reference,
		Bank:  in.Bank,
		Paths: checks.PathFilter{Include: in.Paths.Include, Exclude: in.Paths.Exclude},
		// Version 1 sent short prompts alone.
		Quick: in.Quick || l.Version == 1, Brief: l.Version == 1, FullSuite: in.FullSuite, MinScore: in.MinScore, Alpha: in.Alpha,
	}
	input.Requests = in.Requests
	for _, peer := range in.Peers {
		known := baseline.Known{Name: peer.Name}
		if peer.Baseline != nil && err == nil {
			known.Baseline, err = peer.Baseline.Load(l.Window.StartedAt)
		}
		input.Peers = append(input.Peers, known)
	}
	return Window{l.Version, l.Target, l.Declared, l.Window, l.Source, l.ProbeSet, l.Suite, l.Decision, l.Findings, l.Signals, l.Baseline, input, l.Lines}, err
}

// Start is written before a target is probed, so that a run that is killed leaves a trace.
type Start struct {
	Version int `json:"version"`
	// Target is empty for a run that ended before it knew its targets.
	Target string    `json:"target"`
	At     time.Time `json:"run_started_at"`
}

// observationLine names its window, so that lines from two writers cannot be mixed up.
type observationLine struct {
	Window string `json:"window"`
	probes.Observation
}
