package families

import (
	"encoding/json"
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

	"driftgate/probes/apis"
	"driftgate/probes/transport"
)

// stockSchema is an object of one text and one number.
type stockSchema struct{ Text, Number string }

const stockTool = "record_stock"

// newSchema draws field names that no prompt mentions, so that only a schema that arrived can be met.
func newSchema(random *rand.Rand) stockSchema {
	names := sample(random, words().Adjectives, 2)
	return stockSchema{Text: names[0] + "_item", Number: names[1] + "_count"}
}

type object = map[string]any

func (s stockSchema) declared() apis.Schema {
	// Maps of strings always encode.
	document, _ := json.Marshal(object{
		"type": "object", "required": []string{s.Text, s.Number}, "additionalProperties": false,
		"properties": object{s.Text: object{"type": "string"}, s.Number: object{"type": "integer"}},
	})
	return apis.Schema{Name: stockTool, Description: "Record an item and its count", Document: document}
}

// admits looks at form alone, as it is the channel that is graded.
func (s stockSchema) admits(text string) bool {
	value, err := transport.ParseJSON([]byte(text))
	number := value.Get(s.Number)
	return err == nil && len(value.Map()) == 2 && value.Get(s.Text).Type == gjson.String &&
		number.Type == gjson.Number && number.Num == math.Trunc(number.Num)
}

func stockLine(random *rand.Rand) string {
	return fmt.Sprintf("the item %s with a count of %d.", pick(random, words().Nouns), between(random, 11, 99))
}

// toolTask leaves the choice to the model, because some models refuse a forced one.
func toolTask(random *rand.Rand) Probe {
	tool := newSchema(random)
	return Probe{
		Prompt: apis.Prompt{User: "Call the tool to record " + stockLine(random), Tools: []apis.Schema{tool.declared()}, Cap: 128},
		Grade: func(reply apis.Reply) float64 {
			return credit(reply.FirstCall().Name == stockTool) * max(halfCredit, credit(tool.admits(reply.FirstCall().Arguments)))
		},
	}
}

func schemaTask(random *rand.Rand) Probe {
	format := newSchema(random)
	return Probe{
		Prompt: apis.Prompt{User: "Give as JSON " + stockLine(random), Format: new(format.declared()), Cap: 64},
		Grade: func(reply apis.Reply) float64 {
			return credit(format.admits(reply.Answer()))
		},
	}
}

func visionTask(random *rand.Rand) Probe {
	const full = 255
	paints := map[string]color.Color{
		"red": color.RGBA{R: full, A: full}, "green": color.RGBA{G: 160, A: full}, "blue": color.RGBA{B: full, A: full},
		"yellow": color.RGBA{R: full, G: full, A: full}, "black": color.Black, "white": color.White,
	}
	want := sample(random, slices.Sorted(maps.Keys(paints)), 3)
	return Probe{
		Prompt: apis.Prompt{
			User:        "Name the colors of the three stripes from left to right. Three words only.",
			Attachments: stripes(color.Palette{paints[want[0]], paints[want[1]], paints[want[2]]}),
			Cap:         32,
		},
		Grade: func(reply apis.Reply) float64 {
			named := runsOf(strings.ToLower(reply.Answer()), unicode.IsLetter)
			return credit(slices.Equal(slices.DeleteFunc(named, func(word string) bool { return paints[word] == nil }), want))
		},
	}
}

func documentTask(random *rand.Rand) Probe {
	number := strconv.Itoa(between(random, 100_000, 999_999))
	return Probe{
		Prompt: apis.Prompt{
			User:        "What is the invoice number in this document? Reply with the number only.",
			Attachments: onePage("Invoice " + number),
			Cap:         32,
		},
		Grade: func(reply apis.Reply) float64 { return credit(strings.Contains(reply.Answer(), number)) },
	}
}

func longTask(random *rand.Rand) Probe {
	// The list is about 500 tokens where a number is two. Where it is five, enough of it fits the cap.
	const asked, enough, longCap = 250, 100, 600
	first := between(random, 100, 999-asked)
	return Probe{
		Prompt: apis.Prompt{
			User: fmt.Sprintf("Write every number from %d to %d, separated by spaces, and nothing else.", first, first+asked-1),
			Cap:  longCap,
		},
		Grade: func(reply apis.Reply) float64 {
			counted := 0
			for _, number := range runsOf(reply.Answer(), unicode.IsDigit) {
				if number == strconv.Itoa(first+counted) {
					counted++
				}
			}
			whole := float64(counted) / asked
			// A list that ran into the cap that was sent, and no lower one, is as long as it could be.
			if reply.Finish == apis.FinishLength && (reply.Usage == nil || reply.Usage.Output >= longCap*9/10) {
				whole = float64(counted) / enough
			}
			return min(1, whole)
		},
	}
}
