package reporters

// The files of --evidence. They are the only output that holds the text of requests and replies.

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"

	"driftgate/checks"
	"driftgate/gate/report"
	"driftgate/probes"
	"driftgate/probes/apis"
)

// EvidenceFile is one file of an evidence folder. Its path has only letters, digits, dashes, slashes and one dot.
type EvidenceFile struct {
	Path    string
	Content []byte
}

const (
	// A finding's plainest exhibits get files of their own, and the first of those a row in the summary. findings.json names them all.
	filedExhibits, summarisedExhibits = 20, 4
	// summarisedCharges keeps the summary to a page.
	summarisedCharges = 6
	// excerptLength is how many bytes of a reply's text a row shows.
	excerptLength = 80
	// millisecondTime is what a vendor's logs are searched by.
	millisecondTime = "2006-01-02 15:04:05.000"
)

// Evidence returns the files for a run: an index, which comes first, and a folder for each target that has findings.
func Evidence(r *report.Report, cases []report.Case) ([]EvidenceFile, error) {
	var index markdown
	index.line("# Evidence from driftgate\n")
	index.line("Each folder is for one vendor. Read it before you send it: it holds prompts and replies.\n")
	index.table("Target", "Decision", "Folder")
	files := []EvidenceFile{{Path: "index.md"}}
	for i, c := range cases {
		if len(c.Charges) == 0 {
			index.row(c.Target.Name, outcome(r, c.Target.Decision), "no findings")
			continue
		}
		d := dossier{Case: c, report: r, folder: folderName(i+1, c.Target.Name), filed: map[*probes.Transcript]string{}}
		if err := d.write(); err != nil {
			return nil, err
		}
		index.row(c.Target.Name, outcome(r, c.Target.Decision), d.folder)
		files = append(files, d.files...)
	}
	index.line("\nMade by %s.", origin(r))
	files[0].Content = index.Bytes()
	return files, nil
}

var notInFolderName = regexp.MustCompile(`[^a-z0-9]+`)

// folderName starts with a number, so that no two targets share one and none is a device's name.
func folderName(number int, target string) string {
	const longest = 48
	name := notInFolderName.ReplaceAllString(strings.ToLower(target), "-")
	return strings.TrimRight(fmt.Sprintf("%d-%s", number, strings.TrimLeft(name[:min(len(name), longest)], "-")), "-")
}

// dossier is one target's folder.
type dossier struct {
	report.Case
	report *report.Report
	folder string
	files  []EvidenceFile
	// filed holds the path of each exchange that has files, without their endings.
	filed map[*probes.Transcript]string
}

// chargeFile and exhibitFile are the form of findings.json.
type chargeFile struct {
	report.Finding
	Exact    bool          `json:"exact"`
	Exhibits []exhibitFile `json:"observations"`
}

type exhibitFile struct {
	Probe     probes.ID   `json:"probe"`
	At        time.Time   `json:"at"`
	RequestID string      `json:"request_id,omitempty"`
	ReplyID   string      `json:"reply_id,omitempty"`
	Billed    *apis.Usage `json:"billed,omitempty"`
	Input     int         `json:"expected_input,omitempty"`
	Expected  string      `json:"expected,omitempty"`
	Observed  string      `json:"observed"`
	Files     string      `json:"files,omitempty"`
}

func (d *dossier) add(name string, content []byte) {
	d.files = append(d.files, EvidenceFile{path.Join(d.folder, name), content})
}

func (d *dossier) addJSON(name string, value any) error {
	content, err := json.MarshalIndent(value, "", "  ")
	d.add(name, append(content, '\n'))
	return err
}

func (d *dossier) write() error {
	var charges []chargeFile
	for _, charge := range d.Charges {
		listed := chargeFile{Finding: charge.Finding, Exact: charge.Exact, Exhibits: []exhibitFile{}}
		for i, e := range charge.Exhibits {
			if i < filedExhibits {
				if err := d.file(e.Observation); err != nil {
					return err
				}
			}
			expected, observed := d.contrast(e)
			listed.Exhibits = append(listed.Exhibits, exhibitFile{e.Probe, e.At, e.RequestID, e.ReplyID, e.Usage, e.ExpectedInput, expected, observed, d.filed[e.Transcript]})
		}
		charges = append(charges, listed)
	}
	d.add("summary.md", d.summary(charges))
	return d.addJSON("findings.json", charges)
}

