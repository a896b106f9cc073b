package families

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"driftgate/probes/apis"
)

// Setting is what surrounds a script's prompts. The zero value is nothing.
type Setting string

// Settings. Each is the kind of its probes' ids.
const (
	// InConversation varies the prompts as real traffic does, by their [Condition] values.
	InConversation Setting = "conversation"
	// AfterPassage puts a few hundred tokens before each prompt, and reads several of the reply's.
	// A change to how positions are encoded stands out most there: on short prompts it is
	// too small, and after thousands of tokens an honest engine's rounding is as large.
	AfterPassage Setting = "passage"
	// AfterLongInput puts [Script.Length] tokens before each prompt.
	AfterLongInput Setting = "long"
)

// Requests names the setting's requests, in a phrase that follows "answers" or "replies".
func (s Setting) Requests() string {
	return map[Setting]string{InConversation: "in conversations", AfterPassage: "after a passage of text", AfterLongInput: "after long input"}[s]
}

// Condition is one way in which requests differ, and that a gateway can route by.
type Condition string

// Conditions.
const (
	WhenStreamed Condition = "streamed"
	WithSystem   Condition = "system"
	WithTurns    Condition = "turns"
	WithTools    Condition = "tools"
	// WhenSampled goes only with logprobs, which sampling does not move, and WithRoom only with lists, which end by themselves.
	WhenSampled Condition = "sampled"
	WithRoom    Condition = "room"
)

// Conditions lists every condition.
func Conditions() []Condition {
	return []Condition{WhenStreamed, WithSystem, WithTurns, WithTools, WhenSampled, WithRoom}
}

// Kind names the requests that meet the condition, as a noun phrase.
func (c Condition) Kind() string {
	return map[Condition]string{
		WhenStreamed: "streams", WithSystem: "system messages", WithTurns: "earlier turns", WithTools: "tools",
		WhenSampled: "sampled requests", WithRoom: "high output caps",
	}[c]
}

// Requests names the requests that meet the condition, or those that do not.
func (c Condition) Requests(met bool) string {
	phrases := map[Condition][2]string{
		WhenStreamed: {"is streamed", "is not streamed"},
		WithSystem:   {"has a system message", "has no system message"},
		WithTurns:    {"has earlier turns", "has no earlier turns"},
		WithTools:    {"has tools", "has no tools"},
		WhenSampled:  {"has a temperature above 0", "has temperature 0"},
		WithRoom:     {"has a high output cap", "has a low output cap"},
	}[c]
	if met {
		return "when a request " + phrases[0]
	}
	return "when a request " + phrases[1]
}

// layouts has a bit for each condition. Every condition is met by half of the eight, every two that go
// together are independent, and the first four already meet each one twice, so that few probes find and name any.
var layouts = [...]int{0b001111, 0b111001, 0b110110, 0b000101, 0b001010, 0b110011, 0b111100, 0b000000}

func conditionsAt(index int, mode Kind) []Condition {
	var met []Condition
	for bit, condition := range Conditions() {
		suits := (condition != WhenSampled || mode == Logprobs) && (condition != WithRoom || mode == Items)
		if suits && layouts[index%len(layouts)]>>bit&1 == 1 {
			met = append(met, condition)
		}
	}
	return met
}

// Conditions lists the conditions that the prompt at index meets.
func (s Script) Conditions(index int) []Condition {
	if s.Setting != InConversation {
		return nil
	}
	return conditionsAt(index, s.Mode)
}

const (
	passageWords, passageTokensRead = 600, 8
	// Streams of one token cannot show whether they arrive whole.
	streamedCap = 6
	// roomyCap is as high as apps set, and still affordable if a model runs on.
	roomyCap = 512
)

// Conversation is behaviour prompts in the shapes that real requests have.
var Conversation = Family{
	Name: "conversation", Version: 1, Claims: []ID{ID(InConversation), ID(AfterPassage)},
	Data: func() any { return []any{words(), layouts, passageWords, passageTokensRead, streamedCap, roomyCap} },
	Build: func(id ID, _ string) (Probe, error) {
		base := ID(id.Name())
		probe, err := behaviourProbe(base)
		seed, number, _ := strings.Cut(base.Name(), "/")
		index, badIndex := strconv.Atoi(number)
		if err != nil || badIndex != nil || index < 0 {
			return Probe{}, fmt.Errorf("unknown conversation probe %q", id)
		}
		// An endpoint may lack a feature, or logprobs beside it. Approval then drops the prompt.
		probe.MayFail = true
		if Setting(id.Kind()) == AfterPassage {
			probe.User = passage(seeded(seed), passageWords) + "\n\n" + probe.User
			probe.Cap, probe.Logprobs = passageTokensRead, passageTokensRead
			return probe, nil
		}
		converse(&probe.Prompt, conditionsAt(index, base.Kind()), seeded(string(id)))
		return probe, nil
	},
}

func converse(prompt *apis.Prompt, conditions []Condition, random *rand.Rand) {
	topic, trait := pick(random, words().Nouns), pick(random, words().Adjectives)
	prompt.System = ""
	for _, condition := range conditions {
		switch condition {
		case WhenStreamed:
			prompt.Stream, prompt.Cap = true, max(prompt.Cap, streamedCap)
		case WhenSampled:
			prompt.Sampled = true
		case WithRoom:
			prompt.Cap = roomyCap
		case WithSystem:
			prompt.System = fmt.Sprintf("You help the customers of a %s shop. Be brief.", topic)
		case WithTurns:
			prompt.History = []apis.Turn{
				{Role: apis.User, Text: fmt.Sprintf("Is the %s %s in stock?", trait, topic)},
				{Role: apis.Assistant, Text: fmt.Sprintf("Yes, %d are left.", between(random, 2, 9))},
			}
		case WithTools:
			// No prompt calls for it, so the reply stays text. Its keys are sorted, as a gateway may sort them.
			prompt.Tools = []apis.Schema{{
				Name: "cancel_order", Description: "Cancel an order",
				Document: []byte(`{"properties":{"id":{"type":"integer"}},"required":["id"],"type":"object"}`),
			}}
		}
	}
}

// passage is plain sentences of about count tokens, as every word in the lists is one.
func passage(random *rand.Rand, count int) string {
	// Each sentence has eight words and a full stop.
	const sentenceTokens = 9
	links := []string{"near", "behind", "under", "beside", "with", "like", "without", "inside"}
	sentences := make([]string, (count+sentenceTokens-1)/sentenceTokens)
	for i := range sentences {
		set := words()
		sentences[i] = fmt.Sprintf("The %s %s is %s the %s %s.",
			pick(random, set.Adjectives), pick(random, set.Nouns), pick(random, links), pick(random, set.Adjectives), pick(random, set.Nouns))
	}
	return strings.Join(sentences, " ")
}
