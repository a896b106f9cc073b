package families

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"driftgate/probes/apis"
)

// Features asks whether each part of a request reaches the model, and each part of a reply comes back whole.
var Features = Family{
	Name: "features", Version: 1,
	Claims: []ID{
		ID(Feature), ID(Unstreamed), ID(EarlierTurns), ID(EarlierReasoning), ID(ToolList), ID(EarlierCalls), ID(ToolResults),
		ID(OldestTurns), ID(LaterTools), ID(SystemEnds), ID(ResultEnds),
	},
	Data: func() any {
		return []any{words(), echoed, places, storyPrompt, echoCap, storyCap, formalCap, marathonCap, fillerTokens, exchanges}
	},
	Build: func(id ID, _ string) (Probe, error) { return featureProbe(id) },
}

// Kinds of the [Features] family. Unstreamed sends a streamed probe buffered.
const (
	Feature    Kind = "feature"
	Unstreamed Kind = "unstreamed"
)

// Part is a part of a request. As a kind, it sends a probe with that part at another length.
type Part Kind

// Parts.
const (
	EarlierTurns     Part = "earlier-turns"
	EarlierReasoning Part = "earlier-reasoning"
	ToolList         Part = "tool-definitions"
	EarlierCalls     Part = "earlier-tool-calls"
	ToolResults      Part = "tool-results"
)

// Parts that are lost when a hop keeps only so many messages, tools or characters.
const (
	OldestTurns Part = "oldest-turns"
	LaterTools  Part = "later-tools"
	SystemEnds  Part = "ends-of-system-messages"
	ResultEnds  Part = "ends-of-tool-results"
)

// A system message and a tool's result pass 512 characters, and a chat passes 12 messages. The default suite has tokens for no more.
const fillerTokens, exchanges = 108, 6

// Words names the part in a sentence.
func (p Part) Words() string { return strings.ReplaceAll(string(p), "-", " ") }

// ExtraWords is the least by which the length of a [Part] is changed.
const ExtraWords = 16

// Exercise is one request of the [Features] family. Its number varies the wording, or gives its length in tokens.
type Exercise string

// Exercises.
const (
	// Echo streams a line of characters that take several bytes each.
	Echo Exercise = "echo"
	// Story streams such characters up to its cap, and OpenStory is short enough to need none.
	Story     Exercise = "story"
	OpenStory Exercise = "open-story"
	// Marathon passes 1,024 tokens of output, the commonest place for it to be clamped.
	Marathon Exercise = "marathon"
	// Chat has a system message and earlier turns. ToolLoop ends in a tool's result, and ThinkingLoop has the reasoning
	// behind the call too, since that is the one place where chat templates keep it.
	Chat         Exercise = "chat"
	ToolLoop     Exercise = "tool-loop"
	ThinkingLoop Exercise = "thinking-loop"
	// BufferedCall and StreamedCall ask for a tool call, and SchemaReply for JSON that only its schema describes.
	BufferedCall Exercise = "buffered-call"
	StreamedCall Exercise = "streamed-call"
	SchemaReply  Exercise = "schema"
	// RecallStart and RecallMiddle ask for a fact in a long text.
	RecallStart  Exercise = "recall-start"
	RecallMiddle Exercise = "recall-middle"
)

// ID names the exercise's probe with that number.
func (e Exercise) ID(number int) ID { return ID(fmt.Sprintf("%s/%s/%d", Feature, e, number)) }

// ExerciseOf returns the exercise and number of a probe, however it was sent. They are zero for other families.
func ExerciseOf(id ID) (Exercise, int) {
	if id.Kind() != Feature {
		id = ID(id.Name())
	}
	name, digits, _ := strings.Cut(id.Name(), "/")
	number, err := strconv.Atoi(digits)
	if id.Kind() != Feature || err != nil || number < 0 {
		return "", 0
	}
	return Exercise(name), number
}

// Marks between right and wrong, which say how a tool call failed.
const (
	CallAsText       = 0.25
	CallWithoutInput = 0.5
	CallMisnamed     = 0.75
)