// file writes an exchange once. Replies that an approval resumed from have no text.
func (d *dossier) file(o probes.Observation) error {
	t := o.Transcript
	if t == nil || d.filed[t] != "" {
		return nil
	}
	name := fmt.Sprintf("requests/%03d", len(d.filed)+1)
	d.filed[t] = name
	d.add(name+".sh", curlScript(t))
	return d.addJSON(name+".json", struct {
		At           time.Time         `json:"at"`
		Request      any               `json:"request"`
		Status       int               `json:"status"`
		ReplyHeaders map[string]string `json:"reply_headers"`
		Reply        any               `json:"reply"`
	}{o.At, document(t.Body), t.Status, t.ReplyHeaders, document(t.Reply)})
}

// document keeps JSON readable, and anything else, such as a stream, as a string.
func document(text string) any {
	if json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return text
}

// contrast words what was expected of a reply, if that is known, and what came.
func (d *dossier) contrast(e checks.Exhibit) (expected, observed string) {
	switch {
	case !e.OK():
		return "a reply", e.Failure.Message
	case e.ExpectedInput > 0:
		return count(e.ExpectedInput, "input token"), fmt.Sprintf("%s billed (%+d)", number(e.Usage.Input), e.Usage.Input-e.ExpectedInput)
	case e.Departure != nil:
		peer := d.Expected[e.Probe]
		expected = likeliest(e.Departure.Approved.Top, e.Transcript, peer.Transcript)
		if expected == "" {
			expected = quoted(peer.Transcript)
		}
		expected = join("; ", expected, fmt.Sprintf("a distance from approval of up to %.2f", e.Departure.Honest))
		return expected, join("; ", said(e.Observation), fmt.Sprintf("a distance of %.2f", e.Departure.Gap))
	case e.Usage != nil:
		return "", join("; ", said(e.Observation), fmt.Sprintf("billed %d in and %d out, under a cap of %d", e.Usage.Input, e.Usage.Output, e.Sent.Cap), affix("named ", e.Label, ""))
	default:
		return "", join("; ", said(e.Observation), "no usage")
	}
}

func said(o probes.Observation) string {
	if o.Top != nil {
		return likeliest(o.Top, o.Transcript)
	}
	return quoted(o.Transcript)
}

func quoted(t *probes.Transcript) string {
	if t == nil {
		return ""
	}
	return fmt.Sprintf("%q", clip(t.Text, excerptLength))
}

func (d *dossier) summary(charges []chargeFile) []byte {
	var doc markdown
	t := d.Target
	doc.line("# Evidence on %s: %s\n", t.Name, outcome(d.report, t.Decision))
	doc.line("We asked for %s from %s to %s UTC (%s).\n", declared(t),
		t.Window.StartedAt.UTC().Format(time.DateTime), t.Window.EndedAt.UTC().Format(time.DateTime), count(t.Window.Requests, "request"))
	if t.Baseline != nil {
		doc.line("Expected values come from the model's known counts, or from a baseline: %s.\n", describeBaseline(t.Baseline))
	}
	if note := sourceNote(d.report); note != "" {
		doc.line("> %s\n", note)
	}
	shown := gravestCharges(charges)
	for _, charge := range shown {
		doc.charge(charge)
	}
	if rest := len(charges) - len(shown); rest > 0 {
		doc.line("`findings.json` has %s.\n", count(rest, "more finding"))
	}
	if len(d.filed) > 0 {
		doc.line("## Reproduce it\n")
		doc.line("Each `requests/N.json` holds a request and its reply, and `requests/N.sh` sends that request again with curl:\n")
		doc.line("    API_KEY=your-key sh requests/001.sh\n")
		doc.line("A script names any other variable that it needs. A fault on part of the traffic takes several tries to show.\n")
	}
	doc.line("Made by %s.", origin(d.report))
	return doc.Bytes()
}
