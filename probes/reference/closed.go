package reference

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"sync"

	"driftgate/probes/modelname"
)

// Claude's vocabularies are not published.
const (
	claude3  = "Claude 3"
	claude47 = "Claude 4.7"
)

// claudeDeltas come from the Python package ctok 1.3.0 (Sander Land, MIT), which reconstructs Claude's counts.
var claudeDeltas = map[string]map[string]int{
	claude3:  {"digits": 12, "chinese": 23, "russian": 17, "hindi": 19, "thai": 21, "vietnamese": 16, "georgian": 12, "emoji": 18},
	claude47: {"digits": 12, "chinese": 22, "russian": 16, "hindi": 18, "thai": 20, "vietnamese": 18, "georgian": 11, "emoji": 17},
}

// What makers add to the input in modes that a request can ask for, from recorded bills.
const (
	// Claude up to 4.6 adds 17 tokens for adaptive thinking, and 28 or 29 for a thinking budget.
	claudeThinking = 29
	// Claude 4.7 added 35 or 36.
	claudeTaskBudget = 40
	// The one bill on record has 1,531 more.
	gptProMode = 1700
	// OpenRouter's presets hold the user's own system prompt. They get the room of the longest chat templates.
	storedPrompt = 300
)

// closedEntry ties the names of closed models to a vocabulary. Versions are listed, since a later one may count otherwise.
type closedEntry struct {
	entry
	// claude is a key of claudeDeltas, in place of an artifact.
	claude          string
	slack, thinking int
}

func closedIndex() []closedEntry {
	const (
		claudeTier = `(haiku|sonnet|opus|fable)`
		claudeTail = `(-v\d)?(-\d{8}|-latest)?(-v\d)?(-thinking)?`
		gptTail    = `(-(mini|nano|sol|terra|luna|astra|codex|max|chat|latest|pro))*` + snapshot
		geminiTail = `-(pro|flash|flash-lite)(-(preview|exp|latest|thinking|\d\d-\d\d|\d\d-\d{4}|00\d))*`
	)
	// Hello is 8, 14 and 9 by ctok, and one newer model billed 2 more. A system message costs its text and up to 1 more.
	// No probe was counted live, so each range has 3 to spare and each delta 1 either way.
	claude := func(family, names string, hello, system, thinking int) closedEntry {
		const spare = 3
		e := entry{names: `claude-(` + names + `)` + claudeTail, hello: Range{hello, hello + spare}, shortSystem: Range{hello + system, hello + system + 1 + spare}}
		return closedEntry{entry: e, claude: family, slack: 1, thinking: thinking}
	}
	return []closedEntry{
		claude(claude3, `(3([.-][57])?|4([.-][0156])?)-`+claudeTier+`|`+claudeTier+`-(3([.-][57])?|4([.-][0156])?)`, 8, 2, claudeThinking),
		claude(claude47, `opus-4[.-]8|`+claudeTier+`-5([.-][0-6])?`, 9, 3, 0),
		claude(claude47, `opus-4[.-]7`, 14, 3, 0),
		// Recorded bills are the text and 6, or 10 with a system message. Chat models frame a message in one more.
		{entry: entry{"o200k", `gpt-(5\.[1-6]|6(\.[0-3])?)` + gptTail + `|gpt-5(-codex|-chat|-pro)` + gptTail, Range{7, 9}, Range{12, 14}, false}},
		// Google's SDK counts these with Gemma's vocabularies. Recorded bills are the text and up to 1 a message.
		{entry: entry{"gemma3", `gemini-(2[.-][05]|3([.-][015])?)` + geminiTail, Range{1, 4}, Range{2, 7}, false}, slack: 1},
	}
}

func (e closedEntry) expectation() Expectation {
	expected := Expectation{Family: e.claude, Source: "ctok 1.3.0", Deltas: maps.Clone(claudeDeltas[e.claude]), Hello: e.hello, ShortSystem: e.shortSystem, AnyTemplate: true}
	if e.claude == "" {
		expected = e.entry.expectation()
	}
	expected.Slack, expected.Thinking = e.slack, e.thinking
	return expected
}

// Maker is a maker of closed models.
type Maker struct {
	// Models names them together, such as "Claude".
	Models string
	// Vocabularies are the families that it has used.
	Vocabularies []string
	// CapsThinking is set when its API counts thinking within the output cap.
	CapsThinking bool

	names *regexp.Regexp
}

var makers = sync.OnceValue(func() []Maker {
	return []Maker{
		{"Claude", []string{claude3, claude47}, true, regexp.MustCompile(`^claude-(\d|haiku|sonnet|opus|fable)`)},
		{"GPT", []string{"o200k", "cl100k"}, true, regexp.MustCompile(`^((chat)?gpt-[4-9]|o[1-9](-mini|-pro|-preview)?` + snapshot + `$)`)},
		{"Gemini", []string{"Gemma 3"}, false, regexp.MustCompile(`^gemini-`)},
		{"Grok", nil, false, regexp.MustCompile(`^grok-([3-9]|code)`)},
	}
})

// MakerOf knows a closed model's maker by its name, also in a version whose counts are unknown.
func MakerOf(model string) (Maker, bool) {
	name := modelname.Parse(model).WithoutEffort().Model
	if i := slices.IndexFunc(makers(), func(m Maker) bool { return m.names.MatchString(name) }); i >= 0 {
		return makers()[i], true
	}
	return Maker{}, false
}

var modes = sync.OnceValue(func() (m struct{ thinking, taskBudget, pro *regexp.Regexp }) {
	m.thinking = regexp.MustCompile(`(?i)thinking|reasoning`)
	m.taskBudget = regexp.MustCompile(`"task_budget"`)
	m.pro = regexp.MustCompile(`(?i)"mode":"pro"|gpt-[\w.-]+-pro\b`)
	return m
})

// ForRequest is [ForModel] with room for what the maker adds in the modes that the
// name or the extra body fields ask for. Unasked, the same tokens are a hidden prompt.
func ForRequest(model string, body map[string]any) (Expectation, bool) {
	expected, known := ForModel(model)
	// A body that cannot be encoded is never sent.
	request, _ := json.Marshal([]any{model, body})
	if name := modelname.Parse(model); modes().thinking.Match(request) || name != name.WithoutEffort() {
		expected = expected.WhileThinking()
	}
	if expected.Family == claude47 && modes().taskBudget.Match(request) {
		expected = expected.allowing(claudeTaskBudget)
	}
	if expected.Family == "o200k" && modes().pro.Match(request) {
		expected = expected.allowing(gptProMode)
	}
	if body["preset"] != nil {
		expected = expected.allowing(storedPrompt)
		expected.Exact = nil
	}
	return expected, known
}
