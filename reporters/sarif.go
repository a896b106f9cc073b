package reporters

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/owenrumney/go-sarif/v2/sarif"

	"driftgate/checks"
	"driftgate/checks/finding"
	"driftgate/gate/report"
)

// The tighter of GitHub's and GitLab's limits.
const (
	sarifDescriptionLength = 1024
	sarifMessageLength     = 2048
)

// sarifTarget is a target's record in the log's properties. It stands outside the
// runs because a target that was not scored may have none.
type sarifTarget struct {
	Name     string          `json:"name"`
	Decision report.Decision `json:"decision"`
	Identity report.Identity `json:"identity"`
	Reason   string          `json:"reason,omitempty"`
	Caveats  []string        `json:"caveats,omitempty"`
	Next     string          `json:"next,omitempty"`
}

func writeSARIF(w io.Writer, r *report.Report) error {
	log, err := sarif.New(sarif.Version210)
	if err != nil {
		return err
	}
	targets := make([]sarifTarget, len(r.Targets))
	for i, t := range allTargets(r) {
		targets[i] = sarifTarget{t.Name, t.Decision, t.Identity, Plain(reason(t)), t.Caveats, t.Next}
	}
	log.Properties = sarif.Properties{"decision": r.Decision, "source": r.Source, "origin": origin(r), "targets": targets}
	for _, planned := range planRuns(r) {
		log.AddRun(sarifRun(r, planned))
	}
	return encodeJSON(w, log)
}

func sarifRun(r *report.Report, planned plannedRun) *sarif.Run {
	run := sarif.NewRun(*sarif.NewTool(sarif.NewVersionedDriver("driftgate", r.Driftgate)))
	run.AutomationDetails = &sarif.RunAutomationDetails{ID: &planned.category}
	invocation := &sarif.Invocation{
		ExecutionSuccessful: new(len(r.Gaps) == 0 && !slices.ContainsFunc(planned.targets, unsettled)),
	}
	run.Invocations = []*sarif.Invocation{invocation}
	notify := func(text string) {
		invocation.ToolExecutionNotifications = append(invocation.ToolExecutionNotifications,
			&sarif.Notification{Level: "error", Message: sarifMessage(text)})
	}
	for _, gap := range r.Gaps {
		notify(gap)
	}
	for _, t := range planned.targets {
		if t.Window.Outage != nil {
			notify(t.Name + ": " + outage(t.Window.Outage))
		}
		for _, f := range problems(r, t) {
			addRule(run, f.Rule) // before its result, which takes the rule's index
			run.AddResult(sarifResult(r, t, f))
		}
	}
	if len(run.Tool.Driver.Rules) == 0 {
		addRule(run, incompleteRule) // GitHub requires a rule, even without results.
	}
	return run
}

func addRule(run *sarif.Run, id string) {
	rule := run.AddRule(id)
	if rule.ShortDescription != nil {
		return
	}
	// A saved report may name a rule that this version lacks. Its id must then do.
	record, _ := checks.RuleByID(id)
	text := func(text string) *sarif.MultiformatMessageString {
		return sarif.NewMultiformatMessageString(clip(Plain(cmp.Or(text, id)), sarifDescriptionLength))
	}
	rule.ShortDescription, rule.FullDescription, rule.Help = text(record.Summary), text(record.Reason), text(record.Remedy)
	rule.DefaultConfiguration = &sarif.ReportingConfiguration{Level: sarifLevel(record.Default)}
}

func sarifResult(r *report.Report, t *report.Target, f report.Finding) *sarif.Result {
	// The fingerprint leaves out lines and figures, so an alert survives both changing.
	fingerprint := sha256.Sum256(fmt.Appendf(nil, "%q%q%q", t.Name, f.Rule, f.Subject))
	location := &sarif.Location{LogicalLocations: []*sarif.LogicalLocation{{Name: new(Plain(t.Name)), Kind: new("resource")}}}
	if at := t.Location; at != nil {
		line := max(at.Line, 1)
		location.PhysicalLocation = sarif.NewPhysicalLocation().
			WithArtifactLocation(sarif.NewSimpleArtifactLocation(fileURI(at.File))).
			WithRegion(sarif.NewSimpleRegion(line, line).WithStartColumn(1).WithEndColumn(2))
	}
	text := fmt.Sprintf("%s: %s. %s", t.Name, strings.TrimSuffix(statement(f), "."), identity(r, t))
	return sarif.NewRuleResult(f.Rule).
		WithLevel(sarifLevel(f.Action)).
		WithMessage(sarifMessage(text)).
		WithLocations([]*sarif.Location{location}).
		WithPartialFingerPrints(map[string]any{"primaryLocationLineHash": fmt.Sprintf("%x:1", fingerprint[:8])})
}

func sarifLevel(action finding.Action) string {
	switch action {
	case finding.Reject:
		return "error"
	case finding.Warn:
		return "warning"
	default:
		return "note"
	}
}

// sarifMessage escapes square brackets, which make links in a SARIF message.
func sarifMessage(text string) *sarif.Message {
	escaped := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(Plain(text))
	return sarif.NewTextMessage(clip(escaped, sarifMessageLength))
}

func fileURI(file string) string {
	uri := url.URL{Path: strings.TrimPrefix(file, "./")}
	if filepath.IsAbs(file) {
		uri = url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(file, "/")}
	}
	return uri.String()
}

func readSARIF(written []byte) ([]stamp, error) {
	var log struct {
		Properties struct{ Targets []sarifTarget }
	}
	if err := json.Unmarshal(written, &log); err != nil {
		return nil, err
	}
	var stamps []stamp
	for _, t := range log.Properties.Targets {
		stamps = append(stamps, stamp{Plain(t.Name), Plain(t.Identity.Declared.Model), string(t.Decision)})
	}
	return stamps, nil
}
