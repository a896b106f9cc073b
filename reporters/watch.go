package reporters

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"driftgate/checks/finding"
	"driftgate/gate/report"
)

// watchFile is the status file that driftmon's badge readers take.
type watchFile struct {
	Version   int             `json:"version"`
	Kind      string          `json:"kind"`
	Level     string          `json:"level"`
	Verdict   finding.Verdict `json:"verdict"`
	UpdatedAt int64           `json:"updatedAt"`
	Message   string          `json:"message"`
	Subject   watchSubject    `json:"subject"`
	Window    string          `json:"window"`
	Signals   []watchSignal   `json:"signals"`
	Caveats   []string        `json:"caveats"`
}

type watchSubject struct {
	Provider   string          `json:"provider"`
	Model      string          `json:"model"`
	Checkpoint watchCheckpoint `json:"checkpoint"`
}

type watchCheckpoint struct {
	Name        string `json:"name"`
	Fingerprint string `json:"fingerprint"`
}

type watchSignal struct {
	Channel  finding.Channel  `json:"channel"`
	Verdict  finding.Movement `json:"verdict"`
	Observed string           `json:"observed"`
	Expected string           `json:"expected"`
	Detail   string           `json:"detail"`
}

type watchLevel struct {
	verdict finding.Verdict
	level   string
}

// watchLevels runs from the mildest verdict to the gravest.
var watchLevels = [...]watchLevel{
	{finding.Stable, "ok"},
	{finding.InfraChange, "info"},
	{finding.Insufficient, "warn"},
	{finding.ConfigChange, "warn"},
	{finding.GrayCandidate, "warn"},
	{finding.CheckpointChange, "critical"},
}

func gravity(verdict finding.Verdict) int {
	return slices.IndexFunc(watchLevels[:], func(l watchLevel) bool { return l.verdict == verdict })
}

// templateVerdict is insufficient unless the template check ran and either settled or saw a change.
func templateVerdict(t *report.Target) (finding.Verdict, string) {
	for _, c := range t.Checks {
		if c.Name != "template" {
			continue
		}
		open := c.Status == report.Unscored && gravity(c.Verdict) < gravity(finding.Insufficient)
		if open || c.Status == report.Skipped || gravity(c.Verdict) < 0 {
			return finding.Insufficient, c.Summary
		}
		return c.Verdict, c.Summary
	}
	return finding.Insufficient, "the template check did not run"
}

func writeWatch(w io.Writer, r *report.Report) error { return encodeJSON(w, watchStatus(r)) }

func watchStatus(r *report.Report) watchFile {
	file := watchFile{
		Version: 1, Kind: "behavior-watch", Verdict: finding.Insufficient, UpdatedAt: r.EndedAt.UnixMilli(),
		Message: "no target was checked", Signals: []watchSignal{},
	}
	var caveats []string
	if len(r.Targets) > 0 {
		t := slices.MaxFunc(byGravity(r), func(a, b *report.Target) int {
			first, _ := templateVerdict(a)
			second, _ := templateVerdict(b)
			return cmp.Compare(gravity(first), gravity(second))
		})
		file.describe(r, t)
		if caveats = t.Caveats; len(r.Targets) > 1 {
			caveats = fleetCaveats(allTargets(r))
		}
	}
	if len(r.Gaps) > 0 && gravity(file.Verdict) < gravity(finding.Insufficient) {
		file.Verdict, file.Message = finding.Insufficient, Plain(r.Gaps[0])
	}
	file.Level = watchLevels[gravity(file.Verdict)].level
	// The format has one subject and no field for a decision, so the caveats carry every target's.
	file.Caveats = []string{}
	for _, t := range allTargets(r) {
		file.Caveats = append(file.Caveats, Plain(fmt.Sprintf("%s: %s. %s", t.Name, t.Decision, identity(r, t))))
	}
	for _, caveat := range slices.Concat(r.Gaps, caveats) {
		file.Caveats = append(file.Caveats, Plain(caveat))
	}
	return file
}

func (file *watchFile) describe(r *report.Report, t *report.Target) {
	verdict, summary := templateVerdict(t)
	file.Verdict, file.Window = verdict, Plain(t.Window.ID)
	file.Message = Plain(join(": ", t.Name+" "+outcome(r, t.Decision), summary))
	file.Subject = watchSubject{Provider: Plain(t.Identity.Declared.Host), Model: Plain(t.Identity.Declared.Model)}
	if b := t.Baseline; b != nil {
		file.Subject.Checkpoint = watchCheckpoint{Plain(b.Checkpoint), Plain(strings.Join(b.Fingerprints, ","))}
	}
	for _, s := range t.Signals {
		file.Signals = append(file.Signals, watchSignal{s.Channel, s.Movement, Plain(s.Observed), Plain(s.Expected), Plain(s.Detail)})
	}
}

func verifyWatch(written []byte, r *report.Report) error {
	var file watchFile
	if err := json.Unmarshal(written, &file); err != nil {
		return fmt.Errorf("the report cannot be read back: %w", err)
	}
	if want := watchStatus(r); file.Subject != want.Subject || file.Verdict != want.Verdict || file.Level != want.Level {
		return fmt.Errorf("the report says %q is %q (%q), but should say %q is %q (%q)",
			file.Subject.Model, file.Verdict, file.Level, want.Subject.Model, want.Verdict, want.Level)
	}
	for i, t := range allTargets(r) {
		want := Plain(fmt.Sprintf("%s: %s. Declared %s;", t.Name, t.Decision, declared(t)))
		if i >= len(file.Caveats) || !strings.HasPrefix(file.Caveats[i], want) {
			return fmt.Errorf("the report does not say %q", want)
		}
	}
	return nil
}
