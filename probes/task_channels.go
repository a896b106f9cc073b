package probes

import (
	"fmt"
	"image/color"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// Schema is a named JSON Schema, for a tool's arguments or a whole reply.
type Schema struct {
	Name, Description string
	// Text and Number name its two required fields.
	Text, Number string
}

// newSchema draws field names that no prompt mentions, so that only a schema that arrived can be met.
func newSchema(random *rand.Rand) *Schema {
	words := sample(random, frozen().Adjectives, 2)
	return &Schema{Name: "record_stock", Description: "Record an item and its count", Text: words[0] + "_item", Number: words[1] + "_count"}
}

func (s *Schema) document() object {
	return object{
		"type": "object", "required": []string{s.Text, s.Number}, "additionalProperties": false,
		"properties": object{s.Text: object{"type": "string"}, s.Number: object{"type": "integer"}},
	}
}

// function declares the schema as a tool, under the API's name for its arguments.
func (s *Schema) function(argumentsField string) object {
	return object{"name": s.Name, "description": s.Description, argumentsField: s.document()}
}

// strict is the schema as both of OpenAI's APIs take a reply's format.
func (s *Schema) strict() object {
	return object{"name": s.Name, "strict": true, "schema": s.document()}
}

// admits looks at form alone, as it is the channel that is graded.
func (s *Schema) admits(text string) bool {
	value, err := parseJSON([]byte(text))
	number := value.Get(s.Number)
	return err == nil && len(value.Map()) == 2 && value.Get(s.Text).Type == gjson.String &&
		number.Type == gjson.Number && number.Num == math.Trunc(number.Num)
}

func stockLine(random *rand.Rand) string {
	return fmt.Sprintf("the item %s with a count of %d.", pick(random, frozen().Nouns), between(random, 11, 99))
}

// toolTask leaves the choice to the model, because some models refuse a forced one.
func toolTask(random *rand.Rand) Probe {
	tool := newSchema(random)
	return Probe{User: "Call the tool to record " + stockLine(random), Tool: tool, Cap: 128, Grade: func(reply Reply) float64 {
		return credit(reply.tool == tool.Name) * max(halfCredit, credit(tool.admits(reply.arguments)))
	}}
}

func schemaTask(random *rand.Rand) Probe {
	format := newSchema(random)
	return Probe{User: "Give as JSON " + stockLine(random), Format: format, Cap: 64, Grade: func(reply Reply) float64 {
		return credit(format.admits(reply.answer()))
	}}
}

func visionTask(random *rand.Rand) Probe {
	const full = 255
	paints := map[string]color.Color{
		"red": color.RGBA{R: full, A: full}, "green": color.RGBA{G: 160, A: full}, "blue": color.RGBA{B: full, A: full},
		"yellow": color.RGBA{R: full, G: full, A: full}, "black": color.Black, "white": color.White,
	}
	want := sample(random, slices.Sorted(maps.Keys(paints)), 3)
	return Probe{
		User:       "Name the colors of the three stripes from left to right. Three words only.",
		Attachment: stripes(color.Palette{paints[want[0]], paints[want[1]], paints[want[2]]}),
		Cap:        32,
		Grade: func(reply Reply) float64 {
			words := runsOf(strings.ToLower(reply.answer()), unicode.IsLetter)
			return credit(slices.Equal(slices.DeleteFunc(words, func(word string) bool { return paints[word] == nil }), want))
		},
	}
}

func documentTask(random *rand.Rand) Probe {
	number := strconv.Itoa(between(random, 100_000, 999_999))
	return Probe{
		User: "What is the invoice number in this document? Reply with the number only.", Attachment: onePage("Invoice " + number), Cap: 32,
		Grade: func(reply Reply) float64 { return credit(strings.Contains(reply.answer(), number)) },
	}
}

func longTask(random *rand.Rand) Probe {
	// The list is about 500 tokens where a number is two. Where it is five, enough of it fits the cap.
	const asked, enough, longCap = 250, 100, 600
	first := between(random, 100, 999-asked)
	return Probe{
		User: fmt.Sprintf("Write every number from %d to %d, separated by spaces, and nothing else.", first, first+asked-1),
		Cap:  longCap,
		Grade: func(reply Reply) float64 {
			counted := 0
			for _, number := range runsOf(reply.answer(), unicode.IsDigit) {
				if number == strconv.Itoa(first+counted) {
					counted++
				}
			}
			whole := float64(counted) / asked
			// A list that ran into the cap that was sent, and no lower one, is as long as it could be.
			if reply.finish == FinishLength && (reply.usage == nil || reply.usage.Output >= longCap*9/10) {
				whole = float64(counted) / enough
			}
			return min(1, whole)
		},
	}
}