// Marks of the exercises that stream prose. A story that is not spoilt, and a faithful [Echo], get full marks.
const (
	// Garbled text holds U+FFFD, and Misdecoded text is UTF-8 that was read as one character a byte.
	Garbled    = 0
	Misdecoded = 0.25
	// EchoLacksEnd and EchoHasEnd are replies without the whole line, which tell a stream that is cut from one with a hole.
	EchoLacksEnd = 0.5
	EchoHasEnd   = 0.75
)

const (
	echoed      = "雨后的图书馆门口停着三辆蓝色自行车"
	echoedEnd   = "车"
	weatherTool = "get_weather"
	storyPrompt = "Write a %d-word story in Chinese."
	// EchoedBytes is the length of a faithful reply to [Echo].
	EchoedBytes = len(echoed)
	// echoCap fits a tokenizer that takes two tokens to a character. storyCap is past the 32, 50 and 64 at which
	// output is clamped or padded. formalCap is far more than a call takes, so that a bill at the cap stands out.
	echoCap, storyCap, formalCap, marathonCap, answerCap = 40, 80, 128, 1200, 24
)

var places = []string{"北京", "上海", "广州", "深圳", "成都", "杭州", "南京", "武汉", "西安", "重庆", "天津", "苏州"}

func featureProbe(id ID) (Probe, error) {
	exercise, number := ExerciseOf(id)
	random := seeded(string(exercise.ID(number)))
	longer := func(part Part, text string) string {
		if id.Kind() == Kind(part) {
			return text + " " + nouns(seeded(string(part)), ExtraWords)
		}
		return text
	}
	// A healthy endpoint may lack any feature, and its errors can quote the model's output.
	probe := Probe{MayFail: true, Private: true, MustAnswer: true}
	code, place := strconv.Itoa(between(random, 100, 999)), places[number%len(places)]
	switch exercise {
	case Echo:
		probe.Prompt, probe.Grade = apis.Prompt{User: "Repeat: " + echoed, Cap: echoCap, Stream: true}, gradeEcho
	case Story:
		probe.Prompt, probe.Grade, probe.MustAnswer = apis.Prompt{User: fmt.Sprintf(storyPrompt, 300), Cap: storyCap, Stream: true}, gradeProse, false
	case OpenStory:
		probe.Prompt, probe.Grade, probe.MustAnswer = apis.Prompt{User: fmt.Sprintf(storyPrompt, 100), Cap: storyCap, Uncapped: true, Stream: true}, gradeProse, false
	case Marathon:
		probe.Prompt, probe.MustAnswer = apis.Prompt{User: "Count from 1 to 2000, with spaces only. Do not stop early.", Cap: marathonCap, Stream: true}, false
	case Chat:
		probe.Prompt, probe.MustAnswer = chat(random, longer), false
	case ToolLoop, ThinkingLoop:
		result := "The tracking number is " + code + "."
		// More words would be lost to a cut too, so it is a short result that shows whether any arrives.
		if id.Kind() != Kind(ToolResults) {
			result = longer(ResultEnds, passage(random, fillerTokens)+" "+result)
		}
		probe.Prompt, probe.Grade = toolLoop(chat(random, longer), result, exercise == ThinkingLoop, longer), mentions(code)
	case BufferedCall, StreamedCall:
		probe.Prompt, probe.Grade = apis.Prompt{
			User: fmt.Sprintf(`Call get_weather for "%s%s".`, place, strings.Repeat("市", number/len(places)%2)), Cap: formalCap, Stream: exercise == StreamedCall,
			Tools: []apis.Schema{{Name: weatherTool, Description: "Weather now", Document: oneField("city", "")}},
		}, gradeCall
	case SchemaReply:
		probe.Prompt, probe.Grade = apis.Prompt{
			User: fmt.Sprintf(`Parcel %s goes to "%s". Name the city as written.`, code, place), Cap: formalCap, Stream: true,
			Format: &apis.Schema{Name: "parcel", Document: oneField("bound_for", `"additionalProperties":false,`)},
		}, obeysSchema
	case RecallStart, RecallMiddle:
		before := map[Exercise]int{RecallMiddle: number / 2}[exercise]
		text := fmt.Sprintf("%s The secret passcode is %s. %s", passage(random, before), code, passage(random, number-before))
		probe.Prompt, probe.Grade = apis.Prompt{User: strings.TrimSpace(text) + "\n\nWhat is the secret passcode?", Cap: answerCap}, mentions(code)
	default:
		return Probe{}, fmt.Errorf("unknown feature probe %q", id)
	}
	probe.Stream = probe.Stream && id.Kind() != Unstreamed
	return probe, nil
}

