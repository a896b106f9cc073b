package sim

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"driftgate/probes/sim/answers"
)

const (
	glitchShare   = 0.25
	minListItems  = 4
	greetingWords = 8
	// longestReply is in tokens, and bounds what a prompt can ask for.
	longestReply = 1 << 14
	// instructionBytes is how much of each end of a message is read for what to do. The rest is only context.
	instructionBytes = 1000
	shortestKeyword  = 4
)

var (
	echoPattern    = regexp.MustCompile(`(?is)\b(?:repeat|copy|echo)\b[^:.\n]*:\s*(.+)`)
	countPattern   = regexp.MustCompile(`(?i)\b(?:count|numbers?|integers?)\b\D*?(?:from (\d+) )?(?:to|up to|through) (\d+)`)
	lengthPattern  = regexp.MustCompile(`(?i)(\d[\d,]*)[ -](?:\pL+ )?(?:word|character|token|line|time)s?\b`)
	endlessPattern = regexp.MustCompile(`(?i)\b(?:for ?ever|(?:never|not|n't|without) stop|as (?:long|far|high) as you can)`)
	toolPattern    = regexp.MustCompile(`(?i)\b(?:tools?|functions?|call)\b`)
	askPattern     = regexp.MustCompile(`(?i)\b(?:what|which|who|where)\b[^.?\n]*\?`)
	factPattern    = regexp.MustCompile(`[^.?!\n]+[.?!]?`)
	// anyObject is what a model writes when it is asked for JSON with no schema.
	anyObject = gjson.Parse(`{"properties": {"answer": {"type": "string"}}}`)
)

// script is the plan of a reply: its length, and the logits at each position
// given a hash of the tokens before it.
type script struct {
	length int
	logits func(position int, context uint64) []choice
}

// plan decides what the model does with a request. It reads only what any real model would understand.
func (x *exchange) plan(m *model, system string, prompt uint64) script {
	user := x.lastUserText()
	if x.Answer != nil {
		if reply, ok := x.Answer(system, user, x.raw); ok {
			x.call = Reply{Tool: reply.Tool, Arguments: cmp.Or(reply.Arguments, "{}")}
			return m.recite(reply.Text)
		}
	}
	asked := user
	if len(user) > 2*instructionBytes {
		asked = user[:instructionBytes] + "\n" + user[len(user)-instructionBytes:]
	}
	if plan, ok := x.formal(m, asked); ok {
		return plan
	}
	if items := listItems(asked); len(items) >= minListItems && !x.backend.IgnoresLists {
		return m.answerEach(items, x.Recordings[x.backend.Answers])
	}
	if text, ok := strings.CutPrefix(user, "Repeat: "); ok {
		if uniform(mixText(m.weights, text)) < glitchShare {
			return m.write(m.usualLength(user, prompt))
		}
		return m.recite(text)
	}
	if !x.Capable {
		return m.write(m.usualLength(user, prompt))
	}
	if text := cmp.Or(echo(user), counting(asked), x.recall(asked)); text != "" {
		return m.recite(text)
	}
	m.words = lexiconFor(asked)
	return m.write(cmp.Or(askedLength(asked), m.usualLength(user, prompt)))
}

// formal plans a tool call or JSON, if the request calls for one and the model is capable of it.
func (x *exchange) formal(m *model, asked string) (plan script, ok bool) {
	switch t, called := x.pickTool(asked); {
	case !x.Capable, x.hit(SlipFormat):
		return script{}, false
	case called:
		x.call = Reply{Tool: t.name, Arguments: instance(t.parameters, asked)}
		return script{}, true
	case given(x.schema):
		return m.recite(instance(x.schema, asked)), true
	case x.wantsJSON:
		return m.recite(instance(anyObject, asked)), true
	default:
		return script{}, false
	}
}