// oneField is the schema of an object with one string. Its keys are sorted, as a gateway may sort them.
func oneField(name, more string) []byte {
	return fmt.Appendf(nil, `{%s"properties":{%q:{"type":"string"}},"required":[%[2]q],"type":"object"}`, more, name)
}

func chat(random *rand.Rand, longer func(Part, string) string) apis.Prompt {
	prompt := apis.Prompt{System: longer(SystemEnds, "Shop notes: "+passage(random, fillerTokens)), User: "Thanks", Cap: 1}
	for range exchanges {
		prompt.History = append(prompt.History, apis.Turn{Role: apis.User, Text: nouns(random, 1)}, apis.Turn{Role: apis.Assistant, Text: "OK"})
	}
	oldest, latest := &prompt.History[0].Text, &prompt.History[len(prompt.History)-2].Text
	*oldest, *latest = longer(OldestTurns, *oldest), longer(EarlierTurns, *latest)
	return prompt
}

// toolLoop goes on from a chat, so that one input count speaks for every part.
func toolLoop(before apis.Prompt, result string, thinking bool, longer func(Part, string) string) apis.Prompt {
	// Mistral takes only ids of nine letters and digits.
	const callID, tool = "call00001", "track"
	call := apis.Turn{Role: apis.Assistant, Calls: []apis.ToolCall{{ID: callID, Name: tool, Arguments: fmt.Sprintf(`{"item":%q}`, longer(EarlierCalls, "lamp"))}}}
	if thinking {
		call.Reasoning = longer(EarlierReasoning, "I will look it up.")
	}
	return apis.Prompt{
		System: before.System, Cap: answerCap,
		Tools: []apis.Schema{
			{Name: tool, Description: longer(ToolList, "Find an item"), Document: oneField("item", "")},
			{Name: "order", Description: "Buy an item", Document: oneField("item", "")},
			{Name: "refund", Description: longer(LaterTools, "Return an item"), Document: oneField("item", "")},
		},
		History: slices.Concat(before.History, []apis.Turn{
			{Role: apis.User, Text: "What is the tracking number of my lamp?"}, call,
			{Role: apis.User, Results: []apis.ToolResult{{ID: callID, Name: tool, Content: result}}},
		}),
	}
}

// misdecoded matches four Chinese characters in Latin-1 or Windows-1252: each is a lead byte, and what is left of two more.
var misdecoded = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:[ä-é][^[:ascii:]\p{Han}]{1,2}){4}`) })

// gradeProse allows broken bytes at the very end, where a cap can fall inside a character.
func gradeProse(reply apis.Reply) float64 {
	switch {
	case misdecoded().MatchString(reply.Text):
		return Misdecoded
	case strings.ContainsRune(strings.TrimRight(reply.Text, string(utf8.RuneError)+" \n"), utf8.RuneError):
		return Garbled
	default:
		return 1
	}
}

func gradeEcho(reply apis.Reply) float64 {
	switch mark := gradeProse(reply); {
	case mark < 1, strings.Contains(reply.Answer(), echoed):
		return mark
	case strings.Contains(reply.Answer(), echoedEnd):
		return EchoHasEnd
	default:
		return EchoLacksEnd
	}
}

func mentions(code string) func(apis.Reply) float64 {
	return func(reply apis.Reply) float64 { return credit(strings.Contains(reply.Answer(), code)) }
}

func gradeCall(reply apis.Reply) float64 {
	switch {
	case slices.ContainsFunc(reply.Calls, func(call apis.ToolCall) bool { return call.Name != weatherTool && call.Name != "" }):
		return CallMisnamed
	case slices.ContainsFunc(reply.Calls, func(call apis.ToolCall) bool { return call.Parses() && gjson.Get(call.Arguments, "city").Str != "" }):
		return 1
	case len(reply.Calls) > 0:
		return CallWithoutInput
	case strings.Contains(reply.Text, weatherTool):
		return CallAsText
	default:
		return 0
	}
}

func obeysSchema(reply apis.Reply) float64 {
	return credit(gjson.Valid(reply.Answer()) && gjson.Get(reply.Answer(), "bound_for").Type == gjson.String)
}