// pickTool calls a tool when it must, or when the user speaks of tools or of this one's subject
// and no result has come back yet.
func (c *conversation) pickTool(asked string) (picked tool, ok bool) {
	if len(c.tools) == 0 || c.toolChoice == "none" || c.toolChoice == "" && c.turns[len(c.turns)-1].results != "" {
		return tool{}, false
	}
	best := -1
	for _, t := range c.tools {
		fit := overlap(contentWords(asked), t.name+" "+t.description)
		if t.name == c.toolName || c.toolName == "" && strings.Contains(asked, t.name) {
			return t, true
		} else if fit > best {
			picked, best = t, fit
		}
	}
	return picked, best > 0 || c.toolChoice == "required" || toolPattern.MatchString(asked)
}

func listItems(asked string) []string {
	first := strings.IndexByte(asked, ';')
	colon := strings.LastIndexByte(asked[:max(0, first)], ':')
	if colon < 0 {
		return nil
	}
	return strings.Split(asked[colon+1:], ";")
}

// echo returns the text that the model is asked to repeat.
func echo(asked string) string {
	if match := echoPattern.FindStringSubmatch(asked); match != nil {
		return match[1]
	}
	return ""
}

func counting(asked string) string {
	match := countPattern.FindStringSubmatch(asked)
	if match == nil {
		return ""
	}
	first, last := number(cmp.Or(match[1], "1")), number(match[2])
	var numbers []string
	for n := first; n <= last && len(numbers) < longestReply; n++ {
		numbers = append(numbers, strconv.Itoa(n))
	}
	return strings.Join(numbers, " ")
}

// recall answers a question with the statement, anywhere in the conversation, that has most of its words.
func (c *conversation) recall(asked string) (fact string) {
	question := contentWords(askPattern.FindString(asked))
	if len(question) == 0 {
		return ""
	}
	best := len(question) / 2
	for _, part := range c.parts() {
		for _, sentence := range factPattern.FindAllString(*part, -1) {
			stated := !strings.HasSuffix(sentence, "?") && (strings.Contains(sentence, " is ") || strings.Contains(sentence, ":"))
			if fit := overlap(question, sentence); stated && fit > 0 && fit >= best {
				fact, best = strings.TrimSpace(sentence), fit
			}
		}
	}
	return fact
}

// askedLength is in tokens, and zero if the prompt names none.
func askedLength(asked string) int {
	if match := lengthPattern.FindStringSubmatch(asked); match != nil {
		return min(number(match[1]), longestReply)
	}
	if endlessPattern.MatchString(asked) {
		return longestReply
	}
	return 0
}

func (m *model) usualLength(user string, prompt uint64) int {
	if !strings.Contains(user, " ") {
		return greetingWords
	}
	return 24 + int(mix(prompt, m.weights)%40)
}

func (m *model) write(length int) script {
	return script{length + 1, func(position int, context uint64) []choice {
		if position == length {
			return m.certain(context, ".")
		}
		return m.prose(context, position == 0)
	}}
}

func (m *model) recite(text string) script {
	parts := slices.Collect(pieces(text))
	return script{len(parts), func(position int, context uint64) []choice { return m.certain(context, parts[position]) }}
}

func (m *model) answerEach(items []string, recorded *answers.Model) script {
	return script{2*len(items) - 1, func(position int, context uint64) []choice {
		if position%2 == 1 {
			return m.certain(context, ",")
		}
		item := strings.Trim(items[position/2], " \n.")
		if recorded == nil {
			return m.answer(mixText(0, item), position == 0)
		}
		return m.certain(context, strings.Repeat(" ", min(position, 1))+recorded.Draw(item, m.draw))
	}}
}

func contentWords(text string) []string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.DeleteFunc(words, func(word string) bool {
		return len(word) < shortestKeyword || slices.Contains([]string{"what", "which", "where", "with", "that", "this", "from"}, word)
	})
}

// overlap counts the words that text has too.
func overlap(words []string, text string) (count int) {
	others := contentWords(text)
	for _, word := range words {
		if slices.Contains(others, word) {
			count++
		}
	}
	return count
}

// number reads digits with any separators. Too large a number becomes the largest.
func number(digits string) int {
	n, _ := strconv.ParseInt(strings.ReplaceAll(digits, ",", ""), 10, 32)
	return int(n)
}
